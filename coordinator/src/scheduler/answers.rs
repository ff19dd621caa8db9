//! Taking answers in, and acting on each unit's verdict.

use std::time::Duration;

use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Answer, Failure, Method, Mismatch, Receipt, TaskResult, Ticket, Unit, Vote};
use qfarm_proto::{UnitKey, printable};
use qfarm_store::{Records, StoreError};

use super::run::Run;
use super::{JobId, Scheduler, SessionId, UnitId};
use crate::error::Error;
use crate::kinds::{self, Probe};
use crate::telemetry::{self, Event};
use crate::verdict::{Judge, Verdict, Want, answer_of};

const MISMATCHES_KEPT: usize = 100;
/// No unit is thought to be quicker than this.
const QUICKEST: Duration = Duration::from_micros(20);

/// A unit that needs another computation.
pub(super) struct Open {
    pub(super) unit: Unit,
    pub(super) key: UnitKey,
    pub(super) want: Want,
    /// How many votes it has.
    pub(super) round: u32,
}

impl Scheduler {
    pub(crate) fn report(
        &mut self,
        id: SessionId,
        results: Vec<TaskResult>,
    ) -> Result<Vec<Receipt>, Error> {
        self.hear(id)?;
        results.into_iter().map(|result| self.receive(id, result)).collect()
    }

    fn receive(&mut self, id: SessionId, result: TaskResult) -> Result<Receipt, Error> {
        let (session, ticket) = (self.session(id)?, result.ticket.unwrap_or_default());
        let run = match self.active.get(&ticket.job).map(|active| &active.run) {
            _ if session.barred => return Ok(Receipt::Refused),
            None => return Ok(Receipt::Unneeded),
            Some(None) => return Ok(Receipt::Later),
            Some(Some(run)) if run.is_settled(ticket.unit).is_none() => {
                return Ok(Receipt::Refused);
            }
            Some(Some(run)) => run,
        };
        let unit = run.plan.unit(ticket.unit);
        if unit.kind.is_none() {
            return Ok(Receipt::Unneeded);
        }
        let key = unit.key();
        if ticket.seal != self.seal(&ticket, &key, &session.name) {
            return Ok(Receipt::Refused);
        }
        let (receipt, why) = match result.result.unwrap_or(Reported::Answer(Answer::default())) {
            Reported::Failure(why) => (Receipt::Unneeded, printable(&why)),
            Reported::Answer(answer) => match unit.check_answer(&answer) {
                Err(why) => (Receipt::Refused, format!("a malformed answer: {why}")),
                Ok(()) => {
                    self.end_lease(
                        id,
                        &ticket,
                        unit.method(),
                        Duration::from_micros(result.busy_us),
                    );
                    return self.vote(id, &ticket, unit, &key, answer);
                }
            },
        };
        tracing::warn!("worker {} failed at {unit}: {why}", session.name);
        if self.leases.get_mut(&ticket, id).is_some() {
            self.lose((&ticket).into(), id, &why)?;
            self.note_lapse(id);
        }
        Ok(receipt)
    }

    fn end_lease(&mut self, id: SessionId, ticket: &Ticket, method: Method, busy: Duration) {
        let now = self.clock.now;
        let lease = self.leases.get_mut(ticket, id);
        let Some((age, is_long)) = lease.map(|it| (now - it.granted, it.is_long)) else { return };
        self.leases.remove(ticket.into(), id);
        let took = if busy.is_zero() { age } else { busy.min(age) };
        telemetry::time_unit(method, took);
        let Some(active) = self.active.get_mut(&ticket.job) else { return };
        // A long unit says nothing of the next one's time, and so is charged for at its end.
        if is_long {
            let threads = self.roster.sessions.get(&id).map_or(1, |session| session.threads);
            active.service += took.as_secs_f64() * threads as f64 / active.weight();
        } else if let Some(run) = &mut active.run {
            run.note_duration(took.max(QUICKEST));
        }
    }

