//! Games, as people and sites write them.
//!
//! - `json`: the text within a JSON record.  `reader`: where games begin.

mod json;
mod reader;
mod record;

use qfarm_rules::{Notation, Position};

use self::reader::{Failure, Reader};
pub use self::record::Record;
use crate::spelling::with_hint;
use crate::tidy::tidy;
use crate::words;

/// The games in `text`, each from `start`. There is at least one.
pub fn parse(text: &str, start: Position, notation: Notation) -> Result<Vec<Record>, String> {
    let text = json::unwrap(tidy(text), start.board(), notation)?;
    let text = words::without_long_comments(&text).replace(['–', '—'], "-").replace(" - ", "-");
    with_hint(notation, "record", |notation| {
        let records = Reader::new(start, notation, true).read(&text).or_else(|by_lines| {
            // Of two failures, the one that got further is nearer to what was meant.
            let progress = |failure: &Failure| failure.moves_read;
            let furthest = |whole| std::cmp::max_by_key(by_lines, whole, progress).reason;
            Reader::new(start, notation, false).read(&text).map_err(furthest)
        })?;
        if records.is_empty() { Err("there is no move in it".into()) } else { Ok(records) }
    })
}
