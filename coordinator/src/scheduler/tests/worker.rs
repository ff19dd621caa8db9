//! A simulated worker, well or badly behaved, on a network that may lose and repeat messages.

use std::collections::VecDeque;
use std::time::Duration;

use qfarm_blobs::Blobs;
use qfarm_kinds::counting::positions_of;
use qfarm_kinds::drill::falsify;
use qfarm_kinds::{Equipment, Mishap, of_unit, self_test};
use qfarm_proto::Sum;
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{
    Answer, CountUnit, Counts, HeartbeatRequest, JoinRequest, LeaveRequest, Method, Receipt, Task,
    TaskResult, Ticket, Unit, Values, Way,
};
use qfarm_rules::Position;
use xxhash_rust::xxh3::xxh3_64;

use super::reference::answer_with;
use super::shards::spoilt;
use super::world::{Coordinator, STEP};
use crate::error::Error;
use crate::scheduler::{Scheduler, SessionId};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Conduct {
    Honest,
    /// Is off by this in one unit of so many, among those that workers vote on.
    Lies {
        by: u8,
        one_in: u64,
    },
    /// Takes units and beats, but says that it gets nowhere.
    Stalls,
    /// Takes units and claims progress, but never answers.
    Hoards,
    /// Half of its answers are malformed, or come with a forged ticket.
    Garbles,
    /// Has a bug in the second way: it misses a move wherever the pawns are neighbours.
    MissesJumps,
    /// Has that bug in both ways of one method.
    MissesJumpsBy(Method),
    ErrsInTheSecondWayOf(Box<Unit>),
    /// In each retrograde solve.
    SwapsWinsAndLosses,
    /// Writes well-formed shards in which no wall is any good.
    SpoilsShards,
}

pub(super) struct Worker {
    pub(super) name: String,
    pub(super) conduct: Conduct,
    /// How long each unit takes.
    pub(super) pace: Duration,
    /// What it claims. It computes one unit at a time all the same.
    pub(super) threads: u32,
    pub(super) memory: u64,
    /// How many of its tasks were revoked along with a lease.
    pub(super) revoked: usize,
    /// It dies on starting this unit.
    pub(super) poison: Option<Unit>,
    pub(super) frozen_until: Duration,
    pub(super) cut_off_until: Duration,
    pub(super) computed: Vec<Task>,
    session: Option<SessionId>,
    tasks: VecDeque<Task>,
    spent: Duration,
    finished: Vec<(TaskResult, Unit)>,
    advanced: bool,
    next_beat: Duration,
}

pub(super) fn plain_perft(position: &Position, depth: u32, misses_jumps: bool) -> u128 {
    let [one, two] = qfarm_rules::Player::ALL.map(|player| position.pawn(player));
    let missed = usize::from(misses_jumps && one.direction_to(two).is_some());
    let moves = position.legal_moves().into_iter().skip(missed);
    match depth {
        0 => 1,
        _ => moves.map(|mv| plain_perft(&position.after(mv), depth - 1, misses_jumps)).sum(),
    }
}

impl Worker {
    pub(super) fn new(name: &str, conduct: Conduct, pace: Duration) -> Worker {
        Worker {
            name: name.into(),
            conduct,
            pace,
            threads: 1,
            memory: 0,
            revoked: 0,
            poison: None,
            frozen_until: Duration::ZERO,
            cut_off_until: Duration::ZERO,
            computed: Vec::new(),
            session: None,
            tasks: VecDeque::new(),
            spent: Duration::ZERO,
            finished: Vec::new(),
            advanced: false,
            next_beat: Duration::ZERO,
        }
    }

    /// It is started again a little later, with nothing.
    pub(super) fn kill(&mut self, now: Duration) {
        (self.session, self.spent) = (None, Duration::ZERO);
        self.frozen_until = now + Duration::from_millis(500);
        self.tasks.clear();
        self.finished.clear();
    }

    pub(super) fn terminate(&mut self, coordinator: &mut Coordinator) {
        let request = LeaveRequest { session: self.session.unwrap_or(0), keep: Vec::new() };
        coordinator.call(|scheduler| scheduler.leave(&request));
        self.kill(coordinator.now);
    }

    pub(super) fn step(&mut self, coordinator: &mut Coordinator) {
        let now = coordinator.now;
        if now >= self.frozen_until {
            self.compute(now, &coordinator.blobs, &mut coordinator.random);
        }
        if now >= self.frozen_until && now >= self.cut_off_until {
            self.talk(coordinator);
        }
    }

    fn compute(&mut self, now: Duration, blobs: &Blobs, random: &mut fastrand::Rng) {
        if self.tasks.is_empty() || self.conduct == Conduct::Stalls {
            return;
        }
        self.advanced = true;
        self.spent += STEP;
        // Stuck in a long unit, it runs another job's on an extra thread.
        let job = |task: &Task| task.ticket.as_ref().unwrap().job;
        let other = self.tasks.iter().position(|task| job(task) != job(&self.tasks[0]));
        if let Some(at) =
            other.filter(|_| self.spent.as_secs() >= 2 && self.conduct != Conduct::Hoards)
        {
            let task = self.tasks.remove(at).unwrap();
            if task.unit == self.poison {
                return self.kill(now);
            }
            self.finish(task, STEP, blobs, random);
        }
        while let Some(task) = self.tasks.front().filter(|_| self.conduct != Conduct::Hoards) {
            if task.unit == self.poison {
                return self.kill(now);
            }
            let Some(left) = self.spent.checked_sub(self.pace) else { return };
            self.spent = left;
            let task = self.tasks.pop_front().unwrap();
            self.finish(task, self.pace, blobs, random);
        }
        self.spent = Duration::ZERO;
    }

