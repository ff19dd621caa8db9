//! The units of a retrograde solve in shards, and the layers that they store.
//!
//! A layer is one blob for each shard, and an *index*, which lists those. `stored` has their layout, and
//! `tables` answers positions from the layers that are kept.

mod compute;
mod stored;
pub mod tables;
mod unit;

pub(super) use self::stored::{Stored, blobs_in_index, index_unit};
pub(super) use self::unit::{is_sharded, table_unit, winners_by_table};
