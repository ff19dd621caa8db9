//! What the fault schedules need of a kind. The table has a drill for each, so none is left out.

use qfarm_proto::pb::{Answer, Outcome, Question, Unit};

use crate::table::DRILLS;

/// How a kind is put through faults.
pub struct Drill {
    /// Small jobs of many units, among them one of each of its questions.
    pub jobs: fn() -> Vec<Sample>,
    /// A well-formed answer that is off by `error`, if the unit is one of its own whose lies can be found out.
    pub falsify: fn(unit: &Unit, answer: &Answer, error: u8) -> Option<Answer>,
}

/// A question, and how to know its right outcome.
pub struct Sample {
    /// What to ask.
    pub question: Question,
    /// What must come of it.
    pub expected: Expected,
}

/// What the outcome of a sample must be.
pub enum Expected {
    /// These words, from a plain reference or from published results.
    Words(String),
    /// One that passes this test.
    Passing(Box<dyn Fn(&Outcome) -> bool + Send + Sync>),
    /// What a run without faults gives. There is no plain reference, but there is one right outcome.
    AsUndisturbed,
}

impl Sample {
    pub(crate) fn new(question: impl Into<Question>, expected: Expected) -> Sample {
        Sample { question: question.into(), expected }
    }
}

/// The samples of every kind.
pub fn samples() -> Vec<Sample> {
    DRILLS.iter().flat_map(|drill| (drill.jobs)()).collect()
}

/// A lie about `unit`, unless its first answer stands whatever others say.
pub fn falsify(unit: &Unit, answer: &Answer, error: u8) -> Option<Answer> {
    DRILLS.iter().find_map(|drill| (drill.falsify)(unit, answer, error))
}
