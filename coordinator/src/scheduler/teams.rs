//! Units that many workers have at once. Such a lease takes none of a worker's room: it runs beside the
//! other jobs' units, and can be ended at any time, as what it has found is with the others.

use std::time::Duration;

use qfarm_proto::pb::{Informant, JobState};

use super::leases::Lease;
use super::queue::Need;
use super::{Active, JobId, Scheduler, SessionId, UnitId};

/// More workers would add nothing to one search, and take from what the others may tell.
const LARGEST_TEAM: usize = 256;
/// With more teams than workers, each has a worker for this long.
const TURN: Duration = Duration::from_secs(1);

impl Active {
    fn wants_a_team(&self) -> bool {
        self.record.state() == JobState::Running
            && self.run.as_ref().is_some_and(|run| run.queue.needs().any(Need::is_for_team))
    }
}

impl Scheduler {
    /// A worker is in one team of each priority: that which has the fewest.
    pub(super) fn may_join(&self, active: &Active, id: SessionId) -> bool {
        let holding = self.leases.holding(id);
        let is_peer =
            |job: &JobId| self.active.get(job).is_some_and(|other| other.rank() == active.rank());
        // A long unit must first have taken its memory from the worker's tables.
        let is_taking_memory = self.leases.long_one_of(id).is_some_and(|unit| {
            self.leases.of_unit(unit).any(|(_, lease)| self.clock.now < lease.granted + TURN)
        });
        !holding.teams.iter().any(|unit| is_peer(&unit.job))
            && !is_taking_memory
            && self.leases.team_size(active.record.id) < LARGEST_TEAM
            && self
                .neediest_team(active.rank())
                .is_some_and(|neediest| neediest.record.id == active.record.id)
    }

    fn neediest_team(&self, rank: u8) -> Option<&Active> {
        let size = |active: &Active| self.leases.team_size(active.record.id);
        let wanting =
            self.active.values().filter(|active| active.rank() == rank && active.wants_a_team());
        wanting.min_by(|one, other| {
            size(one).cmp(&size(other)).then(one.service.total_cmp(&other.service))
        })
    }

    pub(super) fn admit_to_team(&mut self, job: JobId, shelf: u64, id: SessionId) {
        let Some(session) = self.roster.sessions.get(&id) else { return };
        let worker =
            Informant { worker: session.name.clone(), epoch: self.standings.epoch(&session.name) };
        self.relay.admit(job, shelf, self.standings.era(), id, worker);
    }

    /// Charges the teams for the time `elapsed`.
    pub(super) fn charge_teams(&mut self, elapsed: Duration) {
        for (&job, active) in &mut self.active {
            active.service +=
                elapsed.as_secs_f64() * self.leases.team_size(job) as f64 / active.weight();
        }
    }

    /// Takes workers from a team that is paused, or has more than its share.
    pub(super) fn balance_teams(&mut self) {
        for job in self.relay.jobs() {
            let Some(active) = self.active.get(&job) else { continue };
            let size = self.leases.team_size(job);
            let neediest = self.neediest_team(active.rank()).map(|other| other.record.id);
            let surplus = match neediest
                .filter(|&other| other != job)
                .map(|other| self.leases.team_size(other))
            {
                _ if active.record.state() != JobState::Running => size,
                Some(0) => size.div_ceil(2),
                Some(fewer) => size.saturating_sub(fewer) / 2,
                None => 0,
            };
            let is_due = |&(unit, id): &(UnitId, SessionId)| {
                let has_had_its_turn = |(holder, lease): (SessionId, &Lease)| {
                    holder == id && lease.is_team && self.clock.now >= lease.granted + TURN
                };
                self.leases.of_unit(unit).any(has_had_its_turn)
            };
            for (unit, id) in Vec::from_iter(self.leases.of_job(job).filter(is_due).take(surplus)) {
                self.revoke_from(unit, id);
            }
        }
    }

    /// Ends a session's leases in teams.
    pub(super) fn leave_teams(&mut self, id: SessionId) {
        for unit in self.leases.holding(id).teams.clone() {
            self.revoke_from(unit, id);
        }
    }

    /// Ends the leases of a job's team. Its unit stays in the queue.
    pub(super) fn call_off_team(&mut self, job: JobId) {
        for (unit, id) in Vec::from_iter(self.leases.of_job(job)) {
            if self.leases.holding(id).teams.contains(&unit) {
                self.revoke_from(unit, id);
            }
        }
    }

    /// Ends the team of a job that leaves memory.
    pub(super) fn dismiss_team(&mut self, job: JobId) {
        self.call_off_team(job);
        self.keep_positions(job);
        self.relay.close(job);
    }
}
