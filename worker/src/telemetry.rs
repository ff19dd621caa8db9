//! A worker's metrics. docs/monitoring.md lists them, and their names must stay.

use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use qfarm_engine::Control;
use qfarm_proto::pb::Method;

use crate::Settings;

/// Does nothing for a worker that shares its process with one that matters more.
#[derive(Clone, Copy)]
pub(crate) struct Meter {
    is_on: bool,
}

impl Meter {
    pub(crate) fn new(settings: &Settings) -> Meter {
        let meter = Meter { is_on: settings.is_measured };
        if meter.is_on {
            describe_gauge!("qfarm_worker_connected", "Whether the coordinator can be reached.");
            describe_gauge!("qfarm_worker_threads", "The threads that compute.");
            describe_gauge!("qfarm_worker_tasks", "The tasks in hand.");
            describe_counter!("qfarm_worker_units_total", "Units whose computation has ended.");
            describe_histogram!("qfarm_worker_unit_duration_seconds", "How long an answer took.");
            describe_counter!("qfarm_worker_table_lookups_total", "Positions sought in the table.");
            describe_counter!("qfarm_worker_table_hits_total", "Positions found in the table.");
            gauge!("qfarm_worker_threads").set(settings.threads as f64);
        }
        meter.note_connected(false);
        meter.note_tasks([0; 3]);
        meter
    }

    pub(crate) fn note_connected(self, is_connected: bool) {
        if self.is_on {
            gauge!("qfarm_worker_connected").set(u8::from(is_connected));
        }
    }

    /// Those that are waiting, running and finished.
    pub(crate) fn note_tasks(self, tasks: [usize; 3]) {
        let states = ["waiting", "running", "finished"].into_iter().filter(|_| self.is_on);
        for (state, tasks) in states.zip(tasks) {
            gauge!("qfarm_worker_tasks", "state" => state).set(tasks as f64);
        }
    }

    pub(crate) fn note_unit(
        self,
        method: Method,
        result: &'static str,
        time: Duration,
        control: &Control,
    ) {
        if !self.is_on {
            return;
        }
        let (labels, (lookups, hits)) = (&[("method", method.to_string())], control.table_use());
        counter!("qfarm_worker_units_total", "method" => method.to_string(), "result" => result)
            .increment(1);
        if result == "answered" {
            histogram!("qfarm_worker_unit_duration_seconds", labels).record(time);
        }
        if lookups > 0 {
            counter!("qfarm_worker_table_lookups_total", labels).increment(lookups);
            counter!("qfarm_worker_table_hits_total", labels).increment(hits);
        }
    }
}
