//! Jobs that end after a time. It is counted only while they run and have workers, and is kept with
//! the job, so one that is resumed gets what it had left.

use std::time::Duration;

use qfarm_kinds::of_job;
use qfarm_proto::pb::JobState;
use qfarm_store::StoreError;

use super::{Active, JobId, Scheduler};

impl Active {
    fn time_left(&self) -> Option<Duration> {
        let limit = of_job(&self.record).terms().time_limit?;
        (self.record.state() == JobState::Running).then(|| limit.time.saturating_sub(self.spent))
    }

    fn has_something_to_show(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.plan.progress(None).so_far.is_some())
    }
}

impl Scheduler {
    /// Charges `elapsed` to the jobs that are timed, and ends those that are out of time and have
    /// something to show.
    pub(super) fn keep_time(&mut self, elapsed: Duration) -> Result<(), StoreError> {
        let mut due: Vec<JobId> = Vec::new();
        let timed = self.active.iter_mut().filter(|(_, active)| active.time_left().is_some());
        for (&id, active) in timed {
            if self.roster.has_workers() {
                active.spent += elapsed;
            }
            if active.time_left() == Some(Duration::ZERO) && active.has_something_to_show() {
                due.push(id);
            }
        }
        due.into_iter().try_for_each(|id| self.finish(id))
    }

    /// How soon the clock must be set again for a job to end on time.
    pub(crate) fn next_deadline(&self) -> Option<Duration> {
        let left = self.active.values().filter_map(Active::time_left);
        left.filter(|left| !left.is_zero() && self.roster.has_workers()).min()
    }
}
