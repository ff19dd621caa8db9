//! The units that take a whole worker: how far they are, and whether any worker is large enough.

use qfarm_kinds::of_unit;
use qfarm_proto::pb::LongUnit;

use super::queue::Need;
use super::run::Run;
use super::{JobId, Scheduler, UnitId};

impl Scheduler {
    /// Those that workers have, and then the next that none can take.
    pub(super) fn long_units(&self, job: JobId) -> Vec<LongUnit> {
        let Some(run) = self.run(job) else { return Vec::new() };
        let long_unit = |index: u32, worker: &str, millionths: u32| {
            Some(LongUnit {
                unit: of_unit(&run.plan.unit(index)?).words(),
                memory: run.demand(index)?.least_memory(),
                worker: worker.to_owned(),
                millionths,
            })
        };
        let held = self.leases.long_ones_of(job).filter_map(|(index, id, lease)| {
            long_unit(index, &self.roster.sessions.get(&id)?.name, lease.millionths)
        });
        let waiting = self.next_too_large(job, run).and_then(|index| long_unit(index, "", 0));
        held.chain(waiting).collect()
    }

    /// Whether all that is left of a job needs a larger worker.
    pub(super) fn is_starved(&self, job: JobId, run: &Run) -> bool {
        self.leases.of_job(job).next().is_none()
            && run.queue.needs().all(|need| self.is_too_large(need))
            && self.next_too_large(job, run).is_some()
    }

    /// Of the units that are next in their jobs.
    pub(super) fn least_memory_wanted(&self) -> Option<u64> {
        let runs = self.active.values().flat_map(|active| &active.run);
        runs.flat_map(|run| run.queue.needs().next()).map(|need| need.demand.least_memory()).min()
    }

    /// Whether there are workers with its method, and none with its memory.
    fn is_too_large(&self, Need { demand, .. }: &Need) -> bool {
        let needed = demand.least_memory();
        needed > 0 && self.roster.largest_memory(demand.method).is_some_and(|most| needed > most)
    }

    fn next_too_large(&self, job: JobId, run: &Run) -> Option<u32> {
        let needs = run.queue.needs().filter(|need| self.is_too_large(need));
        needs.flat_map(|need| run.queue.units(need)).find(|&index| {
            run.is_settled(index) == Some(false)
                && self.leases.of_unit(UnitId { job, index }).next().is_none()
        })
    }
}
