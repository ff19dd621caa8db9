//! `book export` and `book import`.

use std::path::PathBuf;

use clap::Args;
use qfarm_book::BookFile;
use qfarm_client::{Error, Farm, Result};
use qfarm_engine::search::Evaluation;
use qfarm_kinds::book::MAX_SHOWN_PLIES;
use qfarm_text::figures::count_of;
use serde_json::json;

use super::{Reading, WhichBook, pgn};
use crate::asking::Visit;
use crate::files;
use crate::options::book::open_book;
use crate::options::position::PositionOptions;
use crate::options::search::check_output;
use crate::options::values::from_one_to;
use crate::terminal::output::{print, print_json};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm book export openings.book
  qfarm book export sideline.pgn --moves 'e2 e8 e3 e7 a3h' --plies 12

A book's file has all its positions. PGN has those under one, and cannot be imported.")]
pub(super) struct ExportArguments {
    /// PGN if it ends in .pgn
    file: PathBuf,
    /// For PGN: how deep it goes, 1 to 64
    #[arg(long, value_name = "N", default_value = "64", value_parser = from_one_to(MAX_SHOWN_PLIES))]
    plies: u32,
    #[command(flatten)]
    book: WhichBook,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    position: PositionOptions,
}

#[derive(Args)]
#[command(after_help = "\
Example:
  qfarm book import openings.book

For each move the greater search stays, and all scores are backed up anew. The file's word is taken for
what it calls proven.")]
pub(super) struct ImportArguments {
    /// From `qfarm book export`
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub(super) async fn export(arguments: ExportArguments) -> Result<()> {
    let ExportArguments { file, plies, book, reading: Reading { json, farm }, position } =
        arguments;
    let root = position.position(&[])?;
    let asked = book.version(&root)?;
    farm.check_store_exists()?;
    check_output(&file)?;
    let fetch = async |farm: &mut Farm| {
        if !asked.is_empty() {
            return farm.export_book(&asked).await;
        }
        let mut books = farm.books().await?;
        books.retain(|book| !book.version.is_empty());
        match &books[..] {
            // With one book there is no doubt which is meant.
            [only] => farm.export_book(&only.version).await,
            _ => farm.export_book(&Evaluation::best_for(&root).version()).await,
        }
    };
    let bytes = Visit::to(&farm).run(fetch).await?;
    let book = BookFile::of_bytes(bytes.clone()).map_err(Error::failed)?;
    let version = &book.about().version;
    let (bytes, positions) =
        match file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pgn")) {
            true => {
                let (record, positions) =
                    pgn::record_of(&book, root, plies).map_err(Error::failed)?;
                ((record.to_pgn() + "\n").into_bytes(), positions as u64)
            }
            false => (bytes, book.size()),
        };
    if positions == 0 {
        return Err(Error::Usage(format!(
            "the book of {version} has nothing to export there: see `qfarm book stats`"
        )));
    }
    files::write(&file, &bytes)?;
    match json {
        true => {
            print_json(&json!({ "version": version, "positions": positions, "bytes": bytes.len() }))
        }
        false => print(format_args!(
            "{} of {version} in {} bytes",
            count_of(positions, "position"),
            bytes.len()
        )),
    }
}

pub(super) async fn import(ImportArguments { file, reading }: ImportArguments) -> Result<()> {
    let book = open_book(&file)?;
    let version = &book.about().version;
    let size = async |farm: &mut Farm| {
        Ok::<_, Error>(
            farm.books()
                .await?
                .iter()
                .find(|own| own.version == *version)
                .map_or(0, |own| own.positions),
        )
    };
    let merge = async |farm: &mut Farm| {
        let before = size(farm).await?;
        farm.import_book(&book).await.map_err(|error| match error {
            Error::Usage(why) => Error::Usage(format!("the book {}: {why}", file.display())),
            error => error,
        })?;
        let positions = size(farm).await?;
        Ok((positions.saturating_sub(before), positions))
    };
    let (added, positions) = Visit::to(&reading.farm).run(merge).await?;
    match reading.json {
        true => print_json(&json!({ "version": version, "positions": positions, "added": added })),
        false => print(format_args!("positions={positions} added={added} version={version}")),
    }
}
