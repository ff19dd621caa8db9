//! The life of a job: submitted, loaded, controlled, ended, and reopened.

use std::time::Duration;

use prost::Message;
use qfarm_proto::pb::{
    Action, Activity, ControlRequest, Difference, Failure, Job, JobState, Method, Outcome,
    Priority, Question, SubmitRequest, Tally,
};
use qfarm_proto::{Invalid, network_named_by};
use qfarm_store::{Records, StoreError};

use super::monitor::Pulse;
use super::run::{LoadOrder, Loaded, Run};
use super::{Active, JobId, Scheduler, UnitId};
use crate::error::Error;
use crate::evaluations::{self, Evaluations};
use crate::kinds::{self, Circumstances};
use crate::settings::Mode;
use crate::telemetry;

const MAX_RUNNING_JOBS: usize = 256;
const JOBS_PER_PAGE: usize = 1000;
/// How often a job's progress is written down. Only listings depend on it.
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// The question is written with it, so each so many bytes of that add as long again.
const SAVED_BYTES: usize = 4096;
/// In a local store, a job stops when no command has asked after it for this long.
const UNWATCHED: Duration = Duration::from_secs(3);

impl Active {
    fn save_every(&self) -> Duration {
        let bytes = self.record.question.as_ref().map_or(0, Message::encoded_len);
        SAVE_EVERY * (1 + bytes / SAVED_BYTES) as u32
    }

    /// The record, with the progress made since it was last saved.
    pub(super) fn snapshot(&self) -> Job {
        let job = Job { spent_ms: self.spent.as_millis() as u64, ..self.record.clone() };
        match self.run.as_ref().filter(|run| run.dispute.is_none()) {
            Some(run) => Job { tally: Some(run.tally()), so_far: run.plan.so_far(), ..job },
            None => job,
        }
    }
}

fn priority(number: Option<i32>) -> Result<Option<Priority>, Invalid> {
    number.map(Priority::try_from).transpose().map_err(|_| Invalid::because("unknown priority"))
}

impl Scheduler {
    pub(crate) fn submit(&mut self, request: &SubmitRequest) -> Result<Job, Error> {
        let priority = priority(request.priority)?;
        let job = self.job_for(request)?;
        self.keep_networks(&job, request)?;
        let id = job.id;
        if !self.answers(&job, request) {
            // Asking without --verify calls off no check that is under way, or that has failed.
            let is_checking = self.active.contains_key(&id)
                || job.state() == JobState::Disputed
                || job.tally.as_ref().is_some_and(Tally::is_contradicted);
            let verify = request.verify || job.verify && is_checking;
            self.resume(job, verify)?;
        }
        self.set_priority(id, priority)?;
        self.job(id)
    }

    /// The built-in network is stored too, so that a release with another can still finish the job.
    fn keep_networks(&mut self, job: &Job, request: &SubmitRequest) -> Result<(), Error> {
        let versions = job.question.iter().flat_map(Question::versions);
        for name in versions.filter_map(network_named_by) {
            let sent = request.networks.iter().find(|it| it.name().is_ok_and(|it| it == name));
            if let Some(network) = sent.cloned().or(evaluations::network(name, &self.store)?) {
                self.store.put_network(name, &network)?;
            }
        }
        Ok(())
    }

