//! `book` and `lookup`: all that is known of positions, in one tree for each evaluation.

mod grow;
pub(crate) mod lookup;
mod pgn;
mod show;
mod transfer;

use clap::{Args, Subcommand};
use qfarm_client::{Error, Result};
use qfarm_kinds::book::check_version;
use qfarm_proto::pb::BookSize;
use qfarm_rules::Position;
use qfarm_text::figures::count_of;
use serde_json::json;

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::options::search::EvaluationOption;
use crate::terminal::output::{print, print_json, table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm book grow --time 8h
  qfarm book grow e2 e8 e3 e7 --side 2 --positions 500
  qfarm book show e2 e8 --plies 6
  qfarm book export openings.book && qfarm engine --book openings.book

What analyze, review and solve find is in the book too, and `qfarm lookup` shows one position of it.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the positions that matter most under one position, or along some games
    Grow(Box<grow::Arguments>),
    /// Draw the tree under a position, with the chances of winning
    Show(show::Arguments),
    /// Show the size of each book
    Stats(Reading),
    /// Write one file for `engine --book`, or with the extension .pgn a game with side lines
    Export(transfer::ExportArguments),
    /// Merge an exported book in
    Import(transfer::ImportArguments),
    /// Forget the book of one version
    Remove {
        /// As `book stats` lists it
        version: String,
        #[command(flatten)]
        reading: Reading,
    },
}

/// The options of a command that starts no job.
#[derive(Args)]
struct Reading {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Args)]
struct WhichBook {
    #[command(flatten)]
    guide: EvaluationOption,
    /// The book of this version, as `book stats` lists it, such as that of an earlier network
    #[arg(long, value_name = "VERSION", conflicts_with = "evaluation")]
    book_version: Option<String>,
}

impl WhichBook {
    /// It is empty if the choice is left to the position.
    fn version(&self, position: &Position) -> Result<String> {
        self.guide.evaluation.check(position.board())?;
        let version = self.book_version.clone().unwrap_or_else(|| self.guide.evaluation.version());
        check_version(&version).map_err(|why| Error::Usage(format!("--book-version: {why}")))?;
        Ok(version)
    }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Command::Grow(arguments) => grow::run(*arguments).await,
        Command::Show(arguments) => show::run(arguments).await,
        Command::Stats(reading) => stats(reading).await,
        Command::Export(arguments) => transfer::export(arguments).await,
        Command::Import(arguments) => transfer::import(arguments).await,
        Command::Remove { version, reading } => remove(&version, reading).await,
    }
}

async fn stats(Reading { json, farm }: Reading) -> Result<()> {
    farm.check_store_exists()?;
    let books = Visit::to(&farm).run(async |farm| farm.books().await).await?;
    if json {
        let positions = books.iter().filter(|book| !book.version.is_empty() || books.len() == 1);
        let positions: u64 = positions.map(|book| book.positions).sum();
        return print_json(&json!({ "positions": positions, "books": books }));
    } else if books.is_empty() {
        return print("there is no book yet: `qfarm book grow --time 1m` starts one");
    }
    let row = |BookSize { version, positions, proven, moves }: &BookSize| {
        let name = if version.is_empty() { "(solves)" } else { version };
        [name.to_owned(), positions.to_string(), proven.to_string(), moves.to_string()]
    };
    let header = ["VERSION", "POSITIONS", "PROVEN", "MOVES"].map(String::from);
    print(table(std::iter::once(header).chain(books.iter().map(row))))
}

async fn remove(version: &str, Reading { json, farm }: Reading) -> Result<()> {
    farm.check_store_exists()?;
    let remove = async |farm: &mut qfarm_client::Farm| {
        if farm.books().await?.iter().all(|book| book.version != version) {
            return Err(Error::usage(
                "there is no book of that version: `qfarm book stats` lists them",
            ));
        }
        farm.remove_book(version).await
    };
    let removed = Visit::to(&farm).run(remove).await?;
    match json {
        true => print_json(&removed),
        false => {
            print(format_args!("removed a book of {}", count_of(removed.positions, "position")))
        }
    }
}
