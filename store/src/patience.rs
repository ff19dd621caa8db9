//! When a write fails, as on a full disk, sled may wake a thread that waits for it before it has noted
//! the failure. That thread then waits for ever. So no thread of ours waits for sled itself.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// Nothing is lost with a database that is not closed: every commit was synced.
const WAIT_FOR_CLOSING: Duration = Duration::from_secs(2);

/// Tries `action` on another thread, and on one more whenever none has ended for a while. A later
/// try finds the failure noted.
pub(crate) fn first_to_end<T, F>(action: impl Fn() -> F) -> io::Result<T>
where
    T: Send + 'static,
    F: FnOnce() -> io::Result<T> + Send + 'static,
{
    let (sender, ended) = mpsc::channel();
    let mut wait = FIRST_WAIT;
    loop {
        let action = action();
        let sender = sender.clone();
        std::thread::Builder::new().spawn(move || sender.send(crate::disk::guarded(action)))?;
        if let Ok(result) = ended.recv_timeout(wait) {
            return result;
        }
        wait *= 2;
    }
}

/// sled's threads keep its `file` locked for a moment after a database is dropped, which a process
/// that opens it again would take for another holder.
pub(crate) fn wait_until_closed(file: &Path) {
    let Ok(file) = File::open(file) else { return };
    let started = Instant::now();
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
        && started.elapsed() < WAIT_FOR_CLOSING
    {
        std::thread::sleep(Duration::from_millis(1));
    }
    // A child that is being started may share the descriptor, and so outlive its closing.
    let _ = file.unlock();
}

/// A value that is dropped on another thread, which is not waited for long.
pub(crate) struct Closing<T: Send + 'static>(Option<T>);

impl<T: Send> Closing<T> {
    pub(crate) fn new(value: T) -> Closing<T> {
        Closing(Some(value))
    }

    pub(crate) fn into_inner(mut self) -> T {
        self.0.take().expect("it is there until it is dropped")
    }
}

impl<T: Send> std::ops::Deref for Closing<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl<T: Send> Drop for Closing<T> {
    fn drop(&mut self) {
        let Some(value) = self.0.take() else { return };
        let (sender, closed) = mpsc::channel::<()>();
        // The value is dropped first, and then the sender.
        let both = (value, sender);
        if std::thread::Builder::new().spawn(move || drop(both)).is_ok() {
            let _ = closed.recv_timeout(WAIT_FOR_CLOSING);
        }
    }
}
