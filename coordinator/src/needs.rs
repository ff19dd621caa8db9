//! What a job needs of the store, which is found by replaying it.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

use qfarm_blobs::BlobName;
use qfarm_kinds::of_unit;
use qfarm_proto::UnitKey;
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Entry, Failure, Job, Network, UnitRecord};
use qfarm_store::{Reader, Records, StoreError};

use crate::audit::replay;
use crate::error::Error;
use crate::scheduler::Surroundings;
use crate::standings::Standings;

/// A store that notes what is asked of it.
pub(crate) struct Lookups<'r> {
    reader: &'r Reader,
    /// Those of units, and the names of networks.
    keys: Mutex<HashSet<Vec<u8>>>,
}

impl<'r> Lookups<'r> {
    pub(crate) fn new(reader: &'r Reader) -> Lookups<'r> {
        Lookups { reader, keys: Mutex::default() }
    }

    /// Looks up all that `job` would if it were started again, and returns the blobs that it would carry on from.
    pub(crate) fn replay(
        &self,
        job: &Job,
        standings: &Standings,
        surroundings: &Surroundings,
    ) -> Result<Vec<BlobName>, Error> {
        let has_units = job.tally.as_ref().is_some_and(|tally| tally.units > 0);
        let mut blobs = Vec::new();
        // A check asks for more units, but only of a job whose own are all checked.
        for verify in [true, false].into_iter().filter(|&verify| job.verify || !verify) {
            match replay(job, verify, standings, surroundings, self)?.run {
                Ok(run) => blobs.extend(run.plan.blobs()),
                Err(Failure { reason, .. }) if has_units && !verify => {
                    let why = format!("cannot tell which units job {} needs: {reason}", job.id);
                    return Err(Error::NotNow(why));
                }
                Err(_) => {}
            }
        }
        Ok(blobs)
    }

    pub(crate) fn into_keys(self) -> HashSet<Vec<u8>> {
        self.keys.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, key: &[u8]) {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner).insert(key.to_vec());
    }
}

impl Records for Lookups<'_> {
    fn answers(&self, key: &UnitKey) -> Result<Option<UnitRecord>, StoreError> {
        self.note(key.as_ref());
        self.reader.answers(key)
    }

    fn network(&self, name: &str) -> Result<Option<Network>, StoreError> {
        self.note(name.as_bytes());
        self.reader.network(name)
    }

    fn jobs_under(&self, prefix: &[u8]) -> Result<Vec<Job>, StoreError> {
        self.reader.jobs_under(prefix)
    }
}

/// The records of some jobs, and of those that they rest on.
pub(crate) struct Selection {
    pub(crate) asked: Vec<u64>,
    jobs: BTreeSet<u64>,
    keys: HashSet<Vec<u8>>,
    /// Those whose standing says whether an answer among these is void.
    workers: HashSet<String>,
}

impl Selection {
    pub(crate) fn new(
        asked: Vec<u64>,
        reader: &Reader,
        surroundings: &Surroundings,
    ) -> Result<Selection, Error> {
        let standings = Standings::read(reader)?;
        let lookups = Lookups::new(reader);
        let mut jobs = BTreeSet::new();
        let mut workers = HashSet::new();
        let mut due = asked.clone();
        while let Some(id) = due.pop() {
            let next = reader.jobs(id.saturating_sub(1)).next().transpose()?;
            match next.filter(|job| job.id == id) {
                Some(job) if jobs.insert(id) => {
                    lookups.replay(&job, &standings, surroundings)?;
                    due.extend(job.rests_on.iter().chain(&job.recalled_from));
                    let shares = job.tally.into_iter().flat_map(|tally| tally.contributions);
                    workers.extend(shares.map(|share| share.worker));
                }
                None if asked.contains(&id) => {
                    return Err(Error::NotFound(format!("there is no job {id}")));
                }
                Some(_) | None => {}
            }
        }
        let keys = lookups.into_keys();
        for key in &keys {
            let record = reader.answers(&key.clone().into()).ok().flatten();
            for vote in record.into_iter().flat_map(|record| record.votes) {
                workers
                    .extend(vote.informants.into_iter().map(|by| by.worker).chain([vote.worker]));
            }
        }
        Ok(Selection { asked, jobs, keys, workers })
    }

    pub(crate) fn has(&self, entry: &Entry) -> bool {
        match &entry.kind {
            Some(Kind::Answers(record)) => {
                record.unit.iter().any(|unit| self.keys.contains(of_unit(unit).key().as_ref()))
            }
            Some(Kind::Job(job)) => self.jobs.contains(&job.id),
            Some(Kind::Worker(standing)) => self.workers.contains(&standing.name),
            Some(Kind::Network(network)) => {
                network.name().is_ok_and(|name| self.keys.contains(name.as_bytes()))
            }
            Some(Kind::Lesson(lesson)) => {
                self.jobs.contains(&lesson.grown_by) || self.jobs.contains(&lesson.outcome_of)
            }
            Some(Kind::Positions(_)) | None => false,
        }
    }
}
