//! Jobs that end after a time. It is counted only as far as they have the workers, and is kept with
//! the job, so one that is resumed gets what it had left.

use std::time::Duration;

use qfarm_kinds::of_job;
use qfarm_proto::pb::JobState;
use qfarm_store::StoreError;

use super::{Active, JobId, Scheduler, SessionId};

impl Active {
    pub(super) fn time_left(&self) -> Option<Duration> {
        let limit = of_job(&self.record).terms().time_limit?;
        (self.record.state() == JobState::Running).then(|| limit.time.saturating_sub(self.spent))
    }

    fn has_something_to_show(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.plan.progress(None).so_far.is_some())
    }
}

impl Scheduler {
    /// Each timed job, with the time that it has left and how fast that runs down, from 0 to 1.
    fn clocks(&self) -> impl Iterator<Item = (JobId, Duration, f64)> {
        self.active.iter().filter_map(|(&id, active)| {
            let left = active.time_left()?;
            Some((id, left, self.share_of_workers(active)))
        })
    }

    /// That of the worker which serves it best. With a worker to itself it is not held up at all.
    pub(super) fn share_of_workers(&self, active: &Active) -> f64 {
        let mut best: f64 = 0.0;
        for (&id, session) in self.roster.sessions.iter().filter(|_| active.run.is_some()) {
            if session.serves_all_jobs()
                || self.leases.holding(id).all_jobs().contains(&active.record.id)
            {
                best = best.max(self.share_of_worker(active, id, session.threads));
            }
            if best == 1.0 {
                break;
            }
        }
        best
    }

    fn share_of_worker(&self, active: &Active, id: SessionId, threads: usize) -> f64 {
        let holding = self.leases.holding(id);
        if holding.long == 0 && holding.teams.is_empty() && holding.units.len() < threads {
            return 1.0;
        }
        let jobs = holding.all_jobs();
        let holders = jobs.iter().filter_map(|job| self.active.get(job));
        match jobs.contains(&active.record.id) {
            true => active.weight() / holders.map(Active::weight).sum::<f64>(),
            false => 0.0,
        }
    }

    /// Charges `elapsed` to the jobs that are timed, and ends those that are out of time and have
    /// something to show.
    pub(super) fn keep_time(&mut self, elapsed: Duration) -> Result<(), StoreError> {
        for (id, left, share) in Vec::from_iter(self.clocks()) {
            let Some(active) = self.active.get_mut(&id) else { continue };
            let had = elapsed.mul_f64(share);
            active.spent += had;
            if had >= left && active.has_something_to_show() {
                self.finish(id)?;
            }
        }
        Ok(())
    }

    /// How soon the clock must be set again for a job to end on time.
    pub(crate) fn next_deadline(&self) -> Option<Duration> {
        let running = self.clocks().filter(|&(_, left, share)| !left.is_zero() && share > 0.0);
        running.map(|(_, left, share)| left.div_f64(share)).min()
    }
}