    /// Adds a well-formed answer to its unit's record.
    fn vote(
        &mut self,
        id: SessionId,
        ticket: &Ticket,
        unit: Unit,
        key: &UnitKey,
        answer: Answer,
    ) -> Result<Receipt, Error> {
        let session = self.session_mut(id)?;
        (session.lapsed, session.lagging) = (false, false);
        let is_referee = session.is_referee();
        let (worker, build) = (session.name.clone(), session.build.clone());
        let mut record = self.store.answers(key)?.unwrap_or_default();
        let earlier = self.standings.valid(&record.votes);

        let is_this_vote = |vote: &&&Vote| {
            (&vote.worker, vote.way) == (&worker, ticket.way)
                && (!is_referee || vote.round == ticket.round)
        };
        if let Some(known) = earlier.iter().find(is_this_vote) {
            let same = *answer_of(known) == answer;
            self.reconsider(ticket.into())?;
            return Ok(if same { Receipt::Stored } else { Receipt::Refused });
        }

        if !unit.is_repeatable() && !earlier.is_empty() {
            self.reconsider(ticket.into())?;
            return Ok(Receipt::Unneeded);
        }
        let agrees = earlier.iter().all(|vote| *answer_of(vote) == answer);
        telemetry::count_answer(unit.method());
        let events = [(Event::Check, !earlier.is_empty()), (Event::Mismatch, !agrees)];
        events.into_iter().filter(|it| it.1).for_each(|it| telemetry::count(it.0));
        let author = earlier.first().map(|vote| vote.worker.clone());
        let unconfirmed = earlier.iter().all(|vote| Some(&vote.worker) == author.as_ref());
        match author {
            None if unit.is_repeatable() => {
                record.spot_check |= self.draw_spot_check(&worker, ticket.job)
            }
            Some(author) if agrees && unconfirmed && author != worker => {
                self.change_standing(&author, |standing| standing.confirmed += 1)?;
            }
            _ => {}
        }
        record.unit = Some(unit);
        record.votes.push(Vote {
            answer: Some(answer),
            way: ticket.way,
            epoch: self.standings.epoch(&worker),
            worker,
            build,
            time_ms: self.clock.wall_ms,
            sequence: self.store.next_sequence(),
            round: ticket.round,
        });
        self.store.put_answers(key, &record);
        self.session_mut(id)?.answers += 1;
        self.monitor.answers += 1;
        self.note_advance(ticket.job);

        // A late answer may contradict one that the job has already absorbed.
        if !agrees && self.run(ticket.job).and_then(|run| run.is_settled(ticket.unit)) == Some(true)
        {
            self.reload(ticket.job);
        }
        self.reconsider(ticket.into())?;
        Ok(Receipt::Stored)
    }

    /// A worker's first answer is checked, its next with chance 1/2, and so on: 1 / (1 + checks).
    /// A lone worker can prove nothing by checking itself, and stays at the lowest rate.
    fn draw_spot_check(&mut self, worker: &str, job: JobId) -> bool {
        let (floor, dice) = (self.settings.spot_checks, self.random.f64());
        let method = self.run(job).map_or(Method::Auto, |run| run.plan.method());
        if floor == 0.0 || !self.roster.has_other(worker, method) {
            return dice < floor;
        }
        let confirmed = self.standings.get(worker).map_or(0, |standing| standing.confirmed);
        let drawn = self.roster.drawn.entry(worker.to_owned()).or_default();
        *drawn = confirmed.max(*drawn);
        let chosen = dice < floor.max(1.0 / (1.0 + *drawn as f64));
        *drawn += u64::from(chosen);
        chosen
    }

    /// Acts on a unit's verdict, and queues it if it needs what nobody is computing.
    pub(super) fn reconsider(&mut self, unit: UnitId) -> Result<(), StoreError> {
        if let Some(open) = self.examine(unit)? {
            self.requeue(unit, open.want);
        }
        Ok(())
    }

