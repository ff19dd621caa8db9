//! How fast this worker searches, so that its games get as much thought as another's.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use qfarm_engine::play::{Limits, Style, Thinker};
use qfarm_engine::search::History;
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::Position;

/// A reading takes some 30 ms.
const NODES: u64 = 20_000;
const TABLE_BYTES: usize = 1 << 20;
/// The median of so many follows a change of load within a few games, and ignores a hiccup.
const READINGS: usize = 7;
const FIRST_READINGS: usize = 3;

/// The latest readings, in nodes a second.
#[derive(Default)]
pub(crate) struct Speedometer(Mutex<VecDeque<f64>>);

impl Speedometer {
    /// Takes a new reading on the calling thread, beside whatever the other threads are doing.
    pub(crate) fn nodes_per_second(&self, instructions: InstructionSet) -> io::Result<f64> {
        loop {
            let reading = read(instructions)?;
            let mut readings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            readings.push_front(reading);
            readings.truncate(READINGS);
            if readings.len() >= FIRST_READINGS {
                let mut sorted = Vec::from(readings.clone());
                sorted.sort_by(f64::total_cmp);
                return Ok(sorted[sorted.len() / 2]);
            }
        }
    }
}

fn read(instructions: InstructionSet) -> io::Result<f64> {
    let mut style = Style::default();
    style.memory = TABLE_BYTES;
    style.instructions = instructions;
    let mut limits = Limits::default();
    limits.nodes = NODES;
    let (started, mut speed) = (Instant::now(), 0.0);
    let start = History::new(Position::default());
    Thinker::new(style).think(&start, (limits, 1), &Control::new(), |report| {
        speed = report.nodes as f64 / started.elapsed().as_secs_f64();
    })?;
    Ok(speed)
}
