//! A farm of one-thread workers on one thread, with time counted in nodes.
//!
//! Each worker has its own table and runs the real search, as a coroutine. A short run stands for a
//! long one: the delay of mail and its budget are those of a search that takes a minute.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::member::{Member, Pace};
use super::root::Joining;
use super::{Crew, Throttle, deepest, drive, trials_of};
use crate::search::{Analysis, Batch, Evaluation, Finding, Report, Search};
use crate::{Control, InstructionSet};

const MINUTE: Duration = Duration::from_secs(60);
/// From a worker to the coordinator, or back.
const LATENCY: Duration = Duration::from_millis(1);
/// From a batch's answer to the next batch: there, into the store, and back.
const TURNAROUND: Duration = Duration::from_millis(5);
/// A worker runs for at least so many ticks before the next has its turn.
const SHORTEST_TURN: u64 = 4;
/// No search is scaled as if it took fewer.
const SHORTEST_MINUTE: u64 = 1000;
const STACK_BYTES: usize = 2 << 20;

/// So many workers, which keep their tables from one analysis to the next.
pub struct Simulation {
    searches: Vec<Arc<Search>>,
}

/// The workers while they are on one analysis.
struct Farm<'a> {
    searches: &'a [Arc<Search>],
    crews: Vec<Arc<Crew>>,
    stacks: Vec<DefaultStack>,
    /// Ticks since the analysis began.
    now: u64,
    /// The same on the scale of a minute's search.
    clock: Duration,
    most_ticks: Option<u64>,
    throttle: Throttle,
    /// In the order of arrival.
    in_transit: VecDeque<Letter>,
}

struct Letter {
    arrives: u64,
    sender: usize,
    notes: Vec<u8>,
}

/// It gives way after each turn, and is resumed with the ticks of the next, or none to stop.
type Worker = Coroutine<Option<u64>, u64, Vec<Finding>>;

impl Pace for Yielder<Option<u64>, u64> {
    fn proceed(&self, ticks: u64) -> Option<u64> {
        self.suspend(ticks)
    }

    fn rest(&self, _: u64) {}
}

impl Simulation {
    /// Each of the `workers` has a table of up to `memory` bytes.
    pub fn new(
        workers: usize,
        memory: usize,
        instructions: InstructionSet,
        evaluation: &Evaluation,
    ) -> io::Result<Simulation> {
        let search = |_| Ok(Arc::new(Search::new(memory, instructions)?.with(evaluation.clone())));
        Ok(Simulation { searches: (0..workers.max(1)).map(search).collect::<io::Result<_>>()? })
    }

    /// What guides its searches.
    pub fn evaluation(&self) -> &Evaluation {
        self.searches[0].evaluation()
    }

    /// Like [`Search::run`], but it also ends after `most_ticks`. It returns the ticks that it took: the
    /// nodes that one worker has time for. A report has those in place of its nodes.
    pub fn run(
        &self,
        analysis: &mut Analysis,
        most_ticks: Option<u64>,
        control: &Control,
        mut on_report: impl FnMut(&Report),
    ) -> io::Result<u64> {
        let names = 0..self.searches.len() as u16;
        let mut farm = Farm {
            searches: &self.searches,
            crews: names.clone().map(|name| Arc::new(Crew::new(name, false))).collect(),
            stacks: names.map(|_| DefaultStack::new(STACK_BYTES)).collect::<io::Result<_>>()?,
            now: 0,
            clock: Duration::ZERO,
            most_ticks,
            throttle: Throttle::new(Duration::ZERO),
            in_transit: VecDeque::new(),
        };
        let now = Cell::new(0);
        let report = |report: &Report| on_report(&Report { nodes: now.get(), ..report.clone() });
        drive(analysis, control, report, |batch, _, control| {
            let is_late = |farm: &Farm<'_>| {
                control.is_some() && most_ticks.is_some_and(|most| farm.now >= most)
            };
            if is_late(&farm) {
                return None;
            }
            let findings = farm.answer(batch, |farm| {
                is_late(farm) || control.is_some_and(|control| !control.proceed())
            });
            now.set(farm.now);
            Some(findings)
        });
        Ok(farm.now)
    }
}

