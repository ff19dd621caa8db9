//! The geometry of wall slots, as bit sets.
//!
//! A *point* is a corner where four cells meet, with the bit of the two slots that are centred on
//! it. A wall covers its centre and the points at its *low* end, towards a1, and its *high* end.

use std::ops::{BitAnd, Shl, Shr};

use qfarm_rules::WallSet;

pub(super) const FILE_A: u64 = 0x0101_0101_0101_0101;
pub(super) const RANK_1: u64 = 0xff;

/// A bit set, or a vector of them.
pub(super) trait Bits:
    Copy + BitAnd<u64, Output = Self> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
}

impl<T> Bits for T where
    T: Copy + BitAnd<u64, Output = T> + Shl<u32, Output = T> + Shr<u32, Output = T>
{
}

/// The direction in which walls of one orientation run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Horizontal,
    Vertical,
}

impl Axis {
    pub(super) const BOTH: [Axis; 2] = [Axis::Horizontal, Axis::Vertical];

    /// The walls of `set` that run this way.
    #[inline(always)]
    pub(super) fn of(self, set: WallSet) -> u64 {
        match self {
            Axis::Horizontal => set.horizontal,
            Axis::Vertical => set.vertical,
        }
    }

    /// Every bit, one point further from a1.
    #[inline(always)]
    pub(super) fn up<B: Bits>(self, bits: B) -> B {
        match self {
            Axis::Horizontal => (bits << 1) & !FILE_A,
            Axis::Vertical => bits << 8,
        }
    }

    /// Every bit, one point nearer to a1.
    #[inline(always)]
    pub(super) fn down<B: Bits>(self, bits: B) -> B {
        match self {
            Axis::Horizontal => (bits & !FILE_A) >> 1,
            Axis::Vertical => bits >> 8,
        }
    }
}

/// The set whose halves `half` gives.
#[inline(always)]
pub(super) fn by_axis(half: impl Fn(Axis) -> u64) -> WallSet {
    WallSet { horizontal: half(Axis::Horizontal), vertical: half(Axis::Vertical) }
}

/// The points that `walls` cover.
#[inline(always)]
pub(super) fn points(walls: WallSet) -> u64 {
    let along = |axis: Axis| axis.of(walls) | axis.up(axis.of(walls)) | axis.down(axis.of(walls));
    along(Axis::Horizontal) | along(Axis::Vertical)
}

/// Each wall of a set, as a set of its own: horizontal then vertical, each by rank and then file.
#[derive(Clone)]
pub(super) struct Singles(u128);

impl Singles {
    #[inline(always)]
    pub(super) fn of(walls: WallSet) -> Singles {
        Singles(u128::from(walls.vertical) << 64 | u128::from(walls.horizontal))
    }

    #[inline(always)]
    fn take_bit(&mut self, bit: u128) -> WallSet {
        self.0 ^= bit;
        WallSet { horizontal: bit as u64, vertical: (bit >> 64) as u64 }
    }
}

impl Iterator for Singles {
    type Item = WallSet;

    #[inline(always)]
    fn next(&mut self) -> Option<WallSet> {
        (self.0 != 0).then(|| self.take_bit(self.0 & self.0.wrapping_neg()))
    }
}

impl DoubleEndedIterator for Singles {
    #[inline(always)]
    fn next_back(&mut self) -> Option<WallSet> {
        Some(self.take_bit(1 << self.0.checked_ilog2()?))
    }
}
