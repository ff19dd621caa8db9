//! Proof search: "can the attacker force a win within so many plies?", for rising numbers of plies.
//! docs/proof.md tells the whole of it.
//!
//! - `deepening`: which question comes next. `split`: one question as many inquiries.
//! - `search`: one inquiry. `routes`, `order`, `table`: its bounds, its moves and its memory.

mod deepening;
mod order;
mod routes;
mod search;
mod split;
mod table;

use std::collections::BTreeMap;
use std::io;

use qfarm_rules::{Move, Player, Position};

pub use self::deepening::{Proof, Win};
use self::search::Search;
use self::table::Table;
use super::SolveError;
use crate::dispatch::dispatch_scalar;
use crate::{Control, InstructionSet};

/// No longer win is looked for.
pub const MAX_PROOF_PLIES: u32 = crate::forced_win::LONGEST as u32;

/// A question about some moves of a position: after which of them does the attacker win in time?
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Inquiry {
    /// The game goes on there.
    pub position: Position,
    /// Whose win is sought.
    pub attacker: Player,
    /// The limit, from the position: 1 to [`MAX_PROOF_PLIES`].
    pub plies: u32,
    /// Legal moves. They are tried in order until one decides the position.
    pub moves: Vec<Move>,
    /// The most nodes to take.
    pub budget: u64,
    /// Whether to do without the shortcuts for races and mirror images, and all that they have found.
    pub is_second_way: bool,
}

/// The answer to an [`Inquiry`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Reply {
    /// For each move that was finished, in plies from the inquiry's position. Within the limit: a win
    /// takes no longer. Past it: no win comes sooner.
    pub plies: Vec<u32>,
    /// If the budget ran out, the reply to the next move that was under way.
    pub hint: Option<Move>,
    /// The positions that were looked at.
    pub nodes: u64,
}

/// Runs a [`Proof`]. Threads that share one share its table.
pub struct Prover {
    table: Table,
    instructions: InstructionSet,
}

impl Prover {
    /// With a table that grows to `memory` bytes as it is needed.
    pub fn new(memory: usize, instructions: InstructionSet) -> io::Result<Prover> {
        Ok(Prover { table: Table::new(memory)?, instructions })
    }

    /// Answers on this thread.
    #[doc(hidden)]
    pub fn answer(&self, inquiry: &Inquiry, control: &Control) -> Result<Reply, SolveError> {
        if let Some(winner) = inquiry.position.winner() {
            return Err(SolveError::GameOver(winner));
        }
        let mut search = Search::new(&self.table, inquiry, control);
        let reply = dispatch_scalar!(self.instructions, simd => search.answer(simd, inquiry));
        if control.proceed() { Ok(reply) } else { Err(SolveError::Cancelled) }
    }

    /// Carries `proof` out on this thread, until it ends.
    pub fn run(&self, proof: &mut Proof, control: &Control) -> Result<(), SolveError> {
        let mut waiting = BTreeMap::new();
        loop {
            for (number, rank, inquiry) in proof.take_inquiries() {
                waiting.insert((rank, number), inquiry);
            }
            let dropped = proof.take_dropped();
            waiting.retain(|(_, number), _| !dropped.contains(number));
            let Some(((_, number), inquiry)) = waiting.pop_first() else { return Ok(()) };
            proof.absorb(number, &self.answer(&inquiry, control)?);
        }
    }
}
