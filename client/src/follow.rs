//! Waiting for a job, through lost connections and changes of the store's holder.

use std::time::{Duration, Instant};

use qfarm_kinds::of_job;
use qfarm_proto::pb::{Action, Activity, GetRequest, Job, JobState, SubmitRequest, Tally};
use qfarm_proto::{mebibytes_up, printable};

use crate::error::{Error, Result};
use crate::farm::{Farm, Finished, Place, Wait};

const REFRESH_MS: u32 = 250;
/// How long an interrupted caller waits to hear how far its job has got.
const LAST_LOOK: Duration = Duration::from_millis(500);

impl Farm {
    /// Waits for `job` to end, and computes for it if the farm is local. Any end but an outcome is an
    /// error. The wait may be dropped: then see [`Farm::last_look`] and [`Farm::advice`].
    pub async fn follow(&mut self, mut job: Job) -> Result<Finished> {
        let started = Instant::now();
        let mismatches_known = job.mismatches.len();
        let mut reused = counted(&job).map(|tally| tally.units_done);
        let mut progress = self.observer.progress();

        loop {
            self.wait = Some(Wait { job: job.clone(), units_reused: reused.unwrap_or(0), started });
            if job.state().has_ended() {
                break;
            }
            if job.state() == JobState::Running {
                self.lend_workers(job.activity() == Activity::WaitingForWorkers);
            }
            check_memory(&job, self.own_memory())?;
            self.check_not_stuck(&job)?;
            job = self.refresh(&job).await?;
            if reused.is_none()
                && let Some(Tally { units, units_reused, .. }) = counted(&job)
            {
                reused = Some(units_reused);
                if (1..units).contains(&units_reused) {
                    progress = self.observer.progress();
                    self.notice(&format!(
                        "resuming: {units_reused} of {units} units are in the store"
                    ));
                }
            }
            if !job.state().has_ended() {
                progress.show(&job)?;
            }
        }
        drop(progress);

        for mismatch in job.mismatches.iter().skip(mismatches_known) {
            let worker = printable(&mismatch.outvoted);
            self.notice(&format!(
                "worker {worker} was outvoted and is quarantined; its answers were computed again"
            ));
        }
        check_end(&job)?;
        Ok(Finished { job, units_reused: reused.unwrap_or(0), time: started.elapsed() })
    }

    /// Keeps a job going for some seconds more, and computes for it if the farm is local. Says whether it
    /// still runs.
    pub async fn tend(&mut self, id: u64) -> Result<bool> {
        let request = GetRequest { id, wait_ms: 1 };
        let mut job = match self.call(async |to| to.jobs().get(request).await).await {
            Err(Error::Usage(_)) => return Ok(false),
            found => found?,
        };
        if job.state() != JobState::Running {
            return Ok(false);
        }
        // The process that held the store has ended.
        if job.activity() == Activity::None {
            job = match self.control(id, Action::Resume, None).await {
                Err(Error::Usage(_)) => return Ok(false),
                resumed => resumed?,
            };
        }
        self.lend_workers(job.activity() == Activity::WaitingForWorkers);
        Ok(true)
    }

    /// The job that was followed is of no more interest, and the caller goes on to other things.
    pub fn forget_job(&mut self) {
        self.wait = None;
    }

    /// The job that was being followed: as it is now, or else as it was last seen.
    pub async fn last_look(&self) -> Option<Finished> {
        let Wait { job, units_reused, started } = self.wait.as_ref()?;
        let mut jobs = self.link.connection.jobs();
        let request = GetRequest { id: job.id, wait_ms: 0 };
        let job = match tokio::time::timeout(LAST_LOOK, jobs.get(request)).await {
            Ok(Ok(fresh)) => fresh.into_inner(),
            Ok(Err(_)) | Err(_) => job.clone(),
        };
        Some(Finished { job, units_reused: *units_reused, time: started.elapsed() })
    }

