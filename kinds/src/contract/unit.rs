//! Units, and computing them.

use qfarm_blobs::Blobs;
use qfarm_engine::Control;
use qfarm_proto::UnitKey;
use qfarm_proto::pb::{Answer, Lesson, Method, Way};

use crate::Workbench;
use crate::team::Link;

/// A self-contained question for one worker.
pub trait UnitKind {
    /// All that its answer depends on. A released key never changes.
    fn key(&self) -> UnitKey;

    /// Its algorithm, as the metrics label it.
    fn algorithm(&self) -> Method;

    /// Whether it has one right answer, on which workers can vote. Otherwise the first one stands.
    fn is_repeatable(&self) -> bool;

    /// The names of the networks that a worker must have for it.
    fn networks(&self) -> Vec<&str>;

    /// What a book is to learn from a well-formed `answer`. If there is anything, that is stored in the
    /// answer's place, and the book has learnt it before the plan absorbs the answer.
    fn lesson(&self, _answer: &Answer) -> Option<Lesson> {
        None
    }
}

/// What a worker does with a unit.
pub trait Compute {
    /// Runs on the current rayon pool, and polls `assignment.control`.
    fn compute(&self, assignment: &Assignment<'_>) -> Result<Answer, ComputeError>;
}

/// Why a worker has no answer.
pub type ComputeError = Box<dyn std::error::Error + Send + Sync>;

/// How a unit is to be computed, and with what.
pub struct Assignment<'a> {
    /// Which of its method's two ways.
    pub way: Way,
    /// It must start from an empty table.
    pub is_cold: bool,
    /// It has the whole worker.
    pub is_long: bool,
    /// To the other workers that have it, if it is a team's.
    pub link: Option<&'a Link>,
    /// The worker's memory, tables and networks.
    pub workbench: &'a Workbench,
    /// Where it reads and writes bulk data.
    pub blobs: &'a Blobs,
    /// Cancels it, and hears of its progress.
    pub control: &'a Control,
}
