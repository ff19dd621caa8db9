//! The geometry of wall slots, as bit sets.
//!
//! A *point* is a corner where four cells meet, with the bit of the two slots that are centred on
//! it. A wall covers its centre and the points at its *low* end, towards a1, and its *high* end.

use std::ops::{BitAnd, BitOr, Sub};

use qfarm_rules::WallSet;

use super::word::Word;

pub(super) const FILE_A: u64 = 0x0101_0101_0101_0101;
pub(super) const RANK_1: u64 = 0xff;

/// The direction in which walls of one orientation run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Horizontal,
    Vertical,
}

impl Axis {
    /// The walls of `set` that run this way.
    #[inline(always)]
    pub(super) fn of<W>(self, set: impl Into<Walls<W>>) -> W {
        match self {
            Axis::Horizontal => set.into().horizontal,
            Axis::Vertical => set.into().vertical,
        }
    }

    #[inline(always)]
    pub(super) fn across(self) -> Axis {
        match self {
            Axis::Horizontal => Axis::Vertical,
            Axis::Vertical => Axis::Horizontal,
        }
    }

    /// Every bit, one point further from a1.
    #[inline(always)]
    pub(super) fn up<W: Word>(self, bits: W) -> W {
        match self {
            Axis::Horizontal => (bits << 1) & !FILE_A,
            Axis::Vertical => bits << 8,
        }
    }

    /// Every bit, one point nearer to a1.
    #[inline(always)]
    pub(super) fn down<W: Word>(self, bits: W) -> W {
        match self {
            Axis::Horizontal => (bits & !FILE_A) >> 1,
            Axis::Vertical => bits >> 8,
        }
    }
}

/// A [`WallSet`], or one in each lane.
#[derive(Clone, Copy)]
pub(super) struct Walls<W> {
    pub(super) horizontal: W,
    pub(super) vertical: W,
}

/// The set whose halves `half` gives. A macro, as a closure might not be inlined, and would then
/// lack the vector instructions.
macro_rules! by_axis {
    (|$axis:pat_param| $half:expr) => {{
        use $crate::perft::sets::slots::{Axis, Walls};
        Walls {
            horizontal: match Axis::Horizontal {
                $axis => $half,
            },
            vertical: match Axis::Vertical {
                $axis => $half,
            },
        }
    }};
}

pub(super) use by_axis;

impl<W: Word> Walls<W> {
    /// Both walls on each of `centres`.
    #[inline(always)]
    pub(super) fn on(centres: W) -> Self {
        Walls { horizontal: centres, vertical: centres }
    }

    #[inline(always)]
    pub(super) fn centres(self) -> W {
        self.horizontal | self.vertical
    }

    /// The points that they cover.
    #[inline(always)]
    pub(super) fn points(self) -> W {
        self.centres() | self.ends().centres()
    }

    /// The points at their ends, by the axis of the wall.
    #[inline(always)]
    fn ends(self) -> Self {
        by_axis!(|axis| axis.up(axis.of(self)) | axis.down(axis.of(self)))
    }

    /// Themselves, and the walls that would overlap or cross one of them.
    #[inline(always)]
    pub(super) fn clashes(self) -> Self {
        self.ends() | Walls::on(self.centres())
    }

    /// Only the first wall of each lane.
    #[inline(always)]
    pub(super) fn first(self) -> Self {
        let vertical = self.vertical.lowest() & !self.horizontal.any();
        Walls { horizontal: self.horizontal.lowest(), vertical }
    }

    #[inline(always)]
    pub(super) fn size(self) -> W {
        self.horizontal.size() + self.vertical.size()
    }

    /// Whether no lane has a wall.
    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.centres().is_zero()
    }
}

impl From<WallSet> for Walls<u64> {
    #[inline(always)]
    fn from(WallSet { horizontal, vertical }: WallSet) -> Self {
        Walls { horizontal, vertical }
    }
}

impl From<Walls<u64>> for WallSet {
    #[inline(always)]
    fn from(Walls { horizontal, vertical }: Walls<u64>) -> Self {
        WallSet { horizontal, vertical }
    }
}

impl<W: Word> BitAnd for Walls<W> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        by_axis!(|axis| axis.of(self) & axis.of(other))
    }
}

impl<W: Word> BitAnd<WallSet> for Walls<W> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: WallSet) -> Self {
        by_axis!(|axis| axis.of(self) & axis.of::<u64>(other))
    }
}

impl<W: Word> BitOr for Walls<W> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        by_axis!(|axis| axis.of(self) | axis.of(other))
    }
}

impl<W: Word> Sub for Walls<W> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        by_axis!(|axis| axis.of(self) & !axis.of(other))
    }
}

/// Each wall of a set, as a set of its own: horizontal then vertical, each by rank and then file.
#[derive(Clone)]
pub(super) struct Singles(u128);

impl Singles {
    #[inline(always)]
    pub(super) fn of(walls: impl Into<WallSet>) -> Singles {
        let walls = walls.into();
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
