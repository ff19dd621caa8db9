//! Perft: how many lines of exactly so many plies lead from a position.

mod estimate;
mod sets;
mod sort;
mod split;
mod tree;

pub use estimate::{Estimate, certain_overflow};
pub use sets::{Costs, Ending, Part, Partition, Sets, Slice};
pub use sort::MoveSort;
pub use split::{Split, SplitError};
pub use tree::Tree;

/// The greatest depth that is counted.
pub const MAX_DEPTH: u32 = qfarm_rules::MAX_DEPTH;

/// Why a count has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CountError {
    /// The depth is past [`MAX_DEPTH`].
    #[error("the depth must be 0 to {MAX_DEPTH}, not {0}")]
    TooDeep(u32),
    /// The count does not fit in a `u128`.
    #[error("the count is past the limit of 2^128 - 1")]
    Overflow,
    /// It was stopped through its [`Control`](crate::Control).
    #[error("the count was cancelled")]
    Cancelled,
}

fn check_depth(depth: u32) -> Result<(), CountError> {
    if depth > MAX_DEPTH { Err(CountError::TooDeep(depth)) } else { Ok(()) }
}

fn checked_sum(counts: impl IntoIterator<Item = u128>) -> Result<u128, CountError> {
    counts.into_iter().try_fold(0, u128::checked_add).ok_or(CountError::Overflow)
}
