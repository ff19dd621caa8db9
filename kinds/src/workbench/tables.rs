//! The tables that a worker keeps warm from one unit to the next.

use std::any::Any;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A loan of at most the memory divided by this leaves the tables as they are.
const SMALL_LOAN: usize = 16;
/// Beyond so many tables, a new one takes the place of the one that was needed longest ago.
const MOST_TABLES: usize = 5;

/// Each is made when it is first needed. The first may take all the memory; once another is needed
/// too, all start again with equal shares.
pub(crate) struct Tables {
    memory: usize,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// Those that were needed, the latest last.
    slots: Vec<Slot>,
    lent: usize,
}

struct Slot {
    name: String,
    table: Option<Arc<dyn Any + Send + Sync>>,
}

impl Shelf {
    fn empty(&mut self) {
        for slot in &mut self.slots {
            slot.table = None;
        }
    }
}

/// Memory that the tables do without for as long as this lives.
pub(crate) struct Loan<'a> {
    tables: &'a Tables,
    bytes: usize,
}

impl Tables {
    pub(super) fn new(memory: usize) -> Tables {
        Tables { memory, shelf: Mutex::default() }
    }

    /// The table with `name`. If there is none, `make` is given the bytes for it.
    pub(crate) fn get<T: Any + Send + Sync>(
        &self,
        name: &str,
        make: impl FnOnce(usize) -> io::Result<T>,
    ) -> io::Result<Arc<T>> {
        let mut shelf = self.shelf();
        let known = shelf.slots.iter().position(|slot| slot.name == name);
        let kept = known.and_then(|at| shelf.slots.remove(at).table?.downcast().ok());
        if known.is_none() && shelf.slots.len() < MOST_TABLES {
            shelf.empty();
        } else if known.is_none() {
            shelf.slots.remove(0);
        }
        let free = self.memory.saturating_sub(shelf.lent).max(self.memory / SMALL_LOAN);
        let table = match kept {
            Some(table) => table,
            None => Arc::new(make(free / (shelf.slots.len() + 1))?),
        };
        shelf.slots.push(Slot { name: name.to_owned(), table: Some(table.clone()) });
        Ok(table)
    }

    pub(super) fn empty(&self) {
        self.shelf().empty();
    }

    pub(crate) fn lend(&self, bytes: usize) -> Option<Loan<'_>> {
        (bytes > self.memory / SMALL_LOAN).then(|| {
            let mut shelf = self.shelf();
            shelf.empty();
            shelf.lent += bytes;
            Loan { tables: self, bytes }
        })
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut shelf = self.tables.shelf();
        shelf.empty();
        shelf.lent -= self.bytes;
    }
}