    /// The job that answers a request, or is to. A dispute is never passed over.
    fn job_for(&self, request: &SubmitRequest) -> Result<Job, Error> {
        let question = request.question.clone().unwrap_or_default();
        let mut evaluations = Evaluations::of(&question, &self.store)?;
        request.networks.iter().try_for_each(|network| evaluations.add(network))?;
        // A record that cannot be read is missing here, and an error when a job comes to need it.
        let circumstances = Circumstances {
            verify: request.verify,
            evaluations: &evaluations,
            allowed: Some(request.memory).filter(|&memory| memory > 0),
            largest_worker: self.roster.largest_memory(Method::Retrograde),
            is_offered: &|method| !self.roster.is_orphaned(method),
            is_answered: &|unit| {
                let record = self.store.answers(&unit.key()).ok().flatten();
                record.is_some_and(|record| !self.standings.valid(&record.votes).is_empty())
            },
            is_proved: &|position| {
                let mut outcomes =
                    self.job_ids().filter_map(|id| self.store.job(id).ok()??.outcome);
                outcomes.any(|it| it.as_solve().is_some_and(|solve| solve.has_proof_of(position)))
            },
            running: self.active.values().flat_map(|active| &active.record.question).collect(),
        };
        let questions = kinds::settle_question(&question, &circumstances)?;
        let mut known = Vec::new();
        for question in &questions {
            known.push(self.store.job_for(question)?.map(|job| self.record(job.id)).transpose()?);
        }
        let disputed = known.iter().flatten().find(|job| job.state() == JobState::Disputed);
        let done = || known.iter().flatten().find(|job| self.answers(job, request));
        let found = disputed.or_else(done).or(known.iter().take(1).flatten().next());
        Ok(found.cloned().unwrap_or_else(|| Job {
            id: self.store.next_job_id(),
            question: questions.into_iter().next(),
            created_ms: self.clock.wall_ms,
            ..Job::default()
        }))
    }

    /// Whether `job` has an outcome that stands, and that is checked as well as is asked and can be.
    fn answers(&self, job: &Job, request: &SubmitRequest) -> bool {
        let is_count = job.question.as_ref().is_some_and(|it| it.as_perft().is_some());
        let is_checked = |tally: &Tally| {
            tally.checked_by_another == tally.units && (tally.cross_check.is_some() || !is_count)
        };
        let is_enough = match job.outcome.as_ref().and_then(Outcome::as_solve) {
            Some(solve) => solve.is_whole() && (job.verify || !request.verify),
            None => !request.verify || job.tally.as_ref().is_some_and(is_checked),
        };
        job.state() == JobState::Done && !self.standings.taints(job) && is_enough
    }

    pub(crate) fn control(&mut self, request: ControlRequest) -> Result<Job, Error> {
        let ControlRequest { id, action, .. } = request;
        let action = Action::try_from(action).map_err(|_| Invalid::because("unknown action"))?;
        let priority = priority(request.priority)?;
        let job = self.record(id)?;
        let (state, verify) = (job.state(), job.verify);
        match action {
            Action::None => {}
            Action::Resume if state == JobState::Done => {}
            Action::Resume => self.resume(job, verify)?,
            Action::Verify if job.question.as_ref().and_then(Question::as_match).is_some() => {
                return Err(Error::NotNow(format!(
                    "job {id} is a match, whose games nobody can replay"
                )));
            }
            Action::Verify if job.question.as_ref().is_some_and(|it| !it.is_repeatable()) => {
                return Err(Error::NotNow(format!(
                    "job {id} searched with warm tables, which nobody can replay: ask again with --verify"
                )));
            }
            Action::Verify => self.resume(job, true)?,
            Action::Pause | Action::Cancel if state.has_ended() => {
                return Err(Error::NotNow(format!("job {id} has ended: it is {state}")));
            }
            // It stays in memory until the units that workers hold are in.
            Action::Pause => self.update(Job { state: JobState::Paused.into(), ..job }),
            Action::Cancel => self.end(Job { state: JobState::Cancelled.into(), ..job }),
            Action::Remove if state == JobState::Running && self.active.contains_key(&id) => {
                return Err(Error::NotNow(format!("job {id} is running: cancel it first")));
            }
            Action::Remove => {
                self.unload(id);
                self.store.remove_job(&job);
                return Ok(job);
            }
        }
        self.set_priority(id, priority)?;
        self.job(id)
    }

