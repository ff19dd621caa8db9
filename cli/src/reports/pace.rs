//! How fast a running job is, and how long it has left.

use std::time::Duration;

use qfarm_kinds::{Nodes, of_job};
use qfarm_proto::pb::Job;
use qfarm_text::figures::{duration, magnitude, three_digits};

const SECONDS_PER_YEAR: f64 = 365.25 * 86_400.0;

/// Such as `1.20 G nodes/s`, or in units where its nodes say nothing.
pub(crate) fn rate(job: &Job) -> Option<String> {
    let pace = job.pace?;
    if pace.nodes_per_second > 0.0 && of_job(job).nodes_are() != Nodes::SomeWork {
        return Some(format!("{} nodes/s", magnitude(pace.nodes_per_second)));
    }
    (pace.units_per_second > 0.0)
        .then(|| format!("{} units/s", three_digits(pace.units_per_second)))
}

/// Such as `2 h 5 min`, or `roughly 3 d 2 h` before anything has been measured.
pub(crate) fn time_left(job: &Job) -> Option<String> {
    let pace = job.pace?;
    let time = match pace.seconds_left?.ceil() {
        seconds @ 0.0..60.0 => format!("{seconds} s"),
        seconds @ 60.0..SECONDS_PER_YEAR => duration(Duration::from_secs_f64(seconds)),
        seconds => format!("{} years", magnitude(seconds / SECONDS_PER_YEAR)),
    };
    Some(if pace.is_forecast { format!("roughly {time}") } else { time })
}
