//! A worker: it leases units over an outgoing connection, computes them, and reports. It keeps
//! nothing that matters, apart from finished answers until they are acknowledged.
//!
//! - `compute`: one task to its answer. `solving`: the same for the methods of solving.
//! - `games`: the same for matches and self-play.
//! - `tables`, `networks`: what is kept between tasks.
//! - `pool`: the threads, and the tasks that the worker holds.
//! - `session`: the talk with the coordinator.
//!
//! This crate is a part of `qfarm`.

mod compute;
mod games;
mod networks;
mod pool;
mod session;
mod solving;
mod tables;
mod telemetry;

use std::path::PathBuf;
use std::sync::Arc;

use qfarm_engine::InstructionSet;

pub use games::Host;
pub use session::run;

/// The target of the log's lines that are worth showing to the user of a command, too.
pub const NEWS: &str = "qfarm_worker::news";

/// What a worker is called, and what it may use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The name that its answers are stored under.
    pub name: String,
    /// How many threads compute.
    pub threads: usize,
    /// The most bytes for its tables.
    pub memory: usize,
    /// The vector instructions to use.
    pub instructions: InstructionSet,
    /// A folder for the checkpoints of retrograde solves.
    pub scratch: Option<PathBuf>,
    /// Whether it records metrics. One worker of a process may.
    pub is_measured: bool,
    /// Whether to end, rather than wait, when it is blocked or quarantined.
    pub ends_when_barred: bool,
    /// With one, it plays the games of that match and does nothing else.
    pub host: Option<Arc<dyn Host>>,
}

impl Settings {
    /// With the best instructions, and patience.
    pub fn new(name: String, threads: usize, memory: usize) -> Settings {
        let instructions = InstructionSet::best();
        Settings {
            name,
            threads,
            memory,
            instructions,
            scratch: None,
            is_measured: false,
            ends_when_barred: false,
            host: None,
        }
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
