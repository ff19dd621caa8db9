//! How fast a job gets on, and how long it has left: as measured, or until then as forecast.

use std::time::Duration;

use qfarm_kinds::{Share, of_job};
use qfarm_proto::pb::{Job, Pace};

use super::{Active, Scheduler};

/// A job that ends sooner is not worth the time that a forecast takes.
const FORECAST_AFTER: Duration = Duration::from_millis(300);

impl Scheduler {
    /// One at a time, so that a restart with many jobs holds nothing up.
    pub(super) fn make_a_forecast(&mut self) {
        let now = self.clock.now;
        let is_due = |active: &&mut Active| {
            active.forecast.is_none() && now >= active.started + FORECAST_AFTER
        };
        if let Some(active) = self.active.values_mut().find(is_due) {
            active.forecast = Some(of_job(&active.record).forecast());
        }
    }

    /// Of a running job, which is `job` as clients see it.
    pub(super) fn pace(&self, active: &Active, job: &Job) -> Pace {
        let now = self.clock.now;
        let done = of_job(job).share_done(job).map(Share::ratio);
        let share_per_second = active.pulse.share.per_second(now);
        let is_telling = share_per_second > 0.0 && of_job(job).is_share_even();
        let measured = done.filter(|&done| is_telling && done < 1.0);
        let measured = measured.map(|done| (1.0 - done) / share_per_second);
        let time_left = active.time_left().map(|left| left.as_secs_f64());
        // The share of a timed job is one of its time.
        let to_do = if time_left.is_some() { 1.0 } else { 1.0 - done.unwrap_or(0.0) };
        let forecast =
            active.forecast.flatten().filter(|seconds| seconds.is_finite() && to_do > 0.0);
        let forecast =
            forecast.map(|seconds| seconds * to_do / self.roster.threads().max(1) as f64);
        let forecast = forecast.filter(|&seconds| time_left.is_none_or(|left| seconds < left));
        Pace {
            units_per_second: active.pulse.units.per_second(now),
            nodes_per_second: active.pulse.nodes.per_second(now),
            seconds_left: measured.or(forecast).or(time_left),
            is_forecast: measured.is_none() && forecast.is_some(),
        }
    }
}
