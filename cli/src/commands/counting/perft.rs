//! `perft` and `divide`, which differ in whether they ask for the count under each move.

use std::ops::RangeInclusive;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_client::{Error, Result};
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_kinds::counting::{MAX_UNIT_SIZE, Perft, stats_of, suite_of};
use qfarm_proto::pb::{EstimateQuestion, Method, Question};
use qfarm_rules::Position;

use crate::asking::Asking;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::values::{parse_time, up_to};
use crate::reports::perft::{Shape, report};
use crate::reports::{estimate, stats, suite};

pub(crate) const PERFT_EXAMPLES: &str = "\
Examples:
  qfarm perft 8
  qfarm perft 4 e2 e8 d4h --verify
  qfarm perft 1-9 --stats
  qfarm perft 20 --estimate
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
pub(crate) struct PerftArguments {
    #[command(flatten)]
    count: Arguments,
    /// Also count the last ply's steps, jumps, side jumps, walls of each orientation, and wins
    #[arg(long, conflicts_with = "estimate")]
    stats: bool,
    /// Estimate the count from random lines, to one part in 100,000
    #[arg(long, conflicts_with_all = ["method", "split", "unit_size"])]
    estimate: bool,
    /// Estimate for this long instead, such as 90s, 20m or 8h
    #[arg(long, requires = "estimate", value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
}

#[derive(Args)]
pub(crate) struct Arguments {
    /// How many plies, 0 to 64; `perft` also takes a range like 1-9, for a table
    #[arg(value_name = "DEPTH", value_parser = parse_depths, allow_negative_numbers = true)]
    depths: RangeInclusive<u32>,
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    /// How to count: by walking the tree, by sets of walls, or by whichever is faster
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "tree", "sets"]).try_map(|name| name.parse::<Method>()))]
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

fn parse_depths(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
    let depths = up_to(MAX_DEPTH)(first)?..=up_to(MAX_DEPTH)(last)?;
    if depths.is_empty() { Err("a range must rise, like 1-9".into()) } else { Ok(depths) }
}

impl Arguments {
    /// For what takes no range.
    fn depth(&self) -> Result<u32> {
        let refuse = || Error::usage("`divide` and `--estimate` take no range of depths");
        (self.depths.start() == self.depths.end())
            .then_some(*self.depths.start())
            .ok_or_else(refuse)
    }

    fn perft(&self, root: Position, depth: u32, shape: Shape) -> Perft {
        let &Arguments { method, unit_size, .. } = self;
        Perft {
            root,
            depth,
            method,
            split: self.split,
            unit_size,
            total_only: shape == Shape::Total,
            last_move: None,
        }
    }

    /// The total at each of the depths.
    fn totals(&self, root: Position) -> impl Iterator<Item = Perft> {
        self.depths.clone().map(move |depth| Perft {
            split: self.split.map(|split| split.min(depth)),
            ..self.perft(root, depth, Shape::Total)
        })
    }

    /// `question` is given the position.
    fn asking(&self, question: impl FnOnce(Position) -> Question) -> Result<Asking<'_>> {
        let game = self.position.game(&self.line)?;
        let asking = Asking::new(&self.job, question(game.end()));
        Ok(Asking {
            verify: self.verify,
            notation: self.position.notation(),
            played: Some(game),
            ..asking
        })
    }
}

pub(crate) async fn run_perft(
    PerftArguments { count, stats, estimate, time }: PerftArguments,
) -> Result<()> {
    if stats {
        let question = |root| suite_of(count.totals(root).flat_map(stats_of));
        return count.asking(question)?.run(stats::report).await;
    }
    if !estimate {
        return if count.depth().is_ok() {
            run(count, Shape::Total).await
        } else {
            count.asking(|root| suite_of(count.totals(root)))?.run(suite::report_depths).await
        };
    }
    let depth = count.depth()?;
    let question = |root: Position| EstimateQuestion {
        board: root.board().to_string(),
        fen: root.fen(),
        depth,
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        one_part_in: 0,
    };
    count.asking(|root| question(root).into())?.run(estimate::report).await
}

pub(crate) async fn run(arguments: Arguments, shape: Shape) -> Result<()> {
    let depth = arguments.depth()?;
    let question = |root| arguments.perft(root, depth, shape).into();
    arguments.asking(question)?.run(|finished, form| report(finished, form, shape)).await
}
