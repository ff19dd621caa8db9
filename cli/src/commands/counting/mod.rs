//! Counting lines of play, and holding other engines to the counts.

pub(crate) mod diff;
pub(crate) mod perft;
pub(crate) mod suite;
