//! The search for a [forced win](crate::forced_win) that answers an inquiry: its shortcuts, its moves and its keys.

use fearless_simd::Simd;
use qfarm_rules::{ByPlayer, Move, Player, Position, SquareSet};

use super::order::{MOST_SUCCESS, Order, Successes};
use super::routes::Routes;
use super::table::{Key, Known, Table};
use super::{Inquiry, MAX_PROOF_PLIES, Reply};
use crate::control::{Control, Lookups};
use crate::forced_win::{self, Bounds, NEVER, Node, Stopped, Verdict, decides};
use crate::grid::{Slots, code, move_of};

const NODES_BETWEEN_LOOKS: u64 = 1 << 14;

pub(super) struct Search<'a> {
    table: &'a Table,
    control: &'a Control,
    attacker: Player,
    has_shortcuts: bool,
    /// What all of this search's keys have in common.
    key_base: u64,
    /// By the number of walls placed since the inquiry's position.
    routes: Vec<Routes>,
    /// By the plies that are left, the move that last decided a position.
    killers: [Option<Move>; 256],
    successes: ByPlayer<Successes>,
    nodes: u64,
    budget: u64,
    next_look: u64,
    new_entries: usize,
    lookups: Lookups<'a>,
}

/// No forced win takes fewer plies: no wall shortens a route, and a defender need allow only one jump.
#[inline(always)]
fn soonest(routes: &mut Routes, position: &Position, attacker: Player, is_to_move: bool) -> u8 {
    let (steps, is_clear) = routes.lead(position, attacker, is_to_move);
    let moves = steps.saturating_sub(usize::from(!is_clear)).max(1);
    (2 * moves - usize::from(is_to_move)) as u8
}

