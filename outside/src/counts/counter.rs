//! A divide on this process's own threads, for counts that are no job: a protocol's, and a diff's small ones.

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

    /// Each count by the faster method, on the current rayon pool.
    pub fn divide(
        &self,
        position: &Position,
        depth: u32,
        control: &Control,
    ) -> Result<Vec<(Move, u128)>, CountError> {
        let line = |mv: Move| {
            let child = position.after(mv);
            let depth = depth - 1;
            let costs = Costs::new(&child, depth);
            let nodes = match costs.sets < costs.tree {
                true => self.sets.count(&child, depth, control),
                false => self.tree.count(&child, depth, control),
            };
            Ok((mv, nodes?))
        };
        position.legal_moves().into_iter().filter(|_| depth > 0).map(line).collect()
    }
}
