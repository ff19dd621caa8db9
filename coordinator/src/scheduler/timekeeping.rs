//! Jobs that end after a time. It is counted only while they run and have workers, and is kept with
//! the job, so one that is resumed gets what it had left.

use std::time::Duration;

use qfarm_proto::pb::JobState;

use super::{Active, JobId, Scheduler};
use crate::kinds;

impl Active {
    fn time_left(&self) -> Option<Duration> {
        let limit = kinds::time_limit(self.record.question.as_ref()?)?;
        (self.record.state() == JobState::Running).then(|| limit.saturating_sub(self.spent))
    }
}

impl Scheduler {
    /// Charges `elapsed` to the jobs that are timed, and ends those that are out of time and have
    /// something to show.
    pub(super) fn keep_time(&mut self, elapsed: Duration) {
        let mut due: Vec<JobId> = Vec::new();
        for (&id, active) in self.active.iter_mut().filter(|(_, it)| it.time_left().is_some()) {
            if self.roster.has_workers() {
                active.spent += elapsed;
            }
            let is_over = active.time_left().is_some_and(|left| left.is_zero());
            due.extend(
                (is_over && active.run.as_ref().is_some_and(|run| run.plan.so_far().is_some()))
                    .then_some(id),
            );
        }
        due.into_iter().for_each(|id| self.finish(id));
    }

    /// How soon the clock must be set again for a job to end on time.
    pub(crate) fn next_deadline(&self) -> Option<Duration> {
        let left = self.active.values().filter_map(Active::time_left);
        left.filter(|left| !left.is_zero() && self.roster.has_workers()).min()
    }
}
