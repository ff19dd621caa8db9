//! The kinds of job. This is all that the scheduler knows of them.

mod perft;

use qfarm_proto::pb::{
    Answer, Difference, Failure, Method, Outcome, Question, Unit, answer, question, unit,
};
use qfarm_proto::{Invalid, Perft};

/// A job as a deterministic state machine. Resuming one is replaying its stored answers.
pub(crate) trait Plan: Send {
    /// What a worker must know to compute its units.
    fn method(&self) -> Method;

    /// How many units it has asked for. Absorbing an answer may raise this.
    fn unit_count(&self) -> u32;

    /// Units with close numbers should be those that gain most from sharing a table.
    fn unit(&self, index: u32) -> Unit;

    /// Called once for each unit, with an answer of the right shape.
    fn absorb(&mut self, index: u32, answer: &Answer);

    /// The work done so far, for showing a rate.
    fn nodes(&self) -> u128;

    /// About how much memory it takes.
    fn bytes(&self) -> usize;

    /// Called once every unit that it has asked for is absorbed.
    fn outcome(&self) -> Result<Outcome, Failure>;
}

/// The one spelling of a question, with its method chosen; or the limit that it is past.
pub(crate) fn settle_question(question: &Question) -> Result<Question, Invalid> {
    match &question.kind {
        Some(question::Kind::Perft(perft)) => Ok(perft::settle(Perft::try_from(perft)?)?.into()),
        None => Err(Invalid::because("the question is missing, or of an unknown kind")),
    }
}

/// Plans a job within about `memory` bytes. That can take seconds.
pub(crate) fn plan(question: &Question, memory: usize) -> Result<Box<dyn Plan>, Failure> {
    let invalid = |why: Invalid| Failure { reason: why.0, past_limit: true };
    match &question.kind {
        Some(question::Kind::Perft(perft)) => {
            Ok(Box::new(perft::TreePlan::new(perft.try_into().map_err(invalid)?, memory)?))
        }
        None => Err(invalid(Invalid::because("the question is of an unknown kind"))),
    }
}

/// Whether the job for `question` could have `unit` among its own. Quick, and may err towards yes.
pub(crate) fn may_ask(question: Option<&Question>, unit: &Unit) -> bool {
    match (question.and_then(|question| question.kind.as_ref()), &unit.kind) {
        (Some(question::Kind::Perft(perft)), Some(unit::Kind::Count(unit))) => {
            Perft::try_from(perft).is_ok_and(|perft| perft::may_ask(&perft, unit))
        }
        _ => false,
    }
}

/// Where two answers to `unit` differ, and the smaller unit to ask next in search of the cause.
pub(crate) fn narrow(unit: &Unit, first: &Answer, second: &Answer) -> (Difference, Option<Unit>) {
    match (&unit.kind, &first.kind, &second.kind) {
        (
            Some(unit::Kind::Count(unit)),
            Some(answer::Kind::Counts(first)),
            Some(answer::Kind::Counts(second)),
        ) => perft::narrow(unit, first, second),
        _ => (Difference::default(), None),
    }
}

/// One step in narrowing a dispute: a single unit, of which only the verdict matters.
pub(crate) struct Probe(pub(crate) Method, pub(crate) Unit);

impl Plan for Probe {
    fn method(&self) -> Method {
        self.0
    }

    fn unit_count(&self) -> u32 {
        1
    }

    fn unit(&self, _: u32) -> Unit {
        self.1.clone()
    }

    fn absorb(&mut self, _: u32, _: &Answer) {}

    fn nodes(&self) -> u128 {
        0
    }

    fn bytes(&self) -> usize {
        self.1.size()
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        Ok(Outcome::default())
    }
}
