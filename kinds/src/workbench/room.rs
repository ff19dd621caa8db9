//! The memory of the units that run side by side.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use qfarm_engine::Control;

const POLL: Duration = Duration::from_millis(50);

/// A worker may have more threads than its memory has room for units.
pub(crate) struct Room {
    memory: usize,
    taken: Mutex<usize>,
    freed: Condvar,
}

/// Bytes that are taken for as long as this lives.
pub(crate) struct Berth<'a> {
    room: &'a Room,
    bytes: usize,
}

impl Room {
    pub(super) fn new(memory: usize) -> Room {
        Room { memory, taken: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until there are so many bytes, or nothing else is there. `None` if `control` ends the wait.
    pub(crate) fn take(&self, bytes: usize, control: &Control) -> Option<Berth<'_>> {
        while control.proceed() {
            let mut taken = self.taken.lock().unwrap_or_else(PoisonError::into_inner);
            if *taken == 0 || *taken + bytes <= self.memory {
                *taken += bytes;
                return Some(Berth { room: self, bytes });
            }
            drop(self.freed.wait_timeout(taken, POLL));
        }
        None
    }
}

impl Drop for Berth<'_> {
    fn drop(&mut self) {
        *self.room.taken.lock().unwrap_or_else(PoisonError::into_inner) -= self.bytes;
        self.room.freed.notify_all();
    }
}
