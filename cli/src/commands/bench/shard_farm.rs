//! A solve in shards on a simulated farm, from the times and the bytes that a store has of its units.
//!
//! A layer begins when the one before has ended. A worker waits for its bytes: on a link of its own, as with S3,
//! or on one that all share, as when the coordinator carries them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use qfarm_client::{Error, Farm, Place, Resources, Result};
use qfarm_proto::Sum;
use qfarm_proto::pb::{ExportRequest, ShardUnit, UnitRecord, Written, entry};
use qfarm_text::figures::{mebibytes, three_digits};

use super::process::{Run, qfarm, time};
use super::row::Row;
use crate::asking::Terminal;

const WORKERS: [usize; 3] = [8, 64, 256];
/// 10 Gbit/s.
const BYTES_PER_SECOND: f64 = 1.25e9;
/// From a worker's report to its next unit, and from a layer's last shard to the next layer's first.
const BETWEEN_UNITS: Duration = Duration::from_millis(10);
const BETWEEN_LAYERS: Duration = Duration::from_millis(50);
/// A worker whose shard is shorter than this holds its next one meanwhile, unless too few are left.
const QUEUES_BEHIND: Duration = Duration::from_millis(100);
const CHECKED_ONE_IN: usize = 100;

#[derive(Clone, Copy)]
struct Shard {
    busy: Duration,
    read: u64,
    written: u64,
}

/// The shards of one pass, by layer from the last and by rank.
type Pass = BTreeMap<Reverse<u32>, BTreeMap<u64, Shard>>;

fn shard_of(record: &UnitRecord) -> Option<(&ShardUnit, Shard)> {
    let vote = record.votes.first()?;
    let &Written { bytes, bytes_read, .. } = vote.answer.as_ref()?.arm()?;
    let shard =
        Shard { busy: Duration::from_micros(vote.busy_us), read: bytes_read, written: bytes };
    Some((record.unit.as_ref()?.arm()?, shard))
}

fn shards(pass: &Pass) -> impl Iterator<Item = &Shard> {
    pass.values().flat_map(BTreeMap::values)
}

fn busy(pass: &Pass) -> Duration {
    shards(pass).map(|shard| shard.busy).sum()
}

/// The one that has taken longest, with its root.
async fn longest_pass(store: &Path) -> Result<(String, Pass)> {
    let place = Place::Local(Some(store.into()));
    let mut farm = Farm::open(place, &Resources::default(), Arc::new(Terminal::default())).await?;
    let mut passes: BTreeMap<String, Pass> = BTreeMap::new();
    let mut request = ExportRequest::default();
    loop {
        let page = farm.call(async |to| to.upkeep().export(request.clone()).await).await?;
        for entry in &page.entries {
            let Some(entry::Kind::Answers(record)) = &entry.kind else { continue };
            let Some((unit, shard)) = shard_of(record) else { continue };
            let pass = passes.entry(format!("{} '{}'", unit.board, unit.fen)).or_default();
            pass.entry(Reverse(unit.layer)).or_default().insert(unit.first_rank, shard);
        }
        if page.next.is_empty() {
            break;
        }
        request.after = page.next;
    }
    farm.close().await?;
    let longest = passes.into_iter().max_by_key(|(_, pass)| busy(pass));
    longest.ok_or_else(|| Error::usage("the store has no solve in shards"))
}

/// A shard holds its link for all of its bytes at once, before it computes.
fn simulate(pass: &Pass, workers: usize, share_a_link: bool) -> Duration {
    let mut now = Duration::ZERO;
    for layer in pass.values() {
        // When each worker takes its next shard, and when it can start that.
        let mut free = BinaryHeap::from(vec![Reverse((now, now)); workers]);
        let mut link_free = now;
        let checks = layer.values().step_by(CHECKED_ONE_IN);
        let queue = Vec::from_iter(layer.values().chain(checks));
        for (left, &&Shard { busy, read, written }) in (0..queue.len()).rev().zip(&queue) {
            let Some(Reverse((_, start))) = free.pop() else { break };
            let transfer = Duration::from_secs_f64((read + written) as f64 / BYTES_PER_SECOND);
            link_free = if share_a_link { link_free.max(start) } else { start } + transfer;
            let end = link_free + busy;
            let heard = end + BETWEEN_UNITS;
            let queues = (BETWEEN_UNITS..QUEUES_BEHIND).contains(&(end - start)) && left > workers;
            free.push(Reverse(if queues { (start + BETWEEN_UNITS, end) } else { (heard, heard) }));
        }
        now = free.into_iter().map(|Reverse((_, end))| end).max().unwrap_or(now) + BETWEEN_LAYERS;
    }
    now
}

/// With no `store`, it first solves 9x7 with 3 walls.
pub(super) async fn measure(store: Option<&Path>) -> Result<Vec<Row>> {
    let own = tempfile::tempdir().map_err(Error::failed)?;
    if store.is_none() {
        let mut solve =
            qfarm(["solve", "9", "7", "3", "--method", "retrograde", "--memory", "2G"])?;
        solve.arg("--store").arg(own.path());
        time(solve).await?;
    }
    let (root, pass) = longest_pass(store.unwrap_or(own.path())).await?;
    let read: u64 = shards(&pass).map(|shard| shard.read).sum();
    let written: u64 = shards(&pass).map(|shard| shard.written).sum();
    let name = format!(
        "{} shards of {root}, which write {} and read {}",
        shards(&pass).count(),
        mebibytes(written),
        mebibytes(read)
    );
    let alone = busy(&pass);
    let row = |workers: usize, share_a_link: bool| {
        let time = simulate(&pass, workers, share_a_link);
        let links = if share_a_link { "on one link" } else { "with a link each" };
        let times = alone.div_duration_f64(time);
        let rate = mebibytes(((read + written) as f64 / time.as_secs_f64()) as u64);
        let remark = format!("{} times as fast, with {rate} a second", three_digits(times));
        Row::new(format!("{workers} simulated workers, {links}"), &Run { time, ..Run::default() })
            .beside(times, remark)
    };
    let measured = Row::new(name, &Run { time: alone, ..Run::default() });
    let rows = [false, true].map(|share_a_link| WORKERS.map(|workers| row(workers, share_a_link)));
    Ok([measured].into_iter().chain(rows.into_iter().flatten()).collect())
}
