//! Playing games, to measure an engine or to train a network.

mod entrant;
pub(crate) mod evolve;
pub(crate) mod matches;
mod openings;
mod regulations;
pub(crate) mod self_play;
pub(crate) mod train;
