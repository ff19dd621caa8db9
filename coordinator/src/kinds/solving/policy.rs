//! Which method a position gets, for how long, and what checks it. docs/solving.md gives the reasons.

use qfarm_engine::solve::{Forecast, Retrograde};
use qfarm_proto::pb::{Method, Winner};
use qfarm_rules::Position;

use crate::kinds::Demand;

/// All seconds here are those of one thread.
const NODES_PER_SECOND: f64 = 4e6;
/// Before a longer retrograde solve, a proof gets this share of its time.
const PROOF_FIRST: (f64, f64) = (60.0, 0.1);
/// A retrograde solve that takes so many times the time limit is not begun.
const HOPELESS: f64 = 64.0;
/// From here on an audit costs next to nothing, so a solve always has one.
const ALWAYS_AUDITED: f64 = 10.0;
/// A retrograde solve checks a proof if it takes no longer than this, or than so many times the proof.
const RETROGRADE_CHECK: (f64, f64) = (600.0, 10.0);
/// A retrograde solve within these bytes and seconds runs beside other units.
const SMALL: (u64, f64) = (8 << 20, 1.0);
/// A proof whose end is unknown is taken to need so many times what it has had.
const PROOF_GROWTH: f64 = 16.0;

/// How much a job spends on proofs that may never end.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// The nodes for a position that retrograde analysis cannot take.
    pub(super) alone: u64,
    /// The nodes for a check: so many, or so many times the work of the solve that it checks.
    pub(super) check: (u64, f64),
}

#[derive(Clone, Copy)]
pub(super) struct Brief {
    pub(super) position: Position,
    pub(super) method: Method,
    pub(super) all_moves: bool,
    pub(super) verify: bool,
    /// To verify is only to audit.
    pub(super) audit_only: bool,
    pub(super) patience: Patience,
    /// The time limit, if this position has it to itself.
    pub(super) seconds: Option<f64>,
    pub(super) forecast: Forecast,
    /// Whether a retrograde solve may have its memory.
    pub(super) fits: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Approach {
    Retrograde,
    Proof { budget: u64, is_second_way: bool },
}

impl Approach {
    fn proof(budget: u64) -> Approach {
        Approach::Proof { budget, is_second_way: false }
    }
}

impl Brief {
    /// For one position, with all the patience there is.
    pub(super) fn new(position: Position, method: Method, verify: bool) -> Brief {
        Brief {
            position,
            method,
            all_moves: false,
            verify,
            audit_only: false,
            patience: Patience { alone: u64::MAX, check: (600_000_000, 10.0) },
            seconds: None,
            forecast: Retrograde::forecast(&position),
            fits: true,
        }
    }

    /// What to try first, and what if that finds no win.
    pub(super) fn approaches(&self) -> (Approach, Option<Approach>) {
        let seconds = self.forecast.seconds;
        let limit = self.seconds.unwrap_or(f64::INFINITY);
        // A retrograde solve that is cut short has proved nothing.
        let is_safe =
            self.is_small() || seconds <= limit && (seconds <= PROOF_FIRST.0 || self.all_moves);
        match self.method {
            Method::Retrograde => (Approach::Retrograde, None),
            Method::Auto if self.fits && is_safe => (Approach::Retrograde, None),
            Method::Auto if self.fits && seconds <= HOPELESS * limit => {
                let budget = nodes_in(seconds.min(limit) * PROOF_FIRST.1);
                (Approach::proof(budget), Some(Approach::Retrograde))
            }
            _ => (Approach::proof(self.patience.alone), None),
        }
    }

    /// What checks `winner`, which `method` has found in `nodes`. An audit has come with the solve.
    pub(super) fn check(&self, method: Method, winner: Winner, nodes: u64) -> Option<Approach> {
        let (seconds, (least, times)) = (self.forecast.seconds, self.patience.check);
        let affordable = RETROGRADE_CHECK.0.max(RETROGRADE_CHECK.1 * seconds_for(nodes));
        match method {
            _ if !self.verify || self.audit_only => None,
            _ if matches!(winner, Winner::Draw | Winner::Unknown) => None,
            Method::Retrograde => Some(Approach::proof(nodes_in(seconds * times).max(least))),
            _ if self.fits && seconds <= affordable => Some(Approach::Retrograde),
            _ => Some(Approach::Proof { budget: u64::MAX, is_second_way: true }),
        }
    }

    pub(super) fn audits(&self) -> bool {
        self.verify || self.forecast.seconds >= ALWAYS_AUDITED
    }

    pub(super) fn is_small(&self) -> bool {
        self.forecast.memory <= SMALL.0 && self.forecast.seconds <= SMALL.1
    }

    pub(super) fn retrograde_demand(&self, solver: usize) -> Demand {
        let memory = if self.is_small() { 0 } else { self.forecast.memory.max(1) };
        Demand {
            rank: rank(self.forecast.seconds, solver, 0),
            method: Method::Retrograde,
            memory,
            host: 0,
        }
    }
}

/// For an inquiry at `path` in a proof that has had `nodes`.
pub(super) fn proof_demand([solver, proof]: [usize; 2], nodes: u64, path: &[u8]) -> Demand {
    let mut rank = rank(PROOF_GROWTH * seconds_for(nodes), solver, proof);
    rank.extend(path);
    Demand { rank, method: Method::Proof, ..Demand::default() }
}

/// The cheapest work first, in steps of √2.
fn rank(seconds: f64, solver: usize, proof: usize) -> Vec<u8> {
    let cost = (2.0 * (1.0 + 1000.0 * seconds).log2()) as u8;
    [&[cost][..], &(solver as u16).to_be_bytes(), &[proof as u8]].concat()
}

fn nodes_in(seconds: f64) -> u64 {
    (seconds * NODES_PER_SECOND) as u64
}

fn seconds_for(nodes: u64) -> f64 {
    nodes as f64 / NODES_PER_SECOND
}
