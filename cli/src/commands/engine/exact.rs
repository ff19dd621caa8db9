//! The exact values of the moves, where kept tables have them or a solve is quick.

use std::time::Instant;

use qfarm_client::table_in;
use qfarm_engine::Control;
use qfarm_engine::play::Limits;
use qfarm_engine::search::Score;
use qfarm_kinds::solving::quick_scores;
use qfarm_rules::{Move, Position};

use super::settings::Settings;
use crate::terminal::output::note;

impl Settings {
    /// Best first, or none. The time that this takes comes off the `limits`.
    pub(super) fn exact_scores(
        &self,
        position: &Position,
        limits: &mut Limits,
        control: &Control,
    ) -> Vec<(Move, Score)> {
        let started = Instant::now();
        let solve = || quick_scores(position, limits, &self.style(), control);
        let scores = self.scores_in_tables(position).or_else(solve);
        if scores.is_some() {
            limits.soft_time = limits.soft_time.saturating_sub(started.elapsed());
            limits.time = limits.time.saturating_sub(started.elapsed());
        }
        scores.unwrap_or_default()
    }

    /// Tables that are damaged must not lose the game.
    fn scores_in_tables(&self, position: &Position) -> Option<Vec<(Move, Score)>> {
        let (table, blobs) = table_in(self.store.as_ref()?, position)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build().ok()?;
        let scores = threads.install(|| table.scores(position, &blobs));
        let remedy = "their `qfarm solve --keep` makes them again";
        scores.inspect_err(|why| note!("the tables cannot be read: {why}; {remedy}")).ok()
    }
}
