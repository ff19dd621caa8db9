//! The tables that a worker keeps warm from one unit to the next.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use qfarm_engine::InstructionSet;
use qfarm_engine::perft::Tree;
use qfarm_engine::search::Search;

/// Each is made when it is first needed. The first may take all the memory; once the other is needed
/// too, both start again with half.
pub(crate) struct Tables {
    memory: usize,
    instructions: InstructionSet,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    tree: Option<Arc<Tree>>,
    search: Option<Arc<Search>>,
    is_shared: bool,
}

impl Tables {
    pub(crate) fn new(memory: usize, instructions: InstructionSet) -> Tables {
        Tables { memory, instructions, made: Mutex::default() }
    }

    pub(crate) fn tree(&self) -> io::Result<Arc<Tree>> {
        let Made { tree, search, is_shared } =
            &mut *self.made.lock().unwrap_or_else(PoisonError::into_inner);
        self.get(tree, search, is_shared, Tree::new)
    }

    pub(crate) fn search(&self) -> io::Result<Arc<Search>> {
        let Made { tree, search, is_shared } =
            &mut *self.made.lock().unwrap_or_else(PoisonError::into_inner);
        self.get(search, tree, is_shared, Search::new)
    }

    fn get<T, U>(
        &self,
        wanted: &mut Option<Arc<T>>,
        other: &mut Option<U>,
        is_shared: &mut bool,
        make: fn(usize, InstructionSet) -> io::Result<T>,
    ) -> io::Result<Arc<T>> {
        if let Some(table) = wanted {
            return Ok(table.clone());
        }
        *is_shared = *is_shared || other.take().is_some();
        let memory = if *is_shared { self.memory / 2 } else { self.memory };
        Ok(wanted.insert(Arc::new(make(memory, self.instructions)?)).clone())
    }
}