    /// What becomes of the job that was being followed, if this caller stops. It may be empty.
    pub fn advice(&self) -> String {
        let Some(Wait { job: Job { id, .. }, .. }) = &self.wait else { return String::new() };
        match self.place {
            Place::Local(None) => String::new(),
            Place::Remote { .. } if self.host.is_none() => format!(
                "job {id} carries on at the coordinator: see `qfarm jobs wait {id}` and \
                 `qfarm jobs cancel {id}`"
            ),
            Place::Remote { .. } | Place::Local(Some(_)) => {
                "the same command carries on from here".into()
            }
        }
    }

    /// A farm has somebody to resume a job that it has paused. Here, that is the same command again.
    fn check_not_stuck(&self, job: &Job) -> Result<()> {
        match &job.failure {
            Some(failure) if job.state() == JobState::Paused && self.is_embedded() => {
                let why = [printable(&failure.reason), self.advice()].join("; ");
                Err(Error::Failed(format!(
                    "job {} is paused: {}",
                    job.id,
                    why.trim_end_matches("; ")
                )))
            }
            Some(_) | None => Ok(()),
        }
    }

    async fn refresh(&mut self, job: &Job) -> Result<Job> {
        let id = job.id;
        if job.state() == JobState::Running && job.activity() == Activity::None {
            return self.control(id, Action::Resume, None).await;
        }
        let reconnections = self.reconnections;
        let request = GetRequest { id, wait_ms: REFRESH_MS };
        match self.call(async |to| to.jobs().get(request).await).await {
            Ok(fresh) if fresh.question == job.question => Ok(fresh),
            // The coordinator has come back with another store.
            Ok(_) | Err(Error::Usage(_)) if self.reconnections != reconnections => {
                self.ask_again(job).await
            }
            Ok(_) | Err(Error::Usage(_)) => {
                Err(Error::Failed(format!("job {id} has been removed")))
            }
            Err(error) => Err(error),
        }
    }

    async fn ask_again(&mut self, job: &Job) -> Result<Job> {
        let request = SubmitRequest {
            question: job.question.clone(),
            verify: job.verify,
            priority: Some(job.priority),
            memory: self.own_memory().unwrap_or(0),
            networks: self.networks.clone(),
            played: job.played.clone(),
            label: job.label.clone(),
        };
        self.call(async |to| to.jobs().submit(request.clone()).await).await
    }
}

fn check_end(job: &Job) -> Result<()> {
    debug_assert!(job.state().has_ended());
    let id = job.id;
    match (job.state(), &job.failure) {
        (JobState::Done, _) => Ok(()),
        (JobState::Disputed, _) => Err(Error::Difference(format!(
            "job {id} is disputed, and has no result: {}",
            of_job(job).explain_dispute(job)
        ))),
        (JobState::Failed, Some(failure)) if failure.past_limit => {
            Err(Error::Usage(printable(&failure.reason)))
        }
        (JobState::Failed, Some(failure)) => {
            Err(Error::Failed(format!("job {id} failed: {}", printable(&failure.reason))))
        }
        (state, _) => Err(Error::Failed(format!("job {id} is {state}"))),
    }
}

/// A job's tally, once it takes in what the store already had.
fn counted(job: &Job) -> Option<Tally> {
    let is_counted = job.activity() > Activity::Preparing || job.state().has_ended();
    job.tally.clone().filter(|_| is_counted)
}

/// With no farm behind it, a job would wait for ever for a larger worker.
fn check_memory(job: &Job, own_memory: Option<u64>) -> Result<()> {
    match (job.activity(), &job.long_units[..], own_memory) {
        (Activity::WaitingForWorkers, [waiting], Some(memory)) if waiting.memory > memory => {
            let unit = printable(&waiting.unit);
            let needed = mebibytes_up(waiting.memory);
            Err(Error::Usage(format!("{unit} would need {needed}: raise --memory")))
        }
        _ => Ok(()),
    }
}
