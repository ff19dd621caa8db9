//! What one wall can do to a pawn: a summary of its [detours](super::detours).

use fearless_simd::prelude::*;
use qfarm_rules::Player;

use super::detours::NO_ROUTE;
use super::view::View;

/// So many of the worst walls are named.
pub(super) const WORST_WALLS: usize = 3;
/// A detour of so many steps is severe.
pub(super) const SEVERE: u8 = 3;

/// A **blow** is 16 bits: a wall's index in the low seven, a bit for the player whose route it
/// crosses, and then a byte for the detour. No blow at all is 0.
pub(super) const PLAYER_BIT: u16 = 1 << 7;
pub(super) const DETOUR_SHIFT: u32 = 8;

#[derive(Clone, Copy)]
pub(super) struct Peril {
    /// Blows, the worst first, with their walls as the view has them.
    worst: [u16; WORST_WALLS],
    pub(super) severe: usize,
    /// The walls that would leave it no route.
    pub(super) barred: usize,
}

impl Peril {
    pub(super) const NONE: Peril = Peril { worst: [0; _], severe: 0, barred: 0 };

    /// Of `player`, from the `blows` against both, which fill whole vectors and are in any order.
    #[inline(always)]
    pub(super) fn of<S: Simd>(simd: S, player: Player, view: View, blows: &[u16]) -> Peril {
        let none = S::u16s::splat(simd, 0);
        let (mut worst_in_lane, mut severe, mut barred) = ([none; WORST_WALLS], 0, 0);
        for blows in blows.chunks_exact(S::u16s::LEN) {
            let blows = S::u16s::from_slice(simd, blows);
            let blows =
                (blows & PLAYER_BIT).simd_eq(PLAYER_BIT * player as u16).select(blows, none);
            let bars = blows.simd_ge(u16::from(NO_ROUTE) << DETOUR_SHIFT);
            let mut blows = bars.select(none, blows ^ view.wall(0) as u16);
            barred += bars.to_bitmask().count_ones() as usize;
            severe +=
                blows.simd_ge(u16::from(SEVERE) << DETOUR_SHIFT).to_bitmask().count_ones() as usize;
            for worse in &mut worst_in_lane {
                (*worse, blows) = (blows.max(*worse), blows.min(*worse));
            }
        }
        let mut worst = [0; WORST_WALLS];
        for worst in &mut worst {
            *worst = worst_in_lane[0].reduce_max();
            let is_taken = worst_in_lane[0].simd_eq(*worst);
            for at in 1..WORST_WALLS {
                worst_in_lane[at - 1] = is_taken.select(worst_in_lane[at], worst_in_lane[at - 1]);
            }
        }
        Peril { worst, severe, barred }
    }

    /// The detour and the slot of one of the worst walls that leave a route. With a detour of 0 there is none.
    #[inline(always)]
    pub(super) fn worst(&self, place: usize) -> (u8, usize) {
        ((self.worst[place] >> DETOUR_SHIFT) as u8, usize::from(self.worst[place] % PLAYER_BIT))
    }
}
