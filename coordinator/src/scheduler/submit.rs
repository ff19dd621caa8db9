//! From a question to its job: one that the store has, or a new one.

use qfarm_kinds::{Circumstances, Networks, of_job, of_question, of_unit};
use qfarm_proto::pb::{Job, JobState, SubmitRequest, Tally, Unit};
use qfarm_store::Records;

use super::Scheduler;
use super::control::priority;
use super::load::stored_networks;
use crate::error::Error;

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
    fn job_for(&self, request: &SubmitRequest) -> Result<Job, Error> {
        let networks = stored_networks(request.question.as_ref(), &self.store)?;
        request.networks.iter().try_for_each(|file| networks.add(file))?;
        // A record that cannot be read is missing here, and an error when a job comes to need it.
        let is_answered = |unit: &Unit| {
            let record = self.store.answers(&of_unit(unit).key()).ok().flatten();
            record.is_some_and(|record| !self.standings.valid(&record.votes).is_empty())
        };
        let circumstances = Circumstances {
            verify: request.verify,
            networks: &networks,
            allowed_memory: Some(request.memory).filter(|&memory| memory > 0),
            largest_worker: &|method| self.roster.largest_memory(method),
            is_offered: &|method| !self.roster.is_orphaned(method),
            is_answered: &is_answered,
            outcomes: &|| {
                Box::new(self.job_ids().filter_map(|id| self.store.job(id).ok()??.outcome))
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
        let found = disputed.or_else(done).or(known.first().and_then(Option::as_ref));
        Ok(found.cloned().unwrap_or_else(|| Job {
            id: self.store.next_job_id(),
            question: questions.into_iter().next(),
            created_ms: self.clock.wall_ms,
            ..Job::default()
        }))
    }

    /// Whether `job` has an outcome that stands, and that is checked as well as is asked and can be.
    fn answers(&self, job: &Job, request: &SubmitRequest) -> bool {
        job.state() == JobState::Done
            && !self.standings.taints(job)
            && of_job(job).suffices(job, request.verify)
    }
}
