//! `selfplay`: games of the search against itself, for `train`.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_kinds::QuestionKind;
use qfarm_kinds::games::{MAX_SELF_PLAY_GAMES, scored_game};
use qfarm_proto::pb::{Question, ScoredGame, SelfPlayQuestion, question};

use crate::asking::Asking;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::{EvaluationOption, check_output};
use crate::options::values::{from_one_to, parse_nodes};
use crate::reports::self_play::report;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm selfplay 2000 --out games-1.tsv
  qfarm selfplay 50000 --evaluation mine.net --seed 2 --coordinator http://127.0.0.1:7410 --out games-2.tsv
  qfarm selfplay 1000 --board 5x5 --walls 3 --out rows.npy

The games are the same on every machine. The same command again resumes; after --detach, it
fetches the games. For more games or other ones, change --seed.")]
pub(crate) struct Arguments {
    /// How many games, 1 to 100000
    #[arg(value_parser = from_one_to(MAX_SELF_PLAY_GAMES), allow_negative_numbers = true)]
    games: u32,
    /// Write the games here, with the score of each move; or if it ends in .npy, a row for each position
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    out: Option<PathBuf>,
    /// Search each move for about this many nodes
    #[arg(long, value_name = "N", default_value = "500", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: u64,
    /// Another seed gives other games
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    guide: EvaluationOption,
    /// Have every game replayed exactly
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { games, out, nodes, seed, guide, verify, job, position } = arguments;
    out.as_deref().map_or(Ok(()), check_output)?;
    let start = position.game(&[])?.end();
    guide.evaluation.check(start.board())?;
    let ScoredGame { board, fen, .. } = scored_game(start, &[]);
    let question =
        SelfPlayQuestion { games, nodes, seed, version: guide.evaluation.version(), board, fen };
    question.key().map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::SelfPlay(question)) };
    let asking =
        Asking { verify, networks: guide.evaluation.networks(), ..Asking::new(&job, question) };
    asking.run_for_games(out.as_deref(), report).await
}
