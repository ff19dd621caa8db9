//! Jobs and their results, as text and as JSON.
//!
//! - `kinds`: the one table that says how each kind of job is shown.
//! - `perft`, `suite`, `analysis`, `review`, `book`, `solve`, `frontier`, `matches`, `self_play`: a result each.
//! - `work`, `job`, `checks`: what is said of any job.
//! - `lines`, `second_opinion`, `solutions`: parts of results.

pub(crate) mod analysis;
pub(crate) mod book;
mod checks;
pub(crate) mod frontier;
pub(crate) mod job;
pub(crate) mod kinds;
pub(crate) mod lines;
pub(crate) mod matches;
pub(crate) mod pace;
pub(crate) mod perft;
pub(crate) mod review;
mod second_opinion;
pub(crate) mod self_play;
pub(crate) mod solutions;
pub(crate) mod solve;
pub(crate) mod suite;
pub(crate) mod work;
