//! Analysis: the best moves of a position, by a pruned search whose wins an exact pass confirms.
//!
//! An [`Analysis`] decides what to search, and a [`Search`] searches it.
//!
//! ```
//! use qfarm_engine::search::{Analysis, History, Options, Score, Search};
//! use qfarm_engine::{Control, InstructionSet};
//! use qfarm_rules::{Board, Position};
//!
//! let position = Position::from_fen(Board::STANDARD, " / / e7 a5 / 0 0 / 1")?;
//! let mut options = Options::default();
//! options.depth = 6;
//! let mut analysis = Analysis::new(History::new(position), options)?;
//! Search::new(16 << 20, InstructionSet::best())?.run(&mut analysis, 1, &Control::new(), |_| {});
//!
//! let best = &analysis.report().unwrap().lines[0];
//! assert_eq!((best.mv, best.score, best.proven), ("e8".parse()?, Score::win_in(3), true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod choices;
mod contest;
mod driver;
mod evaluation;
mod exact_pass;
mod guide;
mod handwritten;
mod history;
mod horizon;
mod learnt;
mod margins;
mod memo;
mod negamax;
mod probe;
mod race;
mod round;
mod score;
mod standing;
mod table;
mod tally;
#[doc(hidden)]
pub mod team;
mod variation;

use std::io;
use std::sync::{Mutex, PoisonError};

use fearless_simd::Simd;
use qfarm_rules::{Move, Position};

pub(crate) use self::analysis::moves_among;
pub use self::analysis::{Analysis, GameOver, MOST_STABLE_NODES, Options, Report};
pub use self::evaluation::Evaluation;
use self::guide::Guide;
use self::handwritten::Routes;
pub use self::history::History;
use self::learnt::Learnt;
use self::negamax::{Negamax, Scratch};
pub use self::probe::{Aim, Batch, Finding, Probe};
pub(crate) use self::race::foregone;
pub use self::score::Score;
pub use self::standing::Line;
use self::table::Table;
use crate::dispatch::dispatch_scalar;
use crate::terrain::Terrain;
use crate::{Control, InstructionSet};

/// The greatest depth that is searched.
pub const MAX_DEPTH: u32 = qfarm_rules::MAX_DEPTH;
/// The most moves in a variation.
pub const MAX_VARIATION: usize = 96;
/// The [version](Evaluation::version) of [`Evaluation::Routes`].
pub const VERSION: &str = "routes-1";

/// The table of a [`Search::repeatable`], which must be the same everywhere.
const REPEATABLE_MEMORY: usize = 16 << 20;

/// Why a [`Batch`] has no findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(hidden)]
pub enum SearchError {
    /// A probe's move is illegal, its depth is not 1 to [`MAX_DEPTH`], or its window is empty.
    #[error("the probe of {0} is out of range")]
    BadProbe(Move),
    /// It was stopped through its [`Control`].
    #[error("the search was cancelled")]
    Cancelled,
}

/// Runs an [`Analysis`], with one table for all threads and all calls.
pub struct Search {
    table: Table,
    memory: usize,
    instructions: InstructionSet,
    prunes: bool,
    evaluation: Evaluation,
    spare: Mutex<Vec<(Scratch, Option<Box<Learnt>>)>>,
}

/// The [score](Evaluation::score) by [`Evaluation::Routes`].
pub fn evaluate(position: &Position) -> Score {
    Evaluation::Routes.score(position)
}

/// Whether a search that a network guides takes the position as decided, and never evaluates it.
pub(crate) fn is_foregone(position: &Position) -> bool {
    foregone(position, &Terrain::new(position, &mut [0; _])).is_some()
}

impl Search {
    /// A search whose table grows as needed, up to `memory` bytes.
    pub fn new(memory: usize, instructions: InstructionSet) -> io::Result<Search> {
        Ok(Search {
            table: Table::new(memory)?,
            memory,
            instructions,
            prunes: true,
            evaluation: Evaluation::Routes,
            spare: Mutex::default(),
        })
    }

    /// A search whose first batch has the same findings, node counts included, on every machine.
    #[doc(hidden)]
    pub fn repeatable(instructions: InstructionSet) -> io::Result<Search> {
        Search::new(REPEATABLE_MEMORY, instructions)
    }

