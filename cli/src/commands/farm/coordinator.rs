//! `coordinator`: a farm's centre, serving until it is stopped.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use qfarm_client::{
    Error, Result, TOKEN, VIEW_TOKEN, WORKER_TOKEN, memory_budget, referee, serve_owner, token,
    with_causes,
};
use qfarm_coordinator::{Coordinator, Mode, Settings, Token, Tokens};
use qfarm_kinds::SCHEMA;
use qfarm_store::{Store, StoreError};
use qfarm_web::site::{Access, Role};
use qfarm_worker::Order;
use tracing::instrument::WithSubscriber;

use crate::asking::Terminal;
use crate::options::access::ServerTls;
use crate::options::farm::{BlobOptions, StoreOptions};
use crate::options::values::{address, parse_size, up_to};
use crate::serving::listen::bind;
use crate::serving::pages::{Offer, Pages, SEATS, TOKEN_ADVICE, needs_token};
use crate::terminal::log::LogOptions;
use crate::terminal::signals::Signals;

/// A coordinator that was just killed holds its store for a moment more.
const PREDECESSOR: Duration = Duration::from_secs(2);

const OPEN_FILES: u64 = 32_768;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm coordinator --store farm
  qfarm coordinator --store farm --listen 0.0.0.0:7410 --token-file admin.token \\
      --worker-token-file worker.token --tls-cert cert.pem --tls-key key.pem

It computes no job itself: start `qfarm worker --coordinator URL` for that.")]
pub(crate) struct Arguments {
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    blobs: BlobOptions,
    /// Serve gRPC here; beyond loopback that needs a token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7410", value_parser = address)]
    listen: SocketAddr,
    /// Serve the dashboard, the board, /metrics and /healthz here [default: 127.0.0.1:7411, if it is free]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    /// How many searches of one thread the board's visitors may run here at a time
    #[arg(long, value_name = "N", default_value_t = SEATS as u32, value_parser = up_to(256))]
    board_searches: u32,
    /// How long a worker may be silent or make no progress before its units go to others
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = lease_time)]
    lease: Duration,
    /// The share of a proven worker's answers that is checked, 0 to 1; 0 turns spot checks off
    #[arg(long, value_name = "SHARE", default_value = "0.01", value_parser = share)]
    spot_checks: f64,
    /// The most memory for the store's cache, and for a job's own --split [default: half of all]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    #[command(flatten)]
    pub(crate) log: LogOptions,
    /// A file with the token that allows everything [default: the value of QFARM_TOKEN]
    #[arg(long, value_name = "FILE", env = "QFARM_TOKEN_FILE", help_heading = "Access")]
    token_file: Option<PathBuf>,
    /// A file with the token that allows only computing [default: the value of QFARM_WORKER_TOKEN]
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    worker_token_file: Option<PathBuf>,
    /// A file with the token that allows only looking at the dashboard, the board and /metrics [default: the value of QFARM_VIEW_TOKEN]
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    view_token_file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Access")]
    tls: ServerTls,
}

