use std::sync::Arc;

use prost::Message;
use qfarm_engine::mcts;
use qfarm_engine::search::Search;
use qfarm_engine::search::team::Crew;
use qfarm_proto::pb::{Answer, SearchUnit, TeamUnit, TreeUnit};
use xxhash_rust::xxh3::xxh3_64;

use super::unit::{answer_of_ballots, answer_of_findings, batch_of, root_of, search_of};
use crate::networks::worker_lacks;
use crate::{Assignment, Compute, ComputeError, Workbench};

const CANCELLED: &str = "the search was cancelled";

/// The search that answers `unit`. The scores of two versions never share a table.
fn search_for(unit: &SearchUnit, workbench: &Workbench) -> Result<Arc<Search>, ComputeError> {
    let instructions = workbench.equipment.instructions;
    let evaluation = workbench.networks.evaluation(&unit.version)?;
    if unit.repeatable {
        return Ok(Arc::new(Search::repeatable(instructions)?.with(evaluation)));
    }
    let make = |bytes| Ok(Search::new(bytes, instructions)?.with(evaluation));
    Ok(workbench.tables.get(&unit.version, make)?)
}

impl Compute for SearchUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let search = search_for(self, assignment.workbench)?;
        Ok(answer_of_findings(search.answer(&batch_of(self)?, assignment.control)?))
    }
}

impl Compute for TeamUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, link, control, .. } = assignment;
        let unit = search_of(self)?;
        let batch = batch_of(unit)?;
        let search = search_for(unit, workbench)?;
        let most_nodes = if self.most_nodes > 0 { self.most_nodes } else { u64::MAX };
        let answer_as = |crew: &Crew| search.answer_as(crew, &batch, most_nodes, control);
        let game = unit.game.as_ref().map_or(0, |game| xxh3_64(&game.encode_to_vec()));
        let findings = match link {
            Some(link) => answer_as(&link.take_seat(&search, game, control).crew)?,
            None => answer_as(&Crew::new(0, false))?,
        };
        if !control.proceed() {
            return Err(CANCELLED.into());
        }
        Ok(answer_of_findings(findings))
    }
}

impl Compute for TreeUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        if self.version != mcts::VERSION {
            return Err(worker_lacks(&self.version).into());
        }
        let mut tree = mcts::Tree::new(root_of(self)?, self.seed);
        if !tree.grow(self.playouts, assignment.control) {
            return Err(CANCELLED.into());
        }
        Ok(answer_of_ballots(tree.ballots()))
    }
}
