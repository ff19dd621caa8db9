//! Handing units out, and taking them back from workers that fail or dawdle.

use std::collections::BTreeSet;
use std::time::Duration;

use prost::Message;
use qfarm_kinds::of_unit;
use qfarm_proto::pb::{Failure, JobState, Priority, Task, Ticket};
use qfarm_store::StoreError;

use super::affinity::Preference;
use super::answers::Open;
use super::leases::Lease;
use super::queue::Need;
use super::roster::Session;
use super::{Active, JobId, Scheduler, SessionId, UnitId};
use crate::error::Error;
use crate::telemetry::{self, Event};
use crate::verdict::{Purpose, Want};

const MAX_LEASES_PER_WORKER: usize = 1024;
/// About how many units of one job are out at a time. More would only wait for the store.
const LEASES_PER_JOB: usize = 16_384;
/// Half of what a message may hold.
const MAX_REPLY_BYTES: usize = 2 << 20;
/// How much work each thread is given ahead, to hide the round trip.
pub(super) const LOOKAHEAD: Duration = Duration::from_millis(200);
/// Until a job's first unit is timed, each thread gets two.
const FIRST_ESTIMATE: Duration = Duration::from_millis(100);
/// A unit is overdue after this many times its job's pace, but never sooner than this.
const OVERDUE_PACES: u32 = 4;
const SOONEST_OVERDUE: Duration = Duration::from_secs(1);
const MAX_COPIES: usize = 4;
const MAX_TRIES: u32 = 5;
const REST: Duration = Duration::from_secs(1);

/// Why a worker is given units.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// It has room.
    InOrder,
    /// Their jobs should not wait for those that it is full of.
    Overtaking,
}

impl Active {
    pub(super) fn weight(&self) -> f64 {
        match self.record.priority() {
            Priority::Low => 1.0 / 16.0,
            Priority::Normal => 1.0,
            Priority::High => 16.0,
        }
    }
}

impl Scheduler {
    /// The units that a session should have now. Often there are none.
    pub(crate) fn lease(&mut self, id: SessionId) -> Result<Vec<Task>, Error> {
        let now = self.clock.now;
        let session = self.session(id)?;
        let holding = self.leases.holding(id);
        if session.barred || session.leaving || now < session.resting_until || holding.isolated > 0
        {
            return Ok(Vec::new());
        }
        let mut tasks = Vec::new();
        // Refilling only when half is gone makes for few, full replies.
        if holding.of_all_jobs().has_room(session.threads, LOOKAHEAD / 2) {
            self.fill(id, Turn::InOrder, &mut tasks)?;
            if !tasks.is_empty() {
                self.session_mut(id)?.last_fed = now;
            }
        }
        if self.active.len() > 1 {
            self.fill(id, Turn::Overtaking, &mut tasks)?;
        }
        Ok(tasks)
    }

    fn fill(&mut self, id: SessionId, turn: Turn, tasks: &mut Vec<Task>) -> Result<(), Error> {
        let mut bytes: usize = tasks.iter().map(Message::encoded_len).sum();
        while bytes < MAX_REPLY_BYTES
            && let Some((job, need)) = self.choose(id, turn)
        {
            if need.needs_empty_worker() && !self.make_way(id, job, &need)? {
                break;
            }
            if let Some(task) = self.take(id, job, &need)? {
                bytes += task.encoded_len();
                tasks.push(task);
            }
        }
        Ok(())
    }

    /// Says whether a worker is ready for a unit that must have all of it. Otherwise the unit waits
    /// until the worker has run dry, and the worker with it.
    fn make_way(&mut self, id: SessionId, job: JobId, need: &Need) -> Result<bool, StoreError> {
        let active = &self.active[&job];
        let is_ready = if need.isolated || !self.outranks_all_held(active, id) {
            self.leases.holding(id).own_units() == 0
        } else {
            if let Some(unit) = self.long_unit_to_displace(active, id, need) {
                self.revoke(unit);
                self.reconsider(unit)?;
            }
            self.leases.holding(id).long == 0
        };
        if is_ready {
            self.leave_teams(id);
        }
        Ok(is_ready)
    }

    /// The job that has had least, of those with something for this session.
    fn choose(&self, id: SessionId, turn: Turn) -> Option<(JobId, Need)> {
        let session = self.roster.sessions.get(&id)?;
        let holding = self.leases.holding(id);
        let is_full =
            turn == Turn::InOrder && !holding.of_all_jobs().has_room(session.threads, LOOKAHEAD);
        // Lower priorities may have taken all the usual leases.
        let most = MAX_LEASES_PER_WORKER * if turn == Turn::InOrder { 1 } else { 2 };
        if is_full || holding.isolated > 0 || holding.units.len() >= most {
            return None;
        }
        let offers = (self.active.values())
            .filter(|active| turn == Turn::InOrder || self.may_overtake(active, id, session))
            .filter_map(|active| Some((active, self.offer(active, id, session)?)))
            // What cannot start must not hold up the others that could overtake.
            .filter(|(active, need)| {
                turn == Turn::InOrder
                    || !need.needs_empty_worker()
                    || !need.isolated && self.outranks_all_held(active, id)
            });
        let (active, need) =
            offers.min_by(|(one, _), (other, _)| one.service.total_cmp(&other.service))?;
        Some((active.record.id, need.clone()))
    }

