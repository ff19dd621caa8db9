//! The life of a job: started, loaded, saved, ended, and reopened.

use std::time::Duration;

use prost::Message;
use qfarm_kinds::{Control, Setback, of_job, of_outcome};
use qfarm_proto::pb::{Failure, Job, JobState, Outcome, Tally};
use qfarm_store::StoreError;

use super::load::{LoadOrder, Loaded, Loading};
use super::monitor::Pulse;
use super::run::Run;
use super::{Active, JobId, Scheduler, UnitId};
use crate::error::Error;
use crate::settings::Mode;
use crate::telemetry;

const MAX_RUNNING_JOBS: usize = 256;
/// How often a job's progress is written down. Only listings and its time limit depend on it.
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// The question is written with it, so each so many bytes of that add as long again.
const SAVED_BYTES: usize = 4096;
/// A crash gives a timed job back the time since it was saved. So that it ends under a coordinator
/// that keeps crashing, that is at most one part in so many of the time since it was loaded.
const LOST_PART: u32 = 8;
const LEAST_SAVED: Duration = Duration::from_millis(150);
/// In a local store, a job stops when no command has asked after it for this long.
const UNWATCHED: Duration = Duration::from_secs(3);
/// A larger plan takes too long to go through for each look.
const LARGEST_DETAILED: usize = 64 << 20;

impl Active {
    fn is_due_to_be_saved(&self, now: Duration) -> bool {
        let bytes = self.record.question.as_ref().map_or(0, Message::encoded_len);
        let usual = SAVE_EVERY * (1 + bytes / SAVED_BYTES) as u32;
        let unsaved_time = self.spent.saturating_sub(Duration::from_millis(self.record.spent_ms));
        now > self.last_saved + usual
            || unsaved_time > ((now - self.started) / LOST_PART).max(LEAST_SAVED)
    }

    /// The record, with the progress made since it was last saved.
    pub(super) fn snapshot(&self) -> Job {
        let job = Job { spent_ms: self.spent.as_millis() as u64, ..self.record.clone() };
        let Some(run) = self.run.as_ref().filter(|run| run.dispute.is_none()) else { return job };
        let progress = run.plan.progress(None);
        Job {
            tally: Some(run.tally(&progress)),
            so_far: progress.so_far,
            rests_on: run.lenders.clone(),
            ..job
        }
    }
}

impl Scheduler {
    pub(super) fn record(&self, id: JobId) -> Result<Job, Error> {
        match self.active.get(&id) {
            Some(active) => Ok(active.snapshot()),
            None => {
                self.store.job(id)?.ok_or_else(|| Error::NotFound(format!("there is no job {id}")))
            }
        }
    }

    /// Gives `job` the most that its plan can tell of its progress, such as the lines of a divide.
    pub(super) fn add_detail(&self, job: &mut Job) {
        let is_fit = |run: &&Run| run.dispute.is_none() && run.bytes() <= LARGEST_DETAILED;
        if let Some(run) = self.run(job.id).filter(is_fit) {
            job.tally = Some(run.tally(&run.progress_in_detail()));
        }
    }

    /// For a job that is about to leave memory, where its plan can no longer be asked.
    fn save_in_detail(&mut self, id: JobId) {
        let mut job = self.active[&id].snapshot();
        self.add_detail(&mut job);
        self.update(job);
    }

    pub(super) fn update(&mut self, job: Job) {
        self.store.put_job(&job);
        if let Some(active) = self.active.get_mut(&job.id) {
            active.record = job;
            active.last_saved = self.clock.now;
        }
    }

    pub(super) fn resume(&mut self, mut job: Job, verify: bool) -> Result<(), Error> {
        let is_renewed = of_job(&job).terms().time_limit.is_some_and(|limit| limit.is_renewed);
        if is_renewed && job.outcome.is_some() {
            job.spent_ms = 0;
        }
        let in_memory = self.active.contains_key(&job.id);
        if !in_memory && self.active.len() >= MAX_RUNNING_JOBS {
            return Err(Error::Full(format!("at most {MAX_RUNNING_JOBS} jobs run at a time")));
        }
        if in_memory && job.verify == verify {
            self.watch(job.id)?;
            if job.state() != JobState::Running {
                self.note_advance(job.id);
            }
            self.update(reopened(job));
        } else {
            self.start(Job { verify, ..reopened(job) });
        }
        Ok(())
    }

    /// Puts a job in memory, or there anew, and orders its load.
    pub(super) fn start(&mut self, record: Job) {
        let id = record.id;
        let now = self.clock.now;
        let service = self.active.get(&id).map_or(self.service_floor, |active| active.service);
        self.unload(id);
        self.store.put_job(&record);
        self.note_if_keeper(&record);
        self.last_load += 1;
        let sessions = self.roster.sessions.values();
        let dependable = sessions
            .filter(|session| session.methods.iter().any(|&method| session.is_dependable(method)));
        let control = Control::new();
        self.load_orders.push(LoadOrder {
            job: id,
            number: self.last_load,
            question: record.question.clone(),
            verify: record.verify,
            surroundings: self.surroundings(),
            standings: self.standings.clone(),
            workers: dependable.map(|session| session.name.clone()).collect(),
            library: Some(self.library.clone()),
            control: control.clone(),
        });
        let active = Active {
            run: None,
            load: self.last_load,
            _loading: Loading(control),
            started: now,
            forecast: None,
            service,
            spent: Duration::from_millis(record.spent_ms),
            last_watched: now,
            last_saved: now,
            pulse: Pulse { last_advance: now, ..Pulse::default() },
            record,
        };
        self.active.insert(id, active);
    }

    /// Forgets what a job has absorbed, and replays it from the store.
    pub(super) fn reload(&mut self, id: JobId) {
        if let Some(active) = self.active.get(&id) {
            self.start(active.snapshot());
        }
    }

