//! The board as the network sees it: the mover goes north, from the western half.

use qfarm_rules::{Move, Player, Position, Square, Wall};

use super::cues::{FIRST_STEP, LANES_PER_ORIENTATION};

/// Bit 0 flips the ranks, and bit 1 the files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct View(u8);

/// Every way that a pawn can move, in files and ranks: steps, straight jumps, and sideways jumps.
pub(super) const STEPS: [(i8, i8); 12] = [
    (0, 1),
    (0, -1),
    (1, 0),
    (-1, 0),
    (0, 2),
    (0, -2),
    (2, 0),
    (-2, 0),
    (1, 1),
    (1, -1),
    (-1, 1),
    (-1, -1),
];

impl View {
    pub(super) const ALL: [View; 4] = [View(0), View(1), View(2), View(3)];
    /// It changes nothing.
    pub(super) const PLAIN: View = View(0);

    #[inline(always)]
    pub(super) fn of(position: &Position) -> View {
        let mover = position.turn();
        let files = [mover, mover.opponent()].map(|player| position.pawn(player).file());
        View(u8::from(mover == Player::Two) | u8::from((files[0], files[1]) > (4, 4)) << 1)
    }

    #[inline(always)]
    pub(super) const fn index(self) -> usize {
        self.0 as usize % 4
    }

    /// A file and a rank, each from 0 to `last`.
    #[inline(always)]
    const fn flip(self, file: u8, rank: u8, last: u8) -> (u8, u8) {
        (
            if self.0 & 2 == 0 { file } else { last - file },
            if self.0 & 1 == 0 { rank } else { last - rank },
        )
    }

    #[inline(always)]
    pub(super) const fn cell(self, index: usize) -> usize {
        let (file, rank) = self.flip(index as u8 % 9, index as u8 / 9, 8);
        (rank * 9 + file) as usize
    }

    /// Of a [`Wall::index`].
    #[inline(always)]
    pub(super) const fn wall(self, index: usize) -> usize {
        index ^ [0, 0o70, 0o07, 0o77][self.index()]
    }

    /// Of values for north, south, east and west.
    #[inline(always)]
    pub(super) fn ways(self, [north, south, east, west]: [usize; 4]) -> [usize; 4] {
        let (ahead, behind) = if self.0 & 1 == 0 { (north, south) } else { (south, north) };
        let (right, left) = if self.0 & 2 == 0 { (east, west) } else { (west, east) };
        [ahead, behind, right, left]
    }

    #[inline(always)]
    pub(super) fn offset(self, from: Square, to: Square) -> (i8, i8) {
        self.turn((to.file() as i8 - from.file() as i8, to.rank() as i8 - from.rank() as i8))
    }

    #[inline(always)]
    fn turn(self, (files, ranks): (i8, i8)) -> (i8, i8) {
        (if self.0 & 2 == 0 { files } else { -files }, if self.0 & 1 == 0 { ranks } else { -ranks })
    }

    /// The policy's output for a wall.
    #[inline(always)]
    pub(super) fn wall_output(self, wall: Wall) -> usize {
        let (file, rank) = self.flip(wall.file(), wall.rank(), 7);
        wall.orientation() as usize * LANES_PER_ORIENTATION + usize::from(rank * 9 + file)
    }

    /// The policy's output for one of [`STEPS`].
    #[inline(always)]
    pub(super) fn step_output(self, step: (i8, i8)) -> usize {
        let step = self.turn(step);
        FIRST_STEP + STEPS.iter().position(|&it| it == step).unwrap_or(0)
    }

    /// The policy's output for a move of the pawn on `from`.
    #[inline(always)]
    pub(super) fn output(self, from: Square, mv: Move) -> usize {
        match mv {
            Move::Pawn(to) => self.step_output(View::PLAIN.offset(from, to)),
            Move::Wall(wall) => self.wall_output(wall),
        }
    }
}
