//! Which method a position gets, for how long, and what checks it. docs/solving.md gives the reasons.

use qfarm_engine::solve::{Forecast, Retrograde};
use qfarm_proto::pb::{Method, Tables, Winner};
use qfarm_rules::{Player, Position};

use super::ledger::Tag;
use super::means::{Means, Sharding};
use crate::Demand;
use crate::solving::compute::SPARE_MEMORY;

/// All seconds here are those of one thread.
const NODES_PER_SECOND: f64 = 4e6;
/// Before a retrograde solve that takes longer than this, a proof gets a share of its time.
const PROOF_FIRST_FROM: f64 = 60.0;
const PROOF_FIRST_SHARE: f64 = 0.1;
/// A retrograde solve that takes so many times the time limit is not begun.
const HOPELESS: f64 = 64.0;
/// From here on an audit costs next to nothing, so a solve always has one.
const ALWAYS_AUDITED: f64 = 10.0;
/// A retrograde solve checks a proof if it takes no longer than this, or than so many times the proof.
const CHECK_SECONDS: f64 = 600.0;
const CHECK_TIMES: f64 = 10.0;
/// A retrograde solve within these bytes and seconds runs beside other units.
const SMALL_BYTES: u64 = 8 << 20;
const SMALL_SECONDS: f64 = 1.0;
const LOOKUP_SECONDS: f64 = 0.05;
/// A proof whose end is unknown is taken to need so many times what it has had.
const PROOF_GROWTH: f64 = 16.0;

/// A solve is not quick with more walls in hand than this and more free points than that.
const FEW_WALLS: u8 = 4;
const FEW_POINTS: u32 = 16;

pub(crate) fn walls_in_hands(position: &Position) -> u8 {
    Player::ALL.iter().map(|&player| position.walls_in_hand(player)).sum()
}

/// Whether a solve of `position` is worth a forecast, which takes a millisecond. A search settles a race itself.
pub(crate) fn may_be_quick(position: &Position) -> bool {
    let walls = walls_in_hands(position);
    let free = position.board().wall_slots() - position.walls().clashes();
    let points = (free.horizontal | free.vertical).count_ones();
    position.winner().is_none() && walls > 0 && (walls <= FEW_WALLS || points <= FEW_POINTS)
}

/// How much a job spends on proofs that may never end.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    /// The nodes for a position that retrograde analysis cannot take.
    pub(super) alone: u64,
    /// The nodes for a check: so many, or so many times the work of the solve that it checks.
    pub(super) check_nodes: u64,
    pub(super) check_times: f64,
}

impl Patience {
    const ONE_POSITION: Patience =
        Patience { alone: u64::MAX, check_nodes: 600_000_000, check_times: 10.0 };
    /// A frontier has many cells to get through.
    pub(super) const FRONTIER: Patience =
        Patience { alone: 100_000_000, check_nodes: 20_000_000, check_times: 1.0 };
}

#[derive(Clone)]
pub(crate) struct Brief {
    pub(super) position: Position,
    pub(super) method: Method,
    pub(super) all_moves: bool,
    pub(super) verify: bool,
    pub(super) certifies: bool,
    /// It is the first step of another job. To verify is only to audit, and all known moves are told.
    pub(super) is_preliminary: bool,
    pub(super) patience: Patience,
    /// The time limit, if this position has it to itself.
    pub(super) seconds: Option<f64>,
    pub(super) means: Means,
    /// Of a retrograde solve by those means.
    pub(crate) forecast: Forecast,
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
    pub(crate) fn new(position: Position, method: Method, verify: bool) -> Brief {
        Brief {
            position,
            method,
            all_moves: false,
            verify,
            certifies: false,
            is_preliminary: false,
            patience: Patience::ONE_POSITION,
            seconds: None,
            means: Means::Whole,
            forecast: Retrograde::forecast(&position),
            fits: true,
        }
    }

    pub(super) fn in_shards(mut self, sharding: Sharding) -> Brief {
        self.forecast.seconds = sharding.budget.seconds;
        self.forecast.memory = sharding.budget.memory;
        Brief { means: Means::Shards(sharding), fits: true, ..self }
    }

    pub(super) fn by_tables(mut self, tables: Tables) -> Brief {
        self.forecast.seconds = LOOKUP_SECONDS;
        self.forecast.memory = 0;
        Brief { means: Means::Tables(tables), fits: true, ..self }
    }

    /// What to try first, and what if that finds no win.
    pub(super) fn approaches(&self) -> (Approach, Option<Approach>) {
        let seconds = self.forecast.seconds;
        let limit = self.seconds.unwrap_or(f64::INFINITY);
        // A retrograde solve that is cut short has proved nothing.
        let is_safe =
            self.is_small() || seconds <= limit && (seconds <= PROOF_FIRST_FROM || self.all_moves);
        match self.method {
            Method::Retrograde => (Approach::Retrograde, None),
            Method::Auto if self.fits && is_safe => (Approach::Retrograde, None),
            Method::Auto if self.fits && seconds <= HOPELESS * limit => {
                let budget = nodes_in(seconds.min(limit) * PROOF_FIRST_SHARE);
                (Approach::proof(budget), Some(Approach::Retrograde))
            }
            _ => (Approach::proof(self.patience.alone), None),
        }
    }

    /// What checks `winner`, which `method` has found in `nodes`. An audit has come with the solve.
    pub(super) fn check(&self, method: Method, winner: Winner, nodes: u64) -> Option<Approach> {
        if !self.verify || self.is_preliminary || matches!(winner, Winner::Draw | Winner::Unknown) {
            return None;
        }
        let seconds = self.forecast.seconds;
        let Patience { check_nodes, check_times, .. } = self.patience;
        Some(if method == Method::Retrograde {
            Approach::proof(nodes_in(seconds * check_times).max(check_nodes))
        } else if self.fits && seconds <= CHECK_SECONDS.max(CHECK_TIMES * seconds_for(nodes)) {
            Approach::Retrograde
        } else {
            Approach::Proof { budget: u64::MAX, is_second_way: true }
        })
    }

    pub(crate) fn audits(&self) -> bool {
        self.verify || self.forecast.seconds >= ALWAYS_AUDITED
    }

    pub(crate) fn is_small(&self) -> bool {
        self.forecast.memory <= SMALL_BYTES && self.forecast.seconds <= SMALL_SECONDS
    }

    pub(super) fn retrograde_demand(&self, solver: usize) -> Demand {
        let memory = self.forecast.memory;
        let demand = match self.means {
            Means::Whole if self.is_small() => Demand::by(Method::Retrograde),
            Means::Whole => Demand { memory: memory.max(1), ..Demand::by(Method::Retrograde) },
            Means::Shards(_) if memory > SPARE_MEMORY as u64 => {
                Demand { room: memory, ..Demand::by(Method::Shards) }
            }
            Means::Shards(_) | Means::Tables(_) => Demand::by(Method::Shards),
        };
        let may_queue = matches!(self.means, Means::Shards(_));
        Demand { rank: rank(self.forecast.seconds, solver, 0), may_queue, ..demand }
    }
}

/// For an inquiry at `path` in a proof that has had `nodes`.
pub(super) fn proof_demand(tag: Tag, nodes: u64, path: &[u8]) -> Demand {
    let mut rank = rank(PROOF_GROWTH * seconds_for(nodes), tag.solver, tag.part);
    rank.extend(path);
    Demand { rank, ..Demand::by(Method::Proof) }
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
