//! A way to a coordinator: a remote one, the process that holds the store, or this process's own.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use qfarm_coordinator::Coordinator;
use qfarm_proto::pb::{Job, Network};
use qfarm_proto::{Backoff, Connection, explain, is_transient};
use tonic::{Response, Status};

use crate::error::{Error, Result};
use crate::link::Link;
use crate::observer::Observer;
use crate::resources::{Resources, host_name};
use crate::security::{Credentials, TOKEN};
use crate::{local, remote};

/// How long a coordinator is waited for by a caller that has no job there yet.
const PATIENCE: Duration = Duration::from_secs(5);
/// After this long, a holder's silence is remarked on.
const SILENCE: Duration = Duration::from_secs(3);

/// Where a farm is.
#[derive(Clone)]
pub enum Place {
    /// At a coordinator that is reached over a network.
    Remote {
        /// Such as `http://127.0.0.1:7410`.
        url: String,
        /// How to get in.
        credentials: Credentials,
    },
    /// On this machine, with the store in this folder. With no folder, nothing is kept.
    Local(Option<PathBuf>),
}

/// A job that is done, or whose caller has stopped waiting.
pub struct Finished {
    /// As it was last seen.
    pub job: Job,
    /// The units that were in the store when this caller came to the job.
    pub units_reused: u64,
    /// How long it was waited for.
    pub time: Duration,
}

/// The wait for a job.
pub(crate) struct Wait {
    /// As it was last seen.
    pub(crate) job: Job,
    pub(crate) units_reused: u64,
    pub(crate) started: Instant,
}

type Attachment = Box<dyn Fn(&mut Coordinator) -> Result<()> + Send + Sync>;

/// A farm that can be asked. It must be [closed](Farm::close), so that finished answers are kept.
pub struct Farm {
    pub(crate) place: Place,
    pub(crate) observer: Arc<dyn Observer>,
    pub(crate) link: Link,
    /// How often the connection had to be made again.
    pub(crate) reconnections: u32,
    /// For this machine's worker. A remote farm is lent none.
    worker: qfarm_worker::Settings,
    /// For this process's coordinator.
    blobs: Option<String>,
    /// In its place, for units that can be computed only here. This one is lent to any farm.
    pub(crate) host: Option<qfarm_worker::Settings>,
    /// Those of the question, in case it must be asked again.
    pub(crate) networks: Vec<Network>,
    attachment: Option<Attachment>,
    /// While there is one, a lost coordinator is waited for without end.
    pub(crate) wait: Option<Wait>,
}

impl Farm {
    /// A local farm computes with `resources`, and only while a job is followed.
    pub async fn open(
        place: Place,
        resources: &Resources,
        observer: Arc<dyn Observer>,
    ) -> Result<Farm> {
        let mut worker = resources.worker(host_name());
        worker.ends_when_barred = true;
        let link = match &place {
            Place::Remote { url, credentials } => {
                Link::new(remote::connect(url, credentials, &[TOKEN])?, None)
            }
            Place::Local(path) => {
                let in_store = path.as_ref().map(|path| path.join("scratch"));
                worker.equipment.scratch = worker.equipment.scratch.or(in_store);
                local::link(
                    path.as_deref(),
                    worker.equipment.memory,
                    resources.blobs.clone(),
                    &*observer,
                )
                .await?
            }
        };
        if resources.blobs.is_some() && link.own.is_none() {
            observer
                .notice("--blobs is ignored: they are where the farm's own coordinator has them");
        }
        Ok(Farm {
            place,
            observer,
            link,
            reconnections: 0,
            worker,
            blobs: resources.blobs.clone(),
            host: None,
            networks: Vec::new(),
            attachment: None,
            wait: None,
        })
    }

    /// Stops all that this process runs for the farm, in order.
    pub async fn close(self) -> Result<()> {
        self.link.close().await
    }

