//! Who holds which unit, and the tickets that prove it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::time::Duration;

use qfarm_proto::UnitKey;
use qfarm_proto::pb::Ticket;
use siphasher::sip128::{Hasher128, SipHasher24};

use super::{JobId, Scheduler, SessionId, UnitId};
use crate::verdict::Want;

pub(super) struct Lease {
    pub(super) want: Want,
    pub(super) ticket: Ticket,
    pub(super) granted: Duration,
    pub(super) expires: Duration,
    /// How long the unit should take.
    pub(super) estimate: Duration,
    pub(super) isolated: bool,
    /// It has taken so long that a duplicate is queued.
    pub(super) overdue: bool,
    /// It takes the whole worker.
    pub(super) is_long: bool,
    /// Other workers have the unit too.
    pub(super) is_team: bool,
    /// How much of it is done, where the worker knows.
    pub(super) millionths: u32,
}

/// Some leases, summed up. Those in teams take no room, and are not counted.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) units: usize,
    estimate: Duration,
    long: usize,
}

impl Load {
    /// Whether so many threads would run dry within the time `ahead`.
    pub(super) fn has_room(self, threads: usize, ahead: Duration) -> bool {
        self.long == 0 && (self.units < threads || self.estimate < ahead * threads as u32)
    }
}

/// The leases of one session.
#[derive(Default)]
pub(super) struct Holding {
    pub(super) units: BTreeSet<UnitId>,
    /// Those of them that it has in teams.
    pub(super) teams: BTreeSet<UnitId>,
    pub(super) isolated: usize,
    pub(super) long: usize,
    by_job: BTreeMap<JobId, Load>,
}

impl Holding {
    /// Those whose units take its room.
    pub(super) fn jobs(&self) -> impl Iterator<Item = JobId> + Clone {
        self.by_job.keys().copied()
    }

    /// Those too in whose teams it is.
    pub(super) fn all_jobs(&self) -> BTreeSet<JobId> {
        self.jobs().chain(self.teams.iter().map(|unit| unit.job)).collect()
    }

    /// How many units it has to itself.
    pub(super) fn own_units(&self) -> usize {
        self.units.len() - self.teams.len()
    }

    pub(super) fn of_job(&self, job: JobId) -> Load {
        self.by_job.get(&job).copied().unwrap_or_default()
    }

    pub(super) fn of_all_jobs(&self) -> Load {
        let estimate = self.by_job.values().map(|load| load.estimate).sum();
        Load { units: self.own_units(), estimate, long: self.long }
    }
}

#[derive(Default)]
pub(super) struct Leases {
    by_unit: BTreeMap<(UnitId, SessionId), Lease>,
    by_session: BTreeMap<SessionId, Holding>,
    team_sizes: BTreeMap<JobId, usize>,
}

impl Leases {
    pub(super) fn insert(&mut self, unit: UnitId, session: SessionId, lease: Lease) {
        self.remove(unit, session);
        let holding = self.by_session.entry(session).or_default();
        holding.units.insert(unit);
        if lease.is_team {
            holding.teams.insert(unit);
            *self.team_sizes.entry(unit.job).or_default() += 1;
        } else {
            let load = holding.by_job.entry(unit.job).or_default();
            load.units += 1;
            load.estimate += lease.estimate;
            load.long += usize::from(lease.is_long);
        }
        holding.isolated += usize::from(lease.isolated);
        holding.long += usize::from(lease.is_long);
        self.by_unit.insert((unit, session), lease);
    }

    pub(super) fn remove(&mut self, unit: UnitId, session: SessionId) -> Option<Lease> {
        let lease = self.by_unit.remove(&(unit, session))?;
        let holding = self.by_session.get_mut(&session)?;
        holding.units.remove(&unit);
        if holding.teams.remove(&unit) {
            *self.team_sizes.get_mut(&unit.job)? -= 1;
            self.team_sizes.retain(|_, size| *size > 0);
        } else {
            let load = holding.by_job.get_mut(&unit.job)?;
            load.units -= 1;
            load.estimate -= lease.estimate;
            load.long -= usize::from(lease.is_long);
            if load.units == 0 {
                holding.by_job.remove(&unit.job);
            }
        }
        holding.isolated -= usize::from(lease.isolated);
        holding.long -= usize::from(lease.is_long);
        if holding.units.is_empty() {
            self.by_session.remove(&session);
        }
        Some(lease)
    }