    pub(crate) fn loaded(&mut self, loaded: Loaded) -> Result<(), StoreError> {
        let Loaded { job, number, run, contested } = loaded;
        let run = run.and_then(|run| self.check_room(run));
        let Some(active) = self.active.get_mut(&job).filter(|active| active.load == number) else {
            return Ok(());
        };
        match run {
            Ok(run) => {
                let &Tally { units, units_reused: stored, .. } = run.counts();
                let question = of_job(&active.record);
                tracing::info!("job {job}, {question}: {stored} of {units} units are in the store");
                let rests_on_the_store = !run.counts().contributions.is_empty();
                active.run = Some(run);
                let record = active.snapshot();
                self.update(record.clone());
                if rests_on_the_store && self.inherit_disputes(&record)? {
                    return Ok(());
                }
            }
            Err(failure) => self.fail(job, failure),
        }
        self.library.catch_up(&self.store)?;
        self.advance(job, contested)
    }

    fn check_room(&self, run: Run) -> Result<Run, Failure> {
        let others = self.active.values().flat_map(|active| &active.run);
        let taken: usize = others.map(Run::bytes).sum();
        let needed = run.bytes();
        if taken == 0 || taken + needed <= self.settings.split_memory {
            return Ok(run);
        }
        let [taken, needed, allowed] =
            [taken, needed, self.settings.split_memory].map(|bytes| bytes >> 20);
        let reason = format!(
            "the job's split would need {needed} MiB, and other jobs have {taken} of the {allowed} \
             MiB that splits may take: wait for them, or raise --memory"
        );
        Err(Failure::limit(reason))
    }

    /// Ends a job whose plan has all that it asked for.
    pub(super) fn finish(&mut self, id: JobId) -> Result<(), StoreError> {
        let Some((job, run)) = self.active.get(&id).map(Active::snapshot).zip(self.run(id)) else {
            return Ok(());
        };
        if let Some(difference) = run.dispute.clone() {
            self.end_disputed(job, difference)?;
            return Ok(());
        }
        match run.plan.outcome() {
            Ok(outcome) => self.end(done(job, run, outcome)),
            Err(Setback::Failed(failure)) => self.fail(id, failure),
            Err(Setback::Disputed(difference)) => self.dispute_result(job, *difference)?,
        }
        Ok(())
    }

    pub(super) fn fail(&mut self, id: JobId, failure: Failure) {
        if let Some(job) = self.active.get(&id).map(Active::snapshot) {
            self.end(Job { state: JobState::Failed.into(), failure: Some(failure), ..job });
        }
    }

    pub(super) fn end(&mut self, mut job: Job) {
        if matches!(job.state(), JobState::Cancelled | JobState::Failed) {
            self.add_detail(&mut job);
        }
        tracing::info!("job {} is {}", job.id, job.state());
        telemetry::count_end(job.state());
        for index in self.leases.long_ones_of(job.id).map(|(index, ..)| index).collect::<Vec<_>>() {
            self.revoke(UnitId { job: job.id, index });
        }
        self.unload(job.id);
        if matches!(job.state(), JobState::Done | JobState::Cancelled) {
            self.teach_outcome(&job);
        }
        self.store.put_job(&Job { ended_ms: self.clock.wall_ms, ..job });
    }

    pub(super) fn unload(&mut self, id: JobId) {
        self.dismiss_team(id);
        self.active.remove(&id);
        self.leases.remove_job(id);
        self.load_orders.retain(|order| order.job != id);
    }

    /// Saves progress, and drops from memory the jobs that nobody works on or waits for.
    pub(super) fn tend_jobs(&mut self) {
        let now = self.clock.now;
        for id in self.active.keys().copied().collect::<Vec<_>>() {
            let active = &self.active[&id];
            let drained = active.record.state() == JobState::Paused
                && self.leases.of_job(id).next().is_none();
            let unwatched =
                self.settings.mode == Mode::Local && now > active.last_watched + UNWATCHED;
            if drained || unwatched {
                self.save_in_detail(id);
                self.teach_outcome(&self.active[&id].snapshot());
                self.unload(id);
            } else if active.is_due_to_be_saved(now) {
                self.save(id);
            }
        }
    }

    pub(crate) fn save_progress(&mut self) {
        for id in Vec::from_iter(self.active.keys().copied()) {
            self.keep_positions(id);
            self.save_in_detail(id);
            self.teach_outcome(&self.active[&id].snapshot());
        }
    }

    pub(super) fn save(&mut self, id: JobId) {
        let changed = |active: &Active| Some(active.snapshot()).filter(|job| *job != active.record);
        if let Some(job) = self.active.get(&id).and_then(changed) {
            self.update(job);
        }
    }
}

fn done(job: Job, run: &Run, outcome: Outcome) -> Job {
    let mut tally = match run.counts().checked() {
        0 => run.tally(&run.plan.progress(None)),
        1.. => run.tally(&run.progress_in_detail()),
    };
    // A job that ends on a limit has no use for the units that are still out.
    tally.units = tally.units_done;
    Job {
        state: JobState::Done.into(),
        tally: Some(tally),
        earlier_outcome: job
            .earlier_outcome
            .filter(|earlier| !of_outcome(earlier).agrees_with(&outcome)),
        outcome: Some(outcome),
        so_far: None,
        ..job
    }
}

/// The job running again, with its outcome set aside.
pub(super) fn reopened(job: Job) -> Job {
    Job {
        state: JobState::Running.into(),
        ended_ms: 0,
        outcome: None,
        earlier_outcome: job.outcome.or(job.earlier_outcome),
        failure: None,
        dispute: None,
        recalled_from: Vec::new(),
        ..job
    }
}
