//! The units that take a whole worker: how far they are, and whether any worker is large enough.

use qfarm_proto::pb::{LongUnit, Method};

use super::run::Run;
use super::{JobId, Scheduler, UnitId};

impl Scheduler {
    /// Those that workers have, and then the next that none can take.
    pub(super) fn long_units(&self, job: JobId) -> Vec<LongUnit> {
        let Some(run) = self.run(job) else { return Vec::new() };
        let long_unit = |index: u32, worker: &str, millionths: u32| LongUnit {
            unit: run.plan.unit(index).to_string(),
            memory: run.plan.demand(index).memory,
            worker: worker.to_owned(),
            millionths,
        };
        let held = self.leases.long_ones_of(job).filter_map(|(index, id, lease)| {
            Some(long_unit(index, &self.roster.sessions.get(&id)?.name, lease.millionths))
        });
        held.chain(self.too_large(job, run).map(|index| long_unit(index, "", 0))).collect()
    }

    /// Whether all that is left of a job needs a larger worker.
    pub(super) fn is_starved(&self, job: JobId, run: &Run) -> bool {
        let largest = self.roster.largest_memory(Method::Retrograde).unwrap_or(0);
        self.leases.of_job(job).next().is_none()
            && run.queue.needs().all(|need| need.demand.memory > largest)
            && self.too_large(job, run).is_some()
    }

    /// Of the units that are next in their jobs.
    pub(super) fn least_memory_wanted(&self) -> Option<u64> {
        let runs = self.active.values().flat_map(|active| &active.run);
        runs.flat_map(|run| run.queue.needs().next()).map(|need| need.demand.memory).min()
    }

    fn too_large(&self, job: JobId, run: &Run) -> Option<u32> {
        let largest = self.roster.largest_memory(Method::Retrograde)?;
        let needs = run.queue.needs().filter(|need| need.demand.memory > largest);
        needs.flat_map(|need| run.queue.units(need)).find(|&index| {
            run.is_settled(index) == Some(false)
                && self.leases.of_unit(UnitId { job, index }).next().is_none()
        })
    }
}
