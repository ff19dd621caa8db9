//! One position, from its first attempt to its check.

use qfarm_proto::pb::{Answer, Attempt, Confirmation, Method, MoveValue, Solution, Winner};
use qfarm_rules::{ByPlayer, Move, Player};

use super::ledger::{Ledger, Open, Tag};
use super::policy::{Approach, Brief};
use super::proofs::Proofs;
use super::wire::{Finding, finding_of, retrograde_unit};

/// A move, and who wins after it.
#[derive(Clone, Copy)]
pub(super) struct Valued {
    pub(super) mv: Move,
    pub(super) winner: Winner,
    /// The plies to the end, with the move. 0 if they are not known.
    pub(super) depth: u32,
}

impl Valued {
    fn contradicts(&self, other: &Valued) -> bool {
        let differ = |a: u32, b: u32| a != b && a != 0 && b != 0;
        differ(self.winner as u32, other.winner as u32) || differ(self.depth, other.depth)
    }
}

/// What one attempt has found.
#[derive(Default)]
pub(super) struct Found {
    pub(super) best: Option<Valued>,
    /// All moves, best first, or none.
    pub(super) moves: Vec<Valued>,
    not_before: ByPlayer<u32>,
}

impl Found {
    fn by_proofs(proofs: &Proofs) -> Found {
        Found { best: proofs.best(), moves: proofs.moves(), not_before: proofs.not_before() }
    }

    /// A move on which two attempts differ, as each has it.
    fn difference(&self, other: &Found) -> Option<(Valued, Valued)> {
        let all =
            |found: &Found| found.best.into_iter().chain(found.moves.clone()).collect::<Vec<_>>();
        let (ours, theirs) = (all(self), all(other));
        let same_move = ours
            .iter()
            .flat_map(|&a| theirs.iter().filter(move |b| b.mv == a.mv).map(move |&b| (a, b)));
        self.best.zip(other.best).into_iter().chain(same_move).find(|(a, b)| a.contradicts(b))
    }
}

pub(super) struct Solver {
    number: usize,
    pub(super) brief: Brief,
    /// The last is under way, unless the solver has ended.
    attempts: Vec<Attempt>,
    /// Those of that attempt, and their budget.
    proofs: Option<(Proofs, u64)>,
    fallback: Option<Approach>,
    /// By the last attempt that has ended and was no check.
    pub(super) found: Found,
    confirmation: Confirmation,
    pub(super) dispute: Option<String>,
}

impl Solver {
    /// It asks for nothing until it is started.
    pub(super) fn new(number: usize, brief: Brief) -> Solver {
        Solver {
            number,
            brief,
            attempts: Vec::new(),
            proofs: None,
            fallback: None,
            found: Found::default(),
            confirmation: Confirmation::None,
            dispute: None,
        }
    }

    pub(super) fn start(&mut self, ledger: &mut Ledger) {
        if self.attempts.is_empty() {
            let first;
            (first, self.fallback) = self.brief.approaches();
            self.attempt(first, false, ledger);
        }
    }

    fn attempt(&mut self, approach: Approach, is_check: bool, ledger: &mut Ledger) {
        let Brief { position, all_moves, forecast, .. } = self.brief;
        let mut attempt = Attempt { is_check, ..Attempt::default() };
        match approach {
            Approach::Retrograde => {
                (attempt.method, attempt.memory) = (Method::Retrograde.into(), forecast.memory);
                let tag = Tag { solver: self.number, proof: 0, inquiry: 0 };
                let unit = retrograde_unit(&position, self.brief.audits());
                ledger.ask(tag, unit, self.brief.retrograde_demand(self.number));
            }
            Approach::Proof { budget, is_second_way } => {
                attempt.set_method(Method::Proof);
                // The audit has tested a retrograde solve's every move.
                let all_moves = all_moves && (!is_check || is_second_way);
                let mut proofs = Proofs::new(position, all_moves, is_second_way);
                proofs.post(self.number, ledger);
                self.proofs = Some((proofs, budget));
            }
        }
        self.attempts.push(attempt);
    }