    /// The most pressing need of a job that this session may take.
    fn offer<'a>(&self, active: &'a Active, id: SessionId, session: &Session) -> Option<&'a Need> {
        let run = active.run.as_ref().filter(|_| active.record.state() == JobState::Running)?;
        let holding = self.leases.holding(id);
        // Towards a job's end, leave the other workers their share.
        let share = run.queue.len().min(LEASES_PER_JOB) / self.roster.sessions.len();
        let foremost = run.queue.needs().next().map(|need| &need.demand);
        // Nothing queues while another thread could start it.
        let may_queue = foremost.is_some_and(|demand| demand.may_queue) && share >= session.threads;
        let least =
            session.threads * if run.waits_for_answers { 1 + usize::from(may_queue) } else { 4 };
        let is_ranked = foremost.is_some_and(|demand| !demand.rank.is_empty());
        if holding.of_job(active.record.id).units
            >= if is_ranked { least } else { share.max(least) }
        {
            return None;
        }
        run.queue.needs().find(|need| {
            let may_duplicate =
                holding.own_units() < session.threads && !need.holders.contains(&id);
            (need.holders.is_empty() || may_duplicate)
                && (!need.is_for_team() || self.may_join(active, id))
                && (need.demand.memory == 0
                    || holding.long == 0
                    || self.long_unit_to_displace(active, id, need).is_some())
                && self.roster.suits(session, need)
                && self.preference(run, need, id) != Preference::Wait
        })
    }

    /// Takes a unit from the queue, and leases it if it still has that need.
    fn take(&mut self, id: SessionId, job: JobId, need: &Need) -> Result<Option<Task>, Error> {
        let preference = self.run(job).map(|run| self.preference(run, need, id));
        let taken = self.run_mut(job).and_then(|run| match preference {
            Some(Preference::Unit(index)) => {
                run.affinity.note(run.plan.handling(index).and_then(|handling| handling.kin), id);
                run.queue.take_unit(need, id, index)
            }
            Some(Preference::Any | Preference::Wait) | None => run.queue.take(need, id),
        });
        let Some(index) = taken else {
            return Ok(None);
        };
        let unit = UnitId { job, index };
        let Some(open) = self.examine(unit)? else { return Ok(None) };
        if need.is_for_team() {
            self.requeue(unit, open.want.clone());
        } else if self.leases.of_unit(unit).any(|(holder, _)| !need.holders.contains(&holder)) {
            return Ok(None);
        }
        if open.want != need.want {
            self.requeue(unit, open.want);
            return Ok(None);
        }
        let mut ticket = Ticket {
            job,
            unit: index,
            way: open.want.way.into(),
            round: open.round,
            seal: Vec::new(),
        };
        ticket.seal = self.seal(&ticket, &open.key, &self.session(id)?.name);
        self.grant(id, &ticket, &open, need.isolated);
        let active = &self.active[&job];
        Ok(Some(Task {
            priority: active.record.priority,
            tempo: active.tempo().into(),
            way: ticket.way,
            ticket: Some(ticket),
            unit: Some(open.unit),
            cold: open.want.purpose == Purpose::Vote,
            memory: need.demand.memory,
            era: if need.is_for_team() { self.standings.era() } else { 0 },
        }))
    }

    pub(super) fn grant(&mut self, id: SessionId, ticket: &Ticket, open: &Open, isolated: bool) {
        let Some(active) = self.active.get_mut(&ticket.job) else { return };
        let is_team = open.demand.shelf != 0;
        // A team is charged for as its time passes.
        let pace = active.run.as_ref().and_then(|run| run.pace).unwrap_or(FIRST_ESTIMATE);
        let estimate = if is_team { Duration::ZERO } else { pace };
        let is_long = open.demand.memory > 0;
        self.service_floor = self.service_floor.max(active.service);
        active.service = self.service_floor + estimate.as_secs_f64() / active.weight();
        let now = self.clock.now;
        let lease = Lease {
            want: open.want.clone(),
            ticket: ticket.clone(),
            granted: now,
            expires: now + self.settings.lease,
            estimate,
            isolated,
            overdue: false,
            is_long,
            is_team,
            millionths: 0,
        };
        self.leases.insert(ticket.into(), id, lease);
        if is_team {
            self.admit_to_team(ticket.job, open.demand.shelf, id);
        }
    }

    /// Ends the leases on a needless unit. Their holders hear of it at once, and not with a heartbeat.
    pub(super) fn revoke(&mut self, unit: UnitId) {
        for id in self.leases.of_unit(unit).map(|(id, _)| id).collect::<Vec<_>>() {
            self.revoke_from(unit, id);
        }
    }

    pub(super) fn revoke_from(&mut self, unit: UnitId, id: SessionId) {
        if let Some((lease, session)) =
            self.leases.remove(unit, id).zip(self.roster.sessions.get_mut(&id))
            && session.revoked.len() < MAX_LEASES_PER_WORKER
        {
            session.revoked.push(lease.ticket);
        }
    }

    pub(crate) fn take_revoked(&mut self, id: SessionId) -> Result<Vec<Ticket>, Error> {
        Ok(std::mem::take(&mut self.session_mut(id)?.revoked))
    }

    /// Takes a unit back from a session that may be to blame, or whose undoing the unit may be.
    pub(super) fn lose(
        &mut self,
        unit: UnitId,
        id: SessionId,
        why: &str,
    ) -> Result<(), StoreError> {
        let (Some(lease), Some(session)) =
            (self.leases.remove(unit, id), self.roster.sessions.get(&id))
        else {
            return Ok(());
        };
        let Some(run) = self.active.get_mut(&unit.job).and_then(|active| active.run.as_mut())
        else {
            return Ok(());
        };
        telemetry::count(Event::UnitLost);
        let Some((lost, demand)) = run.plan.unit(unit.index).zip(run.demand(unit.index)) else {
            return Ok(());
        };
        let trouble = run.troubles.entry(unit.index).or_default();
        // A worker that fails at everything says nothing about the unit, while there are others.
        let is_telling = !session.lapsed || self.roster.dependable(demand.method).next().is_none();
        // The members of a team that are lost together have had one try between them.
        let now = self.clock.now;
        let is_new = demand.shelf == 0 || trouble.last_try.is_none_or(|last| now >= last + REST);
        // A long unit that gets further each time will come to its end.
        if lease.millionths > trouble.furthest {
            trouble.furthest = lease.millionths;
            trouble.tries = 0;
        }
        if is_telling && is_new {
            trouble.tries += 1;
            trouble.last_try = Some(now);
        }
        if !trouble.workers.contains(&session.name) {
            trouble.workers.push(session.name.clone());
        }
        if trouble.tries < MAX_TRIES {
            return self.reconsider(unit);
        }
        let reason = format!(
            "unit {} ({}) was tried {MAX_TRIES} times, last by {}: {why}",
            unit.index,
            of_unit(&lost),
            session.name
        );
        self.fail(unit.job, Failure::fault(reason));
        Ok(())
    }

    pub(super) fn note_lapse(&mut self, id: SessionId) {
        if let Some(session) = self.roster.sessions.get_mut(&id) {
            session.lapsed = true;
            session.resting_until = self.clock.now + REST;
        }
    }

    pub(super) fn expire_leases(&mut self) -> Result<(), StoreError> {
        let now = self.clock.now;
        let leases = self.leases.iter_mut().filter(|(_, _, lease)| lease.expires <= now);
        let expired: Vec<_> = leases.map(|(unit, id, _)| (unit, id)).collect();
        for &(unit, id) in &expired {
            telemetry::count(Event::LeaseExpiry);
            self.lose(unit, id, "the worker made no progress")?;
        }
        for id in expired.into_iter().map(|(_, id)| id).collect::<BTreeSet<_>>() {
            self.note_lapse(id);
            if let Some(session) = self.roster.sessions.get(&id) {
                tracing::warn!("worker {} makes no progress; its units go to others", session.name);
            }
        }
        Ok(())
    }

    /// Once a job has no new units left, offers a copy of each overdue one to idle workers.
    pub(super) fn duplicate_stragglers(&mut self) {
        let patience =
            |active: &Active| {
                let run = active.run.as_ref().filter(|run| !run.queue.has_new_units())?;
                Some(run.pace.map_or(self.settings.lease, |pace| {
                    (pace * OVERDUE_PACES).max(SOONEST_OVERDUE)
                }))
            };
        let mut stragglers = Vec::new();
        let mut lagging = BTreeSet::new();
        let mut engrossed = BTreeSet::new();
        for (unit, id, lease) in self.leases.iter_mut().filter(|(.., lease)| !lease.is_team) {
            let age = self.clock.now - lease.granted;
            if !lease.overdue
                && !lease.is_long
                && self
                    .active
                    .get(&unit.job)
                    .and_then(patience)
                    .is_some_and(|patience| age > patience)
            {
                lease.overdue = true;
                stragglers.push((unit, lease.want.clone()));
            }
            lagging.extend(lease.overdue.then_some(id));
            engrossed.extend((age > self.settings.lease).then_some(id));
        }
        for (id, session) in &mut self.roster.sessions {
            session.lagging = lagging.contains(id);
            session.engrossed = engrossed.contains(id);
        }
        stragglers.into_iter().for_each(|(unit, want)| self.requeue(unit, want));
    }

    /// Queues a unit, unless somebody is computing it in good time and wants no company.
    pub(super) fn requeue(&mut self, unit: UnitId, want: Want) {
        let overdue = self
            .leases
            .of_unit(unit)
            .filter(|(_, lease)| !lease.is_team)
            .map(|(id, lease)| lease.overdue.then_some(id));
        if let Some(holders) = overdue.collect::<Option<Vec<SessionId>>>()
            && holders.len() < MAX_COPIES
            && let Some(run) = self.run_mut(unit.job)
            && let Some(need) = run.need(unit.index, want)
        {
            run.queue.push(Need { holders, ..need }, unit.index);
        }
    }
}
