//! Jobs and their results, as text and as JSON.
//!
//! - `kinds`: the one table that says how each kind of job is shown.
//! - `perft`, `suite`, `analysis`, `review`, `book`, `solve`, `frontier`, `matches`, `self_play`: a result each.
//! - `work`, `job`, `checks`: what is said of any job.
//! - `solutions`: a part of results. Those that the pages show too are in [`qfarm_client::findings`].

pub(crate) mod analysis;
pub(crate) mod book;
mod checks;
pub(crate) mod estimate;
pub(crate) mod evolve;
pub(crate) mod frontier;
pub(crate) mod job;
pub(crate) mod kinds;
mod match_games;
pub(crate) mod matches;
pub(crate) mod pace;
pub(crate) mod perft;
pub(crate) mod review;
pub(crate) mod self_play;
pub(crate) mod solve;
pub(crate) mod stats;
pub(crate) mod suite;
pub(crate) mod work;
