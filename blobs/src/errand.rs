//! Waiting for the network or the disk from threads that compute.

use std::io;
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

use crate::BlobError;

const POLL: Duration = Duration::from_millis(50);
const THREADS: usize = 2;

/// Is asked now and then during a wait, which ends once it says no.
pub type Patience<'a> = &'a dyn Fn() -> bool;

/// The callers' own runtime may have one thread, and that may be the one that waits.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(THREADS).thread_name("blobs").enable_all().build()
});

/// Some work that is under way. It ends when this is dropped.
pub(crate) struct Errand<T> {
    result: Receiver<Result<T, String>>,
    task: Option<AbortHandle>,
}

impl<T: Send + 'static> Errand<T> {
    /// Work that `never_waits` is done at once, and so starts no thread.
    pub(crate) fn start(
        never_waits: bool,
        work: impl Future<Output = Result<T, String>> + Send + 'static,
    ) -> Errand<T> {
        let (sender, result) = mpsc::channel();
        let work = async move { drop(sender.send(work.await)) };
        let task = match never_waits {
            true => work.now_or_never().and(None),
            false => RUNTIME.as_ref().ok().map(|runtime| runtime.spawn(work).abort_handle()),
        };
        Errand { result, task }
    }

    /// Its result. `explain` is given the cause of a failure.
    pub(crate) fn finish(
        self,
        patience: Patience<'_>,
        explain: impl FnOnce(String) -> BlobError,
    ) -> Result<T, BlobError> {
        while patience() {
            match self.result.recv_timeout(POLL) {
                Ok(result) => return result.map_err(explain),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(explain("the thread for it has failed".into()));
                }
            }
        }
        Err(BlobError::Cancelled)
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}
