//! One pass of a solve in shards: a layer's shards, then its index, and on to the layer before.

use std::ops::Range;

use qfarm_blobs::BlobName;
use qfarm_engine::solve::shards::{Cut, EDITION, Layers};
use qfarm_proto::pb::{ShardUnit, StoredLayer, StoredPass, Unit};
use qfarm_rules::Position;

use super::certifier::Solved;
use super::means::Sharding;
use crate::solving::shards::index_unit;

/// The number of a layer's index among its units.
pub(super) const INDEX: usize = usize::MAX;

/// A layer that is written.
struct Ended {
    stored: StoredLayer,
    /// None once they are released.
    blobs: Vec<BlobName>,
    bytes: u64,
}

impl Ended {
    fn release(&mut self) -> Vec<BlobName> {
        self.bytes = 0;
        std::mem::take(&mut self.blobs)
    }
}

pub(super) struct Chain {
    root: Position,
    layers: Layers,
    shard_bytes: u64,
    /// The layers up to this one stay.
    last_kept: usize,
    /// The others stay too, until it is told to [let go](Chain::let_go).
    certifies: bool,
    /// The one that is under way, or 0 after the last.
    pub(super) layer: usize,
    cut: Cut,
    /// By shard of that layer, its blob once it is written.
    shards: Vec<Option<BlobName>>,
    asked: usize,
    answered: usize,
    bytes: u64,
    /// The latest last.
    ended: Vec<Ended>,
}

/// What follows from an answer.
#[derive(Default)]
pub(super) struct Step {
    /// Each with its number in the layer that is now under way.
    pub(super) units: Vec<(usize, Unit)>,
    pub(super) released: Vec<BlobName>,
}

impl Chain {
    /// With its first units.
    pub(super) fn begin(root: Position, sharding: &Sharding) -> (Chain, Step) {
        let &Sharding { shard_bytes, keeps, certifies, .. } = sharding;
        let layers = Layers::new(&root);
        let mut chain = Chain {
            root,
            shard_bytes,
            last_kept: if keeps { layers.last_kept() } else { 0 },
            certifies,
            layer: layers.stored().end,
            layers,
            cut: Cut { shard_ranks: 1, block_ranks: 1 },
            shards: Vec::new(),
            asked: 0,
            answered: 0,
            bytes: 0,
            ended: Vec::new(),
        };
        let units = chain.begin_layer();
        (chain, Step { units, released: Vec::new() })
    }

    fn begin_layer(&mut self) -> Vec<(usize, Unit)> {
        self.layer -= 1;
        self.shards.clear();
        self.answered = 0;
        self.bytes = 0;
        if self.layer == 0 {
            return Vec::new();
        }
        self.cut = self.layers.cut(self.layer, self.shard_bytes);
        let count = self.layers.ranks(self.layer);
        let ranks = |shard: usize| {
            let first = shard as u64 * self.cut.shard_ranks;
            first..count.min(first + self.cut.shard_ranks)
        };
        self.shards.resize(count.div_ceil(self.cut.shard_ranks) as usize, None);
        let needed = (0..self.shards.len())
            .filter(|&shard| self.layers.may_have_results(self.layer, ranks(shard)));
        let units = Vec::from_iter(needed.map(|shard| (shard, self.unit(ranks(shard)))));
        self.asked = units.len();
        units
    }

    fn unit(&self, ranks: Range<u64>) -> Unit {
        let unit = ShardUnit {
            board: self.root.board().to_string(),
            fen: self.root.fen(),
            edition: EDITION,
            layer: self.layer as u32,
            first_rank: ranks.start,
            ranks: ranks.end - ranks.start,
            block_ranks: self.cut.block_ranks,
            children: self.ended.last().map(|ended| ended.stored.clone()),
            keeps: self.last_kept > 0,
            certifies: self.certifies,
        };
        unit.into()
    }

    pub(super) fn is_kept(&self, layer: usize) -> bool {
        layer <= self.last_kept
    }

    /// The unit with that number has written a blob of so many bytes.
    pub(super) fn absorb(&mut self, number: usize, blob: BlobName, bytes: u64) -> Step {
        self.bytes = self.bytes.saturating_add(bytes);
        if number != INDEX {
            self.shards[number] = Some(blob);
            self.answered += 1;
            let index = (self.answered == self.asked).then(|| (INDEX, index_unit(&self.shards)));
            return Step { units: Vec::from_iter(index), released: Vec::new() };
        }
        let released = self.release(self.layer + 1);
        let Cut { shard_ranks, block_ranks } = self.cut;
        self.ended.push(Ended {
            stored: StoredLayer { index: blob.to_bytes(), shard_ranks, block_ranks },
            blobs: self.shards.iter().flatten().copied().chain([blob]).collect(),
            bytes: self.bytes,
        });
        Step { units: self.begin_layer(), released }
    }

    /// The blobs of `layer`, which is the latest to have ended, unless it stays.
    pub(super) fn release(&mut self, layer: usize) -> Vec<BlobName> {
        let stays = self.certifies || self.is_kept(layer);
        self.ended.last_mut().filter(|_| !stays).map_or(Vec::new(), Ended::release)
    }

    /// Once it has ended: the blobs of all layers that are not kept.
    pub(super) fn let_go(&mut self) -> impl Iterator<Item = BlobName> {
        self.ended.iter_mut().rev().skip(self.last_kept).flat_map(Ended::release)
    }

    /// Once it has ended, if it certifies.
    pub(super) fn solved(&self) -> Solved {
        let stored = self.ended.iter().rev().map(|ended| ended.stored.clone()).collect();
        Solved { shard_bytes: self.shard_bytes, stored }
    }

    /// Those of the layer that has ended last.
    pub(super) fn latest_blobs(&self) -> &[BlobName] {
        self.ended.last().map_or(&[], |ended| &ended.blobs)
    }

    /// Those that it has not released.
    pub(super) fn blobs(&self) -> impl Iterator<Item = BlobName> {
        let ended = self.ended.iter().flat_map(|ended| &ended.blobs);
        self.shards.iter().flatten().chain(ended).copied()
    }

    /// Of those.
    pub(super) fn bytes(&self) -> u64 {
        self.ended.iter().map(|ended| ended.bytes).fold(self.bytes, u64::saturating_add)
    }

    /// Once it has ended: the kept layers, or else the first.
    fn first_layers(&self) -> impl Iterator<Item = &Ended> {
        self.ended.iter().rev().take(self.last_kept.max(1))
    }

    /// Those, as tables name them.
    pub(super) fn stored(&self) -> StoredPass {
        StoredPass { layers: self.first_layers().map(|ended| ended.stored.clone()).collect() }
    }

    pub(super) fn stored_bytes(&self) -> u64 {
        self.first_layers().map(|ended| ended.bytes).fold(0, u64::saturating_add)
    }

    /// How much of its work is done, from 0 to 1.
    pub(super) fn share_done(&self) -> f64 {
        if self.layer == 0 {
            return 1.0;
        }
        let earlier: f64 = (1..self.layer).map(|layer| self.layers.seconds(layer)).sum();
        let own =
            self.layers.seconds(self.layer) * (1.0 - self.answered as f64 / self.asked as f64);
        1.0 - (earlier + own) / self.layers.all_seconds()
    }
}
