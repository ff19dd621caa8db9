//! How far each of many walls would send a pawn round, by floods in the lanes of vectors.

use fearless_simd::prelude::*;
use qfarm_rules::{ByPlayer, Player, Position};

use super::peril::{DETOUR_SHIFT, PLAYER_BIT, Peril};
use super::view::View;
use crate::chequers::{CLOSED, Exits, rank_from};
use crate::terrain::Terrain;

/// The detour of a wall that leaves the pawn no route.
pub(super) const NO_ROUTE: u8 = u8::MAX;
/// Up to so many vectors flood side by side, as each step must wait for the last.
const VECTORS: usize = 3;
const LISTED_AT_ONCE: usize = 8;
/// Room for every wall against both pawns, and for the rest of the last vectors.
const MOST_LANES: usize = 2 * 128 + 8 * VECTORS;

/// The walls that could lengthen each pawn's route in a game on 9x9, with the steps that they add.
///
/// They are those that cross a shortest route and touch something, if the opponent has a wall left.
pub(super) struct Detours {
    /// The four bytes of [`CLOSED`], and above them a [blow](super::peril), whose detour a flood fills in.
    lanes: [u64; MOST_LANES],
    /// Where each player's lanes end.
    ends: [usize; 2],
    /// The blows alone. Those of one flood share a vector.
    blows: [u64; MOST_LANES / VECTORS],
    perils: [Peril; 2],
}

const BLOW_SHIFT: u32 = 48;

/// By a wall's index, its lane against the first player.
static LANES: [u64; 128] = {
    let (mut lanes, mut index) = ([0; 128], 0);
    while index < 128 {
        lanes[index] = u32::from_le_bytes(CLOSED[index]) as u64 | (index as u64) << BLOW_SHIFT;
        index += 1;
    }
    lanes
};
const SECOND_PLAYER: u64 = (PLAYER_BIT as u64) << BLOW_SHIFT;

impl Detours {
    pub(super) const NONE: Detours =
        Detours { lanes: [0; _], ends: [0; 2], blows: [0; _], perils: [Peril::NONE; 2] };

    /// Each wall's [index](qfarm_rules::Wall::index) and its detour.
    #[inline(always)]
    pub(super) fn against(&self, player: Player) -> impl Iterator<Item = (usize, u8)> {
        let start = if player == Player::One { 0 } else { self.ends[0] };
        let blows =
            self.lanes[start..self.ends[player as usize]].iter().map(|lane| lane >> BLOW_SHIFT);
        blows.map(|blow| (blow as usize % 128, (blow >> DETOUR_SHIFT) as u8))
    }

    #[inline(always)]
    pub(super) fn peril(&self, player: Player) -> &Peril {
        &self.perils[player as usize]
    }

    #[inline(always)]
    pub(super) fn find<S: Simd>(&mut self, simd: S, position: &Position, terrain: &Terrain) {
        let (anchored, mut len) = (terrain.anchored(), 0);
        for player in Player::ALL {
            let walls = match position.walls_in_hand(player.opponent()) {
                0 => 0,
                _ => (terrain.across(terrain.routes[player].cells) & anchored).by_index(),
            };
            for (half, lanes) in LANES.as_chunks().0.iter().enumerate() {
                len = self.list(len, (walls >> (64 * half)) as u64, lanes, player);
            }
            self.ends[player as usize] = len;
        }
        let (course, width) = (Course::new(position, terrain), S::u64s::LEN);
        let floods = len.div_ceil(VECTORS * width);
        for at in 0..floods {
            let start = at * VECTORS * width;
            let (lanes, used) = (&mut self.lanes[start..], len - start);
            let blows = match used.div_ceil(width) {
                1 => course.flood::<S, 1>(simd, lanes, used),
                2 => course.flood::<S, 2>(simd, lanes, used),
                _ => course.flood::<S, VECTORS>(simd, lanes, used),
            };
            blows.store_slice(&mut self.blows[at * width..][..width]);
        }
        let blows = bytemuck::cast_slice(&self.blows[..floods * width]);
        for player in Player::ALL {
            self.perils[player as usize] = Peril::of(simd, player, View::of(position), blows);
        }
    }

    /// Puts those of the `lanes` that `walls` has after the first `len`, and gives the new length.
    #[inline(always)]
    fn list(&mut self, len: usize, mut walls: u64, lanes: &[u64; 64], player: Player) -> usize {
        let (end, mut at) = (len + walls.count_ones() as usize, len);
        // To write past the last is cheaper than a branch that is hard to foresee.
        loop {
            for lane in &mut self.lanes[at..][..LISTED_AT_ONCE] {
                *lane =
                    lanes[walls.trailing_zeros() as usize % 64] | (SECOND_PLAYER * player as u64);
                walls &= walls.wrapping_sub(1);
            }
            at += LISTED_AT_ONCE;
            if walls == 0 {
                return end;
            }
        }
    }
}

