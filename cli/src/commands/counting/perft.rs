//! `perft` and `divide`, which differ in whether they ask for the count under each move.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_client::Result;
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_kinds::counting::MAX_UNIT_SIZE;
use qfarm_kinds::counting::Perft;
use qfarm_proto::pb::Method;

use crate::asking::Asking;
use crate::options::job::JobOptions;
use crate::options::position::PositionOptions;
use crate::options::values::up_to;
use crate::reports::perft::{Shape, report};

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

pub(crate) async fn run(arguments: Arguments, shape: Shape) -> Result<()> {
    let Arguments { depth, line, method, verify, split, unit_size, job, position } = arguments;
    let game = position.game(&line)?;
    let root = game.end();
    let question =
        Perft { root, depth, method, split, unit_size, total_only: shape == Shape::Total };
    let asking = Asking {
        verify,
        notation: position.notation(),
        played: Some(game),
        ..Asking::new(&job, question.into())
    };
    asking.run(|finished, form| report(finished, form, shape)).await
}
