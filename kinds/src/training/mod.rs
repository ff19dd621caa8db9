//! Making a network stronger, round after round: the champion plays itself, a candidate studies those
//! games, and a trial decides whether it takes the champion's place.

mod check;
mod compute;
#[cfg(feature = "testing")]
pub(crate) mod drill;
mod plan;
mod question;
pub(crate) mod self_test;
mod unit;
mod words;

pub use compute::network_in;
pub use question::{MAX_GAMES, MAX_PASSES, MAX_ROUNDS, MAX_TRIAL_PAIRS, rounds_done, trial_pairs};
