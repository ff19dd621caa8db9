//! The lines of a hash table that takes its memory as it fills.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::pages::{Line, Pages};

const INITIAL_LINES: usize = 1 << 12;

/// It grows by linear hashing: each new line takes over some entries of one old line, so there is never
/// a long pause. A reader may miss an entry that is being moved.
pub(crate) struct Growing {
    pages: Pages,
    /// How many lines are in use. It only rises.
    len: AtomicUsize,
    growing: Mutex<()>,
}

impl Growing {
    pub(crate) fn new(memory: usize) -> io::Result<Growing> {
        let pages = Pages::reserve((memory / size_of::<Line>()).max(1))?;
        let len = pages.lines().len().min(INITIAL_LINES).into();
        Ok(Growing { pages, len, growing: Mutex::new(()) })
    }

    pub(crate) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn line(&self, hash: u64) -> &Line {
        let len = self.len.load(Relaxed);
        let half = len.next_power_of_two() / 2;
        let at = hash as usize & (2 * half).saturating_sub(1);
        &self.pages.lines()[if at < len { at } else { at - half }]
    }

    /// Grows to `len` lines or to its limit, unless another thread is doing so. `split` is given an old
    /// line, a new one, and the bit of the hash that the entries which must move have.
    pub(crate) fn grow(&self, len: usize, split: impl Fn(&Line, &Line, u64)) {
        let Ok(_only_grower) = self.growing.try_lock() else { return };
        let lines = self.pages.lines();
        for new in self.len()..lines.len().min(len) {
            let half = (new + 1).next_power_of_two() / 2;
            split(&lines[new - half], &lines[new], half as u64);
            self.len.store(new + 1, Relaxed);
        }
    }
}
