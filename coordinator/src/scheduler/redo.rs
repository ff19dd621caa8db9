//! Reopening the jobs that rest on an answer which a quarantine has voided.

use qfarm_kinds::of_job;
use qfarm_proto::pb::{Job, JobState};
use qfarm_store::StoreError;

use super::jobs::reopened;
use super::{JobId, Scheduler};
use crate::settings::Mode;

impl Scheduler {
    /// Replays every job that may have absorbed a voided answer, those that have ended too.
    pub(super) fn redo_tainted_jobs(&mut self) -> Result<(), StoreError> {
        self.void_positions()?;
        self.void_lessons()?;
        for id in self.job_ids() {
            if let Some(active) = self.active.get(&id) {
                let unsure = active.run.as_ref().is_none_or(|run| run.dispute.is_some());
                let job = active.snapshot();
                if self.standings.taints(&job) {
                    self.start(refunded(job));
                } else if unsure {
                    self.start(job);
                }
            } else if let Some(job) = self.store.job(id)? {
                self.redo_if_tainted(job);
            }
        }
        Ok(())
    }

    /// For a job that is not in memory.
    pub(super) fn redo_if_tainted(&mut self, job: Job) {
        let has_result = job.state().has_ended() && job.state() != JobState::Cancelled;
        if has_result && self.standings.taints(&job) {
            tracing::warn!("job {} rested on answers that are now void, and is redone", job.id);
            self.redo(refunded(job));
        }
    }

    /// A scan would miss what is staged, and a commit here would part a finding from its
    /// consequences. So ids are counted off.
    pub(super) fn job_ids(&self) -> impl Iterator<Item = JobId> + use<> {
        1..self.store.next_job_id()
    }

    pub(super) fn redo(&mut self, job: Job) {
        match self.settings.mode {
            Mode::Farm => self.start(reopened(job)),
            Mode::Local => self.store.put_job(&reopened(job)),
        }
    }
}

/// A job with its time back, since all that it found after a void answer is lost too. A book loses only
/// what is void.
fn refunded(job: Job) -> Job {
    if of_job(&job).book().is_some() { job } else { Job { spent_ms: 0, ..job } }
}
