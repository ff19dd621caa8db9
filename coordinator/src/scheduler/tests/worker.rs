//! A simulated worker, well or badly behaved, on a network that may lose and repeat messages.

use std::collections::VecDeque;
use std::time::Duration;

use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{
    Answer, CountUnit, Counts, HeartbeatRequest, JoinRequest, LeaveRequest, Method, Receipt, Task,
    TaskResult, Ticket, Unit, Way, unit,
};
use qfarm_rules::Position;

use super::world::{Coordinator, STEP};
use crate::error::Error;
use crate::kinds::solving;
use crate::scheduler::{Scheduler, SessionId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Conduct {
    Honest,
    /// Adds this to the counts of one unit in so many.
    Lies {
        by: u128,
        one_in: u128,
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
            self.compute(now, &mut coordinator.random);
        }
        if now >= self.frozen_until && now >= self.cut_off_until {
            self.talk(coordinator);
        }
    }

    fn compute(&mut self, now: Duration, random: &mut fastrand::Rng) {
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
            self.finish(task, STEP, random);
        }
        while let Some(task) = self.tasks.front().filter(|_| self.conduct != Conduct::Hoards) {
            if task.unit == self.poison {
                return self.kill(now);
            }
            let Some(left) = self.spent.checked_sub(self.pace) else { return };
            self.spent = left;
            let task = self.tasks.pop_front().unwrap();
            self.finish(task, self.pace, random);
        }
        self.spent = Duration::ZERO;
    }

    fn finish(&mut self, task: Task, took: Duration, random: &mut fastrand::Rng) {
        let (unit, mut ticket) = (task.unit.clone().unwrap(), task.ticket.clone().unwrap());
        let answer = match &unit.kind {
            Some(unit::Kind::Count(count)) => self.count(count, task.way(), &mut ticket, random),
            _ => solving::tests::answer(&unit),
        };
        let (result, busy_us) = (Some(Reported::Answer(answer)), took.as_micros() as u64);
        self.finished.push((TaskResult { ticket: Some(ticket), result, busy_us }, unit));
        self.computed.push(task);
    }

    fn count(
        &self,
        count: &CountUnit,
        way: Way,
        ticket: &mut Ticket,
        random: &mut fastrand::Rng,
    ) -> Answer {
        let buggy = self.conduct == Conduct::MissesJumps && way == Way::Second
            || self.conduct == Conduct::MissesJumpsBy(count.method());
        let positions = count.decode_positions().unwrap();
        let mut counts: Vec<u128> =
            positions.iter().map(|position| plain_perft(position, count.depth, buggy)).collect();
        match self.conduct {
            Conduct::Lies { by, one_in } if positions[0].stable_hash().is_multiple_of(one_in) => {
                counts[0] += by
            }
            Conduct::Garbles if random.bool() => match random.u8(..4) {
                0 => counts.push(1),
                1 => counts[0] = u128::MAX,
                2 => (ticket.unit, counts[0]) = (ticket.unit ^ 1, counts[0] + 1),
                _ => (ticket.seal, counts[0]) = (vec![0; 16], counts[0] + 1),
            },
            _ => {}
        }
        Counts::new(&counts).into()
    }

    fn talk(&mut self, coordinator: &mut Coordinator) -> Option<()> {
        if self.session.is_none() {
            let methods = [Method::Tree, Method::Sets, Method::Retrograde, Method::Proof];
            let (name, methods) = (self.name.clone(), methods.map(i32::from).into());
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
            let results: Vec<_> = self.finished.iter().map(|(result, _)| result.clone()).collect();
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
        let lease = |it: &mut Scheduler| it.note_asking(session).and_then(|()| it.lease(session));
        let lease = |it: &mut Scheduler| Ok((lease(it)?, it.take_revoked(session)?));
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
