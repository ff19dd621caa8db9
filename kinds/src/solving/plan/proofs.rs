//! The proof of a position, side by side with those of its moves if all are wanted.

use std::cmp::Reverse;

use qfarm_engine::solve::{Proof, Reply};
use qfarm_proto::pb::Winner;
use qfarm_rules::{ByPlayer, Move, Position};

use super::ledger::{Ledger, Tag};
use super::policy::proof_demand;
use super::solver::Valued;
use crate::solving::unit::proof_unit;
use crate::solving::winner_of;

pub(super) struct Proofs {
    position: Position,
    /// The position's own, and then one for each move. A move that ends the game has none.
    proofs: Vec<Option<Proof>>,
    moves: Vec<Move>,
}

impl Proofs {
    pub(super) fn new(position: Position, all_moves: bool, is_second_way: bool) -> Proofs {
        let moves: Vec<Move> = position.legal_moves().into_iter().filter(|_| all_moves).collect();
        let roots = [position].into_iter().chain(moves.iter().map(|&mv| position.after(mv)));
        let proofs = roots.map(|root| Proof::new(&root, is_second_way).ok()).collect();
        Proofs { position, proofs, moves }
    }

    /// Enters what the proofs have newly asked for, and have no more use for.
    pub(super) fn post(&mut self, solver: usize, ledger: &mut Ledger) {
        for (at, proof) in self.proofs.iter_mut().enumerate() {
            let Some(proof) = proof else { continue };
            let tag = |number| Tag { solver, part: at, number };
            let mut dropped = proof.take_dropped();
            for (number, path, inquiry) in proof.take_inquiries() {
                if dropped.extract_if(.., |other| *other == number).count() == 0 {
                    let demand = proof_demand(tag(number), proof.nodes(), &path);
                    ledger.ask(tag(number), proof_unit(&inquiry), demand);
                }
            }
            dropped.into_iter().for_each(|number| ledger.cancel(tag(number)));
        }
    }

    pub(super) fn absorb(&mut self, tag: Tag, reply: &Reply) {
        if let Some(Some(proof)) = self.proofs.get_mut(tag.part) {
            proof.absorb(tag.number, reply);
        }
    }

    pub(super) fn have_ended(&self) -> bool {
        self.proofs.iter().flatten().all(Proof::has_ended)
    }

    pub(super) fn bytes(&self) -> usize {
        self.proofs.iter().flatten().map(Proof::bytes).sum()
    }

    pub(super) fn not_before(&self) -> ByPlayer<u32> {
        self.proofs[0].as_ref().map(Proof::not_before).unwrap_or_default()
    }

    /// The position's best move, once its win is found.
    pub(super) fn best(&self) -> Option<Valued> {
        let win = self.proofs[0].as_ref()?.win()?;
        Some(Valued { mv: win.mv, winner: winner_of(win.winner), depth: win.plies })
    }

    /// Best first.
    pub(super) fn moves(&self) -> Vec<Valued> {
        let mover = winner_of(self.position.turn());
        let value = |(&mv, proof): (&Move, &Option<Proof>)| match proof.as_ref().map(Proof::win) {
            None => Valued { mv, winner: mover, depth: 1 },
            Some(None) => Valued { mv, winner: Winner::Unknown, depth: 0 },
            Some(Some(win)) => Valued { mv, winner: winner_of(win.winner), depth: win.plies + 1 },
        };
        let mut moves: Vec<Valued> = self.moves.iter().zip(&self.proofs[1..]).map(value).collect();
        let best = self.best().map(|best| best.mv);
        // A quick win, a slow one, an unknown, a slow loss, a quick one.
        moves.sort_by_key(|&Valued { mv, winner, depth }| {
            let worth = match winner {
                Winner::Unknown | Winner::Draw => 0,
                Winner::Player1 | Winner::Player2 if winner == mover => i64::MAX - i64::from(depth),
                Winner::Player1 | Winner::Player2 => i64::MIN + i64::from(depth),
            };
            (Some(mv) != best, Reverse(worth))
        });
        moves
    }
}
