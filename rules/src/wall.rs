use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::{Board, Direction, Square};

const FILE_A: u64 = 0x0101_0101_0101_0101;
const FILE_H: u64 = FILE_A << 7;

/// Which way a wall lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Orientation {
    /// Between two ranks.
    Horizontal,
    /// Between two files.
    Vertical,
}

/// A wall, named by the lowest file and rank of the four cells around its centre.
///
/// ```text
///    e4 | f4        e4   f4
///       |           -------
///    e3 | f3        e3   f3
///      e3v            e3h
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wall(u8);

impl Wall {
    /// The wall at `file` and `rank`, both counted from 0, if the 9x9 board has it.
    #[inline]
    pub const fn new(file: u8, rank: u8, orientation: Orientation) -> Option<Wall> {
        if file < 8 && rank < 8 {
            Some(Wall((orientation as u8) << 6 | rank << 3 | file))
        } else {
            None
        }
    }

    #[inline]
    pub(crate) const fn from_index(index: u8) -> Option<Wall> {
        if index < 128 { Some(Wall(index)) } else { None }
    }

    /// The file, counted from 0.
    #[inline]
    pub const fn file(self) -> u8 {
        self.0 & 7
    }

    /// The rank, counted from 0.
    #[inline]
    pub const fn rank(self) -> u8 {
        self.0 >> 3 & 7
    }

    /// Which way the wall lies.
    #[inline]
    pub const fn orientation(self) -> Orientation {
        if self.0 < 64 { Orientation::Horizontal } else { Orientation::Vertical }
    }

    /// `rank * 8 + file`, plus 64 for a vertical wall, on every board.
    #[inline]
    pub const fn index(self) -> usize {
        // The mask spares the callers' tables a bounds check.
        (self.0 & 127) as usize
    }

    /// The cell that names the wall.
    #[inline]
    pub const fn square(self) -> Square {
        Square::at(self.file(), self.rank())
    }

    #[inline]
    pub(crate) const fn mirrored(self, board: Board) -> Wall {
        Wall(self.0 & !7 | (board.width() - 2).wrapping_sub(self.file()) & 7)
    }
}

impl fmt::Display for Wall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.orientation() {
            Orientation::Horizontal => 'h',
            Orientation::Vertical => 'v',
        };
        write!(f, "{}{letter}", self.square())
    }
}

impl fmt::Debug for Wall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of walls. In each half, bit `rank * 8 + file` stands for that wall, on every board.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WallSet {
    /// The horizontal walls.
    pub horizontal: u64,
    /// The vertical walls.
    pub vertical: u64,
}

impl WallSet {
    /// No wall.
    pub const EMPTY: WallSet = WallSet { horizontal: 0, vertical: 0 };

    /// The set of `wall` alone.
    #[inline]
    pub const fn of(wall: Wall) -> WallSet {
        WallSet {
            horizontal: ((wall.0 < 64) as u64) << (wall.0 & 63),
            vertical: ((wall.0 >= 64) as u64) << (wall.0 & 63),
        }
    }

    /// The walls, two at most, that would stop a step from `square` in `direction`.
    #[inline]
    pub const fn blocking(square: Square, direction: Direction) -> WallSet {
        let bits = BLOCKING[square.index() & 127][direction as usize];
        match direction {
            Direction::North | Direction::South => WallSet { horizontal: bits, vertical: 0 },
            Direction::East | Direction::West => WallSet { horizontal: 0, vertical: bits },
        }
    }

    /// Whether `wall` is in the set.
    #[inline]
    pub fn contains(self, wall: Wall) -> bool {
        !(self & WallSet::of(wall)).is_empty()
    }

    /// How many walls the set holds.
    #[inline]
    pub const fn len(self) -> usize {
        (self.horizontal.count_ones() + self.vertical.count_ones()) as usize
    }

    /// Whether the set holds no wall.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.horizontal | self.vertical == 0
    }

    /// These walls, and every wall that would overlap or cross one of them.
    #[inline]
    pub const fn clashes(self) -> WallSet {
        let WallSet { horizontal, vertical } = self;
        let centres = horizontal | vertical;
        WallSet {
            horizontal: centres | (horizontal & !FILE_H) << 1 | (horizontal & !FILE_A) >> 1,
            vertical: centres | vertical << 8 | vertical >> 8,
        }
    }

    /// The set with left and right swapped. Its walls must lie on `board`.
    #[inline]
    pub fn mirrored(self, board: Board) -> WallSet {
        let mirror = |bits: u64| bits.reverse_bits().swap_bytes() >> (9 - board.width());
        WallSet { horizontal: mirror(self.horizontal), vertical: mirror(self.vertical) }
    }
}

/// Padded to a power of two, so that a masked index needs no bounds check.
static BLOCKING: [[u64; 4]; 128] = {
    const fn slot(file: i32, rank: i32) -> u64 {
        if file < 0 || file > 7 || rank < 0 || rank > 7 { 0 } else { 1 << (rank * 8 + file) }
    }
    let mut table = [[0; 4]; 128];
    let mut index = 0;
    while index < 81 {
        let (file, rank) = (index % 9, index / 9);
        let (north_east, north_west) = (slot(file, rank), slot(file - 1, rank));
        let (south_east, south_west) = (slot(file, rank - 1), slot(file - 1, rank - 1));
        table[index as usize] = [
            north_east | north_west,
            south_east | south_west,
            north_east | south_east,
            north_west | south_west,
        ];
        index += 1;
    }
    table
};

impl BitAnd for WallSet {
    type Output = WallSet;

    #[inline]
    fn bitand(self, other: WallSet) -> WallSet {
        WallSet {
            horizontal: self.horizontal & other.horizontal,
            vertical: self.vertical & other.vertical,
        }
    }
}

impl BitOr for WallSet {
    type Output = WallSet;

    #[inline]
    fn bitor(mut self, other: WallSet) -> WallSet {
        self |= other;
        self
    }
}

impl BitOrAssign for WallSet {
    #[inline]
    fn bitor_assign(&mut self, other: WallSet) {
        self.horizontal |= other.horizontal;
        self.vertical |= other.vertical;
    }
}

impl Sub for WallSet {
    type Output = WallSet;

    #[inline]
    fn sub(self, other: WallSet) -> WallSet {
        self & WallSet { horizontal: !other.horizontal, vertical: !other.vertical }
    }
}

impl fmt::Debug for WallSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}

impl IntoIterator for WallSet {
    type Item = Wall;
    type IntoIter = Walls;

    #[inline]
    fn into_iter(self) -> Walls {
        Walls(u128::from(self.vertical) << 64 | u128::from(self.horizontal))
    }
}

/// The walls of a [`WallSet`]: horizontal then vertical, each by rank and then file.
#[derive(Clone, Debug)]
pub struct Walls(u128);

impl Iterator for Walls {
    type Item = Wall;

    #[inline]
    fn next(&mut self) -> Option<Wall> {
        if self.0 == 0 {
            return None;
        }
        let wall = Wall(self.0.trailing_zeros() as u8);
        self.0 &= self.0 - 1;
        Some(wall)
    }
}
