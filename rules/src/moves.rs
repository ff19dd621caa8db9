use std::fmt;

use crate::{Board, Square, SquareSet, Squares, Wall, WallSet, Walls};

/// One ply. It prints and parses in modern notation: `e2`, `e3v`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Move {
    /// The pawn steps or jumps to this cell.
    Pawn(Square),
    /// This wall is placed.
    Wall(Wall),
}

impl Move {
    /// The move with left and right swapped. It must lie on `board`.
    #[inline]
    pub const fn mirrored(self, board: Board) -> Move {
        match self {
            Move::Pawn(square) => Move::Pawn(board.mirror(square)),
            Move::Wall(wall) => Move::Wall(wall.mirrored(board)),
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Move::Pawn(square) => square.fmt(f),
            Move::Wall(wall) => wall.fmt(f),
        }
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A set of moves, as bit sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveSet {
    /// The cells that the pawn may go to.
    pub pawn: SquareSet,
    /// The walls that may be placed.
    pub walls: WallSet,
}

impl MoveSet {
    /// No position has more legal moves than this: five for the pawn, and every wall.
    pub const MAX_LEN: usize = 5 + 128;

    /// Whether `mv` is in the set.
    #[inline]
    pub fn contains(self, mv: Move) -> bool {
        match mv {
            Move::Pawn(square) => self.pawn.contains(square),
            Move::Wall(wall) => self.walls.contains(wall),
        }
    }

    /// How many moves the set holds.
    #[inline]
    pub const fn len(self) -> usize {
        self.pawn.len() + self.walls.len()
    }

    /// Whether the set holds no move.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.pawn.is_empty() && self.walls.is_empty()
    }
}

impl IntoIterator for MoveSet {
    type Item = Move;
    type IntoIter = Moves;

    #[inline]
    fn into_iter(self) -> Moves {
        Moves { pawn: self.pawn.into_iter(), walls: self.walls.into_iter() }
    }
}

/// The moves of a [`MoveSet`] in ascending order: pawn moves, horizontal walls, vertical walls.
#[derive(Clone, Debug)]
pub struct Moves {
    pawn: Squares,
    walls: Walls,
}

impl Iterator for Moves {
    type Item = Move;

    #[inline]
    fn next(&mut self) -> Option<Move> {
        match self.pawn.next() {
            Some(square) => Some(Move::Pawn(square)),
            None => self.walls.next().map(Move::Wall),
        }
    }
}
