//! Giving a unit to the worker whose table knows its kin, such as its position from the depth before.

use std::collections::HashMap;
use std::time::Duration;

use qfarm_kinds::Kin;

use super::queue::Need;
use super::run::Run;
use super::{Scheduler, SessionId};

const UNITS_COMPARED: usize = 32;
/// Past this many positions they are all forgotten, which only costs some table hits.
const MOST_OWNERS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Affinity {
    /// By each name of a [`Kin`], the session that last worked there.
    owners: HashMap<u64, SessionId>,
    /// When the job may last have asked for units.
    pub(super) last_change: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Preference {
    /// The job's units have no kin.
    Any,
    Unit(u32),
    /// Each unit has an idle owner, whose turn to take it comes at this same instant.
    Wait,
}

impl Affinity {
    pub(super) fn note(&mut self, kin: Option<Kin>, session: SessionId) {
        let Some(Kin { own, region }) = kin else { return };
        if self.owners.len() >= MOST_OWNERS {
            self.owners.clear();
        }
        self.owners.insert(own, session);
        self.owners.entry(region).or_insert(session);
    }
}

impl Scheduler {
    /// Which unit with `need` the session should take: one of its own, or else one that nobody else
    /// is about to.
    pub(super) fn preference(&self, run: &Run, need: &Need, id: SessionId) -> Preference {
        let owned = |index: u32| {
            let Kin { own, region } = run.plan.handling(index)?.kin?;
            let owner =
                [own, region].iter().find_map(|name| run.affinity.owners.get(name).copied());
            Some((index, owner))
        };
        let units: Vec<_> = run.queue.units(need).take(UNITS_COMPARED).map_while(owned).collect();
        if units.is_empty() {
            return Preference::Any;
        }
        let is_about_to = |owner: SessionId| {
            let Some(session) = self.roster.sessions.get(&owner) else { return false };
            run.affinity.last_change == Some(self.clock.now)
                && session.is_dependable(need.demand.method)
                && self.leases.holding(owner).own_units() < session.threads
        };
        let own = units.iter().find(|&&(_, owner)| owner == Some(id));
        let other = || units.iter().find(|(_, owner)| !owner.is_some_and(is_about_to));
        own.or_else(other).map_or(Preference::Wait, |&(index, _)| Preference::Unit(index))
    }
}
