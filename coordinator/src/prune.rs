//! Finding what of a store is still needed, and dropping the rest. The scheduler carries on meanwhile.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use qfarm_blobs::{BlobName, Listed};
use qfarm_kinds::solving::tables::{Table, kept_by};
use qfarm_proto::UnitKey;
use qfarm_proto::pb::{Failure, Job, JobState, Network, PruneRequest, StoreStats, UnitRecord};
use qfarm_store::{Pruning, Reader, Records, StoreError};

use crate::audit::replay;
use crate::error::Error;
use crate::scheduler::{Surroundings, stored_networks};
use crate::standings::Standings;

/// While jobs run, a blob that is younger may be one whose answer is on its way.
const TIME_TO_REPORT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(crate) enum Intent {
    Prune,
    Preview,
}

/// Returns what is left, or would be. The jobs that are in memory must have been committed since
/// `pruning` began. If there are any, they have the blobs `in_use`.
pub(crate) fn prune(
    pruning: &mut Pruning,
    request: PruneRequest,
    intent: Intent,
    surroundings: &Surroundings,
    in_use: Option<HashSet<BlobName>>,
) -> Result<StoreStats, Error> {
    let now_ms = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let is_old = |time_ms: u64| {
        request.older_than_ms == 0 || now_ms.saturating_sub(time_ms) >= request.older_than_ms
    };
    if request.positions {
        pruning.positions_since_ms = now_ms.saturating_sub(request.older_than_ms) + 1;
    }
    // Tables are mended from their job's units.
    let is_spent = |job: &Job| {
        request.finished
            && job.state() == JobState::Done
            && is_old(job.ended_ms)
            && kept_by(job).is_none()
    };
    let spared = Duration::from_millis(request.older_than_ms);
    let spared = if in_use.is_some() { spared.max(TIME_TO_REPORT) } else { spared };
    let spared_since = SystemTime::now().checked_sub(spared).unwrap_or(SystemTime::UNIX_EPOCH);
    let mut needed = needs(&pruning.reader, surroundings, is_spent)?;
    needed.blobs.extend(in_use.into_iter().flatten());
    let keep = |key: &[u8], record: Option<&UnitRecord>| {
        needed.units.contains(key)
            || record.is_some_and(|record| record.votes.iter().any(|vote| !is_old(vote.time_ms)))
    };
    let stock = &surroundings.stock;
    let is_kept = |blob: &Listed| needed.blobs.contains(&blob.name) || blob.written > spared_since;
    let (kept, abandoned): (Vec<Listed>, Vec<Listed>) =
        stock.blobs.list()?.into_iter().partition(is_kept);
    let left = match intent {
        Intent::Preview => pruning.preview(&keep),
        Intent::Prune => {
            // First, as rewriting the records takes room.
            stock.remove(abandoned.iter().map(|blob| blob.name).collect())?;
            stock.blobs.remove_unfinished(spared_since);
            pruning.finish(&keep).and_then(|()| pruning.reader.stats())
        }
    };
    let mut left = left.map_err(|why| Error::Abandoned(why.to_string()))?;
    count_blobs(&mut left, &kept);
    Ok(left)
}

pub(crate) fn count_blobs(stats: &mut StoreStats, blobs: &[Listed]) {
    stats.blobs = blobs.len() as u64;
    stats.blob_bytes = blobs.iter().map(|blob| blob.bytes).sum();
}

struct Needs {
    /// The keys that the store's jobs would look up if they were started again.
    units: HashSet<Vec<u8>>,
    /// Those that they would carry on from, unless they are cancelled; and those of kept tables.
    blobs: HashSet<BlobName>,
}

fn needs(
    reader: &Reader,
    surroundings: &Surroundings,
    is_spent: impl Fn(&Job) -> bool,
) -> Result<Needs, Error> {
    let kept = surroundings.keepers.iter().filter_map(|job| Table::of(&kept_by(job)?.tables?).ok());
    let mut blobs =
        HashSet::from_iter(kept.flat_map(|table| table.blobs(&surroundings.stock.blobs)));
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
        for verify in [true, false].into_iter().filter(|&verify| job.verify || !verify) {
            match replay(&job, verify, &standings, surroundings, &lookups)?.run {
                Ok(run) if job.state() != JobState::Cancelled => blobs.extend(run.plan.blobs()),
                Err(Failure { reason, .. }) if has_units && !verify => {
                    let why = format!("cannot tell which units job {} needs: {reason}", job.id);
                    return Err(Error::NotNow(why));
                }
                Ok(_) | Err(_) => {}
            }
        }
    }
    Ok(Needs { units: lookups.keys.into_inner().unwrap_or_else(PoisonError::into_inner), blobs })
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

    fn jobs_under(&self, prefix: &[u8]) -> Result<Vec<Job>, StoreError> {
        self.reader.jobs_under(prefix)
    }
}
