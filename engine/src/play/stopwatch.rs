//! Time that does not pass while this process is suspended, which is no player's fault.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);
/// No load keeps a sleeping thread from its tick for so long.
const SUSPENSION: Duration = Duration::from_secs(1);

/// When it was last read, and what it showed.
pub(super) struct Stopwatch(Mutex<(Instant, Duration)>);

impl Stopwatch {
    /// It runs for as long as `work` does.
    pub(super) fn during<T>(work: impl FnOnce(&Stopwatch) -> T) -> T {
        let stopwatch = &Stopwatch(Mutex::new((Instant::now(), Duration::ZERO)));
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    stopwatch.read();
                }
            });
            work(stopwatch)
        })
    }

    pub(super) fn read(&self) -> Duration {
        let (last, shown) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let passed = now - std::mem::replace(last, now);
        if passed < SUSPENSION {
            *shown += passed;
        }
        *shown
    }
}
