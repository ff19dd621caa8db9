//! Who wins: one position, or a table of boards.

pub(crate) mod frontier;
pub(crate) mod solve;
pub(super) mod tables;
