//! A solve and a frontier are both rows of positions, in which each waits for the one before it.
//!
//! `policy` says what a position gets, `solver` and `proofs` see it through, and `ledger` has its units.
//! `means` are the ways to do a retrograde solve; `sharded` and `chain` do it in shards.
//! `certifier` follows the strategy afterwards.

mod certifier;
mod chain;
mod ledger;
mod means;
mod policy;
mod proofs;
mod sharded;
mod solver;
#[cfg(test)]
mod tests;

use std::time::Duration;

use qfarm_blobs::{BlobError, BlobName};
use qfarm_engine::solve::Forecast;
use qfarm_proto::pb::{
    Answer, Difference, Failure, FrontierQuestion, Method, Outcome, Solution, SolveOutcome,
    SolveQuestion, Tables, Unit,
};
use qfarm_proto::{Sum, position_of};
use qfarm_rules::{Player, Position};

use self::certifier::Certifier;
use self::ledger::Ledger;
pub(super) use self::means::{MOST_SHARD_BYTES, SHARD_SIZES, Sharding};
pub(super) use self::policy::Brief;
use self::policy::Patience;
pub(crate) use self::policy::may_be_quick;
pub(crate) use self::policy::walls_in_hands;
use self::sharded::last_whole_layers;
use self::solver::Solver;
use super::{frontier_rows, solved_position};
use crate::{
    Agenda, Circumstances, Handling, Past, Plan, Planned, Planning, Progress, Setback, Share,
    UnitStates,
};

const BYTES_PER_UNIT: usize = 512;

/// `brief`, to be solved in shards from where earlier runs have left off.
fn resumed_in_shards(brief: Brief, sharding: Sharding, past: &dyn Past) -> Result<Brief, Failure> {
    let last_whole = last_whole_layers(&brief.position, &sharding, past).map_err(Failure::fault)?;
    Ok(brief.in_shards(Sharding { last_whole, ..sharding }))
}

/// Finds what is lost of a certificate by searches. Its winner is not known until the proof is replayed.
fn examine_searched_claims(position: &Position, past: &dyn Past) -> Result<(), BlobError> {
    past.list_blobs()?;
    let examine = |winner| Certifier::new(position, Some(winner), |_| None).replay(past).map(drop);
    Player::ALL.into_iter().try_for_each(examine)
}

impl Planned for SolveQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let brief = Brief {
            all_moves: self.all_moves,
            certifies: self.certify,
            fits: self.fits,
            seconds: (self.time_ms > 0).then(|| self.time_ms as f64 / 1000.0),
            ..Brief::new(solved_position(self)?, self.method(), planning.verify)
        };
        let position = brief.position;
        if self.certify {
            examine_searched_claims(&position, planning.past).map_err(Failure::fault)?;
        }
        // Tables may have gone since the question was settled.
        let tables = self.from_tables.then(|| planning.past.tables_for(&position)).flatten();
        let brief = if let Some(tables) = tables {
            brief.by_tables(tables)
        } else if self.shard_bytes > 0 {
            let sharding = Sharding::of(self, &position);
            if sharding.budget.memory > MOST_SHARD_BYTES {
                return Err(Failure::limit("the solve is too large even for shards"));
            }
            resumed_in_shards(brief, sharding, planning.past)?
        } else {
            brief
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
            let brief = Brief { fits, patience, ..brief };
            let in_shards =
                || Sharding::within(&start, self.memory, brief.forecast.seconds, false).ok();
            let sharding = (!fits && self.disk > 0).then(in_shards).flatten();
            match sharding.filter(|sharding| sharding.budget.disk <= self.disk) {
                Some(sharding) => resumed_in_shards(brief, sharding, planning.past),
                None => Ok(brief),
            }
        };
        let briefs: Vec<Brief> = rows.iter().flatten().map(brief).collect::<Result<_, _>>()?;
        Ok(Box::new(Solving::new(briefs, rows[0].len())))
    }
}

/// A solve as the first step of another kind's job. Its outcome has every move whose value it has found.
pub(crate) struct Preliminary(Brief);

impl Preliminary {
    pub(crate) fn new(position: Position, method: Method, audits: bool) -> Preliminary {
        Preliminary(Brief { is_preliminary: true, ..Brief::new(position, method, audits) })
    }

    /// One that only reads kept tables.
    pub(crate) fn by_tables(position: Position, tables: Tables) -> Preliminary {
        Preliminary(Preliminary::new(position, Method::Retrograde, false).0.by_tables(tables))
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
        Box::new(Solving::new([self.0.clone()], 1))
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
            released: std::mem::take(&mut self.ledger.released),
            has_ended: self.has_ended(),
            is_disputed: self.dispute.is_some(),
        }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(self.ledger.get(index)?.unit.clone())
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        let open = self.ledger.get(index)?;
        Some(Handling { needs_blob: open.needs_blob, ..Handling::awaited(open.demand.clone()) })
    }

    fn note_time(&mut self, index: u32, busy: Duration) {
        if let Some(open) = self.ledger.get(index) {
            self.solvers[open.tag.solver].note_time(open, busy);
        }
    }

    fn blobs(&self) -> Vec<BlobName> {
        self.solvers.iter().flat_map(Solver::blobs).collect()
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
