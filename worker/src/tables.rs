//! The tables that a worker keeps warm from one unit to the next.

use std::any::Any;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qfarm_engine::InstructionSet;
use qfarm_engine::perft::Tree;
use qfarm_engine::search::{Evaluation, Search};
use qfarm_engine::solve::Prover;

/// A loan of at most this share of the memory leaves the tables as they are.
const SMALL_LOAN: usize = 16;
/// Beyond so many tables, a new one takes the place of the one that was needed longest ago.
const MOST_TABLES: usize = 5;

/// Each is made when it is first needed. The first may take all the memory; once another is needed
/// too, all start again with equal shares.
pub(crate) struct Tables {
    memory: usize,
    instructions: InstructionSet,
    made: Mutex<Made>,
}

#[derive(PartialEq)]
enum Kind {
    Tree,
    Prover,
    /// The scores of two evaluations never share a table.
    Search(Evaluation),
}

#[derive(Default)]
struct Made {
    /// Those that were needed, the latest last.
    tables: Vec<(Kind, Option<Arc<dyn Any + Send + Sync>>)>,
    lent: usize,
}

impl Made {
    fn empty(&mut self) {
        self.tables.iter_mut().for_each(|it| it.1 = None);
    }
}

/// Memory that the tables do without for as long as this lives.
pub(crate) struct Loan<'a>(&'a Tables, usize);

impl Tables {
    pub(crate) fn new(memory: usize, instructions: InstructionSet) -> Tables {
        Tables { memory, instructions, made: Mutex::default() }
    }

    pub(crate) fn tree(&self) -> io::Result<Arc<Tree>> {
        self.get(Kind::Tree, Tree::new)
    }

    pub(crate) fn search(&self, evaluation: Evaluation) -> io::Result<Arc<Search>> {
        self.get(Kind::Search(evaluation.clone()), |memory, instructions| {
            Ok(Search::new(memory, instructions)?.with(evaluation))
        })
    }

    pub(crate) fn prover(&self) -> io::Result<Arc<Prover>> {
        self.get(Kind::Prover, Prover::new)
    }

    pub(crate) fn lend(&self, bytes: usize) -> Option<Loan<'_>> {
        (bytes > self.memory / SMALL_LOAN).then(|| {
            let mut made = self.made();
            made.empty();
            made.lent += bytes;
            Loan(self, bytes)
        })
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get<T: Any + Send + Sync>(
        &self,
        kind: Kind,
        make: impl FnOnce(usize, InstructionSet) -> io::Result<T>,
    ) -> io::Result<Arc<T>> {
        let mut made = self.made();
        let known = made.tables.iter().position(|it| it.0 == kind);
        let kept = known.and_then(|at| made.tables.remove(at).1?.downcast().ok());
        if known.is_none() && made.tables.len() < MOST_TABLES {
            made.empty();
        } else if known.is_none() {
            made.tables.remove(0);
        }
        let free = self.memory.saturating_sub(made.lent).max(self.memory / SMALL_LOAN);
        let table = match kept {
            Some(table) => table,
            None => Arc::new(make(free / (made.tables.len() + 1), self.instructions)?),
        };
        made.tables.push((kind, Some(table.clone())));
        Ok(table)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut made = self.0.made();
        made.empty();
        made.lent -= self.1;
    }
}
