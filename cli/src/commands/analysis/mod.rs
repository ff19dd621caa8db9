//! The best moves: of one position, or along whole games.

pub(crate) mod analyze;
pub(super) mod board;
pub(crate) mod review;
