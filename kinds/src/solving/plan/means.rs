//! How a retrograde solve is done: whole, in shards, or not at all because tables have the position.

use qfarm_engine::solve::shards::{Budget, Layers};
use qfarm_proto::pb::{SolveQuestion, Tables};
use qfarm_rules::Position;

/// The sizes of shard that a solve may be given. A larger one reads less in vain.
pub(crate) const SHARD_SIZES: [u64; 4] = [96 << 20, 32 << 20, 4 << 20, 512 << 10];
/// A larger shard might not fit in a message.
pub(crate) const MOST_SHARD_BYTES: u64 = 1 << 30;
/// The largest is for solves of so many seconds, which have shards enough for any farm.
const LONG_SECONDS: f64 = 1000.0;
/// A cut comes out a little larger than is asked, as it has whole blocks.
const SLACK: u64 = 256 << 10;

#[derive(Clone)]
pub(super) enum Means {
    Whole,
    Shards(Sharding),
    Tables(Tables),
}

#[derive(Clone, Copy)]
pub(crate) struct Sharding {
    pub(crate) shard_bytes: u64,
    pub(super) keeps: bool,
    /// It holds every layer until its certificate is made.
    pub(super) certifies: bool,
    pub(crate) budget: Budget,
    /// For each pass, the layer after which stored answers need their blobs.
    pub(super) last_whole: [usize; 2],
}

impl Sharding {
    pub(crate) fn new(position: &Position, shard_bytes: u64, keeps: bool) -> Sharding {
        let budget = Budget::of(position, shard_bytes, keeps);
        Sharding { shard_bytes, keeps, certifies: false, budget, last_whole: [usize::MAX; 2] }
    }

    /// Of a settled question about `position`.
    pub(crate) fn of(question: &SolveQuestion, position: &Position) -> Sharding {
        Sharding::new(position, question.shard_bytes, question.keep)
            .certifying_if(question.certify, position)
    }

    pub(crate) fn certifying_if(mut self, certifies: bool, position: &Position) -> Sharding {
        if certifies {
            let passes = Layers::roots(position).len() as u64;
            self.budget.disk = passes.saturating_mul(Layers::new(position).all_bytes());
        }
        Sharding { certifies, ..self }
    }

    /// For workers with so much `memory`, where a whole solve would take so many `seconds`. The error is the
    /// memory that they would need, as a layer has only so many shards.
    pub(crate) fn within(
        position: &Position,
        memory: u64,
        seconds: f64,
        keeps: bool,
    ) -> Result<Sharding, u64> {
        let [.., smallest] = SHARD_SIZES;
        let sizes = &SHARD_SIZES[usize::from(seconds < LONG_SECONDS)..];
        let size = sizes.iter().copied().find(|&size| size <= memory / 2).unwrap_or(smallest);
        let sharding = Sharding::new(position, size, keeps);
        let needed = sharding.budget.memory;
        if needed <= (size + SLACK).max(memory / 2) && needed <= MOST_SHARD_BYTES {
            Ok(sharding)
        } else {
            Err(needed)
        }
    }
}
