//! Finding what of a store is still needed, and dropping the rest. The scheduler carries on meanwhile.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use qfarm_proto::UnitKey;
use qfarm_proto::pb::{Job, JobState, Network, PruneRequest, StoreStats, UnitRecord};
use qfarm_store::{Pruning, Reader, Records, StoreError};

use crate::audit::replay;
use crate::error::Error;
use crate::scheduler::stored_networks;
use crate::standings::Standings;

#[derive(Clone, Copy)]
pub(crate) enum Intent {
    Prune,
    Preview,
}

/// Returns what is left, or would be. The jobs that are in memory must have been committed since
/// `pruning` began.
pub(crate) fn prune(
    pruning: &mut Pruning,
    request: PruneRequest,
    intent: Intent,
    memory: usize,
) -> Result<StoreStats, Error> {
    let now_ms = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let is_old = |time_ms: u64| {
        request.older_than_ms == 0 || now_ms.saturating_sub(time_ms) >= request.older_than_ms
    };
    if request.positions {
        pruning.positions_since_ms = now_ms.saturating_sub(request.older_than_ms) + 1;
    }
    let is_spent =
        |job: &Job| request.finished && job.state() == JobState::Done && is_old(job.ended_ms);
    let needed = needed_units(&pruning.reader, memory, is_spent)?;
    let keep = |key: &[u8], record: Option<&UnitRecord>| {
        needed.contains(key)
            || record.is_some_and(|record| record.votes.iter().any(|vote| !is_old(vote.time_ms)))
    };
    let left = match intent {
        Intent::Preview => pruning.preview(&keep),
        Intent::Prune => pruning.finish(&keep).and_then(|()| pruning.reader.stats()),
    };
    left.map_err(|why| Error::Abandoned(why.to_string()))
}

/// The keys that the store's jobs would look up if they were started again.
fn needed_units(
    reader: &Reader,
    memory: usize,
    is_spent: impl Fn(&Job) -> bool,
) -> Result<HashSet<Vec<u8>>, Error> {
    let standings = Standings::read(reader)?;
    let lookups = Lookups { reader, keys: Mutex::default() };
    for job in reader.jobs(0) {
        let job = job?;
        if is_spent(&job) {
            // Its networks stay, or it could never be computed again.
            stored_networks(job.question.as_ref(), &lookups)?;
            continue;
        }
        let has_units = job.tally.as_ref().is_some_and(|tally| tally.units > 0);
        // A check asks for more units, but only of a job whose own are all checked.
        if job.verify {
            replay(&job, true, &standings, memory, &lookups)?;
        }
        if let Err(failure) = replay(&job, false, &standings, memory, &lookups)?.run
            && has_units
        {
            let why = format!("cannot tell which units job {} needs: {}", job.id, failure.reason);
            return Err(Error::NotNow(why));
        }
    }
    Ok(lookups.keys.into_inner().unwrap_or_else(PoisonError::into_inner))
}

struct Lookups<'r> {
    reader: &'r Reader,
    keys: Mutex<HashSet<Vec<u8>>>,
}

impl Records for Lookups<'_> {
    fn answers(&self, key: &UnitKey) -> Result<Option<UnitRecord>, StoreError> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner).insert(key.as_ref().to_vec());
        self.reader.answers(key)
    }

    fn network(&self, name: &str) -> Result<Option<Network>, StoreError> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
        self.reader.network(name)
    }
}
