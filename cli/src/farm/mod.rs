//! A command's way to a coordinator: a remote one, the process that holds the store, or its own.

mod local;
pub(crate) mod remote;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use qfarm_coordinator::Coordinator;
use qfarm_proto::pb::{GetRequest, Network};
use qfarm_proto::{Backoff, Connection, explain, is_transient};
use qfarm_worker::{Order, WorkerError};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tonic::{Response, Status};

pub(crate) use self::local::{StoreOptions, referee, serve_owner};
use crate::error::{Error, Result};
use crate::follow::Finished;
use crate::output::note;
use crate::resources::{Resources, host_name};
use crate::security::{Credentials, TOKEN, VIEW_TOKEN, token};
use crate::signals::Signals;
use crate::telemetry::Dashboard;

/// How long a coordinator is waited for by a command that has no job there yet.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long an interrupted command waits to hear how far its job has got.
const LAST_LOOK: Duration = Duration::from_millis(500);

#[derive(Args)]
pub(crate) struct FarmOptions {
    #[command(flatten, next_help_heading = "Where")]
    store: StoreOptions,
    /// Use the farm at this address, such as http://127.0.0.1:7410 [default: QFARM_COORDINATOR]
    #[arg(long, value_name = "URL", global = true, help_heading = "Where")]
    coordinator: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
}

impl FarmOptions {
    /// A flag goes before the environment, so `--store` never ends up at a farm by accident.
    fn url(&self) -> Option<String> {
        let from_environment =
            || std::env::var("QFARM_COORDINATOR").ok().filter(|_| !self.store.is_given());
        self.coordinator.clone().or_else(from_environment).filter(|url| !url.is_empty())
    }

    pub(crate) fn is_remote(&self) -> bool {
        self.url().is_some()
    }

    /// The port for a local job's dashboard.
    pub(crate) fn dashboard(&self, address: SocketAddr) -> Result<Dashboard> {
        if self.is_remote() {
            return Err(Error::usage(
                "--http is for a local job: the coordinator has its own dashboard",
            ));
        }
        let file = self.credentials.token_file.as_deref();
        let tokens = [token(file, &[TOKEN])?, token(None, &[VIEW_TOKEN])?];
        Dashboard::open(address, tokens.into_iter().flatten().collect(), "local")
    }

    pub(crate) fn check_detach(&self, detach: bool) -> Result<()> {
        if detach && self.url().is_none() {
            return Err(Error::usage("--detach needs --coordinator: here nobody would carry on"));
        }
        Ok(())
    }

    /// A mistyped path must not pass for an empty, healthy store.
    pub(crate) fn check_store_exists(&self) -> Result<()> {
        match self.store.path() {
            Ok(Some(path)) if self.url().is_none() && self.store.is_given() && !path.exists() => {
                Err(Error::Usage(format!("there is no store at {}", path.display())))
            }
            _ => Ok(()),
        }
    }
}

enum Place {
    Remote(String),
    /// With no folder, nothing is kept.
    Local(Option<PathBuf>),
}

pub(crate) struct Farm {
    place: Place,
    /// For this machine's worker. A remote farm is lent none.
    worker: qfarm_worker::Settings,
    /// In its place, for a match with outside engines. This one is lent to any farm.
    pub(crate) host: Option<qfarm_worker::Settings>,
    /// Those of the question, in case it must be asked again.
    pub(crate) networks: Vec<Network>,
    link: Link,
    links: u32,
    dashboard: Option<Dashboard>,
    /// The job that is being waited for.
    job: Option<u64>,
    /// That job as it was last seen, and when the wait for it began.
    pub(crate) seen: Option<(Finished, Instant)>,
}

/// One connection, with all that this process runs for it.
struct Link {
    connection: Connection,
    own: Option<Coordinator>,
    workers: JoinSet<Result<(), WorkerError>>,
    orders: watch::Sender<Order>,
}

impl Link {
    fn new(connection: Connection, own: Option<Coordinator>) -> Link {
        Link { connection, own, workers: JoinSet::new(), orders: watch::Sender::new(Order::Work) }
    }

