//! Four bit sets in one vector, so that both pawns and both orientations are handled at once:
//!
//! ```text
//! [ Player 1 horizontal | Player 1 vertical | Player 2 horizontal | Player 2 vertical ]
//! ```
//!
//! A bit is a wall slot of that orientation, or the point at that slot's centre. Sets of points are
//! equal in both lanes of a player. Every wall has a *near* end, towards a1, and a *far* end.

use std::ops::BitOr;

use fearless_simd::prelude::*;
use fearless_simd::{mask64x4, u64x4};
use qfarm_rules::{Orientation, Player, WallSet};

pub(super) type Lanes<S> = u64x4<S>;
pub(super) type LaneMask<S> = mask64x4<S>;

pub(super) const FILE_A: u64 = 0x0101_0101_0101_0101;
pub(super) const RANK_1: u64 = 0xff;

/// How many bits lie between a slot's centre and its ends.
const STRIDE: [u64; 4] = [1, 8, 1, 8];
/// The slots whose near end is a point and not on the edge.
const INNER: [u64; 4] = [!FILE_A, !RANK_1, !FILE_A, !RANK_1];

/// `walls`, for both players.
#[inline(always)]
pub(super) fn spread<S: Simd>(simd: S, walls: WallSet) -> Lanes<S> {
    [walls.horizontal, walls.vertical, walls.horizontal, walls.vertical].simd_into(simd)
}

/// The walls that are set for either player.
#[inline(always)]
pub(super) fn gather<S: Simd>(lanes: Lanes<S>) -> WallSet {
    let (one, two) = lanes.split();
    let [horizontal, vertical] = (one | two).to_array();
    WallSet { horizontal, vertical }
}

/// `bits` in one lane, and nothing in the others.
#[inline(always)]
pub(super) fn only<S: Simd>(simd: S, player: Player, lying: Orientation, bits: u64) -> Lanes<S> {
    const LANES: [[u64; 4]; 4] = [[!0, 0, 0, 0], [0, !0, 0, 0], [0, 0, !0, 0], [0, 0, 0, !0]];
    Lanes::load_array_ref(simd, &LANES[player as usize * 2 + lying as usize]) & bits
}

/// The union of each player's two lanes, in both of them.
#[inline(always)]
pub(super) fn by_player<S: Simd>(lanes: Lanes<S>) -> Lanes<S> {
    lanes | lanes.slide_within_blocks::<1>(lanes)
}

/// The lanes that hold no bit.
#[inline(always)]
pub(super) fn empty<S: Simd>(lanes: Lanes<S>) -> LaneMask<S> {
    lanes.simd_eq(0)
}

/// `lanes`, cleared where `mask` is set.
#[inline(always)]
pub(super) fn unless<S: Simd>(mask: LaneMask<S>, lanes: Lanes<S>) -> Lanes<S> {
    lanes & !mask.to_vector().bitcast::<Lanes<S>>()
}

/// The points at the near ends of `slots`; also the slots whose far end is on one of those points.
#[inline(always)]
pub(super) fn nearer<S: Simd>(slots: Lanes<S>) -> Lanes<S> {
    let simd = slots.token();
    (slots & Lanes::load_array(simd, INNER)) >> Lanes::load_array(simd, STRIDE)
}

/// The points at the far ends of `slots`; also the slots whose near end is on one of those points.
#[inline(always)]
pub(super) fn farther<S: Simd>(slots: Lanes<S>) -> Lanes<S> {
    let simd = slots.token();
    (slots << Lanes::load_array(simd, STRIDE)) & Lanes::load_array(simd, INNER)
}

/// The slots that would touch something, by the point at which they do.
#[derive(Clone, Copy)]
pub(super) struct Touch<S: Simd> {
    pub(super) near: Lanes<S>,
    pub(super) centre: Lanes<S>,
    pub(super) far: Lanes<S>,
}

impl<S: Simd> Touch<S> {
    #[inline(always)]
    pub(super) fn of(points: Lanes<S>) -> Self {
        Touch { near: farther(points), centre: points, far: nearer(points) }
    }

    #[inline(always)]
    pub(super) fn unless(self, mask: LaneMask<S>) -> Self {
        Touch {
            near: unless(mask, self.near),
            centre: unless(mask, self.centre),
            far: unless(mask, self.far),
        }
    }
}

impl<S: Simd> BitOr for Touch<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Touch {
            near: self.near | other.near,
            centre: self.centre | other.centre,
            far: self.far | other.far,
        }
    }
}