    /// Acts on a unit's verdict, and returns what it still needs. Leases for anything else end.
    pub(super) fn examine(&mut self, id: UnitId) -> Result<Option<Open>, StoreError> {
        let Some(run) = self.run(id.job).filter(|run| run.is_settled(id.index) == Some(false))
        else {
            return Ok(None);
        };
        let (unit, method) = (run.plan.unit(id.index), run.plan.demand(id.index).method);
        let key = unit.key();
        let record = self.store.answers(&key)?.unwrap_or_default();
        let has_other = |name: &str| self.roster.has_other(name, method);
        let verify = run.verifies(id.index);
        let judge = Judge { standings: &self.standings, verify, has_other: &has_other };
        let verdict = judge.verdict(&record);

        let is_wanted = |want: &Want| matches!(&verdict, Verdict::Wanted(wanted) if wanted == want);
        let outdated = self.leases.of_unit(id).filter(|(_, lease)| !is_wanted(&lease.want));
        let outdated: Vec<SessionId> = outdated.map(|(session, _)| session).collect();
        for &session in &outdated {
            self.leases.remove(id, session);
        }

        match verdict {
            Verdict::Wanted(want) => {
                if !outdated.is_empty() {
                    self.requeue(id, want.clone());
                }
                return Ok(Some(Open { unit, key, want, round: record.votes.len() as u32 }));
            }
            Verdict::Settled(votes) => {
                if let Some(run) = self.run_mut(id.job) {
                    run.settle(id.index, &votes);
                }
                self.advance(id.job, Vec::new())?;
            }
            Verdict::Outvoted { loser, majority } => {
                self.quarantine(id.job, &unit, loser, &majority)?;
                return self.examine(id);
            }
            Verdict::Disputed(first, second) => {
                self.dispute(id.job, method, &unit, first, second)?
            }
            Verdict::Undecided => {
                let reason = format!("no two computations agree on {unit}");
                self.fail(id.job, Failure { reason, past_limit: false });
                self.redo_jobs_sharing(id.job, &unit)?;
            }
        }
        Ok(None)
    }

    /// Takes up the units that a job's plan has newly asked for, and ends the job if it is complete.
    pub(super) fn advance(
        &mut self,
        job: JobId,
        mut contested: Vec<u32>,
    ) -> Result<(), StoreError> {
        let Some(run) = self.active.get_mut(&job).and_then(|active| active.run.as_mut()) else {
            return Ok(());
        };
        let method = run.plan.method();
        let has_other = |name: &str| self.roster.has_other(name, method);
        contested.extend(run.catch_up(&self.store, &self.standings, &has_other)?);
        run.affinity.last_change = Some(self.clock.now);
        let (is_complete, is_disputed) = (run.is_complete(), run.plan.dispute().is_some());
        for index in std::mem::take(&mut run.dropped) {
            self.revoke(UnitId { job, index });
        }
        if is_complete {
            self.finish(job);
        } else if is_disputed {
            self.save(job);
        }
        contested.into_iter().try_for_each(|index| self.reconsider(UnitId { job, index }))
    }

    /// Voids all of an outvoted worker's answers, and redoes what rested on them.
    fn quarantine(
        &mut self,
        job: JobId,
        unit: &Unit,
        loser: &Vote,
        majority: &[&Vote],
    ) -> Result<(), StoreError> {
        let (difference, _) = kinds::narrow(unit, answer_of(loser), answer_of(majority[0]));
        let names: Vec<String> = majority.iter().map(|vote| vote.worker.clone()).collect();
        let reason = format!("outvoted by {} on {difference}", names.join(" and "));
        tracing::warn!("worker {} is quarantined: {reason}", loser.worker);
        telemetry::count(Event::Quarantine);
        if let Some(active) = self.active.get_mut(&job) {
            let mismatches = &mut active.record.mismatches;
            mismatches.push(Mismatch {
                time_ms: self.clock.wall_ms,
                outvoted: loser.worker.clone(),
                majority: names,
                difference: Some(difference),
            });
            mismatches.drain(..mismatches.len().saturating_sub(MISMATCHES_KEPT));
            self.store.put_job(&active.record);
        }
        self.roster.drawn.remove(&loser.worker);
        self.change_standing(&loser.worker, |standing| {
            standing.quarantines = standing.quarantines.max(loser.epoch).saturating_add(1);
            (standing.quarantined, standing.confirmed, standing.reason) = (true, 0, reason);
        })?;
        self.redo_tainted_jobs()
    }

    /// Replaces a job's plan by a probe one ply further down, until the two ways agree there.
    fn dispute(
        &mut self,
        job: JobId,
        method: Method,
        unit: &Unit,
        first: &Answer,
        second: &Answer,
    ) -> Result<(), StoreError> {
        let (difference, next) = kinds::narrow(unit, first, second);
        tracing::warn!("job {job} is disputed: {difference}");
        self.leases.remove_job(job);
        if self.run(job).is_some_and(|run| run.dispute.is_none()) {
            self.redo_jobs_sharing(job, unit)?;
        }
        let Some(active) = self.active.get_mut(&job) else { return Ok(()) };
        active.record = active.snapshot();
        let Some(next) = next else {
            self.end_disputed(job, difference);
            return Ok(());
        };
        let mut probe = Run::new(Box::new(Probe(method, next)), true);
        probe.dispute = Some(difference);
        active.run = Some(probe);
        self.advance(job, Vec::new())
    }
}
