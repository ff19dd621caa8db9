//! What a store must be told of the kinds of job, of which it knows none.

use crate::Invalid;
use crate::pb::{Answer, Lesson, Question, Unit};

/// All that a unit's answer depends on, as bytes. Answers are stored under it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitKey(Box<[u8]>);

impl From<Vec<u8>> for UnitKey {
    fn from(bytes: Vec<u8>) -> UnitKey {
        UnitKey(bytes.into())
    }
}

impl AsRef<[u8]> for UnitKey {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// How to file questions and units, and how to tell that they are well formed.
pub struct Schema {
    /// The key of a unit's answers.
    pub unit_key: fn(&Unit) -> UnitKey,
    /// The key of a question's job, if the question is within every limit.
    pub question_key: fn(Option<&Question>) -> Result<Vec<u8>, Invalid>,
    /// Checks that a unit is one that a coordinator could have made.
    pub check_unit: fn(&Unit) -> Result<(), Invalid>,
    /// Checks that an answer has the right shape, and could be true.
    pub check_answer: fn(&Unit, &Answer) -> Result<(), Invalid>,
    /// Checks that a lesson's findings are legal and in range.
    pub check_lesson: fn(&Lesson) -> Result<(), Invalid>,
}
