//! Planning a job and replaying its answers, which is slow and happens away from the scheduler.

use qfarm_kinds::{Control, Networks, Planning, of_question};
use qfarm_proto::pb::{Failure, Job, Question};
use qfarm_store::{Records, StoreError};

use super::past::StoredPast;
use super::run::Run;
use super::{JobId, Scheduler};
use crate::library::Library;
use crate::standings::Standings;
use crate::stock::Stock;

/// What every load has, whatever its job.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(crate) memory: usize,
    pub(crate) stock: Stock,
    /// The jobs whose tables stand.
    pub(crate) keepers: Vec<Job>,
}

impl Scheduler {
    pub(crate) fn surroundings(&self) -> Surroundings {
        Surroundings {
            memory: self.settings.split_memory,
            stock: self.stock.clone(),
            keepers: self.jobs_with_tables(),
        }
    }
}

/// All that it takes to load a job.
pub(crate) struct LoadOrder {
    pub(crate) job: JobId,
    pub(crate) number: u64,
    pub(crate) question: Option<Question>,
    pub(crate) verify: bool,
    pub(crate) surroundings: Surroundings,
    pub(crate) standings: Standings,
    /// The workers that could check an answer.
    pub(crate) workers: Vec<String>,
    /// Without one, a plan that reads a book has an empty one.
    pub(crate) library: Option<Library>,
    pub(crate) control: Control,
}

/// Cancels a load when it is dropped, as its job then is.
pub(super) struct Loading(pub(super) Control);

impl Drop for Loading {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub(crate) struct Loaded {
    pub(super) job: JobId,
    pub(super) number: u64,
    pub(crate) run: Result<Run, Failure>,
    pub(crate) contested: Vec<u32>,
}

impl LoadOrder {
    pub(super) fn has_other(&self, name: &str) -> bool {
        self.workers.iter().any(|other| other != name)
    }

    pub(crate) fn carry_out(self, records: &impl Records) -> Result<Loaded, StoreError> {
        let networks = stored_networks(self.question.as_ref(), records)?;
        let named = self.library.as_ref().zip(of_question(self.question.as_ref()).book());
        let book = named.map(|(library, version)| library.open(version)).transpose()?;
        let Surroundings { memory, stock, .. } = &self.surroundings;
        let past = StoredPast::new(&self, records);
        let planning = Planning {
            verify: self.verify,
            memory: *memory,
            networks: &networks,
            job: self.job,
            book: &book.unwrap_or_default(),
            past: &past,
            control: &self.control,
        };
        let plan = of_question(self.question.as_ref()).plan(&planning);
        let mut run = plan.map(|plan| Run::new(plan, self.verify, networks));
        if let Ok(run) = &mut run {
            past.lenders().for_each(|lender| run.rest_on(&lender));
        }
        let has_other = |name: &str, _| self.has_other(name);
        let contested = match &mut run {
            Ok(run) if self.control.proceed() => {
                run.catch_up(records, &self.standings, stock, &has_other)?
            }
            Ok(_) | Err(_) => Vec::new(),
        };
        Ok(Loaded { job: self.job, number: self.number, run, contested })
    }
}

/// Those that `question` names. One that cannot be read is missing, and its kind says so.
pub(crate) fn stored_networks(
    question: Option<&Question>,
    records: &impl Records,
) -> Result<Networks, StoreError> {
    let networks = Networks::default();
    for name in of_question(question).networks() {
        if let Some(Err(why)) = records.network(name)?.map(|file| networks.add(&file)) {
            tracing::warn!("the stored network {name} is ignored: {why}");
        }
    }
    Ok(networks)
}
