//! Taking answers in, and acting on each unit's verdict.

use std::time::Duration;

use qfarm_kinds::{Demand, of_difference, of_unit};
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Answer, Failure, Method, Mismatch, Receipt, TaskResult, Ticket, Unit, Vote};
use qfarm_proto::{UnitKey, printable};
use qfarm_store::{Records, StoreError};

use super::{JobId, Scheduler, SessionId, UnitId};
use crate::error::Error;
use crate::telemetry::{self, Event};
use crate::verdict::{Judge, Verdict, Want, answer_of};

const MISMATCHES_KEPT: usize = 100;
/// So many of a session's first answers are all looked at for a lie.
const FIRST_LOOKED_AT: f64 = 16.0;
/// No unit is thought to be quicker than this.
const QUICKEST: Duration = Duration::from_micros(20);

/// A unit that needs another computation.
pub(super) struct Open {
    pub(super) unit: Unit,
    pub(super) key: UnitKey,
    pub(super) want: Want,
    pub(super) demand: Demand,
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
        let session = self.session(id)?;
        if session.barred {
            return Ok(Receipt::Refused);
        }
        // No job has the id of an absent ticket.
        let ticket = result.ticket.unwrap_or_default();
        let run = match self.active.get(&ticket.job).map(|active| &active.run) {
            None => return Ok(Receipt::Unneeded),
            Some(None) => return Ok(Receipt::Later),
            Some(Some(run)) if run.is_settled(ticket.unit).is_none() => {
                return Ok(Receipt::Refused);
            }
            Some(Some(run)) => run,
        };
        let Some(unit) = run.plan.unit(ticket.unit) else { return Ok(Receipt::Unneeded) };
        let key = of_unit(&unit).key();
        if ticket.seal != self.seal(&ticket, &key, &session.name) {
            return Ok(Receipt::Refused);
        }
        let (receipt, why) = match result.result.unwrap_or(Reported::Answer(Answer::default())) {
            Reported::Failure(why) => {
                let why = printable(&why);
                if let Some(trouble) = result.trouble
                    && (self.leases.get_mut(&ticket, id).is_none()
                        || self.heed_trouble((&ticket).into(), id, &trouble, &why)?)
                {
                    return Ok(Receipt::Unneeded);
                }
                (Receipt::Unneeded, why)
            }
            Reported::Answer(answer) => match of_unit(&unit).check_answer(&answer) {
                Err(why) => (Receipt::Refused, format!("a malformed answer: {why}")),
                Ok(()) => {
                    if let Some(lie) = self.refute(id, &ticket, &unit, &answer) {
                        let worker = self.session(id)?.name.clone();
                        let epoch = self.standings.epoch(&worker);
                        self.quarantine(&worker, epoch, format!("refuted on {lie}"))?;
                        return Ok(Receipt::Refused);
                    }
                    if let Some(mail) = result.mail {
                        self.relay.post(ticket.job, id, mail);
                        self.count_team_nodes(ticket.job);
                    }
                    let busy = Duration::from_micros(result.busy_us);
                    self.end_lease(id, &ticket, of_unit(&unit).algorithm(), busy);
                    return self.vote(id, &ticket, unit, &key, answer, busy);
                }
            },
        };
        tracing::warn!("worker {} failed at {}: {why}", self.session(id)?.name, of_unit(&unit));
        if self.leases.get_mut(&ticket, id).is_some() {
            self.lose((&ticket).into(), id, &why)?;
            self.note_lapse(id);
        }
        Ok(receipt)
    }

    /// Why an answer that workers cannot vote on is a lie. All of a team's are looked at, as they are few,
    /// and of the others as many as would have a spot check.
    fn refute(
        &mut self,
        id: SessionId,
        ticket: &Ticket,
        unit: &Unit,
        answer: &Answer,
    ) -> Option<String> {
        let session = self.roster.sessions.get(&id).filter(|session| !session.is_referee())?;
        let run = self
            .active
            .get(&ticket.job)?
            .run
            .as_ref()
            .filter(|_| !of_unit(unit).is_repeatable())?;
        let chance =
            self.settings.spot_checks.max(FIRST_LOOKED_AT / (1.0 + session.answers as f64));
        let is_drawn = run.demand(ticket.unit)?.shelf != 0 || self.random.f64() < chance;
        is_drawn.then(|| of_unit(unit).refute(answer, &run.networks))?
    }

    fn end_lease(&mut self, id: SessionId, ticket: &Ticket, method: Method, busy: Duration) {
        if self.leases.get_mut(ticket, id).is_none() {
            return;
        }
        let Some(lease) = self.leases.remove(ticket.into(), id) else { return };
        let age = self.clock.now - lease.granted;
        let took = if busy.is_zero() { age } else { busy.min(age) };
        telemetry::time_unit(method, took);
        let Some(active) = self.active.get_mut(&ticket.job) else { return };
        // A long unit says nothing of the next one's time, and so is charged for at its end.
        if lease.is_long {
            let threads = self.roster.sessions.get(&id).map_or(1, |session| session.threads);
            active.service += took.as_secs_f64() * threads as f64 / active.weight();
        } else if let Some(run) = &mut active.run {
            // The units of a search differ too much, and by whose table suits them.
            let usual = run.pace.filter(|_| !run.waits_for_answers);
            if let Some((usual, session)) = usual.zip(self.roster.sessions.get_mut(&id)) {
                session.speed.note(took.max(QUICKEST), usual);
            }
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
        busy: Duration,
    ) -> Result<Receipt, Error> {
        let session = self.session_mut(id)?;
        session.lapsed = false;
        session.lagging = false;
        let is_referee = session.is_referee();
        let worker = session.name.clone();
        let build = session.build.clone();
        let is_repeatable = of_unit(&unit).is_repeatable();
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

        if !is_repeatable && !earlier.is_empty() {
            self.reconsider(ticket.into())?;
            return Ok(Receipt::Unneeded);
        }
        let agrees = earlier.iter().all(|vote| *answer_of(vote) == answer);
        telemetry::count_answer(of_unit(&unit).algorithm());
        if !earlier.is_empty() {
            telemetry::count(Event::Check);
        }
        if !agrees {
            telemetry::count(Event::Mismatch);
        }
        let author = earlier.first().map(|vote| vote.worker.clone());
        let unconfirmed = earlier.iter().all(|vote| Some(&vote.worker) == author.as_ref());
        match author {
            None if is_repeatable => {
                record.spot_check |= self.draw_spot_check(&worker, ticket.into())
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
            informants: if is_repeatable {
                Vec::new()
            } else {
                self.relay.informants(ticket.job, &worker)
            },
            worker,
            build,
            time_ms: self.clock.wall_ms,
            sequence: self.store.next_sequence(),
            round: ticket.round,
            busy_us: busy.as_micros() as u64,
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
    fn draw_spot_check(&mut self, worker: &str, unit: UnitId) -> bool {
        let floor = self.settings.spot_checks;
        let dice = self.random.f64();
        let demand = self.run(unit.job).and_then(|run| run.demand(unit.index));
        if floor == 0.0
            || !demand.is_some_and(|demand| self.roster.has_other(worker, demand.method))
        {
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
        let Some((unit, demand)) = run.plan.unit(id.index).zip(run.demand(id.index)) else {
            debug_assert!(false, "a plan has forgotten a unit that is open");
            return Ok(None);
        };
        let key = of_unit(&unit).key();
        let record = self.store.answers(&key)?.unwrap_or_default();
        let has_other = |name: &str| self.roster.has_other(name, demand.method);
        let verify = run.verifies(id.index);
        let lacks_blob = |answer: &Answer| run.lacks_blob(id.index, answer, &self.stock);
        let judge = Judge {
            standings: &self.standings,
            verify,
            has_other: &has_other,
            lacks_blob: &lacks_blob,
        };
        let verdict = judge.verdict(&record);

        let is_wanted = |want: &Want| matches!(&verdict, Verdict::Wanted(wanted) if wanted == want);
        let outdated = self.leases.of_unit(id).filter(|(_, lease)| !is_wanted(&lease.want));
        let outdated: Vec<SessionId> = outdated.map(|(session, _)| session).collect();
        for &session in &outdated {
            if demand.shelf != 0 {
                self.revoke_from(id, session);
            } else {
                self.leases.remove(id, session);
            }
        }

        match verdict {
            Verdict::Wanted(want) => {
                if !outdated.is_empty() {
                    self.requeue(id, want.clone());
                }
                return Ok(Some(Open {
                    unit,
                    key,
                    want,
                    demand,
                    round: record.votes.len() as u32,
                }));
            }
            Verdict::Settled(votes) => {
                if let Some(lesson) = of_unit(&unit).lesson(answer_of(votes[0])) {
                    self.teach_unit(id.job, lesson, &votes)?;
                    self.store.remove_answers(&key);
                }
                if let Some(run) = self.run_mut(id.job) {
                    run.settle(id.index, &votes);
                }
                self.advance(id.job, Vec::new())?;
            }
            Verdict::Outvoted { loser, majority } => {
                self.outvote(id.job, &unit, loser, &majority)?;
                return self.examine(id);
            }
            Verdict::Disputed(first, second) => {
                self.dispute_unit(id.job, demand.method, &unit, [first, second])?
            }
            Verdict::Undecided => {
                let reason = format!("no two computations agree on {}", of_unit(&unit));
                self.fail(id.job, Failure::fault(reason));
                self.redo_jobs_holding(id.job, &unit)?;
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
        let has_other = |name: &str, method| self.roster.has_other(name, method);
        run.plan.heed_farm(&|| self.roster.threads());
        contested.extend(run.catch_up(&self.store, &self.standings, &self.stock, &has_other)?);
        run.affinity.last_change = Some(self.clock.now);
        let is_complete = run.is_complete();
        let is_contradicted = run.is_contradicted;
        let released = std::mem::take(&mut run.released);
        for index in std::mem::take(&mut run.dropped) {
            self.revoke(UnitId { job, index });
        }
        self.release_blobs(released);
        if is_complete {
            self.finish(job)?;
        } else if is_contradicted {
            self.save(job);
        }
        contested.into_iter().try_for_each(|index| self.reconsider(UnitId { job, index }))
    }

    fn outvote(
        &mut self,
        job: JobId,
        unit: &Unit,
        loser: &Vote,
        majority: &[&Vote],
    ) -> Result<(), StoreError> {
        let difference = of_unit(unit).narrow(answer_of(loser), answer_of(majority[0])).difference;
        let names: Vec<String> = majority.iter().map(|vote| vote.worker.clone()).collect();
        let reason =
            format!("outvoted by {} on {}", names.join(" and "), of_difference(Some(&difference)));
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
        self.quarantine(&loser.worker, loser.epoch, reason)
    }

    /// Voids all that `worker` has told up to `epoch`, and redoes what rested on it.
    fn quarantine(&mut self, worker: &str, epoch: u32, reason: String) -> Result<(), StoreError> {
        tracing::warn!("worker {worker} is quarantined: {reason}");
        telemetry::count(Event::Quarantine);
        self.roster.drawn.remove(worker);
        self.void_positions_since_heard(worker)?;
        self.change_standing(worker, |standing| {
            standing.quarantines = standing.quarantines.max(epoch).saturating_add(1);
            standing.quarantined = true;
            standing.confirmed = 0;
            standing.heard_since_ms = 0;
            standing.reason = reason;
        })?;
        self.redo_tainted_jobs()
    }
}
