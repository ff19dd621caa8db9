//! A worker's metrics. docs/monitoring.md lists them, and their names must stay.

use std::time::Duration;

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use qfarm_engine::Control;
use qfarm_proto::pb::Method;

use crate::Settings;

#[derive(Clone, Copy, Default)]
pub(crate) struct TaskCounts {
    pub(crate) waiting: usize,
    pub(crate) running: usize,
    pub(crate) finished: usize,
}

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
            gauge!("qfarm_worker_threads").set(settings.equipment.threads as f64);
        }
        meter.note_connected(false);
        meter.note_tasks(TaskCounts::default());
        meter
    }

    pub(crate) fn note_connected(self, is_connected: bool) {
        if self.is_on {
            gauge!("qfarm_worker_connected").set(u8::from(is_connected));
        }
    }

    pub(crate) fn note_tasks(self, TaskCounts { waiting, running, finished }: TaskCounts) {
        if !self.is_on {
            return;
        }
        for (state, tasks) in [("waiting", waiting), ("running", running), ("finished", finished)] {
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
        let labels = &[("method", method.to_string())];
        let (lookups, hits) = control.table_use();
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
