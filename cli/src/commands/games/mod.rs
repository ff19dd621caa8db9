//! Playing games, to measure an engine or to train a network.

mod entrant;
pub(crate) mod matches;
pub(crate) mod self_play;
pub(crate) mod train;
