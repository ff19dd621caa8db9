//! A retrograde solve in shards: its passes side by side, and then the root's values from their first layers.

use std::collections::VecDeque;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_engine::solve::shards::{EDITION, Layers};
use qfarm_proto::Sum;
use qfarm_proto::pb::{Answer, ShardTally, Tables, Unit, Winner};
use qfarm_rules::{Player, Position};

use super::certifier::Certifier;
use super::chain::{Chain, INDEX, Step};
use super::ledger::{Ledger, Tag};
use super::means::Sharding;
use crate::blobs::written;
use crate::plan::checked;
use crate::solving::shards::{table_unit, winners_by_table};
use crate::solving::words::player_of;
use crate::{Demand, Past};

/// In a tag, for the unit that follows both passes.
const ROOT: usize = 2;

pub(super) struct Sharded {
    position: Position,
    sharding: Sharding,
    solver: usize,
    demand: Demand,
    chains: Vec<Chain>,
    tally: ShardTally,
    pub(super) audited: u64,
}

fn begin_chains(position: &Position, sharding: &Sharding) -> (Vec<Chain>, Vec<Step>) {
    let roots = Layers::roots(position).into_iter();
    roots.map(|root| Chain::begin(root, sharding)).unzip()
}

fn tables_of(position: &Position, chains: &[Chain]) -> Tables {
    Tables {
        board: position.board().to_string(),
        fen: position.fen(),
        edition: EDITION,
        passes: chains.iter().map(Chain::stored).collect(),
        bytes: chains.iter().map(Chain::stored_bytes).fold(0, u64::saturating_add),
    }
}

fn root_unit(position: &Position, chains: &[Chain], keeps: bool) -> Unit {
    table_unit(tables_of(position, chains), position, keeps)
}

/// For each pass, the layer after which its stored answers count only if their blobs are there.
///
/// Most layers are gone by the time that their answers are replayed. So a solve with anything left to
/// compute goes back to the last layer that is whole, and makes again what is missing from there on. A
/// certificate that is not whole needs them all.
pub(super) fn last_whole_layers(
    position: &Position,
    sharding: &Sharding,
    past: &dyn Past,
) -> Result<[usize; 2], BlobError> {
    past.list_blobs()?;
    let (mut chains, steps) = begin_chains(position, sharding);
    let mut last_whole = [usize::MAX; 2];
    let mut has_ended = true;
    for ((chain, step), last_whole) in chains.iter_mut().zip(steps).zip(&mut last_whole) {
        has_ended &= replay(chain, step, past, last_whole)?;
    }
    let root = has_ended.then(|| root_unit(position, &chains, sharding.keeps));
    let winner = root.and_then(|root| {
        let winners = winners_by_table(root.arm()?, past.answer(&root)?.arm()?).ok()?;
        Some(winners[0].1)
    });
    Ok(match winner {
        None if sharding.certifies => [usize::MAX; 2],
        None => last_whole,
        Some(winner)
            if sharding.certifies && !certifier(position, winner, &chains).replay(past)? =>
        {
            [usize::MAX; 2]
        }
        Some(_) => [0; 2],
    })
}

fn certifier(position: &Position, winner: Winner, chains: &[Chain]) -> Certifier {
    let pass =
        |attacker: Player| chains.get(attacker as usize).or(chains.first()).map(Chain::solved);
    Certifier::new(position, player_of(winner), pass)
}

/// Says whether all of the pass is answered, and all that it keeps is intact.
fn replay(
    chain: &mut Chain,
    first: Step,
    past: &dyn Past,
    last_whole: &mut usize,
) -> Result<bool, BlobError> {
    let mut due = VecDeque::from(first.units);
    let mut is_intact = true;
    while let Some((number, unit)) = due.pop_front() {
        let Some(answer) = past.answer(&unit) else { return Ok(false) };
        let Ok((blob, written)) = written(&answer) else { return Ok(false) };
        let layer = chain.layer;
        due.extend(chain.absorb(number, blob, written.bytes).units);
        if number != INDEX {
            continue;
        }
        let is_kept = chain.is_kept(layer);
        let mut is_whole = true;
        for &blob in chain.latest_blobs() {
            is_whole &= if is_kept { past.has_intact_blob(blob)? } else { past.has_blob(blob) };
        }
        // The later layers are read all the same, so that one run mends all the damage.
        is_intact &= is_whole || !is_kept;
        if is_whole && is_intact {
            *last_whole = layer;
        }
    }
    Ok(is_intact)
}

