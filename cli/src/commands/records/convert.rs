//! `convert`: a record in another notation.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::Result;
use qfarm_rules::Notation;
use qfarm_text::Spelling;
use qfarm_text::records::Record;
use serde_json::json;

use crate::files;
use crate::options::position::PositionOptions;
use crate::options::values::notation;
use crate::terminal::output::{print, print_json};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm convert game.txt --to barricade
  qfarm convert openspiel.txt --notation glendenning --to modern

It prints each game on one line, under its title as a comment.")]
pub(crate) struct Arguments {
    /// The games, in the notation of --notation; - is standard input
    file: PathBuf,
    /// The notation to write
    #[arg(long, value_name = "NAME", value_parser = notation(), ignore_case = true)]
    to: Notation,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let start = arguments.position.position(&[])?;
    let records = files::read_games(&arguments.file, start, arguments.position.notation())?;
    let spelling = Spelling::new(arguments.to, &start);
    if arguments.json {
        let game =
            |Record { title, moves }| json!({ "title": title, "moves": spelling.each(moves) });
        let games: Vec<_> = records.into_iter().map(game).collect();
        return print_json(&json!({ "notation": arguments.to.name(), "games": games }));
    }
    print(records.iter().map(|record| record.to_text(spelling)).collect::<Vec<_>>().join("\n"))
}