    /// Makes a call, again and again if it fails on the way.
    pub async fn call<T>(
        &mut self,
        call: impl AsyncFn(Connection) -> Result<Response<T>, Status>,
    ) -> Result<T> {
        let started = Instant::now();
        let reconnections = self.reconnections;
        let mut backoff = Backoff::default();
        loop {
            let tried = Instant::now();
            let is_guest = !self.is_embedded() && !self.is_remote();
            let status = tokio::select! {
                reply = call(self.link.connection.clone()) => match reply {
                    Ok(reply) => return Ok(reply.into_inner()),
                    Err(status) if is_transient(&status) => status,
                    Err(status) => return Err(status.into()),
                },
                error = self.link.failure() => return Err(error),
                never = remark_on_silence(&*self.observer), if is_guest => match never {},
            };
            if self.is_embedded() {
                return Err(self.link.failure().await);
            }
            let why = explain(&status);
            match &self.place {
                Place::Remote { url, .. } => {
                    if self.wait.is_none() && started.elapsed() > PATIENCE {
                        return Err(Error::Failed(format!(
                            "cannot reach the coordinator at {url}: {why}"
                        )));
                    }
                    if self.wait.is_some() && self.reconnections == reconnections {
                        self.notice(&format!(
                            "lost the coordinator at {url} ({why}); waiting for it"
                        ));
                    }
                    tokio::time::sleep(backoff.pause()).await;
                }
                Place::Local(path) => {
                    // A holder that has ended fails at once. One that is stopped takes a time-out.
                    if tried.elapsed() > PATIENCE {
                        let stuck =
                            "the process that holds the store does not answer; is it stopped?";
                        if self.wait.is_none() {
                            return Err(Error::failed(stuck));
                        }
                        self.notice(stuck);
                    }
                    tokio::time::sleep(backoff.pause()).await;
                    self.link = local::link(
                        path.as_deref(),
                        self.worker.equipment.memory,
                        self.blobs.clone(),
                        &*self.observer,
                    )
                    .await?;
                    self.run_attachment()?;
                }
            }
            self.reconnections += 1;
        }
    }

    /// Passes a remark to the observer.
    pub fn notice(&self, text: &str) {
        self.observer.notice(text);
    }

    /// Whether it is reached over a network.
    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Remote { .. })
    }

    /// Whether its coordinator runs in this process, just now.
    pub fn is_embedded(&self) -> bool {
        self.link.own.is_some()
    }

    /// That which calls go by just now, and this process's coordinator if it runs one.
    pub fn link(&self) -> (Connection, Option<&Coordinator>) {
        (self.link.connection.clone(), self.link.own.as_ref())
    }

    /// Calls `attachment` with this process's coordinator: now, or once it comes to hold the store.
    pub fn attach(
        &mut self,
        attachment: impl Fn(&mut Coordinator) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        self.attachment = Some(Box::new(attachment));
        self.run_attachment()
    }

    fn run_attachment(&mut self) -> Result<()> {
        match (&self.attachment, &mut self.link.own) {
            (Some(attachment), Some(coordinator)) => attachment(coordinator),
            (None, _) | (_, None) => Ok(()),
        }
    }

    /// The bytes of this machine's worker, unless the farm is remote.
    pub(crate) fn own_memory(&self) -> Option<u64> {
        (!self.is_remote()).then_some(self.worker.equipment.memory as u64)
    }

    /// Puts this machine to work: for its own coordinator, or for a store's holder with no workers.
    pub(crate) fn lend_workers(&mut self, holder_has_none: bool) {
        if self.link.has_workers() {
            return;
        }
        if let Some(host) = &self.host {
            self.link.start_worker(host.clone());
        } else if self.is_embedded() {
            self.link.start_worker(self.worker.clone());
            self.link.start_worker(local::referee());
        } else if holder_has_none && !self.is_remote() {
            self.link.start_worker(self.worker.clone());
        }
    }
}

/// A holder that was suspended, as by Ctrl-Z, still accepts connections.
async fn remark_on_silence(observer: &dyn Observer) -> Infallible {
    tokio::time::sleep(SILENCE).await;
    observer.notice("waiting for the process that holds the store");
    std::future::pending().await
}
