//! Iterative deepening, as a state machine that makes inquiries.

use std::ops::RangeInclusive;

use qfarm_rules::{ByPlayer, Move, Player, Position};

use super::split::{Outbox, Split};
use super::{Inquiry, MAX_PROOF_PLIES, Reply};
use crate::solve::SolveError;

/// An inquiry may take this share of the nodes so far, within limits.
const INQUIRIES_SO_FAR: u64 = 1000;
const BUDGET: RangeInclusive<u64> = 500_000..=20_000_000;

/// A forced win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Win {
    /// Whose it is.
    pub winner: Player,
    /// How long it takes against the best defence. No win is shorter.
    pub plies: u32,
    /// The first move of those plies: the winner's quickest, or the loser's slowest.
    pub mv: Move,
}

/// The search for the shortest forced win from one position. [`Prover::run`](super::Prover::run)
/// carries it out.
pub struct Proof {
    splits: ByPlayer<Split>,
    not_before: ByPlayer<u32>,
    /// For each attacker, the first move that has held out longest against it.
    defences: ByPlayer<Option<Move>>,
    outbox: Outbox,
    budget: RangeInclusive<u64>,
    nodes: u64,
    win: Option<Win>,
}

impl Proof {
    /// Starts on `position`. The second way checks the first: it does without the shortcuts for races and
    /// mirror images, and all that they have found.
    pub fn new(position: &Position, is_second_way: bool) -> Result<Proof, SolveError> {
        Proof::within(position, is_second_way, BUDGET)
    }

    /// The same, with `budget` nodes for every inquiry.
    #[doc(hidden)]
    pub fn with_budget(
        position: &Position,
        is_second_way: bool,
        budget: u64,
    ) -> Result<Proof, SolveError> {
        Proof::within(position, is_second_way, budget..=budget)
    }

    fn within(
        position: &Position,
        is_second_way: bool,
        budget: RangeInclusive<u64>,
    ) -> Result<Proof, SolveError> {
        if let Some(winner) = position.winner() {
            return Err(SolveError::GameOver(winner));
        }
        let players = ByPlayer::new(Player::One, Player::Two);
        let mut proof = Proof {
            splits: players.map(|attacker| Split::new(*position, attacker, is_second_way)),
            not_before: players.map(|player| if player == position.turn() { 1 } else { 2 }),
            defences: ByPlayer::default(),
            outbox: Outbox { budget: *budget.start(), ..Outbox::default() },
            budget,
            nodes: 0,
            win: None,
        };
        proof.splits[position.turn()].ask(1, &mut proof.outbox);
        Ok(proof)
    }

    /// The inquiries that have come up since this was last called, each with its number and its rank. The
    /// lower its rank, the likelier it is to be needed. A proof searches nothing itself: it takes their
    /// replies in any order, and what it asks depends only on those.
    #[doc(hidden)]
    pub fn take_inquiries(&mut self) -> Vec<(usize, Vec<u8>, Inquiry)> {
        std::mem::take(&mut self.outbox.inquiries)
    }

    /// The numbers of the inquiries that have become needless since this was last called.
    #[doc(hidden)]
    pub fn take_dropped(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.outbox.dropped)
    }

    /// Takes the reply to the inquiry with that number.
    #[doc(hidden)]
    pub fn absorb(&mut self, number: usize, reply: &Reply) {
        let attacker = self.attacker();
        if !self.splits[attacker].absorb(number, reply, &mut self.outbox) {
            return;
        }
        self.nodes = self.nodes.saturating_add(reply.nodes);
        self.outbox.budget =
            (self.nodes / INQUIRIES_SO_FAR).clamp(*self.budget.start(), *self.budget.end());
        while let attacker = self.attacker()
            && let Some((plies, mv)) = self.splits[attacker].answer.take()
        {
            let limit = self.not_before[attacker];
            if plies <= limit {
                // An odd number of plies starts with the winner's move.
                let mv = self.defences[attacker].filter(|_| limit.is_multiple_of(2)).unwrap_or(mv);
                self.win = Some(Win { winner: attacker, plies: limit, mv });
                return;
            }
            self.not_before[attacker] = (plies + (plies - limit) % 2).min(MAX_PROOF_PLIES + 1);
            self.defences[attacker] = Some(mv);
            if !self.has_ended() {
                let next = self.attacker();
                self.splits[next].ask(self.not_before[next], &mut self.outbox);
            }
        }
    }

    /// The player whose win could come sooner.
    fn attacker(&self) -> Player {
        if self.not_before[Player::One] < self.not_before[Player::Two] {
            Player::One
        } else {
            Player::Two
        }
    }

    /// The shortest forced win, once it is found.
    pub fn win(&self) -> Option<Win> {
        self.win
    }

    /// For each player, the plies before which it is proven to have no forced win.
    pub fn not_before(&self) -> ByPlayer<u32> {
        self.not_before
    }

    /// The nodes of all replies that were needed when they came.
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// About how much memory it takes.
    #[doc(hidden)]
    pub fn bytes(&self) -> usize {
        Player::ALL.iter().map(|&player| self.splits[player].bytes()).sum()
    }

    /// Whether it has found a win, or that there is none within [`MAX_PROOF_PLIES`].
    pub fn has_ended(&self) -> bool {
        self.win.is_some() || self.not_before[self.attacker()] > MAX_PROOF_PLIES
    }
}
