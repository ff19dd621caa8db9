//! What a process that listens needs: a port, and metrics to serve on it.

pub(crate) mod listen;
pub(crate) mod telemetry;
