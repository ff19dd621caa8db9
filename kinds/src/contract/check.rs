//! Checking answers, and following a dispute to the jobs that it concerns.

use qfarm_proto::pb::{Answer, Difference, Job, Unit, difference};
use qfarm_proto::{Arm, Invalid, Sum};

use crate::Networks;

/// What can be said of a unit and its answers without computing it.
pub trait CheckUnit {
    /// Checks that it is one that a coordinator could have made.
    fn check(&self) -> Result<(), Invalid>;

    /// Checks that `answer` has the right shape, and could be true.
    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid>;

    /// Why a well-formed answer cannot be an honest one, for a unit that workers cannot vote on. It
    /// takes a fraction of a millisecond.
    fn refute(&self, _answer: &Answer, _: &Networks) -> Option<String> {
        None
    }

    /// Where two well-formed answers differ.
    fn narrow(&self, first: &Answer, second: &Answer) -> Narrowed;
}

/// One step in the search for the cause of a difference.
pub struct Narrowed {
    /// The smallest that is known.
    pub difference: Difference,
    /// A smaller unit that may show it too.
    pub next: Option<Unit>,
}

impl Narrowed {
    /// The last step, for a difference that has no message of its own.
    pub(crate) fn in_words(words: String) -> Narrowed {
        let difference = Difference { kind: Some(difference::Kind::Search(words)) };
        Narrowed { difference, next: None }
    }

    /// The last step, where answers have no parts to compare.
    pub(crate) fn whole(unit: &dyn crate::Words) -> Narrowed {
        Narrowed::in_words(format!("{unit}: the answers differ"))
    }
}

/// How well a job is checked, and which disputes are its own.
pub trait CheckJob {
    /// Whether the finished `job` has all that was asked, and is checked as well as it can be if that is
    /// asked too.
    fn suffices(&self, job: &Job, verify: bool) -> bool;

    /// Whether its job could have absorbed an answer to the repeatable `unit`. It must be quick, and may
    /// err towards yes.
    fn may_hold(&self, unit: &Unit) -> bool;

    /// What becomes of its job now that the checks of another, `disputed`, have contradicted a result.
    fn stake(&self, disputed: &Job) -> Stake;
}

/// How far a job rests on what another job's checks have contradicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stake {
    /// Not at all.
    None,
    /// It may, and is verified: its own checks then come upon the same contradiction, or clear it.
    Verify,
    /// It does, and its own checks would not find that out. It is disputed too.
    Dispute,
}

/// Whether each unit of `job` was computed both ways, by different workers.
pub(crate) fn units_are_checked(job: &Job) -> bool {
    job.tally.as_ref().is_some_and(|tally| tally.checked_by_another == tally.units)
}

/// The message in `answer`, if it is of the type that the unit asks for.
pub(crate) fn answer_as<A: Arm<Answer>>(answer: &Answer) -> Result<&A, Invalid> {
    answer.arm().ok_or_else(|| Invalid::because("the answer is not of the unit's kind"))
}