impl<'a> Search<'a> {
    pub(super) fn new(table: &'a Table, inquiry: &Inquiry, control: &'a Control) -> Search<'a> {
        let &Inquiry { ref position, attacker, budget, is_second_way, .. } = inquiry;
        let walls: usize =
            Player::ALL.iter().map(|&player| usize::from(position.walls_in_hand(player))).sum();
        let size = position.board().width() << 4 | position.board().height();
        Search {
            table,
            control,
            attacker,
            has_shortcuts: !is_second_way,
            key_base: (u64::from(size) << 2 | u64::from(is_second_way) << 1 | attacker as u64)
                << 25,
            routes: vec![Routes::new(position); walls + 2],
            killers: [None; 256],
            successes: ByPlayer::new([0; 256], [0; 256]),
            nodes: 0,
            budget,
            next_look: budget.min(NODES_BETWEEN_LOOKS),
            new_entries: 0,
            lookups: control.lookups(),
        }
    }

    #[inline(always)]
    pub(super) fn answer<S: Simd>(&mut self, simd: S, inquiry: &Inquiry) -> Reply {
        let position = &inquiry.position;
        let limit = inquiry.plies.clamp(1, MAX_PROOF_PLIES);
        let mut reply = Reply::default();
        for &mv in inquiry.moves.iter().take_while(|&&mv| position.check(mv).is_ok()) {
            match self.try_move(simd, position, 0, mv, limit as u8) {
                Ok(found) => reply.plies.extend(found.map(u32::from)),
                Err(Stopped(hint)) => {
                    reply.hint = hint;
                    break;
                }
            }
            let is_attackers = position.turn() == self.attacker;
            if reply.plies.last().is_some_and(|&found| decides(is_attackers, found, limit)) {
                break;
            }
        }
        self.table.note_entries(self.new_entries);
        Reply { nodes: self.nodes, ..reply }
    }

    /// The plies from `position` by way of `mv`, unless that is a wall which cuts a pawn off.
    #[inline(always)]
    fn try_move<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        mut placed: usize,
        mv: Move,
        limit: u8,
    ) -> Result<Option<u8>, Stopped> {
        let child = position.after(mv);
        match mv {
            Move::Pawn(to) if to.rank() == position.board().goal_rank(position.turn()) => {
                self.nodes += 1;
                return Ok(Some(if position.turn() == self.attacker { 1 } else { NEVER }));
            }
            Move::Pawn(_) => {}
            Move::Wall(wall) => {
                let (before, after) = self.routes.split_at_mut(placed + 1);
                if !after[0].follow(&before[placed], wall, &child) {
                    return Ok(None);
                }
                placed += 1;
            }
        }
        self.nodes += 1;
        let found = match self.settle(&child, placed, limit - 1) {
            Some(found) => found,
            None => self.recurse(simd, &child, placed, limit - 1)?,
        };
        Ok(Some(found.saturating_add(1)))
    }

    /// The answer, if the routes alone give it. docs/proof.md shows why they may.
    #[inline(always)]
    fn settle(&mut self, position: &Position, placed: usize, limit: u8) -> Option<u8> {
        let (mover, other) = (position.turn(), position.turn().opponent());
        let routes = &mut self.routes[placed];

        let least = soonest(routes, position, self.attacker, mover == self.attacker);
        if least > limit {
            return Some(least);
        }

        // A pawn that nothing can stop wins if it is no further from home than the other.
        if self.has_shortcuts && position.walls_in_hand(other) == 0 {
            let (steps, is_clear) = routes.lead(position, mover, true);
            if is_clear && steps <= routes.distance(other, position.pawn(other)) {
                return Some(if mover == self.attacker { least } else { NEVER });
            }
        }
        None
    }

    #[inline(never)]
    fn recurse<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        placed: usize,
        limit: u8,
    ) -> Result<u8, Stopped> {
        simd.vectorize(
            #[inline(always)]
            || self.search(simd, position, placed, limit),
        )
    }

    #[inline(always)]
    fn search<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        placed: usize,
        limit: u8,
    ) -> Result<u8, Stopped> {
        let mover = position.turn();
        let is_attackers = mover == self.attacker;
        let (key, is_mirrored) = self.key(position, placed);
        self.table.prefetch(key);
        if self.nodes >= self.next_look && !self.look_up() {
            return Err(Stopped(None));
        }

        // A pawn that can reach home does.
        let pawn_moves = position.pawn_moves();
        if pawn_moves.into_iter().any(|to| to.rank() == position.board().goal_rank(mover)) {
            return Ok(if is_attackers { 1 } else { NEVER });
        }

        let entry = self.lookups.note(self.table.get(key));
        let visit = Visit {
            simd,
            position,
            pawn_moves,
            placed,
            limit,
            key,
            is_mirrored,
            known: entry.unwrap_or(Known::NOTHING),
            is_new: entry.is_none(),
            began: self.nodes,
            search: self,
        };
        forced_win::search(visit, is_attackers, limit)
    }

    /// The key, and whether it is that of the mirror image.
    #[inline(always)]
    fn key(&self, position: &Position, placed: usize) -> (Key, bool) {
        let last_file = position.board().width() - 1;
        let (mut pawns, mut images, mut rest) = (0, 0, position.turn() as u64);
        for player in Player::ALL {
            let pawn = position.pawn(player);
            pawns = pawns << 7 | pawn.index() as u64;
            images = images << 7 | u64::from(pawn.rank() * 9 + last_file - pawn.file());
            rest = rest << 5 | u64::from(position.walls_in_hand(player));
        }
        let (plain, image) = ((position.walls(), pawns), (self.routes[placed].image, images));
        let is_mirrored = self.has_shortcuts && image < plain;
        let (walls, pawns) = if is_mirrored { image } else { plain };
        (Key { walls, rest: self.key_base | rest << 14 | pawns }, is_mirrored)
    }

    #[inline(always)]
    fn note_success(&mut self, mover: Player, mv: Move, limit: u8) {
        self.killers[usize::from(limit)] = Some(mv);
        let successes = &mut self.successes[mover];
        successes[code(mv)] += u32::from(limit);
        if successes[code(mv)] > MOST_SUCCESS {
            successes.iter_mut().for_each(|success| *success /= 2);
        }
    }

    /// Whether to go on.
    #[cold]
    fn look_up(&mut self) -> bool {
        self.table.note_entries(std::mem::take(&mut self.new_entries));
        self.next_look = self.budget.min(self.nodes + NODES_BETWEEN_LOOKS);
        self.nodes < self.budget && self.control.proceed()
    }
}

