//! Options that several commands share. They become the plain settings of the other crates.

pub(crate) mod access;
pub(crate) mod book;
pub(crate) mod farm;
pub(crate) mod job;
pub(crate) mod position;
pub(crate) mod resources;
pub(crate) mod search;
pub(crate) mod values;