fn lease_time(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(500)..=Duration::from_secs(3600);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.ok_or("it must be a time from 500ms to 1h, such as 30s")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("it must be from 0 to 1")
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let tokens = tokens(&arguments)?;
    let tls = arguments.tls.config()?;
    let view = view_token(&arguments, tokens.as_ref())?;
    let path = arguments.store.path()?;
    let mut settings = Settings::new(Mode::Farm);
    settings.lease = arguments.lease;
    settings.spot_checks = arguments.spot_checks;
    settings.blobs.clone_from(&arguments.blobs.location);
    let memory = memory_budget(arguments.memory);
    settings.split_memory = memory / 2;

    // Each worker takes a connection, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(OPEN_FILES) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    // Workers queue at an open port while a large store opens; at a closed one they would back off.
    let early = bind(arguments.listen);
    let store = match &path {
        Some(path) => open_store(path, memory / 2).await?,
        None => Store::in_memory(&SCHEMA),
    };
    let mut signals = Signals::catch()?;
    let grpc = early.or_else(|_| bind(arguments.listen))?;
    let address = grpc.local_addr().map_err(Error::failed)?;
    let encrypted = tls.is_some();
    let full = tokens.as_ref().map(|tokens| tokens.full.clone());
    let role = Role::Coordinator { address, is_encrypted: encrypted };
    let mut offer = Offer::new(role, Access { full, view, ..Access::default() });
    offer.searches.seats = arguments.board_searches as usize;
    offer.tls = arguments.tls.for_pages();
    let open = |address| Pages::open(address, offer);
    let dashboard = match arguments.http {
        Some(address) => Some(open(address)?),
        None => open(([127, 0, 0, 1], 7411).into())
            .inspect_err(|why| tracing::warn!("no dashboard, /metrics or /healthz: {why}"))
            .ok(),
    };
    let mut coordinator = Coordinator::start(store, settings).map_err(Error::failed)?;
    if let Some(path) = &path {
        serve_owner(&mut coordinator, path, &Terminal::default());
    }
    if let Some(dashboard) = dashboard {
        tracing::info!("dashboard at {}/", dashboard.url);
        tracing::info!("board at {}/board", dashboard.url);
        tracing::info!("health at {}/healthz", dashboard.url);
        dashboard.show(&mut coordinator)?;
    }
    let served = coordinator.serve(grpc, tokens, tls).await;
    served.map_err(|why| Error::Usage(format!("cannot set up TLS: {}", with_causes(&*why))))?;
    if !encrypted && !address.ip().is_loopback() {
        tracing::warn!("without --tls-cert, tokens cross the network unencrypted");
    }
    tracing::info!("listening on {}://{address}", if encrypted { "https" } else { "http" });

    // The referee's comings and goings are no news.
    let (_orders, orders) = tokio::sync::watch::channel(Order::Work);
    let referee = qfarm_worker::run(coordinator.connect(), referee(), orders);
    tokio::select! {
        biased;
        fatal = coordinator.failed() => return Err(Error::Failed(format!(
            "{fatal}; every answer that was acknowledged is in the store"
        ))),
        Err(error) = referee.with_subscriber(tracing::Dispatch::none()) => return Err(Error::failed(error)),
        _ = signals.next() => {}
    }
    coordinator.stop().await.map_err(Error::failed)?;
    tracing::info!("stopped");
    Ok(())
}

fn tokens(arguments: &Arguments) -> Result<Option<Tokens>> {
    let full = token(arguments.token_file.as_deref(), &[TOKEN])?;
    let worker = token(arguments.worker_token_file.as_deref(), &[WORKER_TOKEN])?;
    let mut addresses = [Some(arguments.listen), arguments.http].into_iter().flatten();
    let exposed = addresses.find(|address| !address.ip().to_canonical().is_loopback());
    match (full, worker, exposed) {
        (Some(full), Some(worker), _) if full.reveal() == worker.reveal() => {
            Err(Error::usage("the workers' token must differ from the one that allows everything"))
        }
        (Some(full), worker, _) => Ok(Some(Tokens { full, worker })),
        (None, _, Some(address)) => Err(needs_token(address)),
        (None, Some(_), None) => Err(Error::Usage(format!(
            "a workers' token needs a full token beside it: {TOKEN_ADVICE}"
        ))),
        (None, None, None) => Ok(None),
    }
}

fn view_token(arguments: &Arguments, others: Option<&Tokens>) -> Result<Option<Token>> {
    let Some(view) = token(arguments.view_token_file.as_deref(), &[VIEW_TOKEN])? else {
        return Ok(None);
    };
    let mut others =
        others.into_iter().flat_map(|tokens| [&tokens.full].into_iter().chain(&tokens.worker));
    if others.any(|other| other.reveal() == view.reveal()) {
        return Err(Error::usage("the view token must differ from the others"));
    }
    Ok(Some(view))
}

async fn open_store(path: &Path, memory: usize) -> Result<Store> {
    let started = Instant::now();
    loop {
        match Store::open(path, memory, &SCHEMA) {
            Err(StoreError::Held { .. }) if started.elapsed() < PREDECESSOR => {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            opened => return opened.map_err(Error::failed),
        }
    }
}
