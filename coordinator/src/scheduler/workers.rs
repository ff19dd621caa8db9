//! Workers coming, beating, leaving, and being barred.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use prost::Message;
use qfarm_proto::pb::{
    self, HeartbeatRequest, JobState, JoinReply, JoinRequest, LeaseReply, LeaveRequest, Standing,
    TaskProgress, Ticket, WorkerStatus,
};
use qfarm_proto::{Invalid, check_worker_name, mebibytes_up};
use qfarm_store::StoreError;

use super::listing::page_of;
use super::roster::Session;
use super::speed::Typical;
use super::{Scheduler, SessionId, UnitId};
use crate::error::Error;
use crate::settings::REFEREE;

const MAX_SESSIONS: usize = 10_000;
const MAX_THREADS: u32 = 4096;
/// How long a worker whose connection has broken is waited for.
const GRACE: Duration = Duration::from_secs(2);

fn unknown_session() -> Error {
    Error::NotFound("the session has ended: join again".into())
}

impl Scheduler {
    pub(super) fn session(&self, id: SessionId) -> Result<&Session, Error> {
        self.roster.sessions.get(&id).ok_or_else(unknown_session)
    }

    pub(super) fn session_mut(&mut self, id: SessionId) -> Result<&mut Session, Error> {
        self.roster.sessions.get_mut(&id).ok_or_else(unknown_session)
    }

    pub(super) fn hear(&mut self, id: SessionId) -> Result<&mut Session, Error> {
        self.roster.hear(id, self.clock.now).ok_or_else(unknown_session)
    }

    /// Admits a worker that has passed the self-test.
    pub(crate) fn join(&mut self, request: &JoinRequest) -> Result<JoinReply, Error> {
        check_worker_name(&request.name)?;
        if request.threads > MAX_THREADS {
            return Err(Invalid(format!("a worker has at most {MAX_THREADS} threads")).into());
        }
        if self.roster.sessions.len() >= MAX_SESSIONS {
            return Err(Error::Full(format!("a farm has at most {MAX_SESSIONS} workers")));
        }
        let session = self.random.u64(1..);
        let name = &request.name;
        self.roster.add(session, request, self.standings.is_barred(name), self.clock.now);
        if !self.session(session)?.is_referee() {
            tracing::info!("worker {name} joined (threads: {})", request.threads);
        }
        let heartbeat_ms = self.settings.heartbeat().as_millis() as u32;
        Ok(JoinReply { session, heartbeat_ms, blobs: String::new() })
    }

    /// A session has begun to wait for work.
    pub(crate) fn note_asking(&mut self, id: SessionId) -> Result<(), Error> {
        let session = self.hear(id)?;
        session.asking = true;
        session.last_asked = session.last_heard;
        Ok(())
    }

    /// The connection on which a session was waiting has closed, as it does when a worker is killed.
    pub(crate) fn note_hang_up(&mut self, id: SessionId) {
        let soon = self.clock.now + GRACE;
        if let Some(session) = self.roster.sessions.get_mut(&id).filter(|session| !session.leaving)
        {
            session.deadline = session.deadline.min(soon);
        }
    }

    /// The reply to a session that gets no units.
    pub(crate) fn no_tasks(&self, id: SessionId) -> Result<LeaseReply, Error> {
        let session = self.session(id)?;
        Ok(LeaseReply {
            tasks: Vec::new(),
            idle: self.why_idle(id, session),
            barred: session.barred,
            revoked: Vec::new(),
        })
    }

    pub(super) fn why_idle(&self, id: SessionId, session: &Session) -> String {
        let standing = self.standings.get(&session.name);
        let guard = if session.name.starts_with('-') { "-- " } else { "" };
        let name = format!("{guard}{}", shlex::try_quote(&session.name).unwrap_or_default());
        let mut running =
            self.active.values().filter(|active| active.record.state() == JobState::Running);
        if let Some(Standing { reason, .. }) = standing.filter(|standing| standing.quarantined) {
            format!("quarantined: {reason}; `qfarm workers unblock {name}` lifts that")
        } else if session.barred {
            format!("blocked by an operator; `qfarm workers unblock {name}` lifts that")
        } else if !self.leases.holding(id).units.is_empty() {
            String::new()
        } else if self.clock.now < session.resting_until {
            "resting after a unit that went wrong".into()
        } else if running.clone().next().is_none() {
            "no job is running".into()
        } else if running.all(|active| active.run.is_none()) {
            "the jobs are being prepared".into()
        } else if let Some(memory) =
            self.least_memory_wanted().filter(|&least| least > session.memory)
        {
            format!("what is left needs a worker with --memory {}", mebibytes_up(memory))
        } else {
            "the units that are left are with other workers, or are for them to check".into()
        }
    }

    /// Renews the leases of a worker that is getting on. Returns the tickets that it should drop.
    pub(crate) fn heartbeat(&mut self, request: HeartbeatRequest) -> Result<Vec<Ticket>, Error> {
        let HeartbeatRequest { session: id, tickets, advanced, progress } = request;
        self.hear(id)?;
        for TaskProgress { ticket, millionths } in progress {
            let Some(ticket) = ticket else { continue };
            let Some(lease) = self.leases.get_mut(&ticket, id) else { continue };
            let millionths = millionths.min(1_000_000);
            if std::mem::replace(&mut lease.millionths, millionths) < millionths {
                self.note_advance(ticket.job);
            }
        }
        let renewed = self.clock.now + self.settings.lease;
        let mut revoked = Vec::new();
        for ticket in tickets {
            if let Some(lease) = self.leases.get_mut(&ticket, id) {
                lease.expires = if advanced { renewed } else { lease.expires };
            } else if !(advanced && self.adopt(id, &ticket)?) {
                revoked.push(ticket);
            }
        }
        Ok(revoked)
    }

