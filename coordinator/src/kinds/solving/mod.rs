//! Solves and frontiers. Both are rows of positions, in which each waits for the one before it.
//!
//! - `questions`: what a question comes to, on this farm. `policy`: what a position gets.
//! - `solver`, `proofs`: one position. `ledger`, `wire`: its units.
//! - `before_analysis`: a solve as the first step of an analysis.

mod before_analysis;
mod ledger;
mod policy;
mod proofs;
mod questions;
mod solver;
#[cfg(test)]
pub(crate) mod tests;
mod wire;

use qfarm_proto::pb::{
    Answer, Difference, Failure, Method, Outcome, SolveOutcome, Unit, difference, outcome,
};

pub(super) use self::before_analysis::{plan_before_analysis, solve_before_analysis};
use self::ledger::Ledger;
use self::policy::Brief;
pub(super) use self::questions::{plan_frontier, plan_solve, settle_frontier, settle_solve};
use self::solver::Solver;
pub(crate) use self::wire::{proof_unit, retrograde_unit};
use super::{Demand, Plan};

const BYTES_PER_UNIT: usize = 512;

struct Solving {
    /// Row by row.
    solvers: Vec<Solver>,
    row_len: usize,
    ledger: Ledger,
    is_disputed: bool,
}

impl Solving {
    fn new(briefs: impl IntoIterator<Item = Brief>, row_len: usize) -> Solving {
        let solver = |(number, brief)| Solver::new(number, brief);
        let mut solvers: Vec<Solver> = briefs.into_iter().enumerate().map(solver).collect();
        let mut ledger = Ledger::default();
        solvers.iter_mut().step_by(row_len).for_each(|solver| solver.start(&mut ledger));
        Solving { solvers, row_len, ledger, is_disputed: false }
    }

    fn outcome_so_far(&self) -> Outcome {
        let solutions = self.solvers.iter().map(Solver::solution).collect();
        let solve = SolveOutcome { solutions, cut_short: !self.has_ended() };
        Outcome { kind: Some(outcome::Kind::Solve(solve)) }
    }
}

impl Plan for Solving {
    fn method(&self) -> Method {
        Method::Retrograde
    }

    fn demand(&self, index: u32) -> Demand {
        self.ledger.get(index).map(|open| open.demand.clone()).unwrap_or_default()
    }

    fn unit_count(&self) -> u32 {
        self.ledger.count
    }

    fn unit(&self, index: u32) -> Unit {
        self.ledger.get(index).map(|open| open.unit.clone()).unwrap_or_default()
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(open) = self.ledger.take(index) else { return };
        let (solver, next) = (&mut self.solvers[open.tag.solver], open.tag.solver + 1);
        solver.absorb(&open, answer, &mut self.ledger);
        self.is_disputed |= solver.dispute.is_some();
        if solver.found.best.is_some() && next % self.row_len != 0 {
            self.solvers[next].start(&mut self.ledger);
        }
    }

    fn take_dropped(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.ledger.dropped)
    }

    fn nodes(&self) -> u128 {
        self.solvers.iter().map(Solver::nodes).sum()
    }

    fn bytes(&self) -> usize {
        self.solvers.iter().map(Solver::bytes).sum::<usize>() + self.ledger.len() * BYTES_PER_UNIT
    }

    fn has_ended(&self) -> bool {
        self.ledger.len() == 0 || self.is_disputed
    }

    fn waits_for_answers(&self) -> bool {
        true
    }

    fn steps(&self) -> (u64, u64) {
        let solved = self.solvers.iter().filter(|solver| solver.found.best.is_some()).count();
        (solved as u64, self.solvers.len() as u64)
    }

    fn so_far(&self) -> Option<Outcome> {
        Some(self.outcome_so_far())
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        Ok(self.outcome_so_far())
    }

    fn dispute(&self) -> Option<Difference> {
        let mut disputes = self.solvers.iter().take_while(|_| self.is_disputed);
        let text = disputes.find_map(|solver| solver.dispute.clone())?;
        Some(Difference { kind: Some(difference::Kind::Solve(text)) })
    }
}
