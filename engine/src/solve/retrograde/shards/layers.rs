//! The layers of one pass: how each is cut, and what they take.

use std::ops::Range;

use qfarm_rules::Position;

use super::super::space::Space;
use super::super::{passes, view};
use super::parents::Link;

/// Of results. A larger block compresses a little better, and more of it is read in vain.
const BLOCK_BYTES: u64 = 128 << 10;
/// One message has to name them all.
const MOST_SHARDS: u64 = 40_000;
/// A layer waits for its last shard, so each takes at most this part of it, within the seconds below.
const SHARDS_PER_LAYER: f64 = 512.0;
const SHORTEST_SHARD: f64 = 0.1;
const LONGEST_SHARD: f64 = 3.0;

/// Nanoseconds of one thread, on the scale of [`Space::work`]: for each pair of a parent and a stored
/// child; for each byte of results, which is written once and read three or four times; and for each
/// state of a race in its parent's lane.
const PER_LINK: f64 = 100.0;
const PER_BYTE: f64 = 2.3;
const PER_RACE_STATE: f64 = 0.06;
/// Results shrink by 5 to 15 times.
const COMPRESSION: f64 = 8.0;

/// A layer is kept while a position before it takes longer than the first of these to solve afresh, on
/// average; or than the second, if it has no more than so many bytes.
const SLOW_SECONDS: f64 = 0.1;
const NOTICEABLE_SECONDS: f64 = 0.01;
const CHEAP_LAYER_BYTES: f64 = 1e9;

/// One player's wins in all that can follow from a root.
pub struct Layers {
    pub(super) space: Space,
}

/// How many ranks each part of a layer has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// It is a whole number of blocks.
    pub shard_ranks: u64,
    /// At most [`Cut::MOST_BLOCK_RANKS`].
    pub block_ranks: u64,
}

impl Cut {
    /// In any layer.
    pub const MOST_BLOCK_RANKS: u64 = 4096;
}

/// Roughly what a solve in shards will take.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// Of one thread.
    pub seconds: f64,
    /// The most bytes for one shard.
    pub memory: u64,
    /// The most compressed bytes at one time.
    pub disk: u64,
    /// Those that stay, if tables are kept.
    pub kept: u64,
}

impl Budget {
    /// For `position`, with shards of about so many bytes.
    pub fn of(position: &Position, shard_bytes: u64, keeps: bool) -> Budget {
        // Turning the board and swapping the hands changes no size.
        let layers = Layers::new(position);
        let passes = passes(position).len() as f64;
        let kept = if keeps { layers.last_kept() } else { 0 };
        let bytes_up_to = |last: usize| (1..=last).map(|layer| layers.bytes(layer)).sum::<f64>();
        let with_children = |layer: usize| {
            let children = layers.stored().contains(&(layer + 1)).then(|| layers.bytes(layer + 1));
            layers.bytes(layer) + children.unwrap_or(0.0)
        };
        let peak = layers.stored().map(with_children).fold(bytes_up_to(kept), f64::max);
        let memory = |layer: usize| {
            layers
                .memory(layer, layers.cut(layer, shard_bytes).shard_ranks.min(layers.ranks(layer)))
        };
        Budget {
            seconds: passes * layers.all_seconds(),
            memory: layers.stored().map(memory).max().unwrap_or(0),
            disk: (passes * peak) as u64,
            kept: (passes * bytes_up_to(kept)) as u64,
        }
    }
}

impl Layers {
    /// The root of Player 1's pass, and that of Player 2's unless one pass serves both.
    pub fn roots(position: &Position) -> Vec<Position> {
        passes(position).iter().map(|players| view(position, players[0])).collect()
    }

    /// Those of one of the [`roots`](Layers::roots).
    pub fn new(root: &Position) -> Layers {
        Layers { space: Space::new(root) }
    }

    /// All but the root's own, and one of races.
    pub fn stored(&self) -> Range<usize> {
        let last = self.space.last_layer;
        1..if self.space.is_race(last) { last.max(1) } else { last + 1 }
    }

    /// How many a layer has, or `u64::MAX` if they are more.
    pub fn ranks(&self, layer: usize) -> u64 {
        self.space.layouts.count(layer)
    }

    /// If not, mirror images stand for all of those ranks, and they need no shard.
    pub fn may_have_results(&self, layer: usize, ranks: Range<u64>) -> bool {
        self.space.layouts.may_stand_for_any(layer, ranks)
    }