    fn set_priority(&mut self, id: JobId, priority: Option<Priority>) -> Result<(), Error> {
        if let Some(priority) = priority {
            self.update(Job { priority: priority.into(), ..self.record(id)? });
        }
        Ok(())
    }

    /// Notes that a client waits for a job, and says whether it has anything left to wait for.
    pub(crate) fn watch(&mut self, id: JobId) -> Result<bool, Error> {
        match self.active.get_mut(&id) {
            Some(active) => active.last_watched = self.clock.now,
            None => return Ok(!self.record(id)?.state().has_ended()),
        }
        Ok(true)
    }

    /// A job as clients see it.
    pub(crate) fn job(&self, id: JobId) -> Result<Job, Error> {
        let job = self.record(id)?;
        let activity = match self.active.get(&id).map(|active| &active.run) {
            _ if job.state() != JobState::Running => Activity::None,
            None => Activity::None,
            Some(None) => Activity::Preparing,
            Some(Some(run)) if run.plan.method() == Method::Outside => {
                let is_hosted = self.roster.has_host(run.plan.demand(0).host);
                if is_hosted { Activity::Computing } else { Activity::WaitingForWorkers }
            }
            Some(Some(_)) if !self.roster.has_workers() => Activity::WaitingForWorkers,
            Some(Some(run)) if self.is_starved(id, run) => Activity::WaitingForWorkers,
            Some(Some(run)) if run.difference().is_some() => Activity::Narrowing,
            Some(Some(_)) => Activity::Computing,
        };
        Ok(Job { activity: activity.into(), long_units: self.long_units(id), ..job })
    }

    pub(crate) fn list_jobs(&mut self, after: JobId) -> Result<Vec<Job>, Error> {
        self.commit()?;
        let summary = |stored: Result<Job, StoreError>| Ok(self.job(stored?.id)?.summary());
        self.reader().jobs(after).take(JOBS_PER_PAGE).map(summary).collect()
    }

    fn record(&self, id: JobId) -> Result<Job, Error> {
        match self.active.get(&id) {
            Some(active) => Ok(active.snapshot()),
            None => {
                self.store.job(id)?.ok_or_else(|| Error::NotFound(format!("there is no job {id}")))
            }
        }
    }

    fn update(&mut self, job: Job) {
        self.store.put_job(&job);
        if let Some(active) = self.active.get_mut(&job.id) {
            (active.record, active.last_saved) = (job, self.clock.now);
        }
    }

