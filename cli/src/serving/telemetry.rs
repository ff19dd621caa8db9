//! The process's registry of metrics, and the HTTP listener that a coordinator serves them on.

use std::net::SocketAddr;
use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use qfarm_client::{Error, Result};
use qfarm_coordinator::{Coordinator, Token};
use qfarm_web::dashboard::router;

use super::listen::bind;

/// In seconds: from a commit to a retrograde solve.
const BUCKETS: [f64; 14] =
    [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0, 10_000.0];
/// Until they are sorted into buckets, a histogram's values take memory.
const UPKEEP: Duration = Duration::from_secs(5);

/// Starts to record. Until then, and in a process that serves none, metrics cost next to nothing.
pub(crate) fn record(role: &'static str) -> Result<PrometheusHandle> {
    let builder = PrometheusBuilder::new().set_buckets(&BUCKETS);
    let handle = builder.and_then(PrometheusBuilder::install_recorder).map_err(Error::failed)?;
    metrics::describe_gauge!("qfarm_build_info", "Always 1.");
    metrics::gauge!("qfarm_build_info", "version" => env!("CARGO_PKG_VERSION"), "role" => role)
        .set(1);
    let kept = handle.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP).await;
            kept.run_upkeep();
        }
    });
    Ok(handle)
}

/// A port for a dashboard, which may come to serve more than one coordinator in turn.
pub(crate) struct Dashboard {
    listener: std::net::TcpListener,
    pub(crate) address: SocketAddr,
    metrics: PrometheusHandle,
    tokens: Vec<Token>,
}

impl Dashboard {
    /// The `tokens` are asked for only beyond loopback.
    pub(crate) fn open(
        address: SocketAddr,
        mut tokens: Vec<Token>,
        role: &'static str,
    ) -> Result<Dashboard> {
        if address.ip().to_canonical().is_loopback() {
            tokens.clear();
        } else if tokens.is_empty() {
            return Err(needs_token(address));
        }
        let listener = bind(address)?.into_std().map_err(Error::failed)?;
        let address = listener.local_addr().map_err(Error::failed)?;
        Ok(Dashboard { listener, address, metrics: record(role)?, tokens })
    }

    pub(crate) fn serve(&self, coordinator: &mut Coordinator) -> Result<()> {
        let listener = self.listener.try_clone().and_then(tokio::net::TcpListener::from_std);
        let router = router(coordinator.observe(), self.metrics.clone(), self.tokens.clone());
        coordinator.listen(axum::serve(listener.map_err(Error::failed)?, router).into_future());
        Ok(())
    }
}

pub(crate) const TOKEN_ADVICE: &str =
    "make one with `qfarm token admin.token`, and pass `--token-file admin.token`";

pub(crate) fn needs_token(address: SocketAddr) -> Error {
    Error::Usage(format!("{address} is not a loopback address, and needs a token: {TOKEN_ADVICE}"))
}
