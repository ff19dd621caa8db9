//! Reading moves in modern notation.

use std::str::FromStr;

use crate::{IllegalMove, Move, Orientation, Position, Square, Wall};

/// The longest line of moves that is read.
pub const MAX_PLIES: usize = 10_000;

/// Text that names no move on any board.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a move (steps are a1 to i9, walls a1h to h8h and a1v to h8v)")]
pub struct ParseMoveError(String);

/// Why a line of moves was refused. Plies count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LineError {
    /// The word at this ply is no move.
    #[error("ply {0}: {1}")]
    Unreadable(usize, ParseMoveError),
    /// The move at this ply breaks the rules.
    #[error("ply {0}: {1}")]
    Illegal(usize, IllegalMove),
    /// The line has more than [`MAX_PLIES`].
    #[error("a game may have at most {MAX_PLIES} plies")]
    TooLong,
}

/// Reads `e2`, `e3v` and `ve3`, in either case.
impl FromStr for Move {
    type Err = ParseMoveError;

    fn from_str(text: &str) -> Result<Move, ParseMoveError> {
        let wall = |file, rank, letter: u8| {
            let orientation = match letter.to_ascii_lowercase() {
                b'h' => Orientation::Horizontal,
                b'v' => Orientation::Vertical,
                _ => return None,
            };
            let square = square(file, rank)?;
            Wall::new(square.file(), square.rank(), orientation).map(Move::Wall)
        };
        let mv = match *text.as_bytes() {
            [file, rank] => square(file, rank).map(Move::Pawn),
            [file, rank @ b'0'..=b'9', letter] | [letter, file, rank] => wall(file, rank, letter),
            _ => None,
        };
        mv.ok_or_else(|| ParseMoveError(excerpt(text)))
    }
}

/// The cell named by a file letter and a rank digit.
pub(crate) fn square(file: u8, rank: u8) -> Option<Square> {
    Square::new(file.to_ascii_lowercase().wrapping_sub(b'a'), rank.wrapping_sub(b'1'))
}

/// The start of a user's text, made safe to print in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 24;
    let mut shown: String = text.chars().take(SHOWN).flat_map(char::escape_debug).collect();
    if text.chars().nth(SHOWN).is_some() {
        shown.push('…');
    }
    shown
}

/// White space, and the byte-order mark that text read from a file may start with.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn without_move_number(word: &str) -> &str {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < word.len() && rest.starts_with(['.', ')']) {
        rest.trim_start_matches(['.', ')'])
    } else {
        word
    }
}

impl Position {
    /// Plays a line of moves and returns them. If one is refused, none is played.
    ///
    /// Moves are split by white space, commas, semicolons or slashes, and may be numbered as in
    /// `1. e2 e8 2. e3` or `1) e2 e8`.
    pub fn play_line(&mut self, text: &str) -> Result<Vec<Move>, LineError> {
        let words = text
            .split(|c| is_blank(c) || matches!(c, ',' | ';' | '/'))
            .map(without_move_number)
            .filter(|word| !word.is_empty());
        let mut position = *self;
        let mut line = Vec::new();
        for (ply, word) in (1..).zip(words) {
            if ply > MAX_PLIES {
                return Err(LineError::TooLong);
            }
            let mv = word.parse().map_err(|error| LineError::Unreadable(ply, error))?;
            position.play(mv).map_err(|reason| LineError::Illegal(ply, reason))?;
            line.push(mv);
        }
        *self = position;
        Ok(line)
    }
}
