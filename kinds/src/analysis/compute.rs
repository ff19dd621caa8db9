use std::sync::Arc;

use qfarm_engine::mcts;
use qfarm_engine::search::Search;
use qfarm_proto::pb::{Answer, SearchUnit, TreeUnit};

use super::unit::{answer_of_ballots, answer_of_findings, batch_of, root_of};
use crate::networks::worker_lacks;
use crate::{Assignment, Compute, ComputeError};

impl Compute for SearchUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, control, .. } = assignment;
        let instructions = workbench.equipment.instructions;
        let evaluation = workbench.networks.evaluation(&self.version)?;
        let batch = batch_of(self)?;
        let search = if self.repeatable {
            Arc::new(Search::repeatable(instructions)?.with(evaluation))
        } else {
            // The scores of two versions never share a table.
            let make = |bytes| Ok(Search::new(bytes, instructions)?.with(evaluation));
            workbench.tables.get(&self.version, make)?
        };
        Ok(answer_of_findings(search.answer(&batch, control)?))
    }
}

impl Compute for TreeUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        if self.version != mcts::VERSION {
            return Err(worker_lacks(&self.version).into());
        }
        let mut tree = mcts::Tree::new(root_of(self)?, self.seed);
        if !tree.grow(self.playouts, assignment.control) {
            return Err("the search was cancelled".into());
        }
        Ok(answer_of_ballots(tree.ballots()))
    }
}