struct Visit<'v, 'a, S: Simd> {
    simd: S,
    search: &'v mut Search<'a>,
    position: &'v Position,
    pawn_moves: SquareSet,
    placed: usize,
    limit: u8,
    key: Key,
    /// The key is that of the mirror image, and so is the move in the table.
    is_mirrored: bool,
    known: Known,
    is_new: bool,
    /// The search's nodes before this position's moves.
    began: u64,
}

/// The moves that have decided this position or its neighbour, and then all others.
struct Moves {
    firsts: [Option<Move>; 2],
    firsts_taken: usize,
    with_walls: bool,
    /// It is costly, and so made only if the first moves do not decide.
    order: Option<Order>,
}

impl<S: Simd> Visit<'_, '_, S> {
    /// Turns a move to the table's side of the mirror, or back.
    #[inline(always)]
    fn as_stored(&self, mv: Move) -> Move {
        if self.is_mirrored { mv.mirrored(self.position.board()) } else { mv }
    }
}

impl<S: Simd> Node for Visit<'_, '_, S> {
    type Moves = Moves;

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        self.known.bounds
    }

    #[inline(always)]
    fn moves(&mut self) -> (Moves, u8) {
        let mover = self.position.turn();
        let routes = &mut self.search.routes[self.placed];

        // An attacker with no move to spare places no wall.
        let mut with_walls = self.position.walls_in_hand(mover) > 0;
        let mut left_out = NEVER;
        if mover == self.search.attacker && with_walls {
            let passed = 1 + soonest(routes, self.position, mover, false);
            if passed > self.limit {
                (with_walls, left_out) = (false, passed);
            }
        }

        let free = routes.passages.free;
        let is_possible = |mv: &Move| match *mv {
            Move::Pawn(to) => self.pawn_moves.contains(to),
            Move::Wall(wall) => with_walls && !(free & Slots::of(wall)).is_empty(),
        };
        let stored = move_of(self.known.best).map(|mv| self.as_stored(mv)).filter(is_possible);
        let killer = self.search.killers[usize::from(self.limit)].filter(is_possible);
        let firsts = [stored, killer.filter(|&killer| Some(killer) != stored)];
        (Moves { firsts, firsts_taken: 0, with_walls, order: None }, left_out)
    }

    #[inline(always)]
    fn next(&mut self, moves: &mut Moves) -> Option<Move> {
        while let Some(&first) = moves.firsts.get(moves.firsts_taken) {
            moves.firsts_taken += 1;
            if first.is_some() {
                return first;
            }
        }
        if moves.order.is_none() {
            let (own, spare) = self.search.routes.split_at_mut(self.placed + 1);
            let routes = [&mut own[self.placed], &mut spare[0]];
            let successes = &self.search.successes[self.position.turn()];
            moves.order = Some(Order::new(self.position, routes, moves.with_walls, successes));
        }
        let order = moves.order.as_mut()?;
        loop {
            let mv = Some(order.next()?);
            if mv != moves.firsts[0] && mv != moves.firsts[1] {
                return mv;
            }
        }
    }

    #[inline(always)]
    fn try_move(&mut self, mv: Move) -> Result<Option<u8>, Stopped> {
        self.search.try_move(self.simd, self.position, self.placed, mv, self.limit)
    }

    #[inline(always)]
    fn remember(&mut self, Verdict { bounds, best, is_decisive }: Verdict) {
        let mut known = Known { bounds, ..self.known };
        if is_decisive && let Some(mv) = best {
            self.search.note_success(self.position.turn(), mv, self.limit);
            known.best = code(self.as_stored(mv)) as u8;
        }
        known.effort = known.effort.max((self.search.nodes - self.began + 1).ilog2().min(31) as u8);
        self.search.table.put(self.key, known);
        self.search.new_entries += usize::from(self.is_new);
    }
}
