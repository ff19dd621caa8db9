//! Games, as people and sites write them.
//!
//! - `json`: the text within a JSON record. `words`: what a line holds. `reader`: where games begin.

mod json;
mod reader;
pub(crate) mod words;

use qfarm_rules::{Move, Notation, Position};

use self::reader::Reader;
use crate::spelling::with_hint;
use crate::tidy;

/// A game, and the line of text that stood before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// It may be empty.
    pub title: String,
    /// All are legal, and there is at least one.
    pub moves: Vec<Move>,
}

/// The games in `text`, each from `start`. There is at least one.
pub fn parse(text: &str, start: Position, notation: Notation) -> Result<Vec<Record>, String> {
    let text = json::unwrap(tidy(text), start.board(), notation)?;
    let text = words::without_long_comments(&text).replace(['–', '—'], "-").replace(" - ", "-");
    with_hint(notation, "record", |notation| {
        let records = Reader::new(start, notation, true).read(&text).or_else(|by_lines| {
            // Of two failures, the one that got further is nearer to what was meant.
            let furthest = |whole| std::cmp::max_by_key(by_lines, whole, |it| it.0).1;
            Reader::new(start, notation, false).read(&text).map_err(furthest)
        })?;
        if records.is_empty() { Err("there is no move in it".into()) } else { Ok(records) }
    })
}