    /// Waits until something that this process runs has given up.
    async fn failure(&mut self) -> Error {
        let coordinator = async {
            match &mut self.own {
                Some(coordinator) => coordinator.failed().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            fatal = coordinator => Error::failed(fatal),
            Some(ended) = self.workers.join_next() => match ended {
                Ok(Err(error)) => Error::failed(error),
                _ => Error::failed("this machine's worker has stopped"),
            },
        }
    }

    /// Finished answers are handed in first.
    async fn close(mut self) -> Result<()> {
        self.orders.send_replace(Order::Stop);
        while self.workers.join_next().await.is_some() {}
        match self.own {
            Some(coordinator) => coordinator.stop().await.map_err(Error::failed),
            None => Ok(()),
        }
    }
}

/// A holder that was suspended, as by Ctrl-Z, still accepts connections.
async fn remark_on_silence(is_guest: bool) -> std::convert::Infallible {
    if is_guest {
        tokio::time::sleep(Duration::from_secs(3)).await;
        note!("waiting for the process that holds the store");
    }
    std::future::pending().await
}

/// Runs `command` on the farm that `options` name, and shuts down in order however it ends.
pub(crate) async fn with_farm<T>(
    options: &FarmOptions,
    resources: &Resources,
    command: impl AsyncFnOnce(&mut Farm) -> Result<T>,
) -> Result<T> {
    with_farm_or(options, resources, command, |_| Ok(())).await
}

/// The same. If it is interrupted while it waits for a job, `interrupted` gets that job as it stands.
pub(crate) async fn with_farm_or<T>(
    options: &FarmOptions,
    resources: &Resources,
    command: impl AsyncFnOnce(&mut Farm) -> Result<T>,
    interrupted: impl FnOnce(&Finished) -> Result<()>,
) -> Result<T> {
    let mut signals = Signals::catch()?;
    let mut farm = tokio::select! {
        farm = Farm::open(options, resources) => farm?,
        _ = signals.next() => return Err(Error::Interrupted(String::new())),
    };
    let result = tokio::select! {
        result = command(&mut farm) => Some(result),
        _ = signals.next() => None,
    };
    let result = match result {
        Some(result) => result,
        None => farm
            .last_look()
            .await
            .as_ref()
            .map_or(Ok(()), interrupted)
            .and(Err(Error::Interrupted(farm.advice()))),
    };
    let closed = farm.link.close().await;
    result.and_then(|value| closed.map(|()| value))
}

impl Farm {
    async fn open(options: &FarmOptions, resources: &Resources) -> Result<Farm> {
        let mut worker = resources.worker(host_name());
        worker.ends_when_barred = true;
        let (place, link) = match options.url() {
            Some(url) => {
                if resources.limits_given() || options.store.is_given() {
                    note!("with a coordinator, the store, threads and memory are the farm's own");
                }
                let connection = remote::connect(&url, &options.credentials, &[TOKEN])?;
                (Place::Remote(url), Link::new(connection, None))
            }
            None => {
                let path = options.store.path()?;
                worker.scratch = worker.scratch.or(path.as_ref().map(|path| path.join("scratch")));
                let link = local::link(path.as_deref(), worker.memory).await?;
                (Place::Local(path), link)
            }
        };
        Ok(Farm {
            place,
            worker,
            host: None,
            networks: Vec::new(),
            link,
            links: 0,
            dashboard: None,
            job: None,
            seen: None,
        })
    }

