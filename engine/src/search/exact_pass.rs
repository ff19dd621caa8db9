//! The exact pass: a [forced win](crate::forced_win) that confirms one which the pruned search has seen.
//!
//! A win that it finds is a proof: the defender is denied no move, and its table holds whole positions.
//! Finding none proves nothing.
//!
//! Its nodes and its variation are part of a finding, which workers store and vote on. So its bound, its
//! order of moves and its table belong to the search's version, and cannot be those of a solve.

use hashbrown::HashMap;
use qfarm_rules::{Move, Player, Position};

use super::MAX_VARIATION;
use super::choices::{Choices, Merits};
use super::race::{Race, is_race};
use super::score::Score;
use crate::Control;
use crate::forced_win::{self, Bounds, LONGEST, NEVER, Node, Stopped, Verdict};
use crate::terrain::{Layers, Terrain};

/// If the defence that the pruned search missed only delays the end, one of these still finds it.
const EXTENSIONS: [u32; 4] = [0, 2, 6, 14];
/// Keeps the table to some 12 MiB. It is the same everywhere, so that a pass can be replayed.
const MOST_POSITIONS: usize = 220_000;

#[derive(Clone, Copy)]
struct Known {
    bounds: Bounds,
    /// The attacker's winning move, or the defence that holds out longest.
    best: Option<Move>,
}

impl Known {
    const NOTHING: Known = Known { bounds: Bounds::NONE, best: None };
}

struct ExactPass<'c> {
    attacker: Player,
    known: HashMap<Position, Known>,
    merits: Merits,
    layers: Layers,
    nodes: u64,
    budget: u64,
    control: &'c Control,
}

/// The exact score of `mv` and its variation, if `claim` or a longer form of it holds and `budget`
/// nodes suffice to show that; and the nodes that it took. A race is settled whatever the claim.
pub(super) fn prove(
    before: &Position,
    mv: Move,
    claim: Score,
    budget: u64,
    control: &Control,
) -> (Option<(Score, Vec<Move>)>, u64) {
    let position = before.after(mv);
    if is_race(&position) {
        return (Some(settle_race(&Race::new(&position), before, mv)), 1);
    }
    let Some(claimed) = claim.plies() else { return (None, 0) };
    let attacker = if claim.0 > 0 { before.turn() } else { position.turn() };
    let mut pass = ExactPass {
        attacker,
        known: HashMap::new(),
        merits: Merits::NONE,
        layers: [0; _],
        nodes: 0,
        budget,
        control,
    };
    let terrain = Terrain::new(&position, &mut pass.layers);

    let mut attempts = EXTENSIONS
        .into_iter()
        .map(|more| pass.wins(&position, &terrain, claimed.saturating_sub(1) + more));
    let mut found =
        attempts.find(|found| !matches!(found, Ok(None))).and_then(Result::ok).flatten();
    let mut proof = None;
    while let Some(plies) = found {
        let score = Score::win_in(u32::from(plies) + 1);
        proof = Some((if claim.0 > 0 { score } else { -score }, pass.variation(mv, position)));
        // A shorter win is worth as much work again.
        pass.budget = pass.budget.min(2 * pass.nodes + 20_000);
        found = plies
            .checked_sub(2)
            .and_then(|less| pass.wins(&position, &terrain, less.into()).ok()?);
    }
    (proof, pass.nodes)
}

/// The score and the variation of a move that leads into `race`.
pub(super) fn settle_race(race: &Race, before: &Position, mv: Move) -> (Score, Vec<Move>) {
    let position = before.after(mv);
    let score = race.score(&position).earlier();
    let plies = score.plies().map_or(4, |plies| MAX_VARIATION.min(plies as usize));
    (score, std::iter::once(mv).chain(race.line(position, plies - 1)).collect())
}

impl ExactPass<'_> {
    /// The plies in which the attacker wins, if no more than `limit`.
    fn wins(
        &mut self,
        position: &Position,
        terrain: &Terrain,
        limit: u32,
    ) -> Result<Option<u8>, Stopped> {
        let limit = limit.min(LONGEST.into()) as u8;
        Ok(Some(self.search(position, terrain, limit)?).filter(|&plies| plies <= limit))
    }

    fn search(&mut self, position: &Position, terrain: &Terrain, limit: u8) -> Result<u8, Stopped> {
        self.nodes += 1;
        if self.nodes > self.budget || self.nodes.is_multiple_of(1024) && !self.control.proceed() {
            return Err(Stopped(None));
        }
        if let Some(winner) = position.winner() {
            return Ok(if winner == self.attacker { 0 } else { NEVER });
        }
        // A line that needs two jumps to be in time is left to a longer attempt.
        let is_attackers = position.turn() == self.attacker;
        let moves_left = (i32::from(limit) + i32::from(is_attackers)) / 2;
        if moves_left < (terrain.routes[self.attacker].length - 1).max(1) {
            return Ok(limit + 1);
        }
        let known = self.known.get(position).copied().unwrap_or(Known::NOTHING);
        forced_win::search(
            Visit { pass: self, position, terrain, limit, known },
            is_attackers,
            limit,
        )
    }

    fn variation(&self, first: Move, mut position: Position) -> Vec<Move> {
        let next = || {
            let mv = self.known.get(&position).filter(|known| known.bounds.is_won())?.best?;
            position.make(mv);
            Some(mv)
        };
        std::iter::once(first).chain(std::iter::from_fn(next)).take(MAX_VARIATION).collect()
    }
}

struct Visit<'v, 'c> {
    pass: &'v mut ExactPass<'c>,
    position: &'v Position,
    terrain: &'v Terrain,
    limit: u8,
    known: Known,
}

impl Node for Visit<'_, '_> {
    type Moves = Choices;

    fn bounds(&self) -> Bounds {
        self.known.bounds
    }

    fn moves(&mut self) -> (Choices, u8) {
        (Choices::all(self.position, self.terrain, self.known.best), NEVER)
    }

    fn next(&mut self, choices: &mut Choices) -> Option<Move> {
        choices.next(self.position, self.terrain, &self.pass.merits).map(|(mv, _)| mv)
    }

    fn try_move(&mut self, mv: Move) -> Result<Option<u8>, Stopped> {
        let Some(next) = self.terrain.after(self.position, mv, &mut self.pass.layers) else {
            return Ok(None);
        };
        let plies = self.pass.search(&self.position.after(mv), &next, self.limit - 1)?;
        // A failure counts for this limit alone: the next attempt looks again.
        Ok(Some(plies.min(self.limit) + 1))
    }

    fn remember(&mut self, Verdict { bounds, best, is_decisive }: Verdict) {
        let pass = &mut *self.pass;
        if is_decisive && let Some(mv) = best {
            pass.merits.add(self.position, mv, 8 * i32::from(self.limit));
        }
        // Once there is a win, the variation needs its move rather than one that refutes a shorter win.
        let replaces = bounds.within <= self.limit || is_decisive && !bounds.is_won();
        let best = if replaces { best } else { self.known.best };
        if pass.known.len() >= MOST_POSITIONS {
            pass.known.clear();
        }
        pass.known.insert(*self.position, Known { bounds, best });
    }
}
