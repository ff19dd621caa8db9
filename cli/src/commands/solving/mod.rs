//! Who wins: one position, or a table of boards.

mod certificate;
pub(super) mod check;
pub(crate) mod frontier;
pub(crate) mod solve;
pub(super) mod tables;
