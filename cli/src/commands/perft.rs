//! `perft` and `divide`, which differ in whether they ask for the count under each move.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_proto::pb::{Method, Priority, SubmitRequest, outcome, question};
use qfarm_proto::{MAX_UNIT_SIZE, Perft, printable};
use serde_json::json;

use super::jobs::print_id;
use crate::error::{Error, Result};
use crate::farm::{FarmOptions, with_farm};
use crate::follow::{Finished, describe_checks, follow};
use crate::options::{PositionOptions, priority, up_to};
use crate::output::{count_of, duration, magnitude, note, print, print_json};
use crate::resources::Resources;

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
    /// Print the job's id and return; needs --coordinator
    #[arg(long)]
    detach: bool,
    /// The job's share of the workers: each step up gets 16 times as much
    #[arg(long, value_parser = priority())]
    priority: Option<Priority>,
    /// Start the units this many plies below the root [default: chosen]
    #[arg(long, value_name = "PLIES", value_parser = up_to(MAX_DEPTH))]
    split: Option<u32>,
    /// Put this many positions in each unit [default: chosen]
    #[arg(long, value_name = "N", value_parser = up_to(MAX_UNIT_SIZE as u32))]
    unit_size: Option<u32>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Total,
    Divide,
}

pub(crate) async fn run(arguments: Arguments, shape: Shape) -> Result<()> {
    let Arguments { depth, method, split, unit_size, verify, detach, json, .. } = arguments;
    let root = arguments.position.position(&arguments.line)?;
    arguments.farm.check_detach(detach)?;
    let total_only = shape == Shape::Total;
    let request = SubmitRequest {
        question: Some(Perft { root, depth, method, split, unit_size, total_only }.into()),
        verify,
        priority: arguments.priority.map(i32::from),
    };
    with_farm(&arguments.farm, &arguments.resources, async |farm| {
        let job = farm.call(async |to| to.jobs().submit(request.clone()).await).await?;
        if detach { print_id(job.id, json) } else { report(&follow(farm, job).await?, shape, json) }
    })
    .await
}

/// Prints a finished count.
pub(crate) fn report(finished: &Finished, shape: Shape, json: bool) -> Result<()> {
    let &Finished { ref job, units_reused, time } = finished;
    let (Some(question::Kind::Perft(question)), Some(outcome::Kind::Perft(outcome))) =
        (job.question.clone().and_then(|it| it.kind), job.outcome.clone().and_then(|it| it.kind))
    else {
        return Err(Error::Failed(format!(
            "job {} is of a kind that this qfarm does not know",
            job.id
        )));
    };
    let tally = job.tally.clone().unwrap_or_default();

    let (method, units) = (question.method(), count_of(tally.units, "unit"));
    let nodes: f64 = outcome.nodes.parse().unwrap_or(0.0);
    let how = match units_reused {
        0 => format!("{}, {} nodes/s", duration(time), magnitude(nodes / time.as_secs_f64())),
        all if all == tally.units => "answered from the store".into(),
        some => format!("{some} of them from the store, {}", duration(time)),
    };
    note!("job {}: perft {} by {method}, {units}, {how}", job.id, question.depth);
    if job.verify {
        note!("checked: {}", describe_checks(job));
    }

    if json {
        let agreed = tally.cross_check.filter(|check| check.agreed);
        let mut document = json!({
            "nodes": outcome.nodes,
            "depth": question.depth,
            "board": question.board,
            "fen": question.fen,
            "method": method.to_string(),
            "job": job.id,
            "units": tally.units,
            "units_reused": units_reused,
            "units_checked": tally.checked(),
            "checked_by_method": agreed.map(|check| check.method().to_string()),
            "seconds": time.as_secs_f64(),
        });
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
