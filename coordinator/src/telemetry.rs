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
    BlobLost,
    WorkerLost,
}

impl Event {
    const ALL: [Event; 7] = [
        Event::LeaseExpiry,
        Event::UnitLost,
        Event::Check,
        Event::Mismatch,
        Event::Quarantine,
        Event::BlobLost,
        Event::WorkerLost,
    ];

    fn name(self) -> &'static str {
        match self {
            Event::LeaseExpiry => "qfarm_lease_expiries_total",
            Event::UnitLost => "qfarm_units_lost_total",
            Event::Check => "qfarm_checks_total",
            Event::Mismatch => "qfarm_mismatches_total",
            Event::Quarantine => "qfarm_quarantines_total",
            Event::BlobLost => "qfarm_blobs_lost_total",
            Event::WorkerLost => "qfarm_workers_lost_total",
        }
    }

    fn help(self) -> &'static str {
        match self {
            Event::LeaseExpiry => "Leases that ran out because their worker made no progress.",
            Event::UnitLost => "Leases that ended in an expiry, a failure or a worker's death.",
            Event::Check => "Answers to a unit that already had one.",
            Event::Mismatch => "Answers that differ from an earlier one to the same unit.",
            Event::Quarantine => "Workers that were outvoted or refuted.",
            Event::BlobLost => "Times that a blob was needed and found missing or damaged.",
            Event::WorkerLost => "Workers that died or fell silent.",
        }
    }
}

const WORKER_STATES: [&str; 5] = ["working", "idle", "leaving", "blocked", "quarantined"];

/// Makes the counters known, at 0, so that their first rise shows as one.
pub(crate) fn describe() {
    for event in Event::ALL {
        describe_counter!(event.name(), event.help());
        counter!(event.name()).increment(0);
    }
    describe_counter!("qfarm_jobs_ended_total", "Jobs that have ended.");
    for state in [JobState::Done, JobState::Cancelled, JobState::Failed, JobState::Disputed] {
        counter!("qfarm_jobs_ended_total", "state" => state.to_string()).increment(0);
    }
    describe_counter!("qfarm_answers_total", "Answers that were stored, checks included.");
    describe_counter!(
        "qfarm_team_notes_total",
        "Notes that were delivered to the workers of teams."
    );
    describe_counter!("qfarm_positions_stored_total", "Positions that were written to the store.");
    count_notes(0);
    count_positions(0);
    describe_counter!("qfarm_book_positions_total", "Positions by which books have grown.");
    count_book_positions(0);
    describe_counter!(
        "qfarm_blob_written_bytes_total",
        "Bytes of the blobs that answers have written."
    );
    count_written(0);
    describe_counter!(
        "qfarm_blob_carried_bytes_total",
        "Bytes of blobs that the coordinator has carried."
    );
    ["in", "out"].into_iter().for_each(|direction| count_carried(direction, 0));
    describe_histogram!("qfarm_unit_duration_seconds", "How long workers took for a unit.");
    describe_histogram!(
        "qfarm_store_commit_duration_seconds",
        "How long a write took to reach the disk."
    );
}

pub(crate) fn count(event: Event) {
    counter!(event.name()).increment(1);
}

pub(crate) fn count_end(state: JobState) {
    counter!("qfarm_jobs_ended_total", "state" => state.to_string()).increment(1);
}

pub(crate) fn count_answer(method: Method) {
    counter!("qfarm_answers_total", "method" => method.to_string()).increment(1);
}

pub(crate) fn count_notes(notes: usize) {
    counter!("qfarm_team_notes_total").increment(notes as u64);
}

pub(crate) fn count_positions(positions: u64) {
    counter!("qfarm_positions_stored_total").increment(positions);
}

pub(crate) fn count_book_positions(positions: usize) {
    counter!("qfarm_book_positions_total").increment(positions as u64);
}

pub(crate) fn count_written(bytes: u64) {
    counter!("qfarm_blob_written_bytes_total").increment(bytes);
}

pub(crate) fn count_carried(direction: &'static str, bytes: u64) {
    counter!("qfarm_blob_carried_bytes_total", "direction" => direction).increment(bytes);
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
        let Census { queued_units, leased_units, done_units, .. } = *census;
        for (name, units) in
            [("queued", queued_units), ("leased", leased_units), ("done", done_units)]
        {
            set("qfarm_units", "Units of the jobs in memory.", &state(name), units as f64);
        }
        for name in WORKER_STATES {
            let workers = census.workers.iter().filter(|&&state| state == name).count();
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