impl Sharded {
    pub(super) fn start(
        position: Position,
        sharding: Sharding,
        solver: usize,
        demand: Demand,
        ledger: &mut Ledger,
    ) -> Sharded {
        let (chains, steps) = begin_chains(&position, &sharding);
        let tally = ShardTally::default();
        let sharded = Sharded { position, sharding, solver, demand, chains, tally, audited: 0 };
        for (pass, step) in steps.into_iter().enumerate() {
            sharded.post(pass, step, ledger);
        }
        sharded.ask_for_the_root(ledger);
        sharded
    }

    fn post(&self, pass: usize, Step { units, released }: Step, ledger: &mut Ledger) {
        let needs_blob = self.chains[pass].layer < self.sharding.last_whole[pass];
        for (number, unit) in units {
            let tag = Tag { solver: self.solver, part: pass, number };
            ledger.ask(tag, unit, self.demand.clone()).needs_blob = needs_blob;
        }
        ledger.released.extend(released);
    }

    fn ask_for_the_root(&self, ledger: &mut Ledger) {
        if self.chains.iter().all(|chain| chain.layer == 0) {
            let tag = Tag { solver: self.solver, part: ROOT, number: 0 };
            let unit = root_unit(&self.position, &self.chains, self.sharding.keeps);
            ledger.ask(tag, unit, self.demand.clone());
        }
    }

    /// Says whether the answer is that of the root, which ends it.
    pub(super) fn absorb(&mut self, tag: Tag, answer: &Answer, ledger: &mut Ledger) -> bool {
        if tag.part == ROOT {
            ledger.released.extend(self.chains.iter_mut().flat_map(|chain| chain.release(1)));
            return true;
        }
        let Some((blob, written)) = checked(written(answer)) else { return false };
        let held = self.chains.iter().map(Chain::bytes).fold(written.bytes, u64::saturating_add);
        let tally = &mut self.tally;
        tally.count += u64::from(tag.number != INDEX);
        tally.bytes_written = tally.bytes_written.saturating_add(written.bytes);
        tally.bytes_read = tally.bytes_read.saturating_add(written.bytes_read);
        tally.most_bytes = tally.most_bytes.max(held);
        self.audited = self.audited.saturating_add(written.audited);
        let step = self.chains[tag.part].absorb(tag.number, blob, written.bytes);
        self.post(tag.part, step, ledger);
        self.ask_for_the_root(ledger);
        false
    }

    pub(super) fn tally(&self) -> ShardTally {
        let done: f64 = self.chains.iter().map(Chain::share_done).sum();
        ShardTally {
            millionths: (1e6 * done / self.chains.len() as f64) as u32,
            layer: self.chains.iter().map(|chain| chain.layer as u32).max().unwrap_or(0),
            ..self.tally
        }
    }

    /// Once it has ended, if it keeps any.
    pub(super) fn kept(&self) -> Option<Tables> {
        self.sharding.keeps.then(|| tables_of(&self.position, &self.chains))
    }

    /// Once it has ended, if it certifies.
    pub(super) fn certifier(&self, winner: Winner) -> Certifier {
        certifier(&self.position, winner, &self.chains)
    }

    /// Releases the layers that only its certificate has needed.
    pub(super) fn let_go(&mut self, ledger: &mut Ledger) {
        ledger.released.extend(self.chains.iter_mut().flat_map(Chain::let_go));
    }

    pub(super) fn blobs(&self) -> impl Iterator<Item = BlobName> {
        self.chains.iter().flat_map(Chain::blobs)
    }
}
