//! The process's own ends: standard output, standard error and signals.

pub(crate) mod log;
pub(crate) mod output;
pub(crate) mod signals;