    /// A search for an analysis that does not [prune](Options::prunes).
    pub fn full_width(memory: usize, instructions: InstructionSet) -> io::Result<Search> {
        Ok(Search { prunes: false, ..Search::new(memory, instructions)? })
    }

    /// The same search, guided by `evaluation`, with which its analyses' [`Options`] should agree. It
    /// must not have been used.
    #[must_use]
    pub fn with(self, evaluation: Evaluation) -> Search {
        Search { evaluation, ..self }
    }

    /// What guides it.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// A finding for each probe of `batch`, on the calling thread.
    #[doc(hidden)]
    pub fn answer(&self, batch: &Batch, control: &Control) -> Result<Vec<Finding>, SearchError> {
        batch.probes.iter().map(|probe| self.find(&batch.history, probe, control)).collect()
    }

    fn find(
        &self,
        history: &History,
        &Probe { mv, aim }: &Probe,
        control: &Control,
    ) -> Result<Finding, SearchError> {
        history.position().check(mv).map_err(|_| SearchError::BadProbe(mv))?;
        let finding = match aim {
            Aim::Score { depth: depth @ 1..=MAX_DEPTH, alpha, beta } if alpha < beta => {
                self.do_errand(history, Scoring { mv, depth, alpha, beta }, control)
            }
            Aim::Score { .. } => return Err(SearchError::BadProbe(mv)),
            Aim::Proof { claim, budget } => {
                let (proof, nodes) =
                    exact_pass::prove(history.position(), mv, claim, budget, control);
                let proven = proof.is_some();
                let (score, variation) = proof.unwrap_or((claim, vec![mv]));
                Finding { score, proven, nodes, variation }
            }
        };
        if control.proceed() { Ok(finding) } else { Err(SearchError::Cancelled) }
    }

    /// A quick choice of a move in about so many `nodes`, as the finding of that move.
    pub(crate) fn choose(&self, history: &History, nodes: u64, control: &Control) -> Finding {
        self.do_errand(history, Choosing { nodes }, control)
    }

    /// Has the calling thread run an errand from the position of `history`.
    fn do_errand<E: Errand>(&self, history: &History, errand: E, control: &Control) -> E::Result {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut scratch, mut learnt) = spare().pop().unwrap_or_else(|| (Scratch::new(), None));
        let Search { table, prunes, .. } = self;
        let result = match self.evaluation.network(history.position()) {
            Some(network) => {
                let guide = learnt.get_or_insert_with(|| {
                    Learnt::new(network, self.memory, self.instructions).into()
                });
                dispatch_scalar!(self.instructions, simd => {
                    errand.run(Negamax::new(simd, &mut **guide, table, &mut scratch, control, history, *prunes))
                })
            }
            None => dispatch_scalar!(self.instructions, simd => {
                errand.run(Negamax::new(simd, &mut Routes, table, &mut scratch, control, history, *prunes))
            }),
        };
        spare().push((scratch, learnt));
        result
    }
}

/// What one thread is asked to search.
trait Errand {
    type Result;

    fn run<'a>(self, search: Negamax<'a, impl Simd, impl Guide>) -> Self::Result
    where
        Self: 'a;
}

struct Scoring {
    mv: Move,
    depth: u32,
    alpha: Score,
    beta: Score,
}

impl Errand for Scoring {
    type Result = Finding;

    #[inline(always)]
    fn run<'a>(self, mut search: Negamax<'a, impl Simd, impl Guide>) -> Finding
    where
        Self: 'a,
    {
        let (score, variation) =
            search.probe(self.mv, self.depth as i32, self.alpha.0, self.beta.0);
        Finding { score: Score(score), proven: false, nodes: search.nodes, variation }
    }
}

struct Choosing {
    nodes: u64,
}

impl Errand for Choosing {
    type Result = Finding;

    #[inline(always)]
    fn run<'a>(self, mut search: Negamax<'a, impl Simd, impl Guide>) -> Finding
    where
        Self: 'a,
    {
        let (score, variation) =
            search.choose(self.nodes).map_or((0, Vec::new()), |(mv, score)| (score, vec![mv]));
        Finding { score: Score(score), proven: false, nodes: search.nodes, variation }
    }
}
