//! Units of random lines, with one seed after another, until the estimate is good enough or the time is up.

use qfarm_engine::perft::Estimate;
use qfarm_proto::pb::{Answer, EstimateOutcome, Method, Outcome, Unit};
use qfarm_rules::Position;

use super::unit::{estimate_of, estimate_unit};
use crate::plan::checked;
use crate::{Agenda, Handling, Plan, Progress, Setback, Share, UnitStates};

/// A ply takes about 400 ns. Units begin at 3 ms, and double after every few up to about a second. A long
/// job's grow to some seconds.
const FIRST_PLIES: u64 = 1 << 13;
const UNITS_PER_DOUBLING: u32 = 4;
const DOUBLINGS: u32 = 8;
const UNITS_PER_LATE_DOUBLING: u32 = 2048;
const LATE_DOUBLINGS: u32 = 3;
const FIRST_UNITS: u32 = 8;
/// A round takes a little more than seems to be needed, but the first few lines are not trusted far.
const SPARE: f64 = 1.05;
const MOST_GROWTH: f64 = 8.0;
const UNITS_PER_THREAD: u32 = 4;

/// When an estimate ends.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// Once its standard error is one part in so many, or it has had so many plies.
    Precision { one_part_in: u32, most_plies: u64 },
    /// When its job's time does.
    Time,
}

impl Goal {
    pub(crate) const USUAL_PRECISION: u32 = 100_000;
}

pub(crate) struct Sampling {
    root: Position,
    depth: u32,
    goal: Goal,
    threads: u32,
    asked: u32,
    asked_lines: u64,
    absorbed: u32,
    estimate: Estimate,
}

impl Sampling {
    pub(crate) fn new(root: Position, depth: u32, goal: Goal) -> Sampling {
        let estimate = Estimate::default();
        Sampling { root, depth, goal, threads: 1, asked: 0, asked_lines: 0, absorbed: 0, estimate }
    }

    fn lines_of(&self, index: u32) -> u64 {
        let doublings = (index / UNITS_PER_DOUBLING).min(DOUBLINGS)
            + (index / UNITS_PER_LATE_DOUBLING).min(LATE_DOUBLINGS);
        (FIRST_PLIES << doublings) / u64::from(self.depth.max(1))
    }

    /// In all, going by those so far.
    fn lines_needed(&self, one_part_in: u32, most_plies: u64) -> u64 {
        let Estimate { lines, mean, .. } = self.estimate;
        let most = most_plies / u64::from(self.depth.max(1));
        // Where every line so far has ended too soon, some may yet be long enough.
        let shortfall = self.estimate.standard_error() * f64::from(one_part_in) / mean;
        match shortfall {
            ..=1.0 => lines,
            _ if mean == 0.0 && self.root.winner().is_some() => lines,
            _ if mean == 0.0 => most,
            _ => most.min((lines as f64 * shortfall * shortfall * SPARE) as u64),
        }
    }

    fn ask_while(&mut self, wants_more: impl Fn(&Sampling) -> bool) {
        while wants_more(self) {
            self.asked_lines += self.lines_of(self.asked);
            self.asked += 1;
        }
    }

    fn so_far(&self) -> Outcome {
        let Estimate { lines, mean, .. } = self.estimate;
        EstimateOutcome { estimate: mean, standard_error: self.estimate.standard_error(), lines }
            .into()
    }
}

impl Plan for Sampling {
    fn heed_farm(&mut self, threads: &dyn Fn() -> usize) {
        self.threads = threads().clamp(1, 1 << 16) as u32;
    }

    fn agenda(&mut self) -> Agenda {
        self.ask_while(|plan| plan.asked < FIRST_UNITS);
        match self.goal {
            Goal::Time => {
                self.ask_while(|plan| plan.asked < plan.absorbed + UNITS_PER_THREAD * plan.threads)
            }
            Goal::Precision { one_part_in, most_plies } if self.absorbed == self.asked => {
                let trusted = (MOST_GROWTH * self.estimate.lines as f64) as u64;
                let wanted = self.lines_needed(one_part_in, most_plies).min(trusted);
                self.ask_while(|plan| plan.asked_lines < wanted);
            }
            Goal::Precision { .. } => {}
        }
        Agenda::of(self.asked)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(estimate_unit(&self.root, self.depth, index.into(), self.lines_of(index)))
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(Method::Estimate))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        self.absorbed += 1;
        if let Some(more) = checked(estimate_of(answer, self.lines_of(index))) {
            self.estimate = self.estimate.and(more);
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let lines = self.estimate.lines;
        let needed = match self.goal {
            Goal::Precision { one_part_in, most_plies } => {
                self.lines_needed(one_part_in, most_plies)
            }
            Goal::Time => 0,
        };
        Progress {
            nodes: u128::from(lines) * u128::from(self.depth),
            steps: Share { part: lines, whole: needed.max(self.asked_lines) },
            so_far: (lines > 0).then(|| self.so_far()),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        Ok(self.so_far())
    }
}
