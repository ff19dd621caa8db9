//! Rates, their history, and the workers that were lost. They are kept only in memory, and decide nothing.

use std::collections::VecDeque;
use std::time::Duration;

use qfarm_kinds::{Share, of_job};
use qfarm_proto::pb::Activity;

use super::roster::Session;
use super::{Active, JobId, Scheduler};
use crate::telemetry::{self, Event};

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
/// A rate looks back over so many changes. The time between them does not matter, so slow units have one too.
const CHANGES: usize = 30;
/// When the history has this many points, each two become one.
const MOST_POINTS: usize = 240;
const MOST_LOST_WORKERS: usize = 50;

/// How fast a number rises.
#[derive(Default)]
pub(super) struct Rate(VecDeque<Change>);

struct Change {
    time: Duration,
    value: f64,
}

impl Rate {
    pub(super) fn note(&mut self, time: Duration, value: f64) {
        let Rate(changes) = self;
        changes.retain(|earlier| earlier.value <= value);
        if changes.back().is_none_or(|last| last.value < value) {
            changes.push_back(Change { time, value });
            changes.drain(..changes.len().saturating_sub(CHANGES));
        }
    }

    /// Forgets the past if the number is still `value`, so that a wait is no part of the next rate.
    fn rest(&mut self, value: f64) {
        let Rate(changes) = self;
        if changes.back().is_some_and(|last| last.value == value) {
            changes.clear();
        }
    }

    /// It is 0 once the number has stood still for far longer than it used to.
    pub(super) fn per_second(&self, now: Duration) -> f64 {
        let Rate(changes) = self;
        let Some((first, last)) = changes.front().zip(changes.back()).filter(|_| changes.len() > 1)
        else {
            return 0.0;
        };
        let usual_gap = (last.time - first.time) / (changes.len() - 1) as u32;
        let still = now.saturating_sub(last.time);
        if still > 5 * usual_gap.max(SAMPLE_EVERY) {
            return 0.0;
        }
        let time = last.time + still.saturating_sub(usual_gap) - first.time;
        (last.value - first.value) / time.as_secs_f64()
    }
}

/// How one job is getting on.
#[derive(Default)]
pub(super) struct Pulse {
    pub(super) share: Rate,
    pub(super) units: Rate,
    pub(super) nodes: Rate,
    /// When it last had an answer, or a long unit last got further.
    pub(super) last_advance: Duration,
}

/// The farm's throughput, up to a time.
#[derive(Clone, Copy, serde::Serialize)]
pub(crate) struct Point {
    time_ms: u64,
    answers_per_second: f64,
    nodes_per_second: f64,
    threads: f64,
}

/// A worker that died or fell silent.
#[derive(Clone, serde::Serialize)]
pub(crate) struct LostWorker {
    name: String,
    /// When it was last heard.
    time_ms: u64,
    answers: u64,
    /// Those that it held, which have gone to others.
    units: usize,
}

#[derive(Default)]
pub(super) struct Monitor {
    /// The latest first.
    pub(super) lost_workers: VecDeque<LostWorker>,
    pub(super) answers: u64,
    pub(super) history: Vec<Point>,
    last_sample: Duration,
    last_point: Duration,
    answers_at_last_point: u64,
    halvings: u32,
}

impl Scheduler {
    pub(super) fn note_advance(&mut self, job: JobId) {
        if let Some(active) = self.active.get_mut(&job) {
            active.pulse.last_advance = self.clock.now;
        }
    }

    pub(super) fn note_loss(&mut self, session: Session, units: usize) {
        tracing::warn!("worker {} is gone; its units go to others", session.name);
        telemetry::count(Event::WorkerLost);
        let silence = (self.clock.now - session.last_heard).as_millis() as u64;
        let time_ms = self.clock.wall_ms.saturating_sub(silence);
        let lost = &mut self.monitor.lost_workers;
        lost.push_front(LostWorker {
            name: session.name,
            time_ms,
            answers: session.answers,
            units,
        });
        lost.truncate(MOST_LOST_WORKERS);
    }

    pub(super) fn sample(&mut self) {
        let now = self.clock.now;
        if now < self.monitor.last_sample + SAMPLE_EVERY {
            return;
        }
        self.monitor.last_sample = now;
        for (&id, session) in &mut self.roster.sessions {
            if self.leases.holding(id).units.is_empty() {
                session.rate.rest(session.answers as f64);
            }
            session.rate.note(now, session.answers as f64);
        }
        for id in self.active.keys().copied().collect::<Vec<_>>() {
            let Some((job, active)) = self.job(id).ok().zip(self.active.get_mut(&id)) else {
                continue;
            };
            let pulse = &mut active.pulse;
            if job.activity() != Activity::Computing {
                *pulse = Pulse { last_advance: pulse.last_advance, ..Pulse::default() };
            }
            if let Some(tally) = job.tally.as_ref().filter(|_| active.run.is_some()) {
                pulse.share.note(now, of_job(&job).share_done(&job).map_or(0.0, Share::ratio));
                pulse.units.note(now, Share::of_units(&job).part as f64);
                pulse.nodes.note(now, tally.nodes.parse().unwrap_or(0.0));
            }
        }
        self.add_point();
    }

    fn add_point(&mut self) {
        let now = self.clock.now;
        let Monitor { answers, history, last_point, answers_at_last_point, halvings, .. } =
            &mut self.monitor;
        if now < *last_point + SAMPLE_EVERY * (1 << *halvings) {
            return;
        }
        let nodes_per_second = |active: &Active| active.pulse.nodes.per_second(now);
        history.push(Point {
            time_ms: self.clock.wall_ms,
            answers_per_second: (*answers - *answers_at_last_point) as f64
                / (now - *last_point).as_secs_f64(),
            nodes_per_second: self.active.values().map(nodes_per_second).fold(0.0, |a, b| a + b),
            threads: self.roster.threads() as f64,
        });
        *last_point = now;
        *answers_at_last_point = *answers;
        if history.len() == MOST_POINTS {
            let mean = |&[a, b]: &[Point; 2]| Point {
                time_ms: b.time_ms,
                answers_per_second: a.answers_per_second.midpoint(b.answers_per_second),
                nodes_per_second: a.nodes_per_second.midpoint(b.nodes_per_second),
                threads: a.threads.midpoint(b.threads),
            };
            let (pairs, _) = history.as_chunks();
            *history = pairs.iter().map(mean).collect();
            *halvings += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_holds_between_slow_steps_and_ends_with_them() {
        let mut rate = Rate::default();
        let at = Duration::from_secs;
        (0..=600).for_each(|second| rate.note(at(second), (second / 100 * 50) as f64));
        assert_eq!(
            [600, 700, 1000, 1200].map(|second| rate.per_second(at(second))),
            [0.5, 0.5, 1.0 / 3.0, 0.0]
        );
        rate.note(at(1300), -1.0);
        assert_eq!(rate.per_second(at(1300)), 0.0);
    }
}
