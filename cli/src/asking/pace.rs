//! How fast units are being done, and how long the rest will take.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use qfarm_proto::pb::Tally;
use qfarm_text::figures::{duration, magnitude};

use crate::reports::work::roughly;

/// Rate and time left follow from this many changes of the tally.
const SAMPLES: usize = 300;

struct Sample {
    at: Instant,
    units: u64,
    nodes: f64,
}

#[derive(Default)]
pub(super) struct Pace {
    samples: VecDeque<Sample>,
}

impl Pace {
    /// Takes a sample, and says what follows from those so far.
    pub(super) fn update(&mut self, tally: &Tally) -> String {
        let at = Instant::now();
        let units = tally.units_done;
        let nodes = roughly(&tally.nodes);
        self.samples.retain(|sample| sample.units <= units);
        if self.samples.back().is_none_or(|last| last.units < units) {
            self.samples.push_back(Sample { at, units, nodes });
            self.samples.drain(..self.samples.len().saturating_sub(SAMPLES));
        }
        let Some(first) = self.samples.front().filter(|first| first.units < units) else {
            return "computing".into();
        };
        let seconds = (at - first.at).as_secs_f64();
        let left =
            seconds * tally.units.saturating_sub(units) as f64 / (units - first.units) as f64;
        let left = Duration::try_from_secs_f64(left.ceil()).unwrap_or(Duration::MAX);
        let left =
            if left.as_secs() < 60 { format!("{} s", left.as_secs()) } else { duration(left) };
        // The parts of a count by sets stand for no number of nodes until all are in.
        match nodes > first.nodes {
            true => format!("{} nodes/s, {left} left", magnitude((nodes - first.nodes) / seconds)),
            false => format!("{left} left"),
        }
    }
}
