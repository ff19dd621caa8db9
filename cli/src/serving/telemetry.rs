//! The process's registry of metrics.

use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use qfarm_client::{Error, Result};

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
