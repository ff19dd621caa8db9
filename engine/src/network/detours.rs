//! How far each of many walls would send a pawn round.

use fearless_simd::prelude::*;
use qfarm_rules::{Player, Position};

use super::floods::{BLOW_SHIFT, Course, LANES, SECOND_PLAYER};
use super::peril::{DETOUR_SHIFT, Peril};
use super::view::View;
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
    /// Of [`LANES`], with their detours.
    lanes: [u64; MOST_LANES],
    /// Where each player's lanes end.
    ends: [usize; 2],
    /// Room for the blows alone, kept so that it need not be cleared. Those of one flood share a vector.
    blows: [u64; MOST_LANES / VECTORS],
    perils: [Peril; 2],
}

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
