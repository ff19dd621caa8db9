//! Positions and records, with no farm and no search.

pub(crate) mod convert;
mod listing;
pub(crate) mod show;
