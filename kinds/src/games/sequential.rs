//! The sequential test of a match.

use qfarm_engine::play::{Pairs, Sprt};
use qfarm_proto::pb::SequentialTest;

/// Where a test stands after some pairs of games.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// What is tested.
    pub test: Sprt,
    /// The logarithm of the ratio of the likelihoods.
    pub log_ratio: f64,
}

impl Evidence {
    /// By the likelihood that `test` names.
    pub fn of(test: SequentialTest, pairs: &Pairs) -> Evidence {
        let SequentialTest { elo0, elo1, risk, is_exact } = test;
        let test = Sprt { elo0, elo1, alpha: risk, beta: risk };
        let log_ratio = if is_exact { test.log_ratio(pairs) } else { test.normal_log_ratio(pairs) };
        Evidence { test, log_ratio }
    }

    /// Whether the greater lead is accepted, once either is.
    pub fn verdict(&self) -> Option<bool> {
        let (lower, upper) = self.test.bounds();
        (self.log_ratio <= lower || self.log_ratio >= upper).then_some(self.log_ratio >= upper)
    }
}
