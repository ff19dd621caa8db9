use std::fmt;
use std::str::FromStr;

use crate::{Direction, Player, Square, WallSet};

/// The size of a board: 2 to 9 files by 3 to 9 ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board {
    width: u8,
    height: u8,
}

/// Why a size is no [`Board`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// The text is not of the form `WxH`.
    #[error("a board is written WIDTHxHEIGHT, such as 9x9")]
    Syntax,
    /// Too few or too many files.
    #[error("the width must be 2 to 9, not {0}")]
    Width(u32),
    /// Too few or too many ranks.
    #[error("the height must be 3 to 9, not {0}")]
    Height(u32),
}

impl Board {
    /// The 9x9 board.
    pub const STANDARD: Board = Board { width: 9, height: 9 };

    /// A board of `width` files and `height` ranks.
    #[inline]
    pub const fn new(width: u32, height: u32) -> Result<Board, BoardError> {
        match (width, height) {
            (2..=9, 3..=9) => Ok(Board { width: width as u8, height: height as u8 }),
            (2..=9, _) => Err(BoardError::Height(height)),
            _ => Err(BoardError::Width(width)),
        }
    }

    /// The number of files.
    #[inline]
    pub const fn width(self) -> u8 {
        self.width
    }

    /// The number of ranks.
    #[inline]
    pub const fn height(self) -> u8 {
        self.height
    }

    /// Whether `square` is on this board.
    #[inline]
    pub const fn contains(self, square: Square) -> bool {
        square.file() < self.width && square.rank() < self.height
    }

    /// Every wall that fits on this board.
    #[inline]
    pub const fn wall_slots(self) -> WallSet {
        let one_rank = (1 << (self.width - 1)) - 1;
        let slots = one_rank * (0x0101_0101_0101_0101 >> (8 * (9 - self.height)));
        WallSet { horizontal: slots, vertical: slots }
    }

    /// The rank, counted from 0, on which `player` wins.
    #[inline]
    pub const fn goal_rank(self, player: Player) -> u8 {
        match player {
            Player::One => self.height - 1,
            Player::Two => 0,
        }
    }

    /// The neighbour of `square` in `direction`, unless the edge is in the way.
    #[inline]
    pub const fn neighbour(self, square: Square, direction: Direction) -> Option<Square> {
        let inside = match direction {
            Direction::North => square.rank() + 1 < self.height,
            Direction::South => square.rank() > 0,
            Direction::East => square.file() + 1 < self.width,
            Direction::West => square.file() > 0,
        };
        if inside { Some(square.step(direction)) } else { None }
    }

    pub(crate) const fn start_square(self, player: Player) -> Square {
        Square::at(self.width / 2, self.goal_rank(player.opponent()))
    }

    /// The cell opposite `square`, which must be on this board.
    #[inline]
    pub(crate) const fn mirror(self, square: Square) -> Square {
        Square::at(self.width - 1 - square.file(), square.rank())
    }
}

impl Default for Board {
    fn default() -> Board {
        Board::STANDARD
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Board {
    type Err = BoardError;

    fn from_str(text: &str) -> Result<Board, BoardError> {
        let (width, height) = text.split_once(['x', 'X', '×']).ok_or(BoardError::Syntax)?;
        let number = |text: &str| text.trim().parse().map_err(|_| BoardError::Syntax);
        Board::new(number(width)?, number(height)?)
    }
}
