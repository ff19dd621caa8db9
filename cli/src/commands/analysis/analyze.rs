//! `analyze`: the best moves of a position.

use std::time::Duration;

use clap::Args;
use clap::builder::ArgPredicate;
use qfarm_client::{Error, Result};
use qfarm_engine::mcts;
use qfarm_engine::search::MAX_DEPTH;
use qfarm_kinds::analysis::{MAX_LINES, analysed_game};
use qfarm_proto::pb::{AnalyzeQuestion, Question, question};
use qfarm_proto::words;
use qfarm_text::Spelling;

use crate::asking::Asking;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::search::SearchOptions;
use crate::options::values::{from_one_to, parse_nodes, parse_time};
use crate::reports::analysis::report;
use crate::terminal::output::note;

const DEFAULT_TIME: Duration = Duration::from_secs(10);
const ALL_LINES: &str = "133";
const _: () = assert!(MAX_LINES == 133);

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm analyze e2 e8 e3 e7 --depth 12
  qfarm analyze --fen 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2' --time 8h --lines 5
  qfarm analyze --record game.pgn --ply 12 --also e5
  qfarm analyze --board 5x3 --walls 3 --until-stable --json
  qfarm analyze e2 e8 --method mcts --nodes 1M --verify

It ends at the first limit that it meets, or after 10 s if none is given. Ctrl-C prints what it
has found. The same command again resumes, one with a higher limit carries on from what is known, and
one with a lower is answered from the store. Scores are for the side to move: by the network, +100 is a
62% chance of winning, and by the routes it is a step. For MCTS a node is a playout, and each depth
doubles them.")]
pub(crate) struct Arguments {
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    /// End at this depth, in plies, 1 to 64
    #[arg(long, value_name = "N", value_parser = from_one_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: Option<u32>,
    /// End after about this many nodes, such as 500000 or 2G
    #[arg(long, value_name = "N", value_parser = parse_nodes, allow_negative_numbers = true)]
    nodes: Option<u64>,
    /// End after this time, such as 90s, 20m or 8h
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// End once the best move has settled, or after 250 M nodes
    #[arg(long)]
    until_stable: bool,
    /// How many of the best moves get a score; fewer go deeper. With --only, by default all
    #[arg(long, value_name = "K", default_value = "3", value_parser = from_one_to(MAX_LINES))]
    #[arg(default_value_if("only", ArgPredicate::IsPresent, ALL_LINES))]
    lines: u32,
    /// Score just these moves, such as 'e2 d3h'
    #[arg(long, value_name = "MOVES")]
    only: Vec<String>,
    /// Score this move too, however bad it is
    #[arg(long, value_name = "MOVE")]
    also: Option<String>,
    #[command(flatten)]
    search: SearchOptions,
    /// Have every unit replayed exactly from an empty table, and show where the other method disagrees
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { depth, nodes, mut time, until_stable, lines, verify, ref search, .. } =
        arguments;
    let game = arguments.position.game(&arguments.line)?;
    if depth.is_none() && nodes.is_none() && time.is_none() && !until_stable {
        note!("with no limit given, the analysis takes {} s", DEFAULT_TIME.as_secs());
        time = Some(DEFAULT_TIME);
    }

    let spelling = Spelling::new(arguments.position.notation(), &game.start);
    let read = |option: &str, text: &str| {
        let moves = spelling.read_choices(&game.end(), text);
        moves.map_err(|why| Error::Usage(format!("{option}: {why}")))
    };
    let only = (!arguments.only.is_empty())
        .then(|| read("--only", &arguments.only.join(" ")))
        .transpose()?;
    let also = arguments.also.as_ref().map(|also| read("--also", also)).transpose()?;
    if also.as_ref().is_some_and(|moves| moves.len() > 1) {
        return Err(Error::usage("--also: it takes one move"));
    }

    let has_two_methods = !mcts::hands_over(&game.end());
    if search.is_mcts() && !has_two_methods {
        note!("with {} walls or fewer left, MCTS hands over to alphabeta", mcts::HANDOVER_WALLS);
    }
    // The evaluation is for alphabeta, whether that is the first opinion or the second.
    search.guide.evaluation.check(game.start.board())?;
    let (version, second_opinion) = match search.is_mcts() && has_two_methods {
        true => {
            (String::new(), if verify { search.guide.evaluation.version() } else { String::new() })
        }
        false => (search.guide.evaluation.version(), String::new()),
    };
    let question = AnalyzeQuestion {
        game: Some((&game).into()),
        lines,
        depth: depth.unwrap_or(0),
        nodes: nodes.unwrap_or(0),
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        until_stable,
        version,
        mcts: search.is_mcts(),
        seed: search.seed,
        second_opinion,
        only: words(only.iter().flatten()),
        also: words(also.iter().flatten()),
        ..AnalyzeQuestion::default()
    };
    analysed_game(&question).map_err(Error::usage)?;
    let question = Question { kind: Some(question::Kind::Analyze(question)) };
    let asking = Asking {
        verify,
        notation: arguments.position.notation(),
        networks: search.guide.evaluation.networks(),
        played: Some(game),
        ..Asking::new(&arguments.job, question)
    };
    asking.run(report).await
}
