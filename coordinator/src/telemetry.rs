//! The coordinator's metrics. docs/monitoring.md lists them, and their names must stay.

use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::PrometheusBuilder;
use qfarm_proto::pb::{JobState, Method};

use crate::scheduler::Census;

/// Something that is counted with no label.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    LeaseExpiry,
    UnitLost,
    Check,
    Mismatch,
    Quarantine,
}

/// In the order of [`Event`].
const EVENTS: [(&str, &str); 5] = [
    ("qfarm_lease_expiries_total", "Leases that ran out because their worker made no progress."),
    ("qfarm_units_lost_total", "Leases that ended in an expiry, a failure or a worker's death."),
    ("qfarm_checks_total", "Answers to a unit that already had one."),
    ("qfarm_mismatches_total", "Answers that differ from an earlier one to the same unit."),
    ("qfarm_quarantines_total", "Workers that were outvoted."),
];
const WORKER_STATES: [&str; 5] = ["working", "idle", "leaving", "blocked", "quarantined"];

/// Makes the counters known, at 0, so that their first rise shows as one.
pub(crate) fn describe() {
    for (name, help) in EVENTS {
        describe_counter!(name, help);
        counter!(name).increment(0);
    }
    describe_counter!("qfarm_jobs_ended_total", "Jobs that have ended.");
    for state in [JobState::Done, JobState::Cancelled, JobState::Failed, JobState::Disputed] {
        counter!("qfarm_jobs_ended_total", "state" => state.to_string()).increment(0);
    }
    describe_counter!("qfarm_answers_total", "Answers that were stored, checks included.");
    describe_histogram!("qfarm_unit_duration_seconds", "How long workers took for a unit.");
    describe_histogram!(
        "qfarm_store_commit_duration_seconds",
        "How long a write took to reach the disk."
    );
}

pub(crate) fn count(event: Event) {
    counter!(EVENTS[event as usize].0).increment(1);
}

pub(crate) fn count_end(state: JobState) {
    counter!("qfarm_jobs_ended_total", "state" => state.to_string()).increment(1);
}

pub(crate) fn count_answer(method: Method) {
    counter!("qfarm_answers_total", "method" => method.to_string()).increment(1);
}

pub(crate) fn time_unit(method: Method, time: Duration) {
    histogram!("qfarm_unit_duration_seconds", "method" => method.to_string()).record(time);
}

pub(crate) fn time_commit(time: Duration) {
    histogram!("qfarm_store_commit_duration_seconds").record(time);
}

/// In Prometheus text. Each scrape has a registry of its own, so a job's series end with the job.
pub(crate) fn render_gauges(census: &Census, store_bytes: Option<u64>) -> String {
    let recorder = PrometheusBuilder::new().build_recorder();
    let set =
        |name: &'static str, help: &'static str, labels: &[(&'static str, String)], value: f64| {
            describe_gauge!(name, help);
            gauge!(name, labels).set(value);
        };
    let state = |state: &str| [("state", state.to_owned())];
    metrics::with_local_recorder(&recorder, || {
        for (name, jobs) in [("running", census.running.len()), ("paused", census.paused)] {
            set("qfarm_jobs", "Jobs in memory.", &state(name), jobs as f64);
        }
        for (name, units) in ["queued", "leased", "done"].into_iter().zip(census.units) {
            set("qfarm_units", "Units of the jobs in memory.", &state(name), units as f64);
        }
        for name in WORKER_STATES {
            let workers = census.workers.iter().filter(|&&it| it == name).count();
            set("qfarm_workers", "Connected workers.", &state(name), workers as f64);
        }
        set("qfarm_threads", "Threads of the workers that take units.", &[], census.threads as f64);
        if let Some(bytes) = store_bytes {
            set("qfarm_store_size_bytes", "The store's room on disk.", &[], bytes as f64);
        }
        for job in &census.running {
            let labels = &[("job_id", job.id.to_string()), ("kind", job.kind.to_owned())];
            if let Some(done) = job.progress {
                set("qfarm_job_progress_ratio", "How much of a job is done.", labels, done);
            }
            set("qfarm_job_nodes_per_second", "A job's recent rate.", labels, job.nodes_per_second);
            let help = "The time since a job last got further.";
            set("qfarm_job_stalled_seconds", help, labels, job.stalled_seconds);
        }
    });
    recorder.handle().render()
}
