//! A job in memory: its plan, and where each of its units stands.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use qfarm_proto::pb::{Answer, Difference, Failure, LineTally, Question, Tally, Vote};
use qfarm_rules::Move;
use qfarm_store::{Records, StoreError};

use super::JobId;
use super::affinity::Affinity;
use super::queue::{Need, Queue};
use super::tally::{self, Check};
use crate::evaluations::Evaluations;
use crate::kinds::{self, Plan, Role};
use crate::standings::Standings;
use crate::verdict::{Judge, Verdict, Want, answer_of};

/// A crash loses all of a worker's units. One that is lost this often is then run by itself, to
/// see whether it is the cause.
const TRIES_IN_COMPANY: u32 = 2;
const READ_AT_ONCE: usize = 4096;

pub(crate) struct Run {
    pub(crate) plan: Box<dyn Plan>,
    verify: bool,
    pub(super) queue: Queue,
    pub(super) troubles: BTreeMap<u32, Trouble>,
    /// How long a unit has lately taken.
    pub(super) pace: Option<Duration>,
    /// The smallest difference so far, while the plan is a probe into a dispute.
    pub(super) dispute: Option<Difference>,
    pub(super) affinity: Affinity,
    settled: Vec<bool>,
    checks: Vec<Check>,
    /// How many are absorbed or dropped.
    pub(super) absorbed: u32,
    /// Units that the plan has dropped, and that workers may still hold.
    pub(super) dropped: Vec<u32>,
    tally: Tally,
}

/// The bad luck of one unit.
#[derive(Default)]
pub(super) struct Trouble {
    pub(super) tries: u32,
    pub(super) workers: Vec<String>,
}