    fn resume(&mut self, mut job: Job, verify: bool) -> Result<(), Error> {
        // Unlike an analysis, a solve that has used up its time has not answered its question.
        if job.outcome.as_ref().and_then(Outcome::as_solve).is_some() {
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
        let (id, now) = (record.id, self.clock.now);
        let service = self.active.get(&id).map_or(self.service_floor, |active| active.service);
        self.unload(id);
        self.store.put_job(&record);
        self.last_load += 1;
        let sessions = self.roster.sessions.values();
        let dependable =
            sessions.filter(|it| it.methods.iter().any(|&method| it.is_dependable(method)));
        self.load_orders.push(LoadOrder {
            job: id,
            number: self.last_load,
            question: record.question.clone().unwrap_or_default(),
            verify: record.verify,
            memory: self.settings.split_memory,
            standings: self.standings.clone(),
            workers: dependable.map(|session| session.name.clone()).collect(),
        });
        let (load, spent) = (self.last_load, Duration::from_millis(record.spent_ms));
        let (pulse, last_watched, last_saved) =
            (Pulse { last_advance: now, ..Pulse::default() }, now, now);
        let active =
            Active { record, run: None, load, service, spent, last_watched, last_saved, pulse };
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
                let (question, tally) =
                    (active.record.question.clone().unwrap_or_default(), run.tally());
                let (units, stored) = (tally.units, tally.units_reused);
                tracing::info!("job {job}, {question}: {stored} of {units} units are in the store");
                active.run = Some(run);
                let record = active.snapshot();
                self.update(record);
            }
            Err(failure) => self.fail(job, failure),
        }
        self.advance(job, contested)
    }

    fn check_room(&self, run: Run) -> Result<Run, Failure> {
        let others = self.active.values().flat_map(|active| &active.run);
        let (taken, needed) = (others.map(|it| it.plan.bytes()).sum::<usize>(), run.plan.bytes());
        if taken == 0 || taken + needed <= self.settings.split_memory {
            return Ok(run);
        }
        let [taken, needed, allowed] =
            [taken, needed, self.settings.split_memory].map(|it| it >> 20);
        let reason = format!(
            "the job's split would need {needed} MiB, and other jobs have {taken} of the {allowed} \
             MiB that splits may take: wait for them, or raise --memory"
        );
        Err(Failure { reason, past_limit: true })
    }

    /// Ends a job whose plan has all that it asked for.
    pub(super) fn finish(&mut self, id: JobId) {
        let Some((job, run)) = self.active.get(&id).map(Active::snapshot).zip(self.run(id)) else {
            return;
        };
        match (run.difference(), run.plan.outcome()) {
            (Some(difference), _) => self.end_disputed(id, difference),
            (None, Err(failure)) => self.fail(id, failure),
            (None, Ok(outcome)) => {
                let earlier_outcome =
                    job.earlier_outcome.clone().filter(|it| !it.agrees_with(&outcome));
                // A job that ends on a limit has no use for the units that are still out.
                let lines =
                    |it: &Tally| if it.checked() > 0 { run.line_tallies() } else { Vec::new() };
                let tally = job.tally.clone().map(|it| Tally {
                    units: it.units_done,
                    lines: lines(&it),
                    ..it
                });
                let state = JobState::Done.into();
                self.end(Job {
                    state,
                    tally,
                    outcome: Some(outcome),
                    earlier_outcome,
                    so_far: None,
                    ..job
                });
            }
        }
    }

    pub(super) fn fail(&mut self, id: JobId, failure: Failure) {
        if let Some(job) = self.active.get(&id).map(Active::snapshot) {
            self.end(Job { state: JobState::Failed.into(), failure: Some(failure), ..job });
        }
    }

    pub(super) fn end_disputed(&mut self, id: JobId, difference: Difference) {
        if let Some(job) = self.active.get(&id).map(Active::snapshot) {
            self.end(Job {
                state: JobState::Disputed.into(),
                dispute: Some(difference),
                so_far: None,
                ..job
            });
        }
    }

    fn end(&mut self, job: Job) {
        tracing::info!("job {} is {}", job.id, job.state());
        telemetry::count_end(job.state());
        for index in self.leases.long_ones_of(job.id).map(|it| it.0).collect::<Vec<_>>() {
            self.revoke(UnitId { job: job.id, index });
        }
        self.unload(job.id);
        self.store.put_job(&Job { ended_ms: self.clock.wall_ms, ..job });
    }

    fn unload(&mut self, id: JobId) {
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
            if drained || unwatched || now > active.last_saved + active.save_every() {
                self.save(id);
            }
            if drained || unwatched {
                self.unload(id);
            }
        }
    }

    pub(crate) fn save_progress(&mut self) {
        self.active.keys().copied().collect::<Vec<_>>().into_iter().for_each(|id| self.save(id));
    }

    pub(super) fn save(&mut self, id: JobId) {
        let changed = |active: &Active| Some(active.snapshot()).filter(|job| *job != active.record);
        if let Some(job) = self.active.get(&id).and_then(changed) {
            self.update(job);
        }
    }
}

/// The job running again, with its outcome set aside.
pub(super) fn reopened(job: Job) -> Job {
    let (state, earlier_outcome) = (JobState::Running.into(), job.outcome.or(job.earlier_outcome));
    Job { state, ended_ms: 0, outcome: None, earlier_outcome, failure: None, dispute: None, ..job }
}
