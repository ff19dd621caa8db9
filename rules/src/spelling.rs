//! The five notations that are in use, which look alike and name different moves.

use std::fmt;
use std::str::FromStr;

use crate::notation::excerpt;
use crate::{Board, Move, Orientation, Square, Wall};

/// A way to write moves. Files are the same in all; ranks are not.
///
/// ```
/// use qfarm_rules::{Board, Move, Notation};
///
/// let wall: Move = "e3v".parse()?;
/// let names = Notation::ALL.map(|notation| notation.write(wall, Board::STANDARD));
/// assert_eq!(names, ["e3v", "ve3", "e6v", "e4v", "E7 vertical"]);
/// assert_eq!(Notation::Qtp.read("e7 v", Board::STANDARD), Some(wall));
/// # Ok::<(), qfarm_rules::ParseMoveError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notation {
    /// Ranks count from Player 1's side, and a wall has the lowest of the four cells around it.
    #[default]
    Modern,
    /// The same, with a wall's letter first.
    Barricade,
    /// Ranks count from Player 2's side, and a wall has the lowest of its cells by that count.
    Glendenning,
    /// Like modern, but a wall has the higher of its two ranks.
    Ishtar,
    /// Like Glendenning's, but a wall has the higher of its two ranks, and a word for its letter.
    Qtp,
}

/// A name that is none of [`Notation::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a notation (modern, barricade, glendenning, ishtar or qtp)")]
pub struct ParseNotationError(String);

/// The parts of a move as it is written, before any notation gives them a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MoveName {
    /// 0 for `a`, up to 25.
    pub file: u8,
    /// The number as it stands, up to 99.
    pub number: u8,
    /// Of a wall.
    pub orientation: Option<Orientation>,
}

impl MoveName {
    /// Reads `e2`, `e3v`, `ve3`, `e3 v` and `e3 vertical`, in either case.
    pub fn read(text: &str) -> Option<MoveName> {
        let text = text.to_ascii_lowercase();
        let (letters, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        let (file, word) = match (letters.as_bytes(), rest) {
            (&[file], rest) => {
                (file, rest.strip_prefix(' ').filter(|it| !it.is_empty()).unwrap_or(rest))
            }
            (&[b'h', file], "") => (file, "h"),
            (&[b'v', file], "") => (file, "v"),
            _ => return None,
        };
        let orientation = if word.is_empty() { None } else { Some(MoveName::orientation(word)?) };
        let is_plain = digits.len() == 1 || digits.len() == 2 && !digits.starts_with('0');
        let number = digits.parse().ok().filter(|_| is_plain && file.is_ascii_lowercase())?;
        Some(MoveName { file: file - b'a', number, orientation })
    }

    /// Reads `h`, `v`, `horizontal` and `vertical`, in either case.
    pub fn orientation(word: &str) -> Option<Orientation> {
        match word.to_ascii_lowercase().as_str() {
            "h" | "horizontal" => Some(Orientation::Horizontal),
            "v" | "vertical" => Some(Orientation::Vertical),
            _ => None,
        }
    }
}

impl Notation {
    /// Each of them.
    pub const ALL: [Notation; 5] = [
        Notation::Modern,
        Notation::Barricade,
        Notation::Glendenning,
        Notation::Ishtar,
        Notation::Qtp,
    ];

    /// As the command line has it.
    pub const fn name(self) -> &'static str {
        match self {
            Notation::Modern => "modern",
            Notation::Barricade => "barricade",
            Notation::Glendenning => "glendenning",
            Notation::Ishtar => "ishtar",
            Notation::Qtp => "qtp",
        }
    }

    /// The number of rank 0, and what each further rank adds.
    fn numbering(self, is_wall: bool, board: Board) -> (i32, i32) {
        let (height, wall) = (i32::from(board.height()), i32::from(is_wall));
        match self {
            Notation::Modern | Notation::Barricade => (1, 1),
            Notation::Glendenning => (height - wall, -1),
            Notation::Ishtar => (1 + wall, 1),
            Notation::Qtp => (height, -1),
        }
    }

    /// The parts of the name of a move on `board`.
    pub fn name_of(self, mv: Move, board: Board) -> MoveName {
        let (square, orientation) = match mv {
            Move::Pawn(to) => (to, None),
            Move::Wall(wall) => (wall.square(), Some(wall.orientation())),
        };
        let (first, step) = self.numbering(orientation.is_some(), board);
        let number = (first + step * i32::from(square.rank())).max(0) as u8;
        MoveName { file: square.file(), number, orientation }
    }

    /// The move that has this name. It may lie off a board that is smaller than 9x9.
    pub fn move_of(self, name: MoveName, board: Board) -> Option<Move> {
        let (first, step) = self.numbering(name.orientation.is_some(), board);
        let rank = u8::try_from((i32::from(name.number) - first) * step).ok()?;
        match name.orientation {
            None => Square::new(name.file, rank).map(Move::Pawn),
            Some(orientation) => Wall::new(name.file, rank, orientation).map(Move::Wall),
        }
    }

    /// A name in this notation's style.
    pub fn spell(self, MoveName { file, number, orientation }: MoveName) -> String {
        let file = char::from(b'a' + file.min(25));
        let word = orientation.map_or("", |orientation| match orientation {
            Orientation::Horizontal => "horizontal",
            Orientation::Vertical => "vertical",
        });
        let letter = word.get(..1).unwrap_or_default();
        match self {
            Notation::Barricade => format!("{letter}{file}{number}"),
            Notation::Qtp => {
                format!("{}{number} {word}", file.to_ascii_uppercase()).trim_end().into()
            }
            _ => format!("{file}{number}{letter}"),
        }
    }

    /// The text of a move on `board`.
    pub fn write(self, mv: Move, board: Board) -> String {
        self.spell(self.name_of(mv, board))
    }

    /// The move that `text` names on `board`. A wall's letter may stand as in any notation.
    pub fn read(self, text: &str, board: Board) -> Option<Move> {
        self.move_of(MoveName::read(text)?, board)
    }
}

impl fmt::Display for Notation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Notation {
    type Err = ParseNotationError;

    fn from_str(text: &str) -> Result<Notation, ParseNotationError> {
        let named =
            Notation::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| ParseNotationError(excerpt(text)))
    }
}
