//! `diff`: where an outside engine first departs from the rules.

use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_outside::counts::{Engine, Template};
use qfarm_outside::diff::{Agreement, Differ};
use qfarm_text::Spelling;
use qfarm_text::figures::count_of;
use serde_json::json;

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::options::position::PositionOptions;
use crate::options::resources::ResourceOptions;
use crate::options::values::{from_one_to, parse_time};
use crate::terminal::output::{print, print_json};

pub(super) const ENGINE_HELP: &str = "\
In COMMAND, words split and quote as in a shell, but no shell runs. {depth} is the depth, {moves} one \
argument for each move, and {fen} one argument; {board}, {width}, {height} and {walls} give the variant. \
It must print 'MOVE N' or 'MOVE: N' lines. A COMMAND with no {depth} is sent 'position …' and 'go perft N'.";

#[derive(Args)]
#[command(after_help = format!("\
Examples:
  qfarm diff 3 --engine './my-engine divide {{depth}} {{moves}}'
  qfarm diff 4 e2 e8 e3 e7 e4 e6 --engine 'python3 engine.py {{depth}} {{fen}}'
  qfarm diff 3 --engine './my-engine' --notation glendenning

{ENGINE_HELP}
It exits with 0 if the engine agrees, 1 if it does not, and 3 if it crashes or hangs."))]
pub(crate) struct Arguments {
    /// Compare every depth up to this, 1 to 64
    #[arg(value_parser = from_one_to(MAX_DEPTH), allow_negative_numbers = true)]
    depth: u32,
    /// Moves to play first, after any --moves
    #[arg(value_name = "MOVE")]
    line: Vec<String>,
    /// The engine's divide command
    #[arg(long, value_name = "COMMAND")]
    engine: Template,
    /// How long one run of the engine may take [default: 15 s, and 1 s for each 20,000 nodes]
    #[arg(long, value_name = "TIME", value_parser = parse_time, allow_hyphen_values = true)]
    timeout: Option<Duration>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    farm: FarmOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { depth, engine: template, timeout, json, position, .. } = arguments;
    let game = position.game(&arguments.line)?;
    let notation = position.notation();
    let engine = Engine {
        template,
        notation,
        notation_flag: "--notation",
        start: position.variant.even_start()?,
        timeout,
    };
    if let Some(why) = engine.cannot_take(&game.start) {
        return Err(Error::Usage(format!("--engine: {why}")));
    }
    let visit = Visit { resources: arguments.resources.resources(), ..Visit::to(&arguments.farm) };
    let found = visit.run(async |farm| {
        let mut differ = Differ::new(&engine, farm)?;
        differ.diff(&game, depth).await.inspect(|_| differ.note_if_only_totals())
    });
    match found.await? {
        Ok(Agreement { nodes, lists }) if json => print_json(&json!({
            "agree": true,
            "moves": Spelling::new(notation, &game.start).each(game.moves.iter().copied()),
            "fen": game.end().fen(),
            "depth": depth,
            "nodes": nodes.to_string(),
            "positions_listed": lists,
            "missing": [],
            "extra": [],
            "duplicated": [],
        })),
        Ok(Agreement { nodes, lists: 0 }) => {
            print(format_args!("The engine's totals agree to depth {depth}: {nodes} nodes"))
        }
        Ok(Agreement { nodes, lists }) => print(format_args!(
            "The engine agrees to depth {depth}: {nodes} nodes, and the moves of {}",
            count_of(lists as u64, "position")
        )),
        Err(finding) => {
            if json {
                print_json(&finding.to_json(&engine))?;
            } else {
                print(finding.to_text(&engine))?;
            }
            Err(Error::Difference("the engine differs from the rules".into()))
        }
    }
}
