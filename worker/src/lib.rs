//! A worker: it leases units over an outgoing connection, computes them, and reports. It keeps
//! nothing that matters, apart from finished answers until they are acknowledged. It names no kind of
//! job: a [`Workbench`](qfarm_kinds::Workbench) computes.
//!
//! - `tasks`: those that the worker holds, and which run when. `pool`: the threads that run them.
//! - `session`: the talk with the coordinator.
//!
//! This crate is a part of `qfarm`.

mod pool;
mod session;
mod sharing;
mod tasks;
mod telemetry;

use qfarm_kinds::Equipment;

pub use session::run;

/// What a worker is called, and what it may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The name that its answers are stored under.
    pub name: String,
    /// What it computes with.
    pub equipment: Equipment,
    /// Whether it records metrics. One worker of a process may.
    pub is_measured: bool,
    /// Whether to end, rather than wait, when it is blocked or quarantined.
    pub ends_when_barred: bool,
}

impl Settings {
    /// With the best instructions, and patience.
    pub fn new(name: String, threads: usize, memory: usize) -> Settings {
        let equipment = Equipment::new(threads, memory);
        Settings { name, equipment, is_measured: false, ends_when_barred: false }
    }
}

/// What a worker has been told, in rising order of haste.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    /// Take and compute units.
    Work,
    /// Finish the units that have been started, and hand back the rest.
    Finish,
    /// Hand back every unit that is not finished.
    Stop,
}

/// Why a worker has given up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    /// Its threads or its table could not be had.
    #[error("cannot start the worker: {0}")]
    Resources(String),
    /// The coordinator will not have it.
    #[error("{}", qfarm_proto::explain(.0))]
    Refused(tonic::Status),
    /// It is blocked or quarantined.
    #[error("the worker is {0}")]
    Barred(String),
}