    pub(super) fn team_size(&self, job: JobId) -> usize {
        self.team_sizes.get(&job).copied().unwrap_or(0)
    }

    pub(super) fn remove_job(&mut self, job: JobId) {
        for (unit, session) in self.of_job(job).collect::<Vec<_>>() {
            self.remove(unit, session);
        }
    }

    /// The session's lease on the unit that `ticket` names, if that is its ticket.
    pub(super) fn get_mut(&mut self, ticket: &Ticket, session: SessionId) -> Option<&mut Lease> {
        self.by_unit
            .get_mut(&(ticket.into(), session))
            .filter(|lease| lease.ticket.seal == ticket.seal)
    }

    pub(super) fn holding(&self, session: SessionId) -> &Holding {
        static NONE: Holding = Holding {
            units: BTreeSet::new(),
            teams: BTreeSet::new(),
            isolated: 0,
            long: 0,
            by_job: BTreeMap::new(),
        };
        self.by_session.get(&session).unwrap_or(&NONE)
    }

    pub(super) fn of_unit(&self, unit: UnitId) -> impl Iterator<Item = (SessionId, &Lease)> {
        let leases = self.by_unit.range((unit, 0)..=(unit, SessionId::MAX));
        leases.map(|(&(_, session), lease)| (session, lease))
    }

    pub(super) fn of_job(&self, job: JobId) -> impl Iterator<Item = (UnitId, SessionId)> {
        let from_job = self.by_unit.range((UnitId { job, index: 0 }, 0)..).map(|(&key, _)| key);
        from_job.take_while(move |(unit, _)| unit.job == job)
    }

    pub(super) fn long_one_of(&self, session: SessionId) -> Option<UnitId> {
        let mut units = self.holding(session).units.iter().copied();
        units.find(|&unit| self.by_unit[&(unit, session)].is_long)
    }

    /// Each with its unit's number.
    pub(super) fn long_ones_of(
        &self,
        job: JobId,
    ) -> impl Iterator<Item = (u32, SessionId, &Lease)> {
        let holders = self.by_session.iter().filter(|(_, holding)| holding.long > 0);
        let held =
            holders.flat_map(|(&id, holding)| holding.units.iter().map(move |&unit| (unit, id)));
        held.filter(move |(unit, _)| unit.job == job)
            .map(|(unit, id)| (unit.index, id, &self.by_unit[&(unit, id)]))
            .filter(|(_, _, lease)| lease.is_long)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (UnitId, SessionId, &mut Lease)> {
        self.by_unit.iter_mut().map(|(&(unit, session), lease)| (unit, session, lease))
    }
}

impl From<&Ticket> for UnitId {
    fn from(ticket: &Ticket) -> UnitId {
        UnitId { job: ticket.job, index: ticket.unit }
    }
}

impl Scheduler {
    /// A keyed hash of a ticket's other fields, its unit and its worker. Leases are never stored;
    /// this is how an answer is known to be one that was asked for, after a restart too.
    pub(super) fn seal(&self, ticket: &Ticket, key: &UnitKey, worker: &str) -> Vec<u8> {
        let mut hasher = SipHasher24::new_with_key(&self.store.secret());
        hasher.write(&ticket.job.to_le_bytes());
        let epoch = self.standings.epoch(worker);
        let key = key.as_ref();
        for number in [ticket.unit, ticket.way as u32, ticket.round, epoch, key.len() as u32] {
            hasher.write(&number.to_le_bytes());
        }
        hasher.write(key);
        // A team's answer may rest on any worker's word.
        let demand = self.run(ticket.job).and_then(|run| run.demand(ticket.unit));
        if demand.is_some_and(|demand| demand.shelf != 0) {
            hasher.write(&self.standings.era().to_le_bytes());
        }
        hasher.write(worker.as_bytes());
        hasher.finish128().as_bytes().to_vec()
    }
}
