//! The exact values of the moves, where kept tables have them or a solve is quick.

use std::time::Instant;

use qfarm_client::table_in;
use qfarm_engine::Control;
use qfarm_engine::play::Limits;
use qfarm_engine::search::{MAX_DEPTH, Score};
use qfarm_engine::solve::Retrograde;
use qfarm_kinds::solving::{may_be_quick, tables};
use qfarm_rules::{Move, Position};

use super::settings::Settings;
use crate::terminal::output::note;

/// A solve may be forecast to take this share of a move's time, as it may well take thrice its forecast.
const SHARE_OF_TIME: f64 = 0.15;
const SEARCHED_PER_SECOND: f64 = 5e6;
const SECONDS_BESIDE_DEPTH: f64 = 0.05;
/// With no other limit.
const MOST_SECONDS: f64 = 2.0;

impl Settings {
    /// Best first, or none. The time that this takes comes off the `limits`.
    pub(super) fn exact_scores(
        &self,
        position: &Position,
        limits: &mut Limits,
        control: &Control,
    ) -> Vec<(Move, Score)> {
        let started = Instant::now();
        let scores =
            self.scores_in_tables(position).or_else(|| self.solve(position, limits, control));
        if scores.is_some() {
            limits.soft_time = limits.soft_time.saturating_sub(started.elapsed());
            limits.time = limits.time.saturating_sub(started.elapsed());
        }
        scores.unwrap_or_default()
    }

    /// Tables that are damaged must not lose the game.
    fn scores_in_tables(&self, position: &Position) -> Option<Vec<(Move, Score)>> {
        let (table, blobs) = table_in(self.store.as_ref()?, position)?;
        let scores = self.on_own_threads(|| table.scores(position, &blobs))?;
        let remedy = "their `qfarm solve --keep` makes them again";
        scores.inspect_err(|why| note!("the tables cannot be read: {why}; {remedy}")).ok()
    }

    fn solve(
        &self,
        position: &Position,
        limits: &Limits,
        control: &Control,
    ) -> Option<Vec<(Move, Score)>> {
        let forecast = may_be_quick(position).then(|| Retrograde::forecast(position))?;
        let allowed = [
            limits.soft_time.min(limits.time).as_secs_f64() * SHARE_OF_TIME,
            limits.nodes as f64 / SEARCHED_PER_SECOND,
            if limits.depth < MAX_DEPTH { SECONDS_BESIDE_DEPTH } else { MOST_SECONDS },
        ];
        if allowed.iter().any(|&seconds| seconds < forecast.seconds)
            || forecast.memory > self.memory as u64
        {
            return None;
        }
        let solve = || Retrograde::new(self.instructions).solve(position, control, |_| {});
        Some(tables::scores_of(position, &self.on_own_threads(solve)?.ok()?))
    }

    fn on_own_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Option<T> {
        Some(rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().ok()?.install(work))
    }
}
