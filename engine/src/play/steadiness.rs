//! How sure a search is of its move, which decides how long it goes on.

use qfarm_rules::Move;

use crate::search::Report;

/// The share of its soft time that a search gets, by the depths for which its best move has stood.
const STRETCHES: [f64; 7] = [1.8, 1.4, 1.2, 1.0, 0.9, 0.8, 0.7];
/// If its score has fallen by this since the depth before last, it gets so much more.
const ALARMING_FALL: i32 = 30;
const ALARM: f64 = 1.3;

#[derive(Default)]
pub(super) struct Steadiness {
    best: Option<Move>,
    depths: usize,
    /// The latest first. Depths of one parity are the ones to compare.
    scores: [Option<i32>; 2],
}

impl Steadiness {
    /// Takes in one more depth, and says by what the soft time is now multiplied.
    pub(super) fn stretch_after(&mut self, report: &Report) -> f64 {
        let Some(line) = report.lines.first() else { return 1.0 };
        self.depths = if self.best.replace(line.mv) == Some(line.mv) { self.depths + 1 } else { 0 };
        let ([last, before_last], score) = (self.scores, line.score.value());
        self.scores = [Some(score), last];
        let has_fallen = before_last.is_some_and(|earlier| earlier - score > ALARMING_FALL);
        STRETCHES[self.depths.min(STRETCHES.len() - 1)] * if has_fallen { ALARM } else { 1.0 }
    }
}