    fn finish(&mut self, task: Task, took: Duration, blobs: &Blobs, random: &mut fastrand::Rng) {
        let unit = task.unit.clone().unwrap();
        let mut ticket = task.ticket.clone().unwrap();
        let (result, trouble) = match answer_with(&unit, blobs) {
            Ok(truth) if self.conduct == Conduct::SpoilsShards => {
                (Reported::Answer(spoilt(&unit, truth, blobs)), None)
            }
            Ok(truth) => (Reported::Answer(self.answer(&unit, truth, &mut ticket, random)), None),
            Err(Mishap { why, trouble }) => (Reported::Failure(why), trouble),
        };
        let busy_us = took.as_micros() as u64;
        let result =
            TaskResult { ticket: Some(ticket), result: Some(result), busy_us, mail: None, trouble };
        self.finished.push((result, unit));
        self.computed.push(task);
    }

    fn answer(
        &self,
        unit: &Unit,
        mut truth: Answer,
        ticket: &mut Ticket,
        random: &mut fastrand::Rng,
    ) -> Answer {
        let is_second_way = ticket.way() == Way::Second;
        let lie = |error| falsify(unit, &truth, error).unwrap_or(truth.clone());
        let without_jumps = |count: &CountUnit| {
            let positions = positions_of(count).unwrap().into_iter();
            let counts = positions.map(|position| plain_perft(&position, count.depth, true));
            Counts::new(&counts.collect::<Vec<_>>()).into()
        };
        match (&self.conduct, unit.arm::<CountUnit>()) {
            (&Conduct::Lies { by, one_in }, _)
                if xxh3_64(of_unit(unit).key().as_ref()).is_multiple_of(one_in) =>
            {
                lie(by)
            }
            (Conduct::Garbles, _) if random.bool() => match random.u8(..4) {
                0 => Answer::default(),
                1 => Counts::new(&[u128::MAX; 300]).into(),
                2 => {
                    ticket.unit ^= 1;
                    lie(1)
                }
                _ => {
                    ticket.seal = vec![0; 16];
                    lie(1)
                }
            },
            (Conduct::MissesJumps, Some(count)) if is_second_way => without_jumps(count),
            (&Conduct::MissesJumpsBy(method), Some(count)) if count.method() == method => {
                without_jumps(count)
            }
            (Conduct::ErrsInTheSecondWayOf(faulty), _) if is_second_way && **faulty == *unit => {
                lie(1)
            }
            (Conduct::SwapsWinsAndLosses, _) => {
                if let Some(values) = truth.arm::<Values>().cloned() {
                    truth = Values { wins: values.losses, losses: values.wins, ..values }.into();
                }
                truth
            }
            _ => truth,
        }
    }

    fn talk(&mut self, coordinator: &mut Coordinator) -> Option<()> {
        if self.session.is_none() {
            let methods =
                self_test::offer(&Equipment::new(1, 0)).into_iter().map(i32::from).collect();
            let name = self.name.clone();
            let &mut Worker { threads, memory, .. } = self;
            let request = JoinRequest { name, methods, threads, memory, ..JoinRequest::default() };
            self.session =
                Some(coordinator.call(|scheduler| scheduler.join(&request))?.unwrap().session);
            self.next_beat = coordinator.now;
        }
        let session = self.session?;
        if coordinator.now >= self.next_beat {
            let (tickets, advanced) = (self.tickets(), self.advanced);
            let request = HeartbeatRequest { session, tickets, advanced, progress: Vec::new() };
            let revoked =
                self.call(coordinator, |scheduler| scheduler.heartbeat(request.clone()))?;
            self.tasks.retain(|task| !revoked.contains(task.ticket.as_ref().unwrap()));
            (self.advanced, self.next_beat) =
                (false, coordinator.now + coordinator.settings.heartbeat());
        }
        if !self.finished.is_empty() {
            let mut results: Vec<_> =
                self.finished.iter().map(|(result, _)| result.clone()).collect();
            results
                .iter_mut()
                .for_each(|result| coordinator.scheduler().stock.examine(result).unwrap());
            let receipts =
                self.call(coordinator, |scheduler| scheduler.report(session, results.clone()))?;
            for ((result, unit), receipt) in
                std::mem::take(&mut self.finished).into_iter().zip(receipts)
            {
                match receipt {
                    Receipt::Later => self.finished.push((result, unit)),
                    Receipt::Stored => coordinator.acknowledged.push((unit, self.name.clone())),
                    Receipt::Unneeded | Receipt::Refused => {}
                }
            }
        }
        let lease = |scheduler: &mut Scheduler| {
            scheduler.note_asking(session)?;
            Ok((scheduler.lease(session)?, scheduler.take_revoked(session)?))
        };
        let (tasks, revoked) = self.call(coordinator, lease)?;
        self.revoked += revoked.len();
        self.tasks.retain(|task| !revoked.contains(task.ticket.as_ref().unwrap()));
        let held = self.tickets();
        self.tasks
            .extend(tasks.into_iter().filter(|task| !held.contains(task.ticket.as_ref().unwrap())));
        Some(())
    }

    fn tickets(&self) -> Vec<Ticket> {
        let finished = self.finished.iter().map(|(result, _)| &result.ticket);
        self.tasks.iter().map(|task| &task.ticket).chain(finished).flatten().cloned().collect()
    }

    fn call<T>(
        &mut self,
        coordinator: &mut Coordinator,
        call: impl Fn(&mut Scheduler) -> Result<T, Error>,
    ) -> Option<T> {
        let reply = coordinator.call(call)?;
        assert!(matches!(reply, Ok(_) | Err(Error::NotFound(_))));
        self.session = self.session.filter(|_| reply.is_ok());
        reply.ok()
    }
}
