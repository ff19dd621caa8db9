//! A solve and a frontier are both rows of positions, in which each waits for the one before it.
//!
//! `policy` says what a position gets, `solver` and `proofs` see it through, and `ledger` has its units.

mod ledger;
mod policy;
mod proofs;
mod solver;
#[cfg(test)]
mod tests;

use qfarm_engine::solve::Forecast;
use qfarm_proto::pb::{
    Answer, Difference, Failure, FrontierQuestion, Method, Outcome, Solution, SolveOutcome,
    SolveQuestion, Unit,
};
use qfarm_proto::{Sum, position_of};
use qfarm_rules::Position;

use self::ledger::Ledger;
pub(super) use self::policy::Brief;
use self::policy::Patience;
use self::solver::Solver;
use super::{frontier_rows, solved_position};
use crate::{
    Agenda, Circumstances, Handling, Plan, Planned, Planning, Progress, Setback, Share, UnitStates,
};

const BYTES_PER_UNIT: usize = 512;

impl Planned for SolveQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let brief = Brief {
            all_moves: self.all_moves,
            fits: self.fits,
            seconds: (self.time_ms > 0).then(|| self.time_ms as f64 / 1000.0),
            ..Brief::new(solved_position(self)?, self.method(), planning.verify)
        };
        Ok(Box::new(Solving::new([brief], 1)))
    }
}

impl Planned for FrontierQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let rows = frontier_rows(self)?;
        let mut patience = Patience::FRONTIER;
        // With a time limit, the clock alone ends its proofs.
        if self.time_ms > 0 {
            patience.alone = u64::MAX;
        }
        let brief = |&start: &Position| {
            let brief = Brief::new(start, Method::Auto, planning.verify);
            let fits = brief.is_small() || brief.forecast.memory <= self.memory;
            Brief { fits, patience, ..brief }
        };
        Ok(Box::new(Solving::new(rows.iter().flatten().map(brief), rows[0].len())))
    }
}

/// A solve as the first step of another kind's job. Its outcome has every move whose value it has found.
pub(crate) struct Preliminary(Brief);

impl Preliminary {
    pub(crate) fn new(position: Position, method: Method, audits: bool) -> Preliminary {
        Preliminary(Brief { is_preliminary: true, ..Brief::new(position, method, audits) })
    }

    /// Of a retrograde solve.
    pub(crate) fn forecast(&self) -> Forecast {
        self.0.forecast
    }

    /// Whether a retrograde solve would run beside other units.
    pub(crate) fn is_small(&self) -> bool {
        self.0.is_small()
    }

    /// Whether the store has all of its units.
    pub(crate) fn is_stored(&self, circumstances: &Circumstances<'_>) -> bool {
        let is_begun = self.plan().unit(0).is_some_and(|unit| (circumstances.is_answered)(&unit));
        let is_proof = |solution: &Solution| {
            solution.depth > 0 && position_of(&solution.board, &solution.fen) == Ok(self.0.position)
        };
        let has_proof = |outcome: Outcome| {
            outcome.arm::<SolveOutcome>().is_some_and(|found| found.solutions.iter().any(is_proof))
        };
        is_begun && (self.0.method != Method::Proof || (circumstances.outcomes)().any(has_proof))
    }

    pub(crate) fn plan(&self) -> Box<dyn Plan> {
        Box::new(Solving::new([self.0], 1))
    }
}

struct Solving {
    /// Row by row.
    solvers: Vec<Solver>,
    row_len: usize,
    ledger: Ledger,
    dispute: Option<Difference>,
}

impl Solving {
    fn new(briefs: impl IntoIterator<Item = Brief>, row_len: usize) -> Solving {
        let numbered = briefs.into_iter().enumerate();
        let mut solvers: Vec<_> =
            numbered.map(|(number, brief)| Solver::new(number, brief)).collect();
        let mut ledger = Ledger::default();
        for first_of_row in solvers.iter_mut().step_by(row_len) {
            first_of_row.start(&mut ledger);
        }
        Solving { solvers, row_len, ledger, dispute: None }
    }

    fn has_ended(&self) -> bool {
        self.ledger.len() == 0 || self.dispute.is_some()
    }

    fn so_far(&self) -> Outcome {
        let solutions = self.solvers.iter().map(Solver::solution).collect();
        SolveOutcome { solutions, cut_short: !self.has_ended() }.into()
    }
}

impl Plan for Solving {
    fn agenda(&mut self) -> Agenda {
        Agenda {
            unit_count: self.ledger.count,
            dropped: std::mem::take(&mut self.ledger.dropped),
            has_ended: self.has_ended(),
            is_disputed: self.dispute.is_some(),
        }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(self.ledger.get(index)?.unit.clone())
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        Some(Handling::awaited(self.ledger.get(index)?.demand.clone()))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(open) = self.ledger.take(index) else { return };
        let solver = &mut self.solvers[open.tag.solver];
        solver.absorb(&open, answer, &mut self.ledger);
        self.dispute = self.dispute.take().or(solver.dispute.take());
        let next = open.tag.solver + 1;
        if solver.has_winner() && next % self.row_len != 0 {
            self.solvers[next].start(&mut self.ledger);
        }
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let solved = self.solvers.iter().filter(|solver| solver.has_winner()).count();
        let of_solvers: usize = self.solvers.iter().map(Solver::bytes).sum();
        Progress {
            nodes: self.solvers.iter().map(Solver::nodes).sum(),
            steps: Share { part: solved as u64, whole: self.solvers.len() as u64 },
            bytes: of_solvers + self.ledger.len() * BYTES_PER_UNIT,
            so_far: Some(self.so_far()),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        match &self.dispute {
            Some(difference) => Err(Setback::Disputed(Box::new(difference.clone()))),
            None => Ok(self.so_far()),
        }
    }
}
