use std::panic::{AssertUnwindSafe, catch_unwind};

use qfarm_engine::perft::{CountError, Tree};
use qfarm_engine::{Control, InstructionSet};
use qfarm_proto::pb::{Answer, CountUnit, Counts, Method, Task, Way, unit};

use crate::{Settings, WorkerError};

/// What this worker can compute.
pub(crate) const METHODS: [Method; 1] = [Method::Tree];

pub(crate) struct Computer {
    tree: Tree,
    /// The size of the table that a cold task gets for itself.
    cold_memory: usize,
    instructions: InstructionSet,
}

impl Computer {
    pub(crate) fn new(settings: &Settings) -> Result<Computer, WorkerError> {
        let &Settings { memory, threads, instructions, .. } = settings;
        let tree = Tree::new(memory, instructions);
        let tree = tree.map_err(|error| WorkerError::Resources(error.to_string()))?;
        Ok(Computer { tree, cold_memory: memory / 8 / threads.max(1), instructions })
    }

    /// Runs on the current rayon pool. A panic costs the task, and not the worker.
    pub(crate) fn answer(&self, task: &Task, control: &Control) -> Result<Answer, String> {
        let compute = || match task.unit.as_ref().and_then(|unit| unit.kind.as_ref()) {
            Some(unit::Kind::Count(unit)) => self.count(unit, task, control).map(Answer::from),
            None => Err("this worker does not know that kind of unit".to_owned()),
        };
        catch_unwind(AssertUnwindSafe(compute)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(format!("a panic: {}", text.or(panic.downcast_ref().copied()).unwrap_or("unknown")))
        })
    }

    fn count(&self, unit: &CountUnit, task: &Task, control: &Control) -> Result<Counts, String> {
        let (Method::Tree, Ok(way)) = (unit.method(), Way::try_from(task.way)) else {
            return Err("this worker does not know that method or way".to_owned());
        };
        let positions = unit.decode_positions().map_err(|error| error.to_string())?;
        // A small count must not pay for clearing a huge page.
        let memory = if unit.depth <= 4 { self.cold_memory.min(1 << 18) } else { self.cold_memory };
        let cold = task.cold.then(|| Tree::new(memory, self.instructions));
        let cold = cold.transpose().map_err(|error| error.to_string())?;
        let tree = cold.as_ref().unwrap_or(&self.tree);
        let counts = match way {
            Way::First => tree.count_each(&positions, unit.depth, control),
            Way::Second => tree.recount_each(&positions, unit.depth, control),
        };
        match counts {
            Ok(counts) => Ok(Counts::new(&counts)),
            Err(CountError::Overflow) => Ok(Counts::overflowed()),
            Err(error) => Err(error.to_string()),
        }
    }
}
