//! `convert`: games in another notation or format.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use qfarm_client::{Error, Result};
use qfarm_rules::Notation;
use qfarm_text::records::{Games, Options, PlainWriter, Record};
use serde_json::json;

use super::listing::Listing;
use crate::files;
use crate::options::position::PositionOptions;
use crate::terminal::output::{note, print_json, print_with};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm convert game.txt --to barricade
  qfarm convert openspiel.txt --notation glendenning --to modern
  qfarm convert kata.sgf --to pgn

In a notation it prints each game on one line, under comments with its title and any unusual start.
PGN and --json keep tags, comments and side lines too. A QF code has only the moves.")]
pub(crate) struct Arguments {
    /// The games, in the notation of --notation; - is standard input
    file: PathBuf,
    /// The notation or the format to write
    #[arg(long, value_name = "NAME", value_parser = target(), ignore_case = true)]
    to: Target,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    position: PositionOptions,
}

#[derive(Clone, Copy)]
enum Target {
    Lines(Notation),
    Pgn,
    Qf,
}

fn target() -> impl TypedValueParser<Value = Target> {
    let names = Notation::ALL.map(Notation::name).into_iter().chain(["pgn", "qf"]);
    PossibleValuesParser::new(names).try_map(|name| match name.to_ascii_lowercase().as_str() {
        "pgn" => Ok(Target::Pgn),
        "qf" => Ok(Target::Qf),
        notation => notation.parse().map(Target::Lines),
    })
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { file, to, position, .. } = arguments;
    let games =
        files::read_games(file, Options::new(position.position(&[])?, position.notation()))?;
    if matches!(to, Target::Qf) {
        check_codes(&games)?;
    }
    if arguments.json {
        return print_document(&games, *to);
    }
    let mut plain = PlainWriter::new(to.notation());
    let mut separator = "";
    let mut has_lost_notes = false;
    print_with(|out| {
        games.try_for_each(|record| {
            has_lost_notes |= !matches!(to, Target::Pgn) && !record.line.notes.is_empty();
            match to {
                Target::Lines(_) => writeln!(out, "{}", plain.write(&record, None)),
                Target::Pgn => {
                    writeln!(out, "{}{}", std::mem::replace(&mut separator, "\n"), record.to_pgn())
                }
                Target::Qf if record.title.is_empty() => writeln!(out, "{}", code_of(&record)),
                Target::Qf => writeln!(out, "# {}\n{}", record.title, code_of(&record)),
            }
        })
    })?;
    if has_lost_notes {
        note!("comments, marks and side lines are left out: --to pgn keeps them");
    }
    Ok(())
}

impl Target {
    fn notation(self) -> Notation {
        match self {
            Target::Lines(notation) => notation,
            Target::Pgn | Target::Qf => Notation::Modern,
        }
    }
}

/// So that a refusal comes before any output.
fn check_codes(games: &Games) -> Result<()> {
    let mut number = 0;
    games.try_for_each(|record| {
        number += 1;
        record.to_qf().map(drop).map_err(|why| Error::Usage(format!("game {number}: {why}")))
    })
}

fn code_of(record: &Record) -> String {
    record.to_qf().expect("every game was checked")
}

fn print_document(games: &Games, to: Target) -> Result<()> {
    let describe = |record: Record| {
        let mut game = record.to_json(to.notation());
        match to {
            Target::Lines(_) => {}
            Target::Pgn => game["pgn"] = record.to_pgn().into(),
            Target::Qf => game["qf"] = code_of(&record).into(),
        }
        game
    };
    print_json(&Listing {
        head: json!({ "notation": to.notation().name() }),
        games,
        describe: &describe,
    })
}
