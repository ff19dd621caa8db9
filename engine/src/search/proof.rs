//! The exact pass: can a player force a win within so many plies, against every legal defence?
//!
//! A win that it finds is a proof: the defender is denied no move, and its table holds whole
//! positions. Finding none proves nothing. The game has no rule against repetition, so a proof owes
//! nothing to the history.

use hashbrown::HashMap;
use qfarm_rules::{Move, Player, Position};

use super::MAX_VARIATION;
use super::choices::{Choices, Merits};
use super::race::{Race, is_race};
use super::score::Score;
use crate::Control;
use crate::terrain::{Layers, Terrain};

/// If the defence that the pruned search missed only delays the end, one of these still finds it.
const EXTENSIONS: [u32; 4] = [0, 2, 6, 14];
/// Keeps the table to some 12 MiB. It is the same everywhere, so that a pass can be replayed.
const MOST_POSITIONS: usize = 220_000;
const LONGEST: u32 = 200;

#[derive(Clone, Copy)]
struct Known {
    /// The attacker wins in no more plies than these.
    won_in: Option<u8>,
    /// No win was found within fewer plies than these.
    not_before: u8,
    /// The attacker's winning move, or the defence that holds out longest.
    best: Option<Move>,
}

/// The pass has used up its nodes, or was cancelled.
struct Stopped;

struct Prover<'c> {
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
    let mut prover = Prover {
        attacker,
        known: HashMap::new(),
        merits: Merits::NONE,
        layers: [0; _],
        nodes: 0,
        budget,
        control,
    };
    let terrain = Terrain::new(&position, &mut prover.layers);
    let within = |prover: &mut Prover<'_>, plies: u32| {
        prover.wins(&position, &terrain, plies.min(LONGEST) as u8)
    };

    let mut attempts =
        EXTENSIONS.into_iter().map(|more| within(&mut prover, claimed.saturating_sub(1) + more));
    let mut found =
        attempts.find(|found| !matches!(found, Ok(None))).and_then(Result::ok).flatten();
    let mut proof = None;
    while let Some(plies) = found {
        let score = Score::win_in(u32::from(plies) + 1);
        proof = Some((if claim.0 > 0 { score } else { -score }, prover.variation(mv, position)));
        // A shorter win is worth as much work again.
        prover.budget = prover.budget.min(2 * prover.nodes + 20_000);
        found = plies.checked_sub(2).and_then(|less| within(&mut prover, less.into()).ok()?);
    }
    (proof, prover.nodes)
}

/// The score and the variation of a move that leads into `race`.
pub(super) fn settle_race(race: &Race, before: &Position, mv: Move) -> (Score, Vec<Move>) {
    let position = before.after(mv);
    let score = race.score(&position).earlier();
    let plies = score.plies().map_or(4, |plies| MAX_VARIATION.min(plies as usize));
    (score, std::iter::once(mv).chain(race.line(position, plies - 1)).collect())
}

impl Prover<'_> {
    /// The plies in which the attacker wins, if no more than `plies`.
    fn wins(
        &mut self,
        position: &Position,
        terrain: &Terrain,
        plies: u8,
    ) -> Result<Option<u8>, Stopped> {
        self.nodes += 1;
        if self.nodes > self.budget || self.nodes.is_multiple_of(1024) && !self.control.proceed() {
            return Err(Stopped);
        }
        if let Some(winner) = position.winner() {
            return Ok((winner == self.attacker).then_some(0));
        }
        // A line that needs two jumps to be in time is left to a longer attempt.
        let attacks = position.turn() == self.attacker;
        let moves_left = (i32::from(plies) + i32::from(attacks)) / 2;
        if moves_left < (terrain.routes[self.attacker].length - 1).max(1) {
            return Ok(None);
        }
        let mut known = self.known.get(position).copied().unwrap_or(Known {
            won_in: None,
            not_before: 0,
            best: None,
        });
        if known.won_in.is_some_and(|won_in| won_in <= plies) || plies < known.not_before {
            return Ok(known.won_in.filter(|&won_in| won_in <= plies));
        }

        let mut choices = Choices::all(position, terrain, known.best);
        let (mut found, mut best) = (None, known.best);
        while let Some((mv, _)) = choices.next(position, terrain, &self.merits) {
            let Some(next) = terrain.after(position, mv, &mut self.layers) else { continue };
            let won_in = self.wins(&position.after(mv), &next, plies - 1)?.map(|plies| plies + 1);
            if won_in.is_some() == attacks {
                (found, best) = (won_in, Some(mv));
                self.merits.add(position, mv, 8 * i32::from(plies));
                break;
            }
            if won_in > found {
                (found, best) = (won_in, Some(mv));
            }
        }
        match found {
            Some(_) => (known.won_in, known.best) = (found, best),
            None if known.won_in.is_some() => known.not_before = plies + 1,
            None => (known.not_before, known.best) = (plies + 1, best),
        }
        if self.known.len() >= MOST_POSITIONS {
            self.known.clear();
        }
        self.known.insert(*position, known);
        Ok(found)
    }

    fn variation(&self, first: Move, mut position: Position) -> Vec<Move> {
        let next = || {
            let mv = self.known.get(&position).filter(|known| known.won_in.is_some())?.best?;
            position.make(mv);
            Some(mv)
        };
        std::iter::once(first).chain(std::iter::from_fn(next)).take(MAX_VARIATION).collect()
    }
}
