//! Counts on this process's own threads, where they are no job: a protocol's, Python's, and a diff's small ones.

use qfarm_engine::perft::{Costs, CountError, Sets, Tree};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Move, Position};

/// Both methods, each with its table.
pub struct Counter {
    tree: Tree,
    sets: Sets,
}

impl Counter {
    /// Each table may take `memory` bytes.
    pub fn new(memory: usize, instructions: InstructionSet) -> std::io::Result<Counter> {
        Ok(Counter {
            tree: Tree::new(memory, instructions)?,
            sets: Sets::new(memory, instructions),
        })
    }

    /// By the faster method, on the current rayon pool.
    pub fn count(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<u128, CountError> {
        let costs = Costs::new(position, depth);
        match costs.sets < costs.tree {
            true => self.sets.count(position, depth, control),
            false => self.tree.count(position, depth, control),
        }
    }

    /// The same under each move.
    pub fn divide(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<Vec<(Move, u128)>, CountError> {
        let line = |mv: Move| Ok((mv, self.count(&position.after(mv), depth - 1, control)?));
        position.legal_moves().into_iter().filter(|_| depth > 0).map(line).collect()
    }
}