/// What all lanes have in common.
struct Course {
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
    fn new(position: &Position, terrain: &Terrain) -> Course {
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
    fn flood<S: Simd, const N: usize>(&self, simd: S, lanes: &mut [u64], used: usize) -> S::u64s {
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

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use qfarm_rules::{Move, Wall};

    use super::*;
    use crate::InstructionSet;

    /// Cell by cell, with a wall that the rules might refuse.
    fn plain_distance(position: &Position, player: Player, wall: Wall) -> Option<u8> {
        let (file, rank) = (usize::from(wall.file()), usize::from(wall.rank()));
        let corner = 9 * rank + file;
        let closed = match wall.index() {
            ..64 => [(corner, corner + 9), (corner + 1, corner + 10)],
            _ => [(corner, corner + 1), (corner + 9, corner + 10)],
        };
        let mut reached = vec![(position.pawn(player), 0)];
        for at in 0.. {
            let &(cell, steps) = reached.get(at)?;
            if cell.rank() == position.board().goal_rank(player) {
                return Some(steps);
            }
            for next in qfarm_rules::Direction::ALL.map(|way| position.step(cell, way)) {
                let Some(next) = next else { continue };
                let passage = (cell.index().min(next.index()), cell.index().max(next.index()));
                if !closed.contains(&passage) && reached.iter().all(|&(known, _)| known != next) {
                    reached.push((next, steps + 1));
                }
            }
        }
        None
    }

    fn check_peril(peril: &Peril, walls: &[(usize, u8)], view: View) {
        let open = walls.iter().filter(|&&(_, detour)| detour != NO_ROUTE);
        let mut open = Vec::from_iter(open.map(|&(wall, detour)| (detour, view.wall(wall))));
        assert_eq!(peril.barred, walls.len() - open.len());
        assert_eq!(peril.severe, open.iter().filter(|&&(detour, _)| detour >= 3).count());
        open.sort();
        let harms = |&(detour, _): &(u8, usize)| detour > 0;
        let found = Vec::from_iter((0..3).map(|place| peril.worst(place)).filter(harms));
        assert_eq!(found, Vec::from_iter(open.into_iter().rev().take(3).filter(harms)));
    }

    #[test]
    fn each_detour_is_that_of_a_plain_search_with_every_instruction_set() {
        let (mut random, mut seen) = (fastrand::Rng::with_seed(1), [0; 256]);
        let mut detours = Detours::NONE;
        for _ in 0..40 {
            let mut position = Position::start(qfarm_rules::Board::STANDARD, 20).unwrap();
            for _ in 0..70 {
                let is_step = random.bool();
                let moves = position.legal_moves().into_iter();
                let moves = moves.filter(|mv| matches!(mv, Move::Pawn(_)) == is_step);
                let Some(mv) = random.choice(Vec::from_iter(moves)) else { continue };
                position.make(mv);
                if position.winner().is_some() {
                    break;
                }
                let terrain = Terrain::new(&position, &mut [0; _]);
                let expected = Player::ALL.map(|player| {
                    let walls = terrain.across(terrain.routes[player].cells) & terrain.anchored();
                    let walls = walls.filter(|_| position.walls_in_hand(player.opponent()) > 0);
                    Vec::from_iter(walls.map(|wall| {
                        let distance = plain_distance(&position, player, wall);
                        let detour = distance.map(|steps| steps - position.distance(player) as u8);
                        (wall.index(), detour.unwrap_or(NO_ROUTE))
                    }))
                });
                for instructions in InstructionSet::available() {
                    dispatch!(instructions.level, simd => detours.find(simd, &position, &terrain));
                    let found = Player::ALL.map(|player| Vec::from_iter(detours.against(player)));
                    assert_eq!(found, expected, "{instructions}, {position:?}");
                    for (player, walls) in Player::ALL.into_iter().zip(&expected) {
                        check_peril(detours.peril(player), walls, View::of(&position));
                    }
                }
                expected.iter().flatten().for_each(|&(_, detour)| seen[usize::from(detour)] += 1);
            }
        }
        assert!(seen[..12].iter().chain(&seen[255..]).all(|&times| times > 20), "{seen:?}");
    }
}
