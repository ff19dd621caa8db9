//! One game of a file, with all that was written about it.

use qfarm_rules::{Move, Player, Position};

/// A game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// One line, which may be empty.
    pub title: String,
    /// All but those that give the title, the start or the ending.
    pub tags: Vec<Tag>,
    /// The position before its first move.
    pub start: Position,
    /// The moves that were played.
    pub line: Line,
    /// As the file states it.
    pub ending: Ending,
}

/// A fact about a game, such as who played it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    /// Of letters, digits and `_`.
    pub name: String,
    /// One line.
    pub value: String,
}

/// Legal moves, and what is said about them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// There may be none.
    pub moves: Vec<Move>,
    /// In the order of their plies.
    pub notes: Vec<Note>,
}

/// A remark at one point of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// So many of the line's moves stand before it.
    pub ply: usize,
    /// What it says.
    pub remark: Remark,
}

/// What a note says about the move before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// PGN's number for a verdict: 1 to 6 are `!`, `?`, `!!`, `??`, `!?` and `?!`.
    Mark(u8),
    /// One line of words, without braces.
    Comment(String),
    /// What might have been played in its place.
    SideLine(Line),
}

/// The marks that have a sign, in the order of their numbers from 1.
pub(super) const MARK_SIGNS: [&str; 6] = ["!", "?", "!!", "??", "!?", "?!"];

/// How a game ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// It is unfinished, or the file does not say.
    #[default]
    Unknown,
    /// On the board, or in any other way.
    Won(Player),
    /// By agreement, or at a cap on its length.
    Drawn,
}

impl Ending {
    /// As PGN has it.
    pub fn sign(self) -> &'static str {
        match self {
            Ending::Unknown => "*",
            Ending::Won(Player::One) => "1-0",
            Ending::Won(Player::Two) => "0-1",
            Ending::Drawn => "1/2-1/2",
        }
    }
}

impl Record {
    /// With nothing said about it.
    pub fn new(start: Position, moves: Vec<Move>) -> Record {
        Record {
            title: String::new(),
            tags: Vec::new(),
            start,
            line: Line { moves, notes: Vec::new() },
            ending: Ending::Unknown,
        }
    }

    /// The position after the last move.
    pub fn end(&self) -> Position {
        self.line.moves.iter().fold(self.start, |position, &mv| position.after(mv))
    }
}