    /// Makes a call, again and again if it fails on the way.
    pub(crate) async fn call<T>(
        &mut self,
        call: impl AsyncFn(Connection) -> Result<Response<T>, Status>,
    ) -> Result<T> {
        let (started, links, mut backoff) = (Instant::now(), self.links, Backoff::default());
        loop {
            let tried = Instant::now();
            let is_guest = self.link.own.is_none() && !self.is_remote();
            let status = tokio::select! {
                reply = call(self.link.connection.clone()) => match reply {
                    Ok(reply) => return Ok(reply.into_inner()),
                    Err(status) if is_transient(&status) => status,
                    Err(status) => return Err(status.into()),
                },
                error = self.link.failure() => return Err(error),
                never = remark_on_silence(is_guest) => match never {},
            };
            let why = explain(&status);
            match &self.place {
                _ if self.link.own.is_some() => return Err(self.link.failure().await),
                Place::Remote(url) if self.job.is_none() && started.elapsed() > PATIENCE => {
                    return Err(Error::Failed(format!(
                        "cannot reach the coordinator at {url}: {why}"
                    )));
                }
                Place::Remote(url) => {
                    if self.job.is_some() && self.links == links {
                        note!("lost the coordinator at {url} ({why}); waiting for it");
                    }
                    tokio::time::sleep(backoff.pause()).await;
                }
                Place::Local(path) => {
                    // A holder that has ended fails at once. One that is stopped takes a time-out.
                    if tried.elapsed() > PATIENCE {
                        let stuck =
                            "the process that holds the store does not answer; is it stopped?";
                        if self.job.is_none() {
                            return Err(Error::failed(stuck));
                        }
                        note!("{stuck}");
                    }
                    tokio::time::sleep(backoff.pause()).await;
                    self.link = local::link(path.as_deref(), self.worker.memory).await?;
                    self.serve_dashboard()?;
                }
            }
            self.links += 1;
        }
    }

    /// Changes whenever the connection had to be made again.
    pub(crate) fn links(&self) -> u32 {
        self.links
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.place, Place::Remote(_))
    }

    /// The bytes of this machine's worker, unless the farm is remote.
    pub(crate) fn own_memory(&self) -> Option<u64> {
        (!self.is_remote()).then_some(self.worker.memory as u64)
    }

    /// Serves a dashboard for as long as this process holds the store.
    pub(crate) fn show(&mut self, dashboard: Dashboard) -> Result<()> {
        match self.link.own {
            Some(_) => note!("dashboard at http://{}/", dashboard.address),
            None => note!("--http serves nothing while another process holds the store"),
        }
        self.dashboard = Some(dashboard);
        self.serve_dashboard()
    }

    fn serve_dashboard(&mut self) -> Result<()> {
        let both = self.dashboard.as_ref().zip(self.link.own.as_mut());
        both.map_or(Ok(()), |(dashboard, coordinator)| dashboard.serve(coordinator))
    }

    /// Puts this machine to work: for its own coordinator, or for a store's holder with no workers.
    pub(crate) fn lend_workers(&mut self, holder_has_none: bool) {
        let is_remote = self.is_remote();
        let Link { connection, own, workers, orders } = &mut self.link;
        if let Some(host) = &self.host {
            if workers.is_empty() {
                workers.spawn(qfarm_worker::run(
                    connection.clone(),
                    host.clone(),
                    orders.subscribe(),
                ));
            }
            return;
        }
        if is_remote || !workers.is_empty() || own.is_none() && !holder_has_none {
            return;
        }
        for settings in [self.worker.clone()].into_iter().chain(own.as_ref().map(|_| referee())) {
            workers.spawn(qfarm_worker::run(connection.clone(), settings, orders.subscribe()));
        }
    }

    /// From now on the farm is waited for without end, and an interruption says what becomes of `job`.
    pub(crate) fn advise(&mut self, job: u64) {
        self.job = Some(job);
    }

    /// The job has ended, and the command goes on to other things.
    pub(crate) fn forget_job(&mut self) {
        (self.job, self.seen) = (None, None);
    }

    /// The job that was being waited for: as it is now, or else as it was last seen.
    async fn last_look(&mut self) -> Option<Finished> {
        let (seen, since) = self.seen.take()?;
        let mut jobs = self.link.connection.jobs();
        let fresh =
            tokio::time::timeout(LAST_LOOK, jobs.get(GetRequest { id: seen.job.id, wait_ms: 0 }))
                .await;
        let job = fresh.ok().and_then(Result::ok).map_or(seen.job, Response::into_inner);
        Some(Finished { job, time: since.elapsed(), ..seen })
    }

    fn advice(&self) -> String {
        match (self.job, &self.place) {
            (None, _) | (_, Place::Local(None)) => String::new(),
            (Some(id), Place::Remote(_)) if self.host.is_none() => format!(
                "job {id} carries on at the coordinator: see `qfarm jobs wait {id}` and \
                 `qfarm jobs cancel {id}`"
            ),
            (Some(_), _) => "the same command carries on from here".into(),
        }
    }
}
