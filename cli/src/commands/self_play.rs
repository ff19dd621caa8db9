//! `selfplay`: games of the search against itself, for `train`.

use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_proto::MAX_SELF_PLAY_GAMES;
use qfarm_proto::pb::{Question, SelfPlayQuestion, answer, outcome, question};
use qfarm_rules::Notation;
use serde_json::json;

use super::asking::{Extras, JobOptions, note_work, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::evaluation::{EvaluationOption, check_output};
use crate::follow::{Finished, games_are_gone};
use crate::options::{from_one_to, parse_nodes};
use crate::output::{count_of, note, print, print_json};
use crate::{files, scored_games};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm selfplay 2000 --out games-1.tsv
  qfarm selfplay 50000 --evaluation mine.net --seed 2 --coordinator http://127.0.0.1:7410 --out games-2.tsv

The games are on 9x9, and the same on every machine. The same command again resumes; after --detach, it
fetches the games. For more games or other ones, change --seed.")]
pub(crate) struct Arguments {
    /// How many games, 1 to 100000
    #[arg(value_parser = from_one_to(MAX_SELF_PLAY_GAMES), allow_negative_numbers = true)]
    games: u32,
    /// Write the games here, with the score of each move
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
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { games, out, nodes, seed, guide, verify, job } = arguments;
    out.as_deref().map_or(Ok(()), check_output)?;
    let question = SelfPlayQuestion { games, nodes, seed, version: guide.version() };
    question.check().map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::SelfPlay(question)) };
    let extras = Extras { networks: guide.networks(), host: None, wants_games: out.is_some() };
    let report = |finished: &Finished| report(finished, job.json, out.as_deref());
    job.ask_with(question, extras, verify, Notation::Modern, report).await
}

/// Prints what was played, and writes the games to `out`.
pub(crate) fn report(finished: &Finished, json: bool, out: Option<&Path>) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::SelfPlay(question)), Some(outcome::Kind::SelfPlay(played))) =
        (job.question.clone().and_then(|it| it.kind), job.outcome.clone().and_then(|it| it.kind))
    else {
        return Err(unknown_kind(job));
    };
    let nodes = job.tally.as_ref().map(|tally| tally.nodes.as_str()).unwrap_or_default();
    note_work(finished, &count_of(played.games.into(), "game"), nodes.parse().unwrap_or(0.0));
    match out.zip(finished.games.as_ref()) {
        Some((_, answers)) if answers.len() < question.unit_count() as usize => {
            return Err(games_are_gone(job));
        }
        Some((path, answers)) => {
            let games = answers.iter().flat_map(|it| match &it.kind {
                Some(answer::Kind::ScoredGames(scored)) => &scored.games[..],
                _ => &[],
            });
            files::write(path, scored_games::write(games))?;
        }
        None => note!("`qfarm selfplay` with the same options and --out FILE writes the games"),
    }
    let (games, plies, one, two) =
        (played.games, played.plies, played.player1_wins, played.player2_wins);
    if json {
        let document = json!({
            "games": games,
            "plies": plies,
            "player1_wins": one,
            "player2_wins": two,
            "nodes": nodes,
            "version": question.version,
        });
        return print_json(&with_work(document, finished));
    }
    print(format_args!(
        "games={games} plies={plies} player1_wins={one} player2_wins={two} version={}",
        question.version
    ))
}
