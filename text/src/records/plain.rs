//! Records as a list with a game on each line. All else is in `#` comments, which other programs pass over.

use qfarm_rules::{Notation, Position};

use super::{Ending, Record, setup};
use crate::Spelling;

/// Writes the games of one file in turn.
pub struct PlainWriter {
    notation: Notation,
    /// A reader takes the start of a game that names none to be this one.
    last_start: Position,
}

impl PlainWriter {
    /// For a new file.
    pub fn new(notation: Notation) -> PlainWriter {
        PlainWriter { notation, last_start: Position::default() }
    }

    /// The title, the start unless all are the standard one, and the moves with any `ending`.
    pub fn write(&mut self, record: &Record, ending: Option<Ending>) -> String {
        let Record { title, start, line, .. } = record;
        let mut text = if title.is_empty() { String::new() } else { format!("# {title}\n") };
        let last_start = std::mem::replace(&mut self.last_start, *start);
        let is_empty = line.moves.is_empty();
        if is_empty || [last_start, *start] != [Position::default(); 2] {
            let [size, rest] = setup::tags_of(start);
            text += &format!("# {size} {rest}\n");
        }
        text += &Spelling::new(self.notation, start).line(line.moves.iter().copied());
        if let Some(ending) = ending.or(is_empty.then_some(Ending::Unknown)) {
            text += if is_empty { "" } else { " " };
            text += ending.sign();
        }
        text
    }
}
