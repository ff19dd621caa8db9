//! From a question to its job: one that the store has, or a new one.

use prost::Message;
use qfarm_kinds::solving::{is_certified, tables};
use qfarm_kinds::{Circumstances, Kinship, Networks, Recollection, of_job, of_question, of_unit};
use qfarm_proto::pb::{Job, JobState, Question, SubmitRequest, Tally, Unit};
use qfarm_store::Records;

use super::control::priority;
use super::load::stored_networks;
use super::{Scheduler, tally};
use crate::error::Error;

/// A longer game or label would make every record of its job large, only to name it.
const MOST_NAMING_BYTES: usize = 2048;

/// The job for a request.
struct Found {
    job: Job,
    /// What it had better ask instead, and start again.
    better_question: Option<Question>,
    /// Its outcome, if other jobs have that.
    recollection: Option<Recollection>,
}

impl Scheduler {
    pub(crate) fn submit(&mut self, request: &SubmitRequest) -> Result<Job, Error> {
        let priority = priority(request.priority)?;
        if of_question(request.question.as_ref()).book().is_some() {
            self.library()?;
        }
        let Found { mut job, better_question, recollection } = self.job_for(request)?;
        if let Some(question) = better_question {
            self.store.remove_job(&job);
            let Job { id, created_ms, priority, played, .. } = job;
            job = Job {
                id,
                created_ms,
                priority,
                played,
                question: Some(question),
                ..Job::default()
            };
        }
        let played =
            request.played.as_ref().filter(|played| played.encoded_len() <= MOST_NAMING_BYTES);
        job.played = job.played.or(played.cloned());
        let label = request.label.as_ref().filter(|label| label.encoded_len() <= MOST_NAMING_BYTES);
        let is_renamed = label.is_some_and(|label| job.label.as_ref() != Some(label));
        job.label = label.cloned().or(job.label);
        self.keep_networks(&job, request)?;
        let id = job.id;
        if let Some(recollection) = recollection
            && !self.active.contains_key(&id)
            && job.outcome.as_ref() != Some(&recollection.outcome)
        {
            job = recalled(job, recollection, self.clock.wall_ms);
            self.store.put_job(&job);
        }
        if !self.answers(&job, request) {
            // Asking without --verify calls off no check that is under way, that has failed, or that
            // tables or a certificate have had.
            let is_checking = self.active.contains_key(&id)
                || job.state() == JobState::Disputed
                || tables::kept_by(&job).is_some()
                || is_certified(&job)
                || job.tally.as_ref().is_some_and(Tally::is_contradicted);
            let verify = request.verify || job.verify && is_checking;
            self.resume(job, verify)?;
        } else if is_renamed {
            self.update(job);
        }
        self.set_priority(id, priority)?;
        self.job(id)
    }

    /// The built-in network is stored too, so that a release with another can still finish the job.
    fn keep_networks(&mut self, job: &Job, request: &SubmitRequest) -> Result<(), Error> {
        for name in of_job(job).networks() {
            let sent =
                request.networks.iter().find(|file| file.name().is_ok_and(|own| own == name));
            if self.store.network(name)?.is_none()
                && let Some(file) = sent.cloned().or_else(|| Networks::built_in_file(name))
            {
                self.store.put_network(name, &file)?;
            }
        }
        Ok(())
    }

    /// The job that answers a request, or is to. A dispute is never passed over.
    fn job_for(&self, request: &SubmitRequest) -> Result<Found, Error> {
        let networks = stored_networks(request.question.as_ref(), &self.store)?;
        request.networks.iter().try_for_each(|file| networks.add(file))?;
        // A record that cannot be read is missing here, and an error when a job comes to need it.
        let is_answered = |unit: &Unit| {
            let record = self.store.answers(&of_unit(unit).key()).ok().flatten();
            record.is_some_and(|record| !self.standings.valid(&record.votes).is_empty())
        };
        let kept = self.list_tables().kept;
        let circumstances = Circumstances {
            verify: request.verify,
            networks: &networks,
            allowed_memory: Some(request.memory).filter(|&memory| memory > 0),
            largest_worker: &|method| self.roster.largest_memory(method),
            spread: &|method| self.roster.spread(method),
            room: &|| self.stock.blobs.room(),
            is_in_tables: &|position| tables::find(&kept, position).is_some(),
            is_offered: &|method| !self.roster.is_orphaned(method),
            is_answered: &is_answered,
            outcomes: &|| {
                Box::new(self.job_ids().filter_map(|id| self.store.job(id).ok()??.outcome))
            },
            finished_under: &|prefix| {
                let mut jobs = self.store.jobs_under(prefix).unwrap_or_default();
                jobs.retain(|job| job.state() == JobState::Done && !self.standings.taints(job));
                jobs
            },
            book: &|version| {
                let book = self.library.open(version).ok()?;
                self.library.catch_up(&self.store).ok().map(|_| book)
            },
            running: self.active.values().flat_map(|active| &active.record.question).collect(),
        };
        let questions = of_question(request.question.as_ref()).settle(&circumstances)?;
        let mut known = Vec::new();
        for question in &questions {
            known.push(self.store.job_for(question)?.map(|job| self.record(job.id)).transpose()?);
        }
        let disputed = known.iter().flatten().find(|job| job.state() == JobState::Disputed);
        let done = || known.iter().flatten().find(|job| self.answers(job, request));
        let own = known.first().and_then(Option::as_ref);
        let wanted = questions.into_iter().next();
        let recollection = disputed
            .is_none()
            .then(|| of_question(wanted.as_ref()).recall(&circumstances))
            .flatten();
        let kinship = |job: &Job| match &job.question {
            Some(other) => of_question(wanted.as_ref()).kinship(other, &circumstances),
            None => Kinship::Apart,
        };
        let twin = || known.iter().flatten().find(|job| kinship(job) != Kinship::Apart);
        let Some(job) = disputed.or_else(done).or(own).or_else(twin) else {
            let id = self.store.next_job_id();
            let job =
                Job { id, question: wanted, created_ms: self.clock.wall_ms, ..Job::default() };
            return Ok(Found { job, better_question: None, recollection });
        };
        // Those who follow a job know it by its question.
        let may_change = own.is_none() && disputed.is_none() && !self.active.contains_key(&job.id);
        let is_outdone = may_change && kinship(job) == Kinship::Heir;
        Ok(Found { job: job.clone(), better_question: wanted.filter(|_| is_outdone), recollection })
    }

    /// Whether `job` has an outcome that stands, and that is checked as well as is asked and can be.
    fn answers(&self, job: &Job, request: &SubmitRequest) -> bool {
        job.state() == JobState::Done
            && !self.standings.taints(job)
            && of_job(job).suffices(job, request.verify)
    }
}

/// `job`, done with what others have found. It rests on their workers, so a quarantine reaches it.
fn recalled(job: Job, Recollection { outcome, sources }: Recollection, now_ms: u64) -> Job {
    let mut tallies = sources.iter().flat_map(|source| &source.tally);
    let mut tally = tallies.next().cloned().unwrap_or_default();
    tally.units_reused = tally.units;
    for contribution in tallies.flat_map(|tally| &tally.contributions) {
        tally::contribution(&mut tally, &contribution.worker, contribution.epoch);
    }
    Job {
        state: JobState::Done.into(),
        ended_ms: now_ms,
        outcome: Some(outcome),
        tally: Some(tally),
        recalled_from: sources.iter().map(|source| source.id).collect(),
        so_far: None,
        earlier_outcome: None,
        failure: None,
        ..job
    }
}
