//! `perft` and `divide`, which differ in whether they ask for the count under each move.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_proto::pb::{Method, outcome, question};
use qfarm_proto::{MAX_UNIT_SIZE, Perft, printable};
use qfarm_text::Spelling;
use serde_json::json;

use super::asking::{JobOptions, note_work, unknown_kind, with_work};
use crate::error::Result;
use crate::follow::Finished;
use crate::options::{PositionOptions, up_to};
use crate::output::{print, print_json};

pub(crate) const PERFT_EXAMPLES: &str = "\
Examples:
  qfarm perft 8
  qfarm perft 4 e2 e8 d4h --verify
  qfarm perft 9 --board 4x4 --walls 3 --json
  qfarm perft 3 --fen 'd4f4e7 / a2a8 / e4 e6 / 7 8 / 2'
  qfarm perft 12 --coordinator http://127.0.0.1:7410 --detach

The same command again resumes an interrupted count, or answers from the store.";

pub(crate) const DIVIDE_EXAMPLES: &str = "\
Examples:
  qfarm divide 2
  qfarm divide 1 d8v

After `divide`, `perft` of the same position and depth is answered from the store.";

#[derive(Args)]
pub(crate) struct Arguments {
    /// How many plies, 0 to 64
    #[arg(value_parser = up_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: u32,
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    /// How to count: by walking the tree, by sets of walls, or by whichever is faster
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "tree", "sets"]).try_map(|it| it.parse::<Method>()))]
    method: Method,
    /// Compute every unit a second way, and repeat the count by the other method if that is affordable
    #[arg(long)]
    verify: bool,
    /// Start the units this many plies below the root [default: chosen]
    #[arg(long, value_name = "PLIES", value_parser = up_to(MAX_DEPTH))]
    split: Option<u32>,
    /// Put this many positions in each unit [default: chosen]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_UNIT_SIZE as u32))]
    unit_size: Option<u32>,
    #[command(flatten)]
    job: JobOptions,
    #[command(flatten)]
    position: PositionOptions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Total,
    Divide,
}

pub(crate) async fn run(arguments: Arguments, shape: Shape) -> Result<()> {
    let Arguments { depth, method, split, unit_size, verify, ref job, .. } = arguments;
    let (root, total_only) = (arguments.position.position(&arguments.line)?, shape == Shape::Total);
    let question = Perft { root, depth, method, split, unit_size, total_only };
    job.ask(question.into(), verify, arguments.position.notation(), |finished| {
        report(finished, shape, job.json)
    })
    .await
}

/// Prints a finished count.
pub(crate) fn report(finished: &Finished, shape: Shape, json: bool) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Perft(question)), Some(outcome::Kind::Perft(outcome))) =
        (job.question.clone().and_then(|it| it.kind), job.outcome.clone().and_then(|it| it.kind))
    else {
        return Err(unknown_kind(job));
    };
    let (method, mut outcome) = (question.method(), outcome);
    let root = Perft::try_from(&question).map_err(|_| unknown_kind(job))?.root;
    for line in &mut outcome.lines {
        line.r#move = Spelling::new(finished.notation, &root).translate(&line.r#move);
    }
    note_work(
        finished,
        &format!("perft {} by {method}", question.depth),
        outcome.nodes.parse().unwrap_or(0.0),
    );

    if json {
        let check = job.tally.as_ref().and_then(|tally| tally.cross_check);
        let document = json!({
            "nodes": outcome.nodes,
            "depth": question.depth,
            "board": question.board,
            "fen": question.fen,
            "method": method.to_string(),
        });
        let mut document = with_work(document, finished);
        document["checked_by_method"] =
            json!(check.filter(|it| it.agreed).map(|it| it.method().to_string()));
        if shape == Shape::Divide {
            document["lines"] = json!(outcome.lines);
        }
        return print_json(&document);
    }
    let mut text = String::new();
    if shape == Shape::Divide {
        for line in &outcome.lines {
            text += &(printable(&format!("{}: {}", line.r#move, line.nodes)) + "\n");
        }
        text.push('\n');
    }
    print(format_args!("{text}Nodes searched: {}", printable(&outcome.nodes)))
}