    pub(super) fn absorb(&mut self, open: &Open, answer: &Answer, ledger: &mut Ledger) {
        let (Some((finding, busy_us)), Some(attempt)) =
            (finding_of(&open.unit, answer), self.attempts.last_mut())
        else {
            return;
        };
        attempt.busy_us = attempt.busy_us.saturating_add(busy_us);
        let found = match (finding, &mut self.proofs) {
            (Finding::Values(values, audited), _) => {
                attempt.audited = audited;
                let valued = |(mv, winner)| Valued { mv, winner, depth: 0 };
                let moves: Vec<Valued> = values.into_iter().map(valued).collect();
                Found { best: moves.first().copied(), moves, ..Found::default() }
            }
            (Finding::Reply(reply), Some((proofs, budget))) => {
                attempt.nodes = attempt.nodes.saturating_add(reply.nodes);
                proofs.absorb(open.tag, &reply);
                if !proofs.have_ended() && attempt.nodes <= *budget {
                    return proofs.post(self.number, ledger);
                }
                Found::by_proofs(proofs)
            }
            (Finding::Reply(_), None) => return,
        };
        attempt.set_winner(found.best.map_or(Winner::Unknown, |best| best.winner));
        attempt.depth = found.best.map_or(0, |best| best.depth);
        let attempt = *attempt;
        self.proofs = None;
        ledger.cancel_all_of(self.number);
        if attempt.is_check {
            self.compare(&attempt, &found);
        } else {
            self.keep(&attempt, found, ledger);
        }
    }

    /// Goes on to the other method if something is left unknown, and otherwise to a check.
    fn keep(&mut self, attempt: &Attempt, found: Found, ledger: &mut Ledger) {
        let is_whole =
            found.best.is_some() && found.moves.iter().all(|it| it.winner != Winner::Unknown);
        self.found = found;
        if attempt.audited > 0 {
            self.confirmation = Confirmation::Audit;
        }
        if let Some(fallback) = self.fallback.take().filter(|_| !is_whole) {
            self.attempt(fallback, false, ledger);
        } else if let Some(check) =
            self.brief.check(attempt.method(), attempt.winner(), attempt.nodes)
        {
            self.attempt(check, true, ledger);
        }
    }

    fn compare(&mut self, check: &Attempt, found: &Found) {
        let methods = (self.own_method(), check.method());
        if let Some((first, second)) = self.found.difference(found) {
            let [first, second] = [first, second].map(|Valued { mv, winner, depth }| match depth {
                0 => format!("{} after {mv}", winner.title()),
                _ => format!("{} in {depth} plies with {mv}", winner.title()),
            });
            let (fen, board) = (self.brief.position.fen(), self.brief.position.board());
            self.dispute = Some(format!(
                "'{fen}' on {board}: {first} by {}, against {second} by {}",
                methods.0, methods.1
            ));
        } else if found.best.is_some() {
            self.confirmation = match methods {
                (Method::Retrograde, _) => Confirmation::Proof,
                (_, Method::Retrograde) => Confirmation::Retrograde,
                _ => Confirmation::SecondProof,
            };
        }
    }

    fn own_method(&self) -> Method {
        self.attempts.iter().rfind(|it| !it.is_check).map_or(Method::Auto, Attempt::method)
    }

    pub(super) fn nodes(&self) -> u128 {
        self.attempts.iter().map(|attempt| u128::from(attempt.nodes)).sum()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Solver>() + self.proofs.as_ref().map_or(0, |(proofs, _)| proofs.bytes())
    }

    /// All that is proven so far.
    pub(super) fn solution(&self) -> Solution {
        let under_way = self.proofs.as_ref().filter(|_| self.found.best.is_none());
        let under_way = under_way.map(|(proofs, _)| Found::by_proofs(proofs));
        let Found { best, moves, not_before } = under_way.as_ref().unwrap_or(&self.found);
        let value = |&Valued { mv, winner, depth }: &Valued| MoveValue {
            r#move: mv.to_string(),
            winner: winner.into(),
            depth,
        };
        let MoveValue { r#move, winner, depth } = best.as_ref().map(value).unwrap_or_default();
        Solution {
            board: self.brief.position.board().to_string(),
            fen: self.brief.position.fen(),
            winner,
            method: self.own_method().into(),
            r#move,
            depth,
            player1_not_before: not_before[Player::One],
            player2_not_before: not_before[Player::Two],
            moves: moves.iter().filter(|_| self.brief.all_moves).map(value).collect(),
            confirmation: self.confirmation.into(),
            attempts: self.attempts.clone(),
        }
    }
}
