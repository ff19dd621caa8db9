//! Solving a position on the spot, where that takes a small part of the time for its search.

use qfarm_engine::Control;
use qfarm_engine::play::{Limits, Style};
use qfarm_engine::search::{MAX_DEPTH, Score};
use qfarm_engine::solve::Retrograde;
use qfarm_rules::{Move, Position};

use super::may_be_quick;
use super::tables::scores_of;

/// A solve may be forecast to take this share of a move's time, as it may well take thrice its forecast.
const SHARE_OF_TIME: f64 = 0.15;
/// The forecast leaves out the threads and the tables that even the smallest solve needs.
const LEAST_SECONDS: f64 = 0.004;
const SEARCHED_PER_SECOND: f64 = 5e6;
const SECONDS_BESIDE_DEPTH: f64 = 0.05;
/// With no other limit.
const MOST_SECONDS: f64 = 2.0;

/// The exact score of each move, best first, if a search in `style` and within `limits` can afford that.
pub fn quick_scores(
    position: &Position,
    limits: &Limits,
    style: &Style,
    control: &Control,
) -> Option<Vec<(Move, Score)>> {
    let forecast = may_be_quick(position).then(|| Retrograde::forecast(position))?;
    let by_time = limits.soft_time.min(limits.time).as_secs_f64() * SHARE_OF_TIME;
    let allowed = [
        by_time,
        limits.nodes as f64 / SEARCHED_PER_SECOND,
        if limits.depth < MAX_DEPTH { SECONDS_BESIDE_DEPTH } else { MOST_SECONDS },
    ];
    if by_time < LEAST_SECONDS
        || allowed.iter().any(|&seconds| seconds < forecast.seconds)
        || forecast.memory > style.memory as u64
    {
        return None;
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(style.threads).build().ok()?;
    let solve = || Retrograde::new(style.instructions).solve(position, control, |_| {});
    Some(scores_of(position, &threads.install(solve).ok()?))
}