    /// Lets a worker carry on with a unit whose lease a restart or a silence has ended.
    fn adopt(&mut self, id: SessionId, ticket: &Ticket) -> Result<bool, Error> {
        if self.is_preparing(ticket.job) {
            return Ok(true);
        }
        let Some(open) = self.examine(ticket.into())? else { return Ok(false) };
        let session = self.session(id)?;
        let good = !session.barred
            && (ticket.way(), ticket.round) == (open.want.way, open.round)
            && ticket.seal == self.seal(ticket, &open.key, &session.name);
        if good {
            self.grant(id, ticket, &open, false);
        }
        Ok(good)
    }

    pub(crate) fn leave(&mut self, request: &LeaveRequest) -> Result<(), Error> {
        let id = request.session;
        self.hear(id)?.leaving = true;
        self.release(id, &request.keep.iter().map(UnitId::from).collect())?;
        if request.keep.is_empty()
            && let Some(session) = self.remove_session(id).filter(|session| !session.is_referee())
        {
            tracing::info!("worker {} left", session.name);
        }
        Ok(())
    }

    /// Takes units back from a session that is not to blame.
    fn release(&mut self, id: SessionId, keep: &BTreeSet<UnitId>) -> Result<(), StoreError> {
        for unit in &self.leases.holding(id).units - keep {
            self.leases.remove(unit, id);
            self.reconsider(unit)?;
        }
        Ok(())
    }

    fn remove_session(&mut self, id: SessionId) -> Option<Session> {
        for run in self.active.values_mut().filter_map(|active| active.run.as_mut()) {
            run.queue.forget(id);
        }
        self.relay.expel(id);
        self.roster.sessions.remove(&id)
    }

    pub(super) fn end_silent_sessions(&mut self) -> Result<(), StoreError> {
        let now = self.clock.now;
        let mut silent = Vec::new();
        for (&id, session) in &mut self.roster.sessions {
            session.asking = now < session.last_asked + self.settings.lease;
            silent.extend((session.deadline <= now).then_some(id));
        }
        for id in silent {
            let units = self.leases.holding(id).units.clone();
            for &unit in &units {
                self.lose(unit, id, "the worker died or fell silent")?;
            }
            if let Some(session) = self.remove_session(id) {
                self.note_loss(session, units.len());
            }
        }
        Ok(())
    }

    pub(crate) fn set_blocked(&mut self, name: &str, blocked: bool) -> Result<Standing, Error> {
        check_worker_name(name)?;
        if blocked && name == REFEREE {
            return Err(Invalid::because(
                "that is the coordinator's own worker, which settles ties",
            )
            .into());
        }
        if !blocked && !self.standings.is_barred(name) {
            return Err(Error::NotFound(format!(
                "no worker named {name} is blocked or quarantined"
            )));
        }
        Ok(self.change_standing(name, |standing| {
            standing.blocked = blocked;
            standing.quarantined &= blocked;
        })?)
    }

    /// Changes a standing, stores it, and bars or readmits the sessions of that name.
    pub(super) fn change_standing(
        &mut self,
        name: &str,
        change: impl FnOnce(&mut Standing),
    ) -> Result<Standing, StoreError> {
        let was_barred = self.standings.is_barred(name);
        let standing = self.standings.entry(name);
        change(standing);
        let standing = standing.clone();
        let barred = self.standings.is_barred(name);
        self.store.put_standing(&standing);
        if barred != was_barred {
            let mut ids = Vec::new();
            for (&id, session) in
                self.roster.sessions.iter_mut().filter(|(_, session)| session.name == name)
            {
                session.barred = barred;
                self.relay.expel(id);
                ids.push(id);
            }
            ids.into_iter().try_for_each(|id| self.release(id, &BTreeSet::new()))?;
        }
        Ok(standing)
    }

    /// The workers that are connected or have a standing, by name.
    pub(crate) fn list_workers(&self, after: &str) -> Vec<WorkerStatus> {
        let typical = Typical::of(&self.roster);
        let mut sessions: BTreeMap<&str, Vec<pb::Session>> =
            self.standings.names().map(|name| (name, Vec::new())).collect();
        for (&id, session) in
            self.roster.sessions.iter().filter(|(_, session)| !session.is_referee())
        {
            sessions.entry(&session.name).or_default().push(pb::Session {
                build: session.build.clone(),
                threads: session.threads as u32,
                leases: self.leases.holding(id).units.len() as u32,
                answers: session.answers,
                silent_ms: (self.clock.now - session.last_heard).as_millis() as u64,
                idle: self.why_idle(id, session),
                answers_per_second: session.rate.per_second(self.clock.now),
                memory: session.memory,
                jobs: self.leases.holding(id).all_jobs().into_iter().collect(),
                slow: typical.finds_slow(session),
            });
        }
        let status = |(name, sessions): (&str, _)| {
            let standing = self.standings.get(name).cloned().unwrap_or_default();
            WorkerStatus { standing: Some(Standing { name: name.into(), ..standing }), sessions }
        };
        let later = sessions.into_iter().filter(|&(name, _)| name > after);
        page_of(later.map(status), |status| status.encoded_len()).collect()
    }
}
