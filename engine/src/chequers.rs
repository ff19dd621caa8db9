//! The board by the colours of its cells, for floods.
//!
//! A step always changes the colour of a pawn's cell, as on a chessboard. So a flood's front has one
//! colour, whose 41 cells fit a word: bit `n` is cell `2n` among the even ones, and `2n + 1` among the odd.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use crate::grid::Passages;

/// A bit that is no cell.
const NOWHERE: u8 = 63;
/// Alternate runs of 1, 2, 4… bits.
const RUNS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// By a wall's index, the even cell whose exit it closes to the east, west, north and south.
pub(crate) static CLOSED: [[u8; 4]; 128] = {
    let (mut closed, mut index) = ([[NOWHERE; 4]; 128], 0);
    while index < 128 {
        let cell = (index / 8 % 8 * 9 + index % 8) as u8;
        closed[index] = match (index < 64, cell % 2) {
            (true, _) => [NOWHERE, NOWHERE, cell.div_ceil(2), cell / 2 + 5],
            (false, 0) => [cell / 2, cell / 2 + 5, NOWHERE, NOWHERE],
            (false, _) => [cell / 2 + 5, cell / 2 + 1, NOWHERE, NOWHERE],
        };
        index += 1;
    }
    closed
};

/// The even cells that have an open passage to the east, west, north and south: in a word each, or for
/// several boards in the lanes of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Exits<Cells = u64>(pub(crate) [Cells; 4]);

impl<Cells> Exits<Cells>
where
    Cells: Copy
        + BitAnd<Output = Cells>
        + BitOr<Output = Cells>
        + Shl<u32, Output = Cells>
        + Shr<u32, Output = Cells>,
{
    /// The cells one step from these `odd` ones.
    #[inline(always)]
    pub(crate) fn step_from_odd(&self, odd: Cells) -> Cells {
        let [east, west, north, south] = self.0;
        odd & east | odd << 1 & west | odd >> 4 & north | odd << 5 & south
    }

    /// The cells one step from these `even` ones.
    #[inline(always)]
    pub(crate) fn step_from_even(&self, even: Cells) -> Cells {
        let [east, west, north, south] = self.0;
        even & east | (even & west) >> 1 | (even & north) << 4 | (even & south) >> 5
    }
}

impl Exits {
    pub(crate) fn new(&Passages { north, east, .. }: &Passages) -> Exits {
        Exits([east, east << 1, north, north << 9].map(even_cells))
    }

    /// Closes what the wall with that `index` does.
    #[inline(always)]
    pub(crate) fn place(&mut self, index: usize) {
        for (cells, closed) in self.0.iter_mut().zip(CLOSED[index]) {
            *cells &= !(1 << (closed % 64));
        }
    }

    /// With the number of every cell one greater, which swaps the colours.
    #[inline(always)]
    pub(crate) fn renumbered(&self) -> Exits {
        let [east, west, north, south] = self.0;
        Exits([west, east << 1, south >> 4, north << 5])
    }
}

/// The even and the odd ones of nine cells from `first` on.
#[inline(always)]
pub(crate) fn rank_from(first: usize) -> [u64; 2] {
    let is_odd = first % 2;
    [0x1f >> is_odd << first.div_ceil(2), 0x1f >> (1 - is_odd) << (first / 2)]
}

fn even_cells(cells: u128) -> u64 {
    let packed = |half: u64| {
        (1..6).fold(half & RUNS[0], |bits, level| (bits | bits >> (1 << (level - 1))) & RUNS[level])
    };
    packed(cells as u64) | packed((cells >> 64) as u64) << 32
}

/// Both colours as one set of cells.
#[inline(always)]
pub(crate) fn joined(even: u64, odd: u64) -> u128 {
    let mut halves = [even & RUNS[5], even >> 32, odd & RUNS[5], odd >> 32];
    for level in (0..5).rev() {
        for bits in &mut halves {
            *bits = (*bits | *bits << (1 << level)) & RUNS[level];
        }
    }
    u128::from(halves[0] | halves[2] << 1) | u128::from(halves[1] | halves[3] << 1) << 64
}