    /// A stored layer in shards of about so many bytes, as far as their number allows.
    pub fn cut(&self, layer: usize, shard_bytes: u64) -> Cut {
        let seconds = (self.seconds(layer) / SHARDS_PER_LAYER).clamp(SHORTEST_SHARD, LONGEST_SHARD);
        let by_time = seconds * self.layouts(layer) / self.seconds(layer);
        let by_memory = shard_bytes as f64 / self.bytes_per_rank(layer);
        let ranks = (by_time.min(by_memory) as u64).max(self.ranks(layer) / MOST_SHARDS + 1);
        let block_ranks = self.most_block_ranks(layer).min(ranks);
        Cut { shard_ranks: ranks.div_ceil(block_ranks).saturating_mul(block_ranks), block_ranks }
    }

    /// Of a stored layer.
    pub fn most_block_ranks(&self, layer: usize) -> u64 {
        (BLOCK_BYTES / self.result_bytes(layer)).clamp(1, Cut::MOST_BLOCK_RANKS)
    }

    /// About the bytes that a shard of so many `ranks` takes, with its compressed results.
    pub fn memory(&self, layer: usize, ranks: u64) -> u64 {
        (ranks as f64 * self.bytes_per_rank(layer)) as u64
    }

    /// Those of one thread for a stored layer.
    pub fn seconds(&self, layer: usize) -> f64 {
        let per_child = match self.space.is_race(layer + 1) {
            true => PER_RACE_STATE * self.space.states.bits.len() as f64,
            false => PER_LINK,
        };
        let each = self.space.solving(layer)
            + self.children(layer) * per_child
            + PER_BYTE * self.result_bytes(layer) as f64;
        self.layouts(layer) * each / 1e9
    }

    /// Those for all stored layers.
    pub fn all_seconds(&self) -> f64 {
        self.stored().map(|layer| self.seconds(layer)).sum()
    }

    /// The compressed bytes of all stored layers.
    pub fn all_bytes(&self) -> u64 {
        self.stored().map(|layer| self.bytes(layer)).sum::<f64>() as u64
    }

    /// With the layers up to this one, any position is answered quickly: from the layer after it, or afresh.
    pub fn last_kept(&self) -> usize {
        let last = self.stored().end - 1;
        let is_enough = |&layer: &usize| {
            let is_cheap = self.bytes(layer + 1) <= CHEAP_LAYER_BYTES;
            self.seconds_afresh(layer) <= if is_cheap { NOTICEABLE_SECONDS } else { SLOW_SECONDS }
        };
        (1..last).find(is_enough).unwrap_or(last)
    }

    /// For both passes of the average position of `layer`. A later layout follows from each choice of so
    /// many of its walls.
    fn seconds_afresh(&self, layer: usize) -> f64 {
        let mut choices = 1.0;
        let mut work = 0.0;
        for later in layer..=self.space.last_layer {
            let parents = (later - layer) as f64;
            let each = self.space.solving(later) + parents * self.space.telling(later);
            work += self.ranks(later) as f64 * choices * each;
            choices *= (later + 1) as f64 / (parents + 1.0);
        }
        2.0 * work / self.ranks(layer) as f64 / 1e9
    }

    /// Those that are solved.
    fn layouts(&self, layer: usize) -> f64 {
        self.space.layouts.most_indices(layer) as f64
    }

    /// Of the average layout.
    pub(super) fn children(&self, layer: usize) -> f64 {
        let later = if layer < self.space.last_layer { self.ranks(layer + 1) } else { 0 };
        (layer + 1) as f64 * later as f64 / self.ranks(layer) as f64
    }

    fn result_bytes(&self, layer: usize) -> u64 {
        8 * self.space.record_words(layer - 1) as u64
    }

    /// Compressed.
    fn bytes(&self, layer: usize) -> f64 {
        self.layouts(layer) * self.result_bytes(layer) as f64 / COMPRESSION
    }

    /// Results are in memory twice while they are written. The records of races come a batch at a time.
    fn bytes_per_rank(&self, layer: usize) -> f64 {
        let links = self.children(layer) * size_of::<Link>() as f64;
        let gathering = 8.0 * self.space.record_words(layer) as f64 + links;
        let results = 2.0 * self.result_bytes(layer) as f64 / COMPRESSION;
        let layout = size_of::<(u64, qfarm_rules::WallSet)>() as f64;
        layout + results + if self.space.is_race(layer + 1) { 0.0 } else { gathering }
    }
}
