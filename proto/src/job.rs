//! What a job's record says, whatever its kind.

use crate::pb::{Failure, Job, JobState, Outcome, Priority, Solution, Tally};

impl Job {
    /// Its outcome, or else what it has found so far.
    pub fn findings(&self) -> Option<&Outcome> {
        self.outcome.as_ref().or(self.so_far.as_ref())
    }
}

impl Tally {
    /// Whether the job was repeated by another method, with another result.
    pub fn is_contradicted(&self) -> bool {
        self.cross_check.is_some_and(|check| check.units_done == check.units && !check.agreed)
    }

    /// The units that were computed more than once.
    pub fn checked(&self) -> u64 {
        self.checked_by_another.saturating_add(self.checked_by_same).saturating_add(self.replayed)
    }
}

impl Solution {
    /// Whether all of a certificate is made.
    pub fn has_certificate(&self) -> bool {
        self.certificate.as_ref().is_some_and(|certificate| certificate.is_whole)
    }
}

impl JobState {
    /// Whether the job has stopped for good, unless it is asked for again.
    pub fn has_ended(self) -> bool {
        !matches!(self, JobState::Running | JobState::Paused)
    }
}

impl Priority {
    /// Higher for the more urgent, which the numbers on the wire are not.
    pub fn rank(self) -> u8 {
        match self {
            Priority::Low => 0,
            Priority::Normal => 1,
            Priority::High => 2,
        }
    }
}

impl Failure {
    /// The question is past a limit, and nothing went wrong.
    pub fn limit(reason: impl ToString) -> Failure {
        Failure { reason: reason.to_string(), past_limit: true }
    }

    /// Something went wrong.
    pub fn fault(reason: impl ToString) -> Failure {
        Failure { reason: reason.to_string(), past_limit: false }
    }
}

/// A question that does not mean anything is past a limit.
impl From<crate::Invalid> for Failure {
    fn from(why: crate::Invalid) -> Failure {
        Failure::limit(why)
    }
}
