//! Counting: perft of one position, suites of many counts, and estimates.

mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod estimate;
mod plan;
mod question;
pub(crate) mod self_test;
mod slice;
mod sorts;
mod unit;
mod words;

pub use plan::choice::method_in_suite;
pub use question::{Perft, counts_in, suite_of};
pub use sorts::{are_stats, stats_of};
pub use unit::{MAX_UNIT_SIZE, count_unit, positions_of};
