//! Floods in the lanes of vectors, each with one wall more than the board has.

use fearless_simd::prelude::*;
use qfarm_rules::{ByPlayer, Player, Position};

use super::detours::NO_ROUTE;
use super::peril::{DETOUR_SHIFT, PLAYER_BIT};
use crate::chequers::{CLOSED, Exits, rank_from};
use crate::terrain::Terrain;

/// A **lane** has the four bytes of [`CLOSED`], and from here on a [blow](super::peril), whose detour a flood fills in.
pub(super) const BLOW_SHIFT: u32 = 48;

/// By a wall's index, its lane against the first player.
pub(super) static LANES: [u64; 128] = {
    let (mut lanes, mut index) = ([0; 128], 0);
    while index < 128 {
        lanes[index] = u32::from_le_bytes(CLOSED[index]) as u64 | (index as u64) << BLOW_SHIFT;
        index += 1;
    }
    lanes
};
pub(super) const SECOND_PLAYER: u64 = (PLAYER_BIT as u64) << BLOW_SHIFT;

/// What all lanes have in common.
pub(super) struct Course {
    exits: Exits,
    runners: ByPlayer<Runner>,
}

/// Where a pawn's floods start and end. The sets of cells are by parity.
#[derive(Clone, Copy, Default)]
struct Runner {
    cell: [u64; 2],
    goals: [u64; 2],
    /// As in a [`Flood`], once a pawn on an even cell has taken its first step.
    detour: u64,
}

/// One vector's floods.
#[derive(Clone, Copy)]
struct Flood<S: Simd> {
    is_used: S::mask64s,
    exits: Exits<S::u64s>,
    /// By parity.
    goals: [S::u64s; 2],
    odd: S::u64s,
    /// Not 0 once it has come to the goal.
    arrivals: S::u64s,
    /// The steps so far, less those of the shortest route.
    detour: S::u64s,
}

impl Course {
    #[inline(always)]
    pub(super) fn new(position: &Position, terrain: &Terrain) -> Course {
        let mut runners = ByPlayer::<Runner>::default();
        for player in Player::ALL {
            let cell = position.pawn(player).index();
            let (bit, is_even) = (1 << (cell / 2), u64::from(cell.is_multiple_of(2)));
            runners[player] = Runner {
                cell: [bit * is_even, bit * (1 - is_even)],
                goals: rank_from(9 * usize::from(position.board().goal_rank(player))),
                detour: is_even.wrapping_sub(terrain.routes[player].length as u64),
            };
        }
        Course { exits: terrain.exits, runners }
    }

    /// Finds the detours of the first `used` of `lanes`, up to `N` vectors of them, and gives their blows.
    #[inline(always)]
    pub(super) fn flood<S: Simd, const N: usize>(
        &self,
        simd: S,
        lanes: &mut [u64],
        used: usize,
    ) -> S::u64s {
        let width = S::u64s::LEN;
        let mut floods = [self.start(simd, &lanes[..width], used); N];
        for at in 1..N {
            let used = used.saturating_sub(at * width);
            floods[at] = self.start(simd, &lanes[at * width..][..width], used);
        }
        loop {
            let mut gains = S::u64s::splat(simd, 0);
            for flood in &mut floods {
                gains |= flood.step_twice(simd);
            }
            if gains.simd_eq(0).all_true() {
                break;
            }
        }
        let (none, no_route) = (S::u64s::splat(simd, 0), S::u64s::splat(simd, NO_ROUTE.into()));
        let mut blows = none;
        for (flood, lanes) in floods.iter().zip(lanes.chunks_exact_mut(width)) {
            let detour = flood.arrivals.simd_eq(0).select(no_route, flood.detour);
            let done = S::u64s::from_slice(simd, lanes) | detour << (BLOW_SHIFT + DETOUR_SHIFT);
            done.store_slice(lanes);
            blows = blows << u16::BITS | flood.is_used.select(done >> BLOW_SHIFT, none);
        }
        blows
    }

    #[inline(always)]
    fn start<S: Simd>(&self, simd: S, lanes: &[u64], used: usize) -> Flood<S> {
        let (lanes, one) = (S::u64s::from_slice(simd, lanes), S::u64s::splat(simd, 1));
        let is_first = (lanes & SECOND_PLAYER).simd_eq(0);
        let mut exits = Exits([one; 4]);
        for (way, exits) in exits.0.iter_mut().enumerate() {
            *exits = !(one << (lanes >> (8 * way as u32) & 63)) & self.exits.0[way];
        }
        let [first, second] = Player::ALL.map(|player| self.runners[player]);
        let [even, odd] = [
            either(simd, is_first, first.cell[0], second.cell[0]),
            either(simd, is_first, first.cell[1], second.cell[1]),
        ];
        let is_used = S::u64s::from_fn(simd, |lane| lane as u64).simd_lt(used as u64);
        Flood {
            is_used,
            exits,
            goals: [
                either(simd, is_first, first.goals[0], second.goals[0]),
                either(simd, is_first, first.goals[1], second.goals[1]),
            ],
            odd: odd | exits.step_from_even(even),
            arrivals: is_used.select(S::u64s::splat(simd, 0), one),
            detour: either(simd, is_first, first.detour, second.detour),
        }
    }
}

#[inline(always)]
fn either<S: Simd>(simd: S, is_first: S::mask64s, first: u64, second: u64) -> S::u64s {
    is_first.select(S::u64s::splat(simd, first), S::u64s::splat(simd, second))
}

impl<S: Simd> Flood<S> {
    /// The cells that it gains in the lanes which have not arrived.
    #[inline(always)]
    fn step_twice(&mut self, simd: S) -> S::u64s {
        let even = self.exits.step_from_odd(self.odd);
        self.count(self.odd & self.goals[1]);
        self.count(even & self.goals[0]);
        let before = std::mem::replace(&mut self.odd, self.exits.step_from_even(even));
        self.arrivals.simd_eq(0).select(self.odd ^ before, S::u64s::splat(simd, 0))
    }

    #[inline(always)]
    fn count(&mut self, arrivals: S::u64s) {
        self.arrivals |= arrivals;
        self.detour = self.arrivals.simd_eq(0).select(self.detour + 1, self.detour);
    }
}
