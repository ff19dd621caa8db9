//! Which jobs get units on a worker that is full of other jobs'. The worker runs them side by side,
//! and slows down those of a lower priority.

use std::time::Duration;

use qfarm_kinds::of_job;
use qfarm_proto::pb::Tempo;

use super::leasing::LOOKAHEAD;
use super::queue::Need;
use super::roster::Session;
use super::{Active, Scheduler, SessionId, UnitId};

/// A worker that has had no room for this long takes a unit of each job that has none out.
const STUCK: Duration = Duration::from_secs(2);
/// As many as a worker has lanes for.
const MOST_JOBS_SIDE_BY_SIDE: usize = 5;

impl Active {
    pub(super) fn rank(&self) -> u8 {
        self.record.priority().rank()
    }

    pub(super) fn tempo(&self) -> Tempo {
        of_job(&self.record).terms().tempo
    }
}

impl Scheduler {
    pub(super) fn may_overtake(&self, active: &Active, id: SessionId, session: &Session) -> bool {
        let job = active.record.id;
        let holding = self.leases.holding(id);
        let own = holding.of_job(job);
        let others = holding
            .jobs()
            .filter(|&other| other != job)
            .filter_map(|other| self.active.get(&other));
        let is_peer =
            |other: &Active| other.rank() == active.rank() && other.tempo() != Tempo::Clocked;
        let has_right_of_way = || {
            others.clone().any(|other| other.rank() < active.rank())
                || active.tempo() == Tempo::Rounds && others.clone().all(is_peer)
                || self.clock.now >= session.last_fed + STUCK
                    && self.leases.of_job(job).next().is_none()
        };
        let lanes_taken = others.clone().filter(|other| other.rank() >= active.rank()).count();
        others.clone().next().is_some()
            && own.has_room(session.threads, LOOKAHEAD)
            && lanes_taken < MOST_JOBS_SIDE_BY_SIDE
            && has_right_of_way()
    }

    /// A worker runs one long unit at a time. One of a lower priority must go, unless another
    /// worker has none. It loses no more than what it has done since its last checkpoint.
    pub(super) fn long_unit_to_displace(
        &self,
        active: &Active,
        id: SessionId,
        need: &Need,
    ) -> Option<UnitId> {
        let unit = self.leases.long_one_of(id)?;
        let is_free = |(&other, session): (&SessionId, &Session)| {
            session.is_dependable(need.demand.method)
                && self.leases.holding(other).long == 0
                && self.roster.suits(session, need)
        };
        let is_outranked = self.active.get(&unit.job)?.rank() < active.rank();
        (is_outranked && !self.roster.sessions.iter().any(is_free)).then_some(unit)
    }

    /// Whether a long unit may go to a worker that holds other units: all of them give way to it.
    pub(super) fn outranks_all_held(&self, active: &Active, id: SessionId) -> bool {
        let mut held = self.leases.holding(id).jobs().filter_map(|job| self.active.get(&job));
        held.all(|other| other.rank() < active.rank())
    }
}
