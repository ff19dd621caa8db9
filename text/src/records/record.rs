//! One game of a file.

use qfarm_rules::Move;

use crate::spelling::Spelling;

/// A game, and the line of text that stood before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// It may be empty.
    pub title: String,
    /// All are legal, and there is at least one.
    pub moves: Vec<Move>,
}

impl Record {
    /// The moves on one line, under the title as a comment.
    pub fn to_text(&self, spelling: Spelling) -> String {
        let line = spelling.line(self.moves.iter().copied());
        if self.title.is_empty() { line } else { format!("# {}\n{line}", self.title) }
    }
}
