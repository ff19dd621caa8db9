//! How much a team may tell, and how often, for what one relay can carry.

use std::time::Duration;

use super::NOTE_BYTES;

/// What a relay carries with ease, as docs/benchmarks.md has it: exchanges a second, and notes that
/// it delivers.
const EXCHANGES_PER_SECOND: u32 = 8000;
const DELIVERED_PER_SECOND: f64 = 4e6;
/// Moves transpose so often that even entries of two or three plies pay for being taken in.
const HEARD_PER_SECOND: f64 = 8e5;
/// An exchange takes each end a fifth of a millisecond. Few crews seldom need each other, and so wait
/// for this time divided among them.
const SHARED_INTERVAL: Duration = Duration::from_millis(32);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(3);
/// The rate is judged over this time.
const PERIOD: Duration = Duration::from_millis(50);
/// A ply less lets about twice the notes through.
const ROOM_FOR_A_PLY: f64 = 2.5;
const FIRST_DEPTH: u32 = 3;

/// Finds the least depth that the crews of one team can afford to tell of.
pub struct Throttle {
    least_depth: u32,
    /// When the present period began, and the notes since.
    began: Duration,
    notes: usize,
}

impl Throttle {
    /// For a team that starts at the time `now`.
    pub fn new(now: Duration) -> Throttle {
        Throttle { least_depth: FIRST_DEPTH, began: now, notes: 0 }
    }

    /// The time from one of a crew's exchanges to its next, among so many `crews`.
    pub fn interval(crews: usize) -> Duration {
        let affordable = Duration::from_secs(crews as u64) / EXCHANGES_PER_SECOND;
        SHORTEST_INTERVAL.max(affordable).max(SHARED_INTERVAL / crews.max(1) as u32)
    }

    /// Takes note of `bytes` that one of so many `crews` has told, and gives the least depth.
    pub fn note(&mut self, bytes: usize, crews: usize, now: Duration) -> u32 {
        self.notes += bytes / NOTE_BYTES;
        let time = now.saturating_sub(self.began);
        if time >= PERIOD {
            let allowed = HEARD_PER_SECOND.min(DELIVERED_PER_SECOND / crews as f64);
            let load = std::mem::take(&mut self.notes) as f64 / time.as_secs_f64() / allowed;
            if load > 1.0 {
                self.least_depth += 1;
            } else if load * ROOM_FOR_A_PLY < 1.0 {
                self.least_depth = (self.least_depth - 1).max(1);
            }
            self.began = now;
        }
        self.least_depth
    }
}
