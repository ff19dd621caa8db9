//! Disputes, where the program is at fault and no worker is. Each reaches every job that it concerns.
//!
//! The two ways of one unit may differ. That shows in the unit's votes, so any job that is replayed
//! finds it again. Or a job's own checks may contradict its result. That shows only in the record of the
//! disputed job, and the other jobs' kinds say what they have at [stake](Stake) in it.

use std::collections::BTreeSet;

use qfarm_kinds::{Narrowed, Networks, Single, Stake, of_difference, of_job, of_unit};
use qfarm_proto::pb::{Answer, Difference, Job, JobState, Method, Unit};
use qfarm_store::StoreError;

use super::jobs::reopened;
use super::run::Run;
use super::{JobId, Scheduler};

impl Scheduler {
    /// Replaces a job's plan by a probe into a smaller unit, until the two ways agree there.
    pub(super) fn dispute_unit(
        &mut self,
        job: JobId,
        method: Method,
        unit: &Unit,
        [first, second]: [&Answer; 2],
    ) -> Result<(), StoreError> {
        let Narrowed { difference, next } = of_unit(unit).narrow(first, second);
        tracing::warn!("job {job} is disputed: {}", of_difference(Some(&difference)));
        self.leases.remove_job(job);
        if self.run(job).is_some_and(|run| run.dispute.is_none()) {
            self.redo_jobs_holding(job, unit)?;
        }
        let Some(active) = self.active.get_mut(&job) else { return Ok(()) };
        active.record = active.snapshot();
        let Some(unit) = next else {
            let record = active.record.clone();
            self.end_disputed(record, difference)?;
            return Ok(());
        };
        let mut probe = Run::new(Box::new(Single { method, unit }), true, Networks::default());
        probe.dispute = Some(difference);
        active.run = Some(probe);
        self.advance(job, Vec::new())
    }

    /// Replays the other jobs that may have absorbed an answer to `unit`, which `job` finds in doubt.
    pub(super) fn redo_jobs_holding(&mut self, job: JobId, unit: &Unit) -> Result<(), StoreError> {
        for id in self.job_ids().filter(|&id| id != job) {
            let stored = self.store.job(id)?;
            let Some(other) = stored.filter(|other| of_job(other).may_hold(unit)) else { continue };
            if other.state() == JobState::Done {
                self.redo(other);
            } else if self.run(id).is_none_or(|run| run.dispute.is_none()) {
                self.reload(id);
            }
        }
        Ok(())
    }

    /// Ends a job that its own checks contradict, and acts on the others that have a result at stake.
    pub(super) fn dispute_result(
        &mut self,
        job: Job,
        difference: Difference,
    ) -> Result<(), StoreError> {
        let disputed = self.end_disputed(job, difference)?;
        for id in self.job_ids() {
            let other = match self.active.get(&id) {
                Some(active) => Some(active.snapshot()),
                None => self.store.job(id)?.filter(|job| job.state() == JobState::Done),
            };
            if let Some(other) = other {
                self.take_stake(other, &disputed)?;
            }
        }
        Ok(())
    }

    /// Acts on the disputes that a job, which has just found answers in the store, has a stake in. Says
    /// whether that has ended it or started it anew.
    pub(super) fn inherit_disputes(&mut self, job: &Job) -> Result<bool, StoreError> {
        for id in self.disputed_ids()? {
            let disputed = self.store.job(id)?.filter(|job| job.state() == JobState::Disputed);
            if let Some(disputed) = disputed
                && self.take_stake(job.clone(), &disputed)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether `job` has changed.
    fn take_stake(&mut self, job: Job, disputed: &Job) -> Result<bool, StoreError> {
        let Some(difference) = &disputed.dispute else { return Ok(false) };
        let [own, other] = [job.id, disputed.id];
        match of_job(&job).stake(disputed) {
            Stake::None => return Ok(false),
            Stake::Verify if job.verify => return Ok(false),
            Stake::Verify => {
                tracing::warn!("job {own} may share the dispute of job {other}, and is verified");
                let job = Job { verify: true, ..job };
                if self.active.contains_key(&own) { self.start(job) } else { self.redo(job) }
            }
            Stake::Dispute => {
                tracing::warn!("job {own} shares the dispute of job {other}");
                self.end_disputed(reopened(job), difference.clone())?;
            }
        }
        Ok(true)
    }

    pub(super) fn end_disputed(
        &mut self,
        job: Job,
        difference: Difference,
    ) -> Result<Job, StoreError> {
        if let Some(ids) = &mut self.disputed {
            ids.insert(job.id);
        }
        let state = JobState::Disputed.into();
        let disputed = Job { state, dispute: Some(difference), so_far: None, ..job };
        self.end(disputed.clone());
        self.forget(|lesson| lesson.outcome_of == disputed.id)?;
        self.doubt_neighbours(&disputed)?;
        Ok(disputed)
    }

    /// The jobs that rest on `disputed` are redone without it, and those that it rests on are verified.
    fn doubt_neighbours(&mut self, disputed: &Job) -> Result<(), StoreError> {
        for id in self.job_ids() {
            let Some(job) = self.store.job(id)? else { continue };
            let is_done = job.state() == JobState::Done;
            if job.rests_on.contains(&disputed.id) && is_done {
                self.forget(|lesson| lesson.outcome_of == id)?;
                self.redo(job);
            } else if job.rests_on.contains(&disputed.id) {
                self.reload(id);
            } else if disputed.rests_on.contains(&id) && is_done && !job.verify {
                tracing::warn!(
                    "job {id} may be the cause of job {}'s dispute, and is verified",
                    disputed.id
                );
                self.redo(Job { verify: true, ..job });
            }
        }
        Ok(())
    }

    /// The jobs that are disputed, and perhaps some that were.
    fn disputed_ids(&mut self) -> Result<BTreeSet<JobId>, StoreError> {
        if let Some(ids) = &self.disputed {
            return Ok(ids.clone());
        }
        let mut ids = BTreeSet::new();
        for id in self.job_ids() {
            if self.store.job(id)?.is_some_and(|job| job.state() == JobState::Disputed) {
                ids.insert(id);
            }
        }
        Ok(self.disputed.insert(ids).clone())
    }
}