impl Farm<'_> {
    /// The ticks that stand for a minute. Without a limit, the search is taken to be half over.
    fn minute(&self) -> u64 {
        self.most_ticks.unwrap_or(2 * self.now).max(SHORTEST_MINUTE)
    }

    fn ticks_of(&self, time: Duration) -> u64 {
        (time.div_duration_f64(MINUTE) * self.minute() as f64).round() as u64
    }

    fn pass(&mut self, ticks: u64) {
        self.clock += MINUTE.mul_f64(ticks as f64 / self.minute() as f64);
        self.now += ticks;
    }

    fn answer(&mut self, batch: &Batch, must_stop: impl Fn(&Self) -> bool) -> Vec<Finding> {
        self.pass(self.ticks_of(TURNAROUND));
        let Some(trials) = trials_of(batch) else {
            let findings = self.searches[0].answer(batch, &Control::new()).unwrap_or_default();
            self.pass(findings.iter().map(|finding| finding.nodes).sum());
            return findings;
        };
        let began = self.crews[0].nodes_so_far();
        self.exchange();
        let start = |((search, crew), stack): ((&Arc<Search>, &Arc<Crew>), DefaultStack)| {
            let (search, crew) = (search.clone(), crew.clone());
            let (history, trials) = (batch.history.clone(), trials.clone());
            Worker::with_stack(stack, move |pace, _| {
                let member = Member::new(&crew, 0, 1, deepest(&trials), pace);
                search.do_errand(
                    &history,
                    Joining { member, trials: &trials, kept: &[] },
                    &Control::new(),
                )
            })
        };
        let stacks = std::mem::take(&mut self.stacks);
        let mut workers: Vec<Worker> =
            self.searches.iter().zip(&self.crews).zip(stacks).map(start).collect();

        // A worker may overrun its turn, and then has that much less of the next.
        let mut clocks = vec![self.now; workers.len()];
        let mut answer = None;
        while answer.is_none() && !must_stop(self) {
            let turn = (self.delay() / 2).max(SHORTEST_TURN);
            self.pass(turn);
            for (worker, clock) in workers.iter_mut().zip(&mut clocks) {
                while answer.is_none() && *clock < self.now {
                    match worker.resume(Some(self.now - *clock)) {
                        CoroutineResult::Yield(ticks) => *clock += ticks,
                        CoroutineResult::Return(findings) => answer = Some(findings),
                    }
                }
            }
            self.exchange();
        }
        for mut worker in workers {
            while !worker.done() {
                if let CoroutineResult::Return(findings) = worker.resume(None) {
                    answer.get_or_insert(findings);
                }
            }
            self.stacks.push(worker.into_stack());
        }
        self.crews[0].credited(answer.expect("a worker has returned"), began)
    }

    /// A note waits half an interval for its sender's exchange, and half for its receiver's.
    fn delay(&self) -> u64 {
        self.ticks_of(Throttle::interval(self.crews.len()) + 2 * LATENCY)
    }

    fn exchange(&mut self) {
        let workers = self.crews.len();
        if workers == 1 {
            return;
        }
        let delay = self.delay();
        let mut least_depth = 0;
        for (sender, crew) in self.crews.iter().enumerate() {
            let notes = crew.take_mail().notes;
            least_depth = self.throttle.note(notes.len(), workers, self.clock);
            // It was written in the last turn, on average a quarter of the delay ago.
            self.in_transit.push_back(Letter { arrives: self.now + delay / 2, sender, notes });
        }
        let arrived =
            self.in_transit.iter().take_while(|letter| letter.arrives <= self.now).count();
        let letters = Vec::from_iter(self.in_transit.drain(..arrived));
        let mut notes = Vec::new();
        for (receiver, (crew, search)) in self.crews.iter().zip(self.searches).enumerate() {
            notes.clear();
            for letter in letters.iter().filter(|letter| letter.sender != receiver) {
                notes.extend_from_slice(&letter.notes);
            }
            crew.hear(search, &notes);
            crew.take_place(receiver, workers);
            crew.tell_from(least_depth, delay.max(SHORTEST_TURN));
        }
    }
}
