//! One module for each command: its arguments, and what it prints.

pub(crate) mod analyze;
pub(crate) mod asking;
pub(crate) mod convert;
pub(crate) mod coordinator;
pub(crate) mod diff;
pub(crate) mod engine;
pub(crate) mod frontier;
pub(crate) mod jobs;
pub(crate) mod perft;
pub(crate) mod review;
pub(crate) mod self_play;
pub(crate) mod show;
pub(crate) mod solve;
pub(crate) mod store;
pub(crate) mod token;
pub(crate) mod train;
mod transfer;
pub(crate) mod worker;
pub(crate) mod workers;
