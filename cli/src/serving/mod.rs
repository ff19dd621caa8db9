//! What a process that listens needs: a port, and pages and metrics to serve on it.

pub(crate) mod listen;
pub(crate) mod pages;
pub(crate) mod telemetry;
