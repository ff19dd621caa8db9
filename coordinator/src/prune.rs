//! Finding what of a store is still needed, and dropping the rest. The scheduler carries on meanwhile.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use qfarm_blobs::{BlobName, Listed};
use qfarm_kinds::solving::tables::{Table, kept_by};
use qfarm_proto::pb::{Job, JobState, PruneRequest, StoreStats, UnitRecord};
use qfarm_store::{Pruning, Reader};

use crate::error::Error;
use crate::needs::Lookups;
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
    let lookups = Lookups::new(reader);
    for job in reader.jobs(0) {
        let job = job?;
        if is_spent(&job) {
            // Its networks stay, or it could never be computed again.
            stored_networks(job.question.as_ref(), &lookups)?;
            continue;
        }
        let held = lookups.replay(&job, &standings, surroundings)?;
        blobs.extend(held.into_iter().filter(|_| job.state() != JobState::Cancelled));
    }
    Ok(Needs { units: lookups.into_keys(), blobs })
}
