//! Solving: who wins one position, and a frontier of many starts.

pub mod certificate;
mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod plan;
mod question;
mod quick;
mod scores;
pub(crate) mod self_test;
mod settle;
mod shards;
mod unit;
mod words;

pub(crate) use check::is_disputed;
pub(crate) use plan::{Preliminary, may_be_quick, walls_in_hands};
pub(crate) use question::memory_at_hand;
pub use question::{
    budget_of, frontier_rows, is_certified, solutions_of, solved_count, solved_position,
};
pub use quick::quick_scores;
pub(crate) use scores::{is_solved_by_shards, scores, scores_by_shards};
pub use shards::tables;
pub(crate) use words::explain_dispute;
pub use words::{title, winner_of};
