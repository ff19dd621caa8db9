//! Positions and records, with no farm and no search.

pub(crate) mod convert;
pub(crate) mod show;
