use std::fmt;

/// A way for a pawn to step, as Player 1 sees the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the next rank.
    North,
    /// To the previous rank.
    South,
    /// To the next file.
    East,
    /// To the previous file.
    West,
}

impl Direction {
    /// All four directions.
    pub const ALL: [Direction; 4] = [Self::North, Self::South, Self::East, Self::West];

    /// The two directions at right angles to this one.
    #[inline]
    pub const fn sideways(self) -> [Direction; 2] {
        match self {
            Self::North | Self::South => [Self::East, Self::West],
            Self::East | Self::West => [Self::North, Self::South],
        }
    }
}

/// A cell. Smaller boards use the corner of the 9x9 grid that holds a1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Square(u8);

impl Square {
    /// The cell on `file` and `rank`, both counted from 0, if the 9x9 grid has it.
    #[inline]
    pub const fn new(file: u8, rank: u8) -> Option<Square> {
        if file < 9 && rank < 9 { Some(Square::at(file, rank)) } else { None }
    }

    #[inline]
    pub(crate) const fn at(file: u8, rank: u8) -> Square {
        Square(rank * 9 + file)
    }

    /// The file, counted from 0.
    #[inline]
    pub const fn file(self) -> u8 {
        self.0 % 9
    }

    /// The rank, counted from 0.
    #[inline]
    pub const fn rank(self) -> u8 {
        self.0 / 9
    }

    /// `rank * 9 + file`, on every board.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The direction in which `other` lies, if it is an orthogonal neighbour.
    #[inline]
    pub const fn direction_to(self, other: Square) -> Option<Direction> {
        match other.0 as i8 - self.0 as i8 {
            9 => Some(Direction::North),
            -9 => Some(Direction::South),
            1 if other.file() != 0 => Some(Direction::East),
            -1 if self.file() != 0 => Some(Direction::West),
            _ => None,
        }
    }

    /// The neighbour in `direction`, which the caller knows to exist.
    #[inline]
    pub(crate) const fn step(self, direction: Direction) -> Square {
        const OFFSETS: [i8; 4] = [9, -9, 1, -1];
        Square(self.0.wrapping_add_signed(OFFSETS[direction as usize]))
    }

    #[inline]
    pub(crate) const fn bit(self) -> u128 {
        1 << self.0
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(b'a' + self.file()), self.rank() + 1)
    }
}

impl fmt::Debug for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of cells, one bit each.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SquareSet(pub(crate) u128);

impl SquareSet {
    /// No cell.
    pub const EMPTY: SquareSet = SquareSet(0);

    /// Whether `square` is in the set.
    #[inline]
    pub const fn contains(self, square: Square) -> bool {
        self.0 & square.bit() != 0
    }

    /// How many cells the set holds.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether the set holds no cell.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Debug for SquareSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}

impl IntoIterator for SquareSet {
    type Item = Square;
    type IntoIter = Squares;

    #[inline]
    fn into_iter(self) -> Squares {
        Squares(self.0)
    }
}

/// The cells of a [`SquareSet`], by rank and then file.
#[derive(Clone, Debug)]
pub struct Squares(u128);

impl Iterator for Squares {
    type Item = Square;

    #[inline]
    fn next(&mut self) -> Option<Square> {
        if self.0 == 0 {
            return None;
        }
        let square = Square(self.0.trailing_zeros() as u8);
        self.0 &= self.0 - 1;
        Some(square)
    }
}
