//! Long computations: other threads run meanwhile, and Ctrl-C stops them.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use qfarm_engine::Control;

/// How often Python's signal handlers get their turn.
pub(crate) const SIGNAL_POLL: Duration = Duration::from_millis(50);
/// For the searches, which recurse.
const STACK_BYTES: usize = 16 << 20;

/// Runs `work` on so many threads, which end with it: lasting ones would be missing after a fork. If a signal
/// handler raises an exception, the work's control is cancelled.
pub(crate) fn compute<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Control) -> T + Send,
) -> PyResult<T> {
    py.detach(|| {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool =
            pool.map_err(|why| PyRuntimeError::new_err(format!("cannot start threads: {why}")))?;
        let control = &Control::new();
        let (sender, result) = mpsc::channel();
        pool.in_place_scope(|scope| {
            // Nobody listens after an interruption.
            scope.spawn(move |_| drop(sender.send(work(control))));
            loop {
                match result.recv_timeout(SIGNAL_POLL) {
                    Ok(value) => return Ok(value),
                    Err(RecvTimeoutError::Timeout) => {
                        heed_signals().inspect_err(|_| control.cancel())?
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the computation has failed"));
                    }
                }
            }
        })
    })
}

/// For a thread that has let go of the interpreter.
pub(crate) fn heed_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}
