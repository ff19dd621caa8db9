//! `worker`: computing for a coordinator until it is stopped.

use std::net::SocketAddr;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use clap::Args;
use qfarm_client::{Error, Result, TOKEN, WORKER_TOKEN, connect, default_scratch, host_name};
use qfarm_proto::{Invalid, MAX_NAME_LENGTH, check_worker_name};
use qfarm_text::figures::{count_of, mebibytes};
use qfarm_worker::Order;
use tokio::sync::watch;
use xxhash_rust::xxh3::xxh3_64;

use crate::options::access::AccessOptions;
use crate::options::resources::ResourceOptions;
use crate::options::values::address;
use crate::serving::listen::bind;
use crate::serving::telemetry;
use crate::terminal::log::LogOptions;
use crate::terminal::signals::{Signals, Stop};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm worker --coordinator http://127.0.0.1:7410
  qfarm worker --coordinator https://head:7410 --token-file worker.token --tls-ca ca.pem

It waits for a coordinator that is not up. Ctrl-C finishes the units that have been started; a
second Ctrl-C, or SIGTERM, hands them back at once. QFARM_WORKER_TOKEN goes before QFARM_TOKEN.")]
pub(crate) struct Arguments {
    /// The coordinator's address
    #[arg(long, value_name = "URL", env = "QFARM_COORDINATOR")]
    coordinator: String,
    /// The name that its answers and its standing are kept under; one past 64 characters is shortened [default: HOST-PID]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Serve /metrics and /healthz here
    #[arg(long, value_name = "ADDR", value_parser = address)]
    http: Option<SocketAddr>,
    #[command(flatten)]
    pub(crate) log: LogOptions,
    #[command(flatten)]
    resources: ResourceOptions,
    #[command(flatten)]
    access: AccessOptions,
}

/// A longer name, as a node of Kubernetes may have, keeps its beginning and gets a hash of all of it.
fn parse_name(name: &str) -> Result<String, Invalid> {
    let name = match name.chars().count() {
        0..=MAX_NAME_LENGTH => name.to_owned(),
        _ => {
            let hash = format!("-{:08x}", xxh3_64(name.as_bytes()) as u32);
            name.chars().take(MAX_NAME_LENGTH - hash.len()).chain(hash.chars()).collect()
        }
    };
    check_worker_name(&name).map(|()| name)
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let mut signals = Signals::catch()?;
    let url = &arguments.coordinator;
    let connection = connect(url, &arguments.access.credentials(), &[WORKER_TOKEN, TOKEN])?;
    let name = arguments.name.unwrap_or_else(|| format!("{}-{}", host_name(), std::process::id()));
    let mut settings = arguments.resources.resources().worker(name);
    settings.equipment.scratch = settings.equipment.scratch.or_else(default_scratch);
    if settings.equipment.scratch.is_none() {
        tracing::warn!(
            "there is no folder for checkpoints, so long solves cannot resume: pass --scratch"
        );
    }
    tracing::info!(
        "working for {url} with {}, up to {}, and {}",
        count_of(settings.equipment.threads as u64, "thread"),
        mebibytes(settings.equipment.memory as u64),
        settings.equipment.instructions
    );

    if let Some(address) = arguments.http {
        let listener = bind(address)?;
        tracing::info!(
            "health at http://{}/healthz",
            listener.local_addr().map_err(Error::failed)?
        );
        let metrics = telemetry::record("worker")?;
        let scrape =
            async move || ([(CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render());
        let router =
            Router::new().route("/healthz", get(async || "ok\n")).route("/metrics", get(scrape));
        tokio::spawn(axum::serve(listener, router).into_future());
    }

    let orders = watch::Sender::new(Order::Work);
    let mut working = std::pin::pin!(qfarm_worker::run(connection, settings, orders.subscribe()));
    let mut last_signal = None;
    loop {
        let signal = tokio::select! {
            ended = &mut working => break ended.map_err(Error::failed)?,
            signal = signals.next() => signal,
        };
        if signal == Stop::CtrlC && last_signal.is_none() {
            tracing::info!("finishing the units in hand; another Ctrl-C hands them back");
            orders.send_replace(Order::Finish);
        } else {
            tracing::info!("handing the units back");
            orders.send_replace(Order::Stop);
        }
        last_signal = Some(signal);
    }
    // SIGTERM is how a service is stopped in the ordinary way.
    match last_signal {
        Some(Stop::CtrlC) => Err(Error::Interrupted(String::new())),
        Some(Stop::Terminate) | None => Ok(()),
    }
}
