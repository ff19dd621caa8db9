use std::collections::BTreeMap;

use qfarm_proto::pb::{Job, Standing, Vote};
use qfarm_store::{Reader, StoreError};

/// What is remembered of each worker's name.
///
/// A quarantine voids a worker's answers by raising its epoch. Nothing is deleted, so it takes
/// effect in one write, however many answers there are.
#[derive(Clone, Default)]
pub(crate) struct Standings(BTreeMap<String, Standing>);

impl Standings {
    pub(crate) fn read(reader: &Reader) -> Result<Standings, StoreError> {
        let named = reader
            .standings()
            .map(|standing| standing.map(|standing| (standing.name.clone(), standing)));
        named.collect::<Result<_, _>>().map(Standings)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Standing> {
        self.0.get(name)
    }

    pub(crate) fn entry(&mut self, name: &str) -> &mut Standing {
        let new = || Standing { name: name.to_owned(), ..Standing::default() };
        self.0.entry(name.to_owned()).or_insert_with(new)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn epoch(&self, name: &str) -> u32 {
        self.get(name).map_or(0, |standing| standing.quarantines)
    }

    pub(crate) fn is_barred(&self, name: &str) -> bool {
        self.get(name).is_some_and(|standing| standing.quarantined || standing.blocked)
    }

    /// Whether a quarantine has voided what the worker `name` told in `epoch`.
    pub(crate) fn voids(&self, name: &str, epoch: u32) -> bool {
        epoch < self.epoch(name)
    }

    /// It is never 0, and rises with each quarantine.
    pub(crate) fn era(&self) -> u64 {
        1 + self.0.values().map(|standing| u64::from(standing.quarantines)).sum::<u64>()
    }

    /// The votes that no quarantine has voided.
    pub(crate) fn valid<'v>(&self, votes: &'v [Vote]) -> Vec<&'v Vote> {
        let is_void = |vote: &Vote| {
            self.voids(&vote.worker, vote.epoch)
                || vote
                    .informants
                    .iter()
                    .any(|informant| self.voids(&informant.worker, informant.epoch))
        };
        votes.iter().filter(|vote| !is_void(vote)).collect()
    }

    /// Whether `job` rests on an answer that has since been voided.
    pub(crate) fn taints(&self, job: &Job) -> bool {
        let mut contributions = job.tally.iter().flat_map(|tally| &tally.contributions);
        contributions.any(|contribution| self.voids(&contribution.worker, contribution.epoch))
    }
}
