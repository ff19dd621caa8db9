//! A winning strategy with no tables: the first move, in the rules' order, of a shortest forced win.
//!
//! That depends on the position alone, and not on what the prover's table has.

use qfarm_rules::{ByPlayer, Move, Player};

use super::field::cell_of;
use super::tract::{Choice, Game, Guide, Tract};
use super::trail::Trail;
use crate::Control;
use crate::solve::{Inquiry, MAX_PROOF_PLIES, Prover, SolveError};

struct BySearch<'a> {
    prover: &'a Prover,
    control: &'a Control,
}

impl Guide for BySearch<'_> {
    fn choose(&mut self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Result<Choice, SolveError> {
        let fault = || game.fault(pawns, game.thesis.holder());
        let position = game.position(pawns, Player::One).filter(|_| game.thesis.wins);
        let position = position.ok_or_else(fault)?;
        let mut inquiry = Inquiry {
            position,
            attacker: Player::One,
            plies: 1,
            moves: position.legal_moves().into_iter().collect(),
            budget: u64::MAX,
            is_second_way: false,
        };
        while inquiry.plies <= MAX_PROOF_PLIES {
            let bounds = self.prover.answer(&inquiry, self.control)?.plies;
            if let Some(at) = bounds.iter().position(|&plies| plies <= inquiry.plies) {
                return Ok(match inquiry.moves[at] {
                    Move::Pawn(to) => Choice::Pawn(cell_of(position.board(), to)),
                    Move::Wall(wall) => Choice::Wall(wall),
                });
            }
            // A win by the player to move takes an odd number of plies.
            inquiry.plies = bounds.into_iter().min().ok_or_else(fault)? | 1;
        }
        Err(fault())
    }
}

impl Tract {
    /// For a thesis of a win. About one in so many layouts of the next layer is a sample.
    pub fn follow_by_search(
        &self,
        prover: &Prover,
        sample_one_in: u64,
        control: &Control,
    ) -> Result<Trail, SolveError> {
        self.follow(&mut BySearch { prover, control }, sample_one_in, control)
    }
}
