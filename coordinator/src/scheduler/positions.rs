//! Storing the positions that teams find, and voiding them after a quarantine.

use std::cmp::Reverse;
use std::time::Duration;

use qfarm_kinds::team::standing_of;
use qfarm_proto::pb::{Informant, KnownPosition};
use qfarm_store::StoreError;

use super::{JobId, Scheduler};
use crate::relay::Found;
use crate::telemetry;

/// A kill loses the positions of about this long.
const KEEP_EVERY: Duration = Duration::from_secs(1);
/// Each time, the best are kept: one for so many nodes, within limits. So storing them takes a
/// hundredth of one thread's search, and never holds the scheduler up for long.
const NODES_PER_POSITION: u64 = 1000;
const FEWEST_KEPT: u64 = 256;
const MOST_KEPT: u64 = 4096;
/// In a full record, a position counts a ply less for each week of its age.
const MS_PER_PLY: u64 = 7 * 24 * 3600 * 1000;

impl Scheduler {
    /// Takes up what the teams have told.
    pub(super) fn tend_teams(&mut self) {
        for job in self.relay.jobs() {
            self.count_team_nodes(job);
            if self.run(job).is_some_and(|run| self.clock.now >= run.last_kept + KEEP_EVERY) {
                self.keep_positions(job);
            }
        }
    }

    pub(super) fn count_team_nodes(&mut self, job: JobId) {
        let nodes = self.relay.take_nodes(job);
        if let Some(run) = self.run_mut(job).filter(|_| nodes > 0) {
            run.unanswered_nodes += nodes;
            run.unkept_nodes += nodes;
            self.note_advance(job);
        }
    }

    pub(super) fn keep_positions(&mut self, job: JobId) {
        self.count_team_nodes(job);
        let Some((shelf, found)) = self.relay.take_found(job) else { return };
        let now = self.clock.now;
        let Some(run) = self.run_mut(job) else { return };
        run.last_kept = now;
        if found.is_empty() {
            return;
        }
        // Workers that die while their unit gets on say nothing against the unit.
        run.troubles.clear();
        let most = (std::mem::take(&mut run.unkept_nodes) / NODES_PER_POSITION)
            .clamp(FEWEST_KEPT, MOST_KEPT);
        self.note_who_was_heard(job);
        let mut found = Vec::from_iter(found);
        found.sort_by_cached_key(|(_, found)| {
            Reverse(standing_of(found.finding).map(|standing| (standing.is_exact, standing.depth)))
        });
        for (hash, Found { finding, by }) in found.into_iter().take(most as usize) {
            let position = KnownPosition {
                hash,
                finding,
                worker: by.worker.clone(),
                epoch: by.epoch,
                time_ms: self.clock.wall_ms,
            };
            // A store that cannot be read fails at its next commit.
            if let Err(why) = self.put_position(shelf, position) {
                return tracing::warn!("positions cannot be kept: {why}");
            }
        }
    }

    fn note_who_was_heard(&mut self, job: JobId) {
        for Informant { worker, .. } in self.relay.informants(job, "") {
            let standing = self.standings.entry(&worker);
            if standing.heard_since_ms == 0 {
                standing.heard_since_ms = self.clock.wall_ms.max(1);
                self.store.put_standing(standing);
            }
        }
    }

    /// Its notes may be in any position since, even if none of its own was kept.
    pub(super) fn void_positions_since_heard(&mut self, worker: &str) -> Result<(), StoreError> {
        match self.standings.get(worker).map_or(0, |standing| standing.heard_since_ms) {
            0 => Ok(()),
            since_ms => self.store.void_positions(|position| position.time_ms >= since_ms),
        }
    }

    /// Says whether the store has taken it.
    pub(super) fn put_position(
        &mut self,
        shelf: u64,
        position: KnownPosition,
    ) -> Result<bool, StoreError> {
        if self.standings.voids(&position.worker, position.epoch)
            || standing_of(position.finding).is_none()
        {
            return Ok(false);
        }
        let standing = |position: &KnownPosition| standing_of(position.finding);
        let worth = |position: &KnownPosition| {
            standing(position)
                .map(|standing| u64::from(standing.depth) + position.time_ms / MS_PER_PLY)
        };
        let is_taken = self.store.put_position(shelf, position, standing, worth)?;
        telemetry::count_positions(u64::from(is_taken));
        Ok(is_taken)
    }

    /// After a quarantine, every team starts anew from the positions that are left.
    pub(super) fn void_positions(&mut self) -> Result<(), StoreError> {
        for job in self.relay.jobs() {
            self.relay.close(job);
            self.reload(job);
        }
        self.store.void_positions(|position| self.standings.voids(&position.worker, position.epoch))
    }
}
