use qfarm_book::{Estimate, Finding, effort_of};
use qfarm_engine::search::{Analysis, History, Line, Options, Search};
use qfarm_proto::pb::{Answer, BookFindings, BookUnit};

use super::unit::{LINES, errands_of};
use crate::{Assignment, Compute, ComputeError};

/// A table has so many bytes for each node, within limits. It must be the same on every worker.
const TABLE_BYTES_PER_NODE: u64 = 8;
const SMALLEST_TABLE: u64 = 64 << 10;
const LARGEST_TABLE: u64 = 16 << 20;

impl Compute for BookUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { workbench, control, .. } = assignment;
        let evaluation = workbench.networks.evaluation(&self.version)?;
        let mut answer = BookFindings::default();
        for errand in errands_of(self)? {
            let mut options = Options::default();
            options.lines = LINES;
            options.only = errand.moves();
            options.nodes = self.nodes;
            options.evaluation = evaluation.clone();
            options.merges_twins = true;
            options.keeps_unfinished = true;
            let mut analysis = Analysis::new(History::new(errand.position), options)?;
            let bytes = (self.nodes * TABLE_BYTES_PER_NODE).clamp(SMALLEST_TABLE, LARGEST_TABLE);
            let search = Search::new(bytes as usize, workbench.equipment.instructions)?;
            search.with(evaluation.clone()).run(&mut analysis, 1, control, |_| {});
            let report = analysis
                .latest()
                .filter(|_| control.proceed())
                .ok_or("the search was cancelled")?;
            let estimate = |line: &Line| {
                (line.mv, Estimate::new(line.score, line.proven, line.depth, effort_of(self.nodes)))
            };
            let best = report.lines.iter().map(estimate).collect();
            Finding::of_best(errand.position, best, &errand.left_out).encode(&mut answer.findings);
            answer.nodes += analysis.nodes();
        }
        Ok(answer.into())
    }
}
