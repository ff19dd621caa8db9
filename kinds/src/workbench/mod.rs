//! What a worker computes with, and keeps from one unit to the next.

mod room;
mod speedometer;
mod tables;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use qfarm_blobs::{BlobError, Blobs};
use qfarm_book::BookFile;
use qfarm_engine::play::Contestant;
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{self, Answer, BlobTrouble, Task, Way};

use self::room::Room;
use self::speedometer::Speedometer;
use self::tables::Tables;
use crate::team::Links;
use crate::{Assignment, ComputeError, Networks, of_unit};

/// The target of the log's lines that are worth showing to the user of a command, too.
pub const NEWS: &str = "qfarm_worker::news";

/// What a worker may use.
#[derive(Clone, Debug)]
pub struct Equipment {
    /// How many threads compute.
    pub threads: usize,
    /// The most bytes for its tables.
    pub memory: usize,
    /// The vector instructions to use.
    pub instructions: InstructionSet,
    /// A folder for the checkpoints of long units.
    pub scratch: Option<PathBuf>,
    /// With one, the worker takes the units that demand it, and no others.
    pub host: Option<Arc<dyn Host>>,
}

impl Equipment {
    /// With the best instructions, and nothing else.
    pub fn new(threads: usize, memory: usize) -> Equipment {
        let instructions = InstructionSet::best();
        Equipment { threads, memory, instructions, scratch: None, host: None }
    }

    /// A thread's part of `bytes`.
    pub(crate) fn per_thread(&self, bytes: usize) -> usize {
        bytes / self.threads.max(1)
    }
}

/// The outside engines and the books that the user of this process has named. No other is ever used.
pub trait Host: Debug + Send + Sync {
    /// What their units [demand](crate::Demand::host).
    fn id(&self) -> u64;

    /// Starts the engine that `description` stands for, if it is one of them. An error is no forfeit.
    fn engine(&self, description: &pb::Contestant) -> Result<Box<dyn Contestant>, String>;

    /// The book that is [named](crate::games::name_of_book) so.
    fn book(&self, name: &str) -> Option<Arc<BookFile>>;
}

/// Why a task has no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{why}")]
pub struct Mishap {
    /// In words.
    pub why: String,
    /// If blobs are the cause.
    pub trouble: Option<BlobTrouble>,
}

impl Mishap {
    /// Of a computation that has failed.
    pub fn of(error: impl Into<ComputeError>) -> Mishap {
        let error = error.into();
        let trouble = match error.downcast_ref() {
            Some(BlobError::Unread(name, _)) => {
                Some(BlobTrouble { unread: name.to_bytes(), unwritten_bytes: 0 })
            }
            Some(&BlobError::Unwritten(unwritten_bytes, _)) => {
                Some(BlobTrouble { unread: Vec::new(), unwritten_bytes })
            }
            Some(BlobError::Unusable(..) | BlobError::Cancelled) | None => None,
        };
        Mishap { why: error.to_string(), trouble }
    }
}

/// Computes units of every kind.
pub struct Workbench {
    pub(crate) equipment: Equipment,
    pub(crate) tables: Tables,
    pub(crate) room: Room,
    pub(crate) speedometer: Speedometer,
    blobs: Mutex<Option<Blobs>>,
    /// A unit whose network is not among these fails.
    pub networks: Networks,
    /// A team's task that has a ticket waits for somebody to serve its link.
    pub links: Links,
}

impl Workbench {
    /// It takes no memory until a unit needs some.
    pub fn new(equipment: Equipment) -> Workbench {
        Workbench {
            tables: Tables::new(equipment.memory),
            room: Room::new(equipment.memory),
            speedometer: Speedometer::default(),
            blobs: Mutex::default(),
            networks: Networks::default(),
            links: Links::default(),
            equipment,
        }
    }

    /// For the tasks that have a ticket. What any other writes is thrown away.
    pub fn use_blobs(&self, blobs: Blobs) {
        *self.blobs.lock().unwrap_or_else(PoisonError::into_inner) = Some(blobs);
    }

    /// Runs on the current rayon pool. A panic costs the task, and not the worker.
    pub fn answer(&self, task: &Task, control: &Control) -> Result<Answer, Mishap> {
        let unit = task.unit.as_ref().ok_or_else(|| Mishap::of("the task has no unit"))?;
        let blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let blobs = blobs.filter(|_| task.ticket.is_some()).unwrap_or_else(Blobs::in_memory);
        let in_team = task.ticket.as_ref().filter(|_| task.era > 0);
        let link =
            in_team.map(|ticket| self.links.open(ticket.job, task.era, || self.tables.empty()));
        let assignment = Assignment {
            link: link.as_deref(),
            way: Way::try_from(task.way)
                .map_err(|_| Mishap::of("this worker does not know that way"))?,
            is_cold: task.cold,
            is_long: task.memory > 0,
            workbench: self,
            blobs: &blobs,
            control,
        };
        match catch_unwind(AssertUnwindSafe(|| of_unit(unit).compute(&assignment))) {
            Ok(result) => result.map_err(Mishap::of),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref().copied()).unwrap_or("unknown");
                Err(Mishap::of(format!("a panic: {text}")))
            }
        }
    }
}
