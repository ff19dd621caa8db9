//! One call's use of a farm, which is shut down in order however the call ends.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;
use qfarm_client::{Error, Farm, Observer, Place, Progress, Resources};
use qfarm_kinds::{of_job, of_outcome};
use qfarm_proto::pb::Job;
use serde_json::json;
use tokio::runtime::{Builder, Handle};

use crate::errors::{FarmError, of_farm};
use crate::waiting::{SIGNAL_POLL, heed_signals};

/// They only pass messages. Workers have their own.
const RUNTIME_THREADS: usize = 2;

pub(super) struct Visit {
    pub(super) place: Place,
    pub(super) resources: Resources,
    pub(super) progress: Option<Py<PyAny>>,
}

/// Passes notices to the logger, and progress to the caller's function.
#[derive(Clone)]
struct Listener {
    progress: Option<Arc<Py<PyAny>>>,
    /// What that function has raised.
    raised: Arc<Mutex<Option<PyErr>>>,
}

impl Observer for Listener {
    fn notice(&self, text: &str) {
        Python::attach(|py| {
            let logger = py
                .import("logging")
                .and_then(|logging| logging.call_method1("getLogger", ("qfarm",)));
            if let Err(error) =
                logger.and_then(|logger| logger.call_method1("warning", ("%s", text)))
            {
                error.write_unraisable(py, None);
            }
        });
    }

    fn progress(&self) -> Box<dyn Progress> {
        Box::new(self.clone())
    }
}

impl Progress for Listener {
    fn show(&mut self, job: &Job) -> Result<(), Error> {
        let Some(progress) = &self.progress else { return Ok(()) };
        Python::attach(|py| progress.call1(py, (progress_json(job),)).map(drop)).map_err(|error| {
            *self.raised.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
            Error::Interrupted(String::new())
        })
    }
}

/// What Python makes a `Progress` of.
pub(super) fn progress_json(job: &Job) -> String {
    let share = of_job(job).share_done(job).filter(|share| share.whole > 0);
    let fraction = share.map(|share| share.part as f64 / share.whole as f64);
    let found = job.outcome.as_ref().or(job.so_far.as_ref());
    let document = json!({
        "job": job.id,
        "fraction": if job.state().has_ended() { Some(1.0) } else { fraction },
        "so_far": found.map_or(String::new(), |found| of_outcome(found).words()),
    });
    document.to_string()
}

/// The store keeps threads for the life of its process. A forked child would wait for them for ever.
pub(super) fn check_not_forked(place: &Place) -> PyResult<()> {
    static USER: OnceLock<u32> = OnceLock::new();
    let has_no_store = matches!(place, Place::Remote { .. });
    match has_no_store || *USER.get_or_init(std::process::id) == std::process::id() {
        true => Ok(()),
        false => Err(FarmError::new_err(
            "this process is a fork of one that has used a local Farm: start it by \"spawn\" or \"forkserver\"",
        )),
    }
}

async fn unless_interrupted<T>(work: impl Future<Output = Result<T, Error>>) -> PyResult<T> {
    let interruption = async {
        loop {
            tokio::time::sleep(SIGNAL_POLL).await;
            if let Err(raised) = heed_signals() {
                return raised;
            }
        }
    };
    tokio::select! {
        result = work => result.map_err(of_farm),
        raised = interruption => Err(raised),
    }
}

impl Visit {
    /// `command` runs on the calling thread, where Python's signal handlers are.
    pub(super) fn run<T: Send>(
        self,
        py: Python<'_>,
        command: impl AsyncFnOnce(&mut Farm) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        check_not_forked(&self.place)?;
        if Handle::try_current().is_ok() {
            return Err(FarmError::new_err(
                "a farm cannot be asked from within a function for progress",
            ));
        }
        let listener = Listener { progress: self.progress.map(Arc::new), raised: Arc::default() };
        let observer = Arc::new(listener.clone());
        let visit = async || {
            let mut farm =
                unless_interrupted(Farm::open(self.place, &self.resources, observer)).await?;
            let result = unless_interrupted(command(&mut farm)).await;
            let closed = unless_interrupted(farm.close()).await;
            result.and_then(|value| closed.map(|()| value))
        };
        let result = py.detach(|| {
            Builder::new_multi_thread()
                .worker_threads(RUNTIME_THREADS)
                .enable_all()
                .build()?
                .block_on(visit())
        });
        listener.raised.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(result, Err)
    }
}
