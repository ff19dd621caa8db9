//! The best moves: of one position, or along whole games.

pub(crate) mod analyze;
pub(crate) mod review;