impl Run {
    pub(super) fn new(plan: Box<dyn Plan>, verify: bool) -> Run {
        Run {
            plan,
            verify,
            queue: Queue::default(),
            troubles: BTreeMap::new(),
            pace: None,
            dispute: None,
            affinity: Affinity::default(),
            settled: Vec::new(),
            checks: Vec::new(),
            absorbed: 0,
            dropped: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// `None` if there is no such unit.
    pub(super) fn is_settled(&self, index: u32) -> Option<bool> {
        self.settled.get(index as usize).copied()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.absorbed == self.plan.unit_count() || self.plan.has_ended()
    }

    /// Whether a unit must be computed both ways.
    pub(super) fn verifies(&self, index: u32) -> bool {
        self.verify && self.plan.role(index) != Role::Witness
    }

    /// The smallest difference so far, between two ways or two methods.
    pub(super) fn difference(&self) -> Option<Difference> {
        self.dispute.clone().or_else(|| self.plan.dispute())
    }

    pub(super) fn tally(&self) -> Tally {
        let (nodes, cross_check) = (self.plan.nodes().to_string(), self.plan.cross_check());
        let (steps_done, steps) = self.plan.steps();
        Tally {
            nodes,
            cross_check,
            steps,
            steps_done,
            depths: self.plan.depths(),
            ..self.tally.clone()
        }
    }

    /// It takes several passes over the job's split.
    pub(super) fn line_tallies(&self) -> Vec<LineTally> {
        let (all, done) =
            (self.plan.spread(&|_| true), self.plan.spread(&|it| self.settled[it as usize]));
        let spread = |check| match self.checks.contains(&check) {
            true => self.plan.spread(&|index| self.checks[index as usize] == check),
            false => all.iter().map(|&(mv, _)| (mv, 0)).collect(),
        };
        let [by_another, by_same, replayed] =
            [Check::ByAnother, Check::BySame, Check::Replayed].map(spread);
        let line = |(at, (mv, nodes)): (usize, (Move, u128))| {
            // Rounded down, so that only the whole is a million. A winning move has no work under it.
            let share = |part: &[(Move, u128)]| match (part[at].1, all[at].1) {
                (part, whole) if part == whole => 1_000_000,
                (part, whole) => ((1e6 * part as f64 / whole as f64) as u32).min(999_999),
            };
            let of_checks = |part: &[(Move, u128)]| if part[at].1 == 0 { 0 } else { share(part) };
            LineTally {
                r#move: mv.to_string(),
                nodes: nodes.to_string(),
                done: share(&done),
                checked_by_another: of_checks(&by_another),
                checked_by_same: of_checks(&by_same),
                replayed: of_checks(&replayed),
            }
        };
        self.plan.subtotals().into_iter().take(all.len()).enumerate().map(line).collect()
    }

    /// `want`, with what this unit has been through.
    pub(super) fn need(&self, index: u32, want: Want) -> Need {
        let trouble = self.troubles.get(&index);
        Need {
            holders: Vec::new(),
            isolated: trouble.is_some_and(|trouble| trouble.tries >= TRIES_IN_COMPANY),
            want,
            demand: self.plan.demand(index),
            failed: trouble.map(|trouble| trouble.workers.clone()).unwrap_or_default(),
        }
    }

    pub(super) fn settle(&mut self, index: u32, votes: &[&Vote]) {
        self.checks[index as usize] =
            tally::add_unit(&mut self.tally, self.plan.role(index), votes);
        self.absorb(index, answer_of(votes[0]));
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        self.close(index);
        self.plan.absorb(index, answer);
    }

    fn close(&mut self, index: u32) {
        self.settled[index as usize] = true;
        self.absorbed += 1;
        self.troubles.remove(&index);
    }

    pub(super) fn note_duration(&mut self, took: Duration) {
        self.pace = Some(self.pace.map_or(took, |pace| (pace * 7 + took) / 8));
    }

    /// Looks up the units that the plan has newly asked for. Stored answers are replayed in the
    /// order they first came, and the rest is queued. Returns the units whose votes are in conflict.
    pub(super) fn catch_up(
        &mut self,
        records: &impl Records,
        standings: &Standings,
        has_other: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<u32>, StoreError> {
        let (mut due, mut answers) = (BinaryHeap::new(), Vec::new());
        // A unit that is found later may be one that this job has asked twice.
        let (is_loading, mut contested) = (self.settled.is_empty(), Vec::new());
        loop {
            let new = self.settled.len() as u32..self.plan.unit_count();
            self.settled.resize(new.end as usize, false);
            self.checks.resize(new.end as usize, Check::None);
            self.tally.units +=
                new.clone().filter(|&it| self.plan.role(it) == Role::Own).count() as u64;
            for index in self.plan.take_dropped() {
                // One whose answer is due has been counted as done.
                let is_due = due.iter().any(|&Reverse((_, other, _))| other == index);
                self.tally.units -= u64::from(!is_due && self.plan.role(index) == Role::Own);
                self.close(index);
                self.dropped.push(index);
            }
            let new = new.filter(|&index| !self.settled[index as usize]);
            // In the order of their keys, each page of the store is read once.
            let mut keys: Vec<_> = new.map(|index| (self.plan.unit(index).key(), index)).collect();
            keys.sort_unstable();
            for block in keys.chunks(READ_AT_ONCE) {
                let found = records
                    .answers_to_all(&block.iter().map(|(key, _)| key).collect::<Vec<_>>())?;
                for (&(_, index), record) in block.iter().zip(found) {
                    let (role, judge) = (
                        self.plan.role(index),
                        Judge { standings, verify: self.verifies(index), has_other },
                    );
                    match judge.verdict(&record.unwrap_or_default()) {
                        Verdict::Wanted(want) => self.queue.push(self.need(index, want), index),
                        Verdict::Settled(votes) => {
                            self.checks[index as usize] =
                                tally::add_unit(&mut self.tally, role, &votes);
                            self.tally.units_reused += u64::from(is_loading && role == Role::Own);
                            due.push(Reverse((votes[0].sequence, index, answers.len())));
                            answers.push(answer_of(votes[0]).clone());
                        }
                        _ => contested.push(index),
                    }
                }
            }
            let Some(Reverse((_, index, at))) = due.pop() else { return Ok(contested) };
            let answer = std::mem::take(&mut answers[at]);
            if !self.settled[index as usize] {
                self.absorb(index, &answer);
            }
        }
    }
}

/// All that it takes to plan a job and replay its answers, away from the scheduler.
pub(crate) struct LoadOrder {
    pub(crate) job: JobId,
    pub(crate) number: u64,
    pub(crate) question: Question,
    pub(crate) verify: bool,
    pub(crate) memory: usize,
    pub(crate) standings: Standings,
    /// The workers that could check an answer.
    pub(crate) workers: Vec<String>,
}

pub(crate) struct Loaded {
    pub(super) job: JobId,
    pub(super) number: u64,
    pub(crate) run: Result<Run, Failure>,
    pub(crate) contested: Vec<u32>,
}

impl LoadOrder {
    pub(crate) fn carry_out(self, records: &impl Records) -> Result<Loaded, StoreError> {
        let has_other = |name: &str| self.workers.iter().any(|other| other != name);
        let evaluations = Evaluations::of(&self.question, records)?;
        let mut run = kinds::plan(&self.question, self.verify, self.memory, &evaluations)
            .map(|plan| Run::new(plan, self.verify));
        let contested = match &mut run {
            Ok(run) => run.catch_up(records, &self.standings, &has_other)?,
            Err(_) => Vec::new(),
        };
        Ok(Loaded { job: self.job, number: self.number, run, contested })
    }
}
