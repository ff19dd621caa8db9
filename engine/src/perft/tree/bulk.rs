//! The last one to three plies, counted without making most of the moves.
//!
//! Walls that are legal together are legal in any order, so they are counted as sets. A pawn move
//! only narrows which walls may come before it.

use fearless_simd::Simd;
use qfarm_rules::{Move, Player, Position, WallSet};

use super::cuts::Cuts;
use super::pairs::{CuttingPairs, compatible_orders_of_three};
use super::ways::ways;
use crate::perft::MoveSort;

const EVERY_WALL: WallSet = WallSet { horizontal: u64::MAX, vertical: u64::MAX };

/// The walls that the player to move may place.
#[inline(always)]
pub(super) fn wall_moves<S: Simd>(position: &Position, cuts: &Cuts<S>) -> WallSet {
    if position.walls_in_hand(position.turn()) > 0 { cuts.legal() } else { WallSet::EMPTY }
}

/// A position whose game is not over, and the sort of move that its lines must end with.
#[derive(Clone, Copy)]
pub(super) struct Leaves<'a, S: Simd> {
    pub(super) simd: S,
    pub(super) position: &'a Position,
    pub(super) last_move: Option<MoveSort>,
}

impl<S: Simd> Leaves<'_, S> {
    /// Perft 1.
    #[inline(always)]
    pub(super) fn one_ply(self, cuts: &Cuts<S>) -> usize {
        let mover = self.position.turn();
        self.last_pawn_moves(self.position) + (cuts.legal() & self.last_walls(mover, 1)).len()
    }

    /// Perft 2. The suspects of `cuts` hold a wall of each cutting pair that `known` has wrong.
    #[inline(never)]
    pub(super) fn two_plies(self, cuts: &Cuts<S>, known: &CuttingPairs) -> usize {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let position = self.position;
                let (mover, other) = (position.turn(), position.turn().opponent());
                let (walls, replies) = (wall_moves(position, cuts), self.last_walls(other, 1));
                let mut lines = 0;
                for to in position.pawn_moves() {
                    let next = position.after(Move::Pawn(to));
                    if next.winner().is_none() {
                        lines += self.last_pawn_moves(&next);
                        if !replies.is_empty() {
                            lines += (cuts.legal_after_pawn(position, to) & replies).len();
                        }
                    }
                }
                if walls.is_empty() {
                    return lines;
                }
                for way in &ways(position, other, position.pawn(mover)) {
                    lines += usize::from(way.suits(self.last_move)) * way.after_one_of(walls).len();
                }
                if replies.is_empty() {
                    lines
                } else {
                    lines + known.legal_orders_in(cuts, walls, replies)
                }
            },
        )
    }

    /// Perft 3. It leaves `cuts` with no suspects.
    #[inline(never)]
    pub(super) fn three_plies(self, cuts: &mut Cuts<S>) -> usize {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let position = self.position;
                let (mover, other) = (position.turn(), position.turn().opponent());
                let mut pairs = CuttingPairs::default();
                let has_walls = position.walls_in_hand(mover) > 0;
                if has_walls {
                    pairs.take_from(cuts);
                }
                let mut child = Cuts::blank(self.simd);
                let mut lines = 0;
                for to in position.pawn_moves() {
                    let next = position.after(Move::Pawn(to));
                    if next.winner().is_none() {
                        child.set_after_pawn(cuts, position, mover, to);
                        lines += Leaves { position: &next, ..self }.two_plies(&child, &pairs);
                    }
                }
                if has_walls {
                    lines += self.wall_then_pawn(cuts, &pairs, &mut child);
                    if position.walls_in_hand(other) > 0 {
                        lines += self.two_walls_then_pawn(cuts, &pairs);
                        lines += self.three_walls(cuts, &pairs, &mut child);
                    }
                }
                lines
            },
        )
    }

    /// The lines "wall, pawn move, any move".
    #[inline(always)]
    fn wall_then_pawn(self, cuts: &Cuts<S>, pairs: &CuttingPairs, child: &mut Cuts<S>) -> usize {
        let position = self.position;
        let (mover, other) = (position.turn(), position.turn().opponent());
        let lasts = self.last_walls(mover, 2);
        let mut lines = 0;
        for reply in &ways(position, other, position.pawn(mover)) {
            if reply.wins {
                continue;
            }
            let firsts = reply.after_one_of(cuts.legal());
            for way in &ways(position, mover, reply.to) {
                lines += usize::from(way.suits(self.last_move)) * way.after_one_of(firsts).len();
            }
            if !lasts.is_empty() {
                child.set_after_pawn(cuts, position, other, reply.to);
                lines += pairs.legal_orders_in(child, firsts, lasts);
            }
        }
        lines
    }

    #[inline(always)]
    fn two_walls_then_pawn(self, cuts: &Cuts<S>, pairs: &CuttingPairs) -> usize {
        let mover = self.position.turn();
        let mut lines = 0;
        for way in &ways(self.position, mover, self.position.pawn(mover.opponent())) {
            if way.suits(self.last_move) {
                let walls = cuts.legal() - way.barred_by;
                lines += pairs.legal_orders(walls, walls);
                if let Some(needed) = way.needs {
                    lines -= pairs.legal_orders(walls - needed, walls - needed);
                }
            }
        }
        lines
    }

    /// Three walls that cut hold a wall across a tether. The walls that are in some such triple are
    /// taken out one by one, each with the pairs that are left. No three of the rest cut.
    #[inline(always)]
    fn three_walls(self, cuts: &Cuts<S>, pairs: &CuttingPairs, child: &mut Cuts<S>) -> usize {
        let lasts = self.last_walls(self.position.turn(), 2);
        if lasts.is_empty() {
            return 0;
        }
        let (mut rest, mut lines) = (cuts.legal(), 0);
        let suspects = pairs.suspects();
        let none = CuttingPairs::default();
        for (walls, pairs) in
            [(suspects, pairs), ((cuts.across_tethers() & rest) - suspects, &none)]
        {
            for wall in walls {
                let alone = WallSet::of(wall);
                child.set_after_wall(cuts, wall);
                let others = rest - alone.clashes();
                let changed =
                    (others - child.legal()) | (others & child.suspects()) | (alone & suspects);
                if changed.is_empty() {
                    continue;
                }
                rest = rest - alone;
                let in_any_order = pairs.legal_orders_in(child, others, others);
                lines += if self.last_move.is_none() {
                    3 * in_any_order
                } else {
                    (alone & lasts).len() * in_any_order
                        + 2 * pairs.legal_orders_in(child, others, others & lasts)
                };
            }
        }
        lines + compatible_orders_of_three(rest, lasts)
    }

    /// The walls that a line may end with, if its last is the `nth` that `player` places.
    #[inline(always)]
    fn last_walls(self, player: Player, nth: u8) -> WallSet {
        let has_it = self.position.walls_in_hand(player) >= nth;
        if has_it { self.last_move.map_or(EVERY_WALL, MoveSort::walls) } else { WallSet::EMPTY }
    }

    /// How many of the pawn moves in `position` a line may end with.
    #[inline(always)]
    fn last_pawn_moves(self, position: &Position) -> usize {
        if self.last_move.is_none() {
            return position.pawn_moves().len();
        }
        let mover = position.turn();
        let ways = ways(position, mover, position.pawn(mover.opponent()));
        ways.iter().filter(|way| way.needs.is_none() && way.suits(self.last_move)).count()
    }
}
