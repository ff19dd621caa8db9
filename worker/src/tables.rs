//! The tables that a worker keeps warm from one unit to the next.

use std::any::Any;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qfarm_engine::InstructionSet;
use qfarm_engine::perft::Tree;
use qfarm_engine::search::Search;
use qfarm_engine::solve::Prover;

/// A loan of at most this share of the memory leaves the tables as they are.
const SMALL_LOAN: usize = 16;

/// Each is made when it is first needed. The first may take all the memory; once another is needed
/// too, all start again with equal shares.
pub(crate) struct Tables {
    memory: usize,
    instructions: InstructionSet,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    tables: [Option<Arc<dyn Any + Send + Sync>>; 3],
    was_needed: [bool; 3],
    lent: usize,
}

/// Memory that the tables do without for as long as this lives.
pub(crate) struct Loan<'a>(&'a Tables, usize);

impl Tables {
    pub(crate) fn new(memory: usize, instructions: InstructionSet) -> Tables {
        Tables { memory, instructions, made: Mutex::default() }
    }

    pub(crate) fn tree(&self) -> io::Result<Arc<Tree>> {
        self.get(0, Tree::new)
    }

    pub(crate) fn search(&self) -> io::Result<Arc<Search>> {
        self.get(1, Search::new)
    }

    pub(crate) fn prover(&self) -> io::Result<Arc<Prover>> {
        self.get(2, Prover::new)
    }

    pub(crate) fn lend(&self, bytes: usize) -> Option<Loan<'_>> {
        (bytes > self.memory / SMALL_LOAN).then(|| {
            let mut made = self.made();
            (made.tables, made.lent) = (Default::default(), made.lent + bytes);
            Loan(self, bytes)
        })
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get<T: Any + Send + Sync>(
        &self,
        slot: usize,
        make: fn(usize, InstructionSet) -> io::Result<T>,
    ) -> io::Result<Arc<T>> {
        let mut made = self.made();
        if let Some(table) = made.tables[slot].clone().and_then(|table| table.downcast().ok()) {
            return Ok(table);
        }
        if !std::mem::replace(&mut made.was_needed[slot], true) {
            made.tables = Default::default();
        }
        let shares = made.was_needed.iter().filter(|&&was_needed| was_needed).count();
        let free = self.memory.saturating_sub(made.lent).max(self.memory / SMALL_LOAN);
        let table = Arc::new(make(free / shares, self.instructions)?);
        made.tables[slot] = Some(table.clone());
        Ok(table)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut made = self.0.made();
        (made.tables, made.lent) = (Default::default(), made.lent - self.1);
    }
}
