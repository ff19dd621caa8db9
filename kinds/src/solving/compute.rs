use std::sync::Arc;
use std::time::Instant;

use qfarm_engine::solve::{Notice, Prover, Retrograde, Solution, Value};
use qfarm_proto::pb::{Answer, Bounds, ProofUnit, RetrogradeUnit, Values};
use qfarm_proto::{mebibytes_up, words};

use super::unit::{inquiry_of, root_of};
use crate::{Assignment, Compute, ComputeError, NEWS, Workbench};

/// Even a worker that is to use no memory can spare this.
pub(super) const SPARE_MEMORY: usize = 16 << 20;
const COLD_TABLE: usize = 1 << 18;

impl Compute for RetrogradeUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let &Assignment { is_long, workbench, control, .. } = assignment;
        let began = Instant::now();
        let root = root_of(self)?;
        let needed = Retrograde::forecast(&root).memory;
        check_memory(needed, workbench)?;
        let _loan = is_long.then(|| workbench.tables.lend(needed as usize));
        let mut retrograde = Retrograde::new(workbench.equipment.instructions);
        retrograde.audits = self.audit;
        retrograde.scratch = workbench.equipment.scratch.clone().filter(|_| is_long);
        let solution = retrograde.solve(&root, control, log_notices())?;
        Ok(Values { busy_us: began.elapsed().as_micros() as u64, ..values_of(&solution) }.into())
    }
}

pub(super) fn check_memory(needed: u64, workbench: &Workbench) -> Result<(), String> {
    let refuse = || format!("it needs {}, which this worker lacks", mebibytes_up(needed));
    (needed <= workbench.equipment.memory.max(SPARE_MEMORY) as u64).then_some(()).ok_or_else(refuse)
}

pub(super) fn values_of(solution: &Solution) -> Values {
    let moves_that = |wanted: Value| {
        words(solution.moves.iter().filter(|&&(_, value)| value == wanted).map(|&(mv, _)| mv))
    };
    Values {
        wins: moves_that(Value::Win),
        draws: moves_that(Value::Draw),
        losses: moves_that(Value::Loss),
        audited: solution.audited,
        ..Values::default()
    }
}

fn log_notices() -> impl FnMut(Notice<'_>) {
    let mut has_complained = false;
    move |notice| match notice {
        Notice::Resumed(path, share) => tracing::info!(
            target: NEWS,
            "resuming at {:.0}% from the checkpoint {}",
            100.0 * share,
            path.display()
        ),
        Notice::Damaged(path) => {
            tracing::warn!("the checkpoint {} is damaged; starting anew", path.display());
        }
        Notice::NotSaved(path, why) if !has_complained => {
            has_complained = true;
            tracing::warn!("cannot write the checkpoint {}: {why}; solving on", path.display());
        }
        _ => {}
    }
}

pub(super) fn prover(assignment: &Assignment<'_>) -> std::io::Result<Arc<Prover>> {
    let &Assignment { is_cold, workbench, .. } = assignment;
    let make = |bytes| Prover::new(bytes, workbench.equipment.instructions);
    if is_cold { make(COLD_TABLE).map(Arc::new) } else { workbench.tables.get("proof", make) }
}

impl Compute for ProofUnit {
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError> {
        let inquiry = inquiry_of(self)?;
        let prover = prover(assignment)?;
        let began = Instant::now();
        let reply = prover.answer(&inquiry, assignment.control)?;
        let bounds = Bounds {
            plies: reply.plies,
            hint: words(reply.hint),
            nodes: reply.nodes,
            busy_us: began.elapsed().as_micros() as u64,
        };
        Ok(bounds.into())
    }
}
