//! Blobs that are needless, lost, or cannot be written.

use std::collections::HashSet;

use qfarm_blobs::BlobName;
use qfarm_proto::pb::{BlobTrouble, Failure, Job, JobState};
use qfarm_store::StoreError;

use super::{JobId, Scheduler, SessionId, UnitId};

/// A place that loses the same blob so often will go on losing it.
const MOST_LOSSES: u32 = 3;

impl Scheduler {
    /// Those that may be removed once all that is staged is committed.
    pub(crate) fn take_released(&mut self) -> Vec<BlobName> {
        std::mem::take(&mut self.released)
    }

    /// `None` if no job is in memory.
    pub(crate) fn blobs_in_use(&self) -> Option<HashSet<BlobName>> {
        let runs = self.active.values().flat_map(|active| &active.run);
        (!self.active.is_empty()).then(|| runs.flat_map(|run| run.plan.blobs()).collect())
    }

    /// Another job of the same solve may be behind this one.
    pub(super) fn release_blobs(&mut self, names: Vec<BlobName>) {
        if names.is_empty() {
            return;
        }
        let held = self.blobs_in_use().unwrap_or_default();
        let needless = names.into_iter().filter(|name| !held.contains(name));
        self.released.extend(needless.filter(|&name| self.stock.forget(name)));
    }

    /// Acts on `trouble` that the [stock](crate::stock::Stock::examine) has confirmed, and for which the
    /// worker is not to blame. Says whether it concerns the job at all.
    pub(super) fn heed_trouble(
        &mut self,
        unit: UnitId,
        session: SessionId,
        trouble: &BlobTrouble,
        why: &str,
    ) -> Result<bool, StoreError> {
        if let Ok(name) = BlobName::from_bytes(&trouble.unread) {
            return Ok(self.make_good(unit.job, name));
        }
        self.leases.remove(unit, session);
        self.reconsider(unit)?;
        let job = self.active.get(&unit.job).map(|active| active.snapshot());
        if let Some(job) = job.filter(|job| job.state() == JobState::Running) {
            tracing::warn!("job {} is paused: {why}", job.id);
            let failure = Some(Failure::fault(why));
            self.update(Job { state: JobState::Paused.into(), failure, ..job });
        }
        Ok(true)
    }

    /// A job that is replayed finds out what it lacks, and computes that again.
    fn make_good(&mut self, job: JobId, lost: BlobName) -> bool {
        let Some(run) = self.run(job) else { return false };
        let lenders = match run.plan.blobs().contains(&lost) {
            true => Vec::new(),
            false if run.lenders.is_empty() => return false,
            false => run.lenders.clone(),
        };
        let losses = self.losses.entry((job, lost)).or_default();
        *losses += 1;
        if *losses >= MOST_LOSSES {
            self.losses.remove(&(job, lost));
            let reason =
                format!("the blob {lost} was lost {MOST_LOSSES} times: is its disk sound?");
            self.fail(job, Failure::fault(reason));
            return true;
        }
        if lenders.is_empty() {
            tracing::warn!(
                "job {job}: the blob {lost} is missing or damaged, and is computed again"
            );
        }
        lenders.into_iter().for_each(|lender| self.mend_tables(lender));
        self.reload(job);
        true
    }
}
