//! The connected workers, and which of them should get what.

use std::collections::BTreeMap;
use std::time::Duration;

use qfarm_proto::pb::{JoinRequest, Method, Ticket};

use super::SessionId;
use super::monitor::Rate;
use super::queue::Need;
use super::speed::Speed;
use crate::settings::REFEREE;
use crate::verdict::Purpose;

pub(super) struct Session {
    pub(super) name: String,
    pub(super) build: String,
    pub(super) threads: usize,
    pub(super) methods: Vec<Method>,
    /// The bytes that it can give to one unit.
    pub(super) memory: u64,
    /// If not 0, it takes the units that demand this host, and no others.
    host: u64,
    /// Needless tasks that it has not been told of.
    pub(super) revoked: Vec<Ticket>,
    /// Its name is blocked or quarantined.
    pub(super) barred: bool,
    /// It wants no more units.
    pub(super) leaving: bool,
    /// The last that came of it was a failure or a stall.
    pub(super) lapsed: bool,
    /// It holds a unit that is overdue.
    pub(super) lagging: bool,
    /// It has held one unit for longer than the time of a lease.
    pub(super) engrossed: bool,
    /// It has asked for work within the time of a lease.
    pub(super) asking: bool,
    pub(super) answers: u64,
    pub(super) rate: Rate,
    pub(super) speed: Speed,
    /// It ends unless it is heard from by then.
    pub(super) deadline: Duration,
    pub(super) last_heard: Duration,
    pub(super) last_asked: Duration,
    /// When it last took a unit in turn.
    pub(super) last_fed: Duration,
    /// It gets nothing until then, so that a worker that fails at once cannot fail a whole job.
    pub(super) resting_until: Duration,
}

impl Session {
    pub(super) fn is_referee(&self) -> bool {
        self.name == REFEREE
    }

    /// Whether it takes part in the ordinary work of `method`.
    pub(super) fn serves(&self, method: Method) -> bool {
        !self.barred && !self.leaving && !self.is_referee() && self.methods.contains(&method)
    }

    fn serves_any(&self) -> bool {
        self.methods.iter().any(|&method| self.serves(method))
    }

    /// Whether it takes part in the ordinary work, and is no match's own.
    pub(super) fn serves_all_jobs(&self) -> bool {
        self.host == 0 && self.serves_any()
    }

    /// Whether a unit may be left waiting for it.
    pub(super) fn is_dependable(&self, method: Method) -> bool {
        self.serves(method) && self.asking && !self.lapsed && !self.lagging
    }

    /// How bad a choice it is for `need`, if it is one at all.
    fn rank(&self, need: &Need) -> Option<u8> {
        let has_voted = need.want.voters.contains(&self.name);
        match need.want.purpose {
            _ if self.host != need.demand.host => None,
            _ if self.memory < need.demand.least_memory() => None,
            // It runs each vote from an empty table, so it may be asked more than once.
            Purpose::Vote if self.is_referee() => Some(2),
            _ if self.is_referee() => None,
            Purpose::Vote if has_voted => None,
            _ if has_voted => Some(2),
            _ => Some(need.failed.contains(&self.name).into()),
        }
    }
}

pub(super) struct Roster {
    pub(super) sessions: BTreeMap<SessionId, Session>,
    /// For each name, how many of its answers were drawn for a check by another worker.
    pub(super) drawn: BTreeMap<String, u64>,
    lease: Duration,
}

impl Roster {
    pub(super) fn new(lease: Duration) -> Roster {
        Roster { sessions: BTreeMap::new(), drawn: BTreeMap::new(), lease }
    }

    pub(super) fn add(
        &mut self,
        id: SessionId,
        request: &JoinRequest,
        barred: bool,
        now: Duration,
    ) {
        let session = Session {
            name: request.name.clone(),
            build: qfarm_proto::printable(&request.build).chars().take(64).collect(),
            threads: request.threads.max(1) as usize,
            methods: request.methods().collect(),
            memory: request.memory,
            host: request.hosts,
            revoked: Vec::new(),
            barred,
            leaving: false,
            lapsed: false,
            lagging: false,
            engrossed: false,
            asking: true,
            answers: 0,
            rate: Rate::default(),
            speed: Speed::default(),
            deadline: now + self.lease,
            last_heard: now,
            last_asked: now,
            last_fed: now,
            resting_until: now,
        };
        self.sessions.insert(id, session);
    }

    /// Notes that a session is alive.
    pub(super) fn hear(&mut self, id: SessionId, now: Duration) -> Option<&mut Session> {
        let session = self.sessions.get_mut(&id)?;
        session.last_heard = now;
        session.deadline = now + self.lease;
        Some(session)
    }

    pub(super) fn dependable(&self, method: Method) -> impl Iterator<Item = &Session> {
        self.sessions.values().filter(move |session| session.is_dependable(method))
    }

    pub(super) fn has_other(&self, name: &str, method: Method) -> bool {
        self.dependable(method).any(|session| session.name != name)
    }

    /// Of the workers that take part in the ordinary work.
    pub(super) fn threads(&self) -> usize {
        let serving = self.sessions.values().filter(|session| session.serves_any());
        serving.map(|session| session.threads).sum()
    }

    /// Whether any worker takes part in the ordinary work.
    pub(super) fn has_workers(&self) -> bool {
        self.has_workers_of(0)
    }

    /// Whether any worker takes the units that demand `host`.
    pub(super) fn has_workers_of(&self, host: u64) -> bool {
        self.sessions.values().any(|session| session.host == host && session.serves_any())
    }

    /// Whether there are workers, and none knows `method`, as those of an earlier release may not.
    pub(super) fn is_orphaned(&self, method: Method) -> bool {
        !self.sessions.values().any(|session| session.serves(method)) && self.has_workers()
    }

    /// The memory of the largest worker that would compute by `method`.
    pub(super) fn largest_memory(&self, method: Method) -> Option<u64> {
        let is_orphaned = self.is_orphaned(method);
        let sessions = self.sessions.values();
        let able = sessions
            .filter(|session| session.serves(method) || is_orphaned && session.is_referee());
        able.map(|session| session.memory).max()
    }

    /// How many times the threads of the widest worker all have that compute by `method`.
    pub(super) fn spread(&self, method: Method) -> f64 {
        let serving = self.sessions.values().filter(|session| session.serves(method));
        let threads = serving.map(|session| session.threads);
        threads.clone().sum::<usize>() as f64 / threads.max().unwrap_or(1) as f64
    }

    /// Whether `session` may have `need`: no better choice is at hand.
    pub(super) fn suits(&self, session: &Session, need: &Need) -> bool {
        let method = need.demand.method;
        if !session.methods.contains(&method) {
            return false;
        } else if session.is_referee() && self.is_orphaned(method) {
            return session.memory >= need.demand.least_memory();
        }
        // To a unit that needs an empty worker, one that is deep in a unit is not at hand.
        let is_better = |other: &Session, rank| {
            other.rank(need).is_some_and(|theirs| theirs < rank)
                && !(need.needs_empty_worker() && other.engrossed)
        };
        match session.rank(need) {
            Some(0) => true,
            Some(rank) => !self.dependable(method).any(|other| is_better(other, rank)),
            None => false,
        }
    }
}
