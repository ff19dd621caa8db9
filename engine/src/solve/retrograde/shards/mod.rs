//! A retrograde solve in pieces, each of which reads some results of the next layer and writes its own.
//!
//! A *shard* is a range of one layer's ranks, and a *block* a shorter range whose results are stored
//! together. Adding a wall keeps layouts in their order, so the children of a shard lie in a few runs
//! of blocks. A last layer of races is not stored: each parent solves its own.
//!
//! - `layers`: how a solve is cut, and what it takes.
//! - `block`: results as bytes. `parents`: the records that are made from them.
//! - `shard`: solving one. `probe`: the values of one position's moves.
//! - `advice`: the strategy of a certificate.

pub(in crate::solve) mod advice;
mod block;
mod layers;
mod parents;
mod probe;
mod shard;

pub use self::layers::{Budget, Cut, Layers};
pub use self::probe::{Probe, covering_view};
pub use self::shard::Shard;

/// It must change with the order of ranks, bits or tables, with the bytes of a block, and with the audit's draws.
pub const EDITION: u32 = 1;

/// Some bytes are not the block that they are said to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("block {0} does not hold the results of its layouts")]
pub struct BadBlock(pub u64);

/// What needs the stored results of one layer.
pub trait Reader {
    /// The numbers of the blocks, in rising order.
    fn blocks(&self) -> Vec<u64>;

    /// Takes one of them. They may come in any order.
    fn take(&mut self, block: u64, bytes: &[u8]) -> Result<(), BadBlock>;
}
