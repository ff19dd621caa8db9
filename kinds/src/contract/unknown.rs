//! A message that is empty, or of a kind that only a later release has. It is refused everywhere.

use qfarm_proto::pb::{Answer, Failure, Job, Method, Outcome, Question, Unit};
use qfarm_proto::{Invalid, UnitKey};

use crate::{
    Assignment, CheckJob, CheckUnit, Circumstances, Compute, ComputeError, Diagram, Narrowed,
    Nodes, OutcomeKind, Plan, Planned, Planning, QuestionKind, Report, Share, Stake, Terms,
    UnitKind, Words, of_difference,
};

pub(crate) struct Unknown;

fn missing(what: &str) -> Invalid {
    Invalid(format!("the {what} is missing, or of an unknown kind"))
}

impl Words for Unknown {
    fn words(&self) -> String {
        "something of an unknown kind".into()
    }
}

impl QuestionKind for Unknown {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        Err(missing("question"))
    }

    fn settle(&self, _: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        Err(missing("question"))
    }

    fn terms(&self) -> Terms {
        Terms::EXACT
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn abridged(&self) -> Question {
        Question::default()
    }
}

impl Planned for Unknown {
    fn plan(&self, _: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        Err(missing("question").into())
    }
}

impl CheckJob for Unknown {
    fn suffices(&self, _: &Job, _: bool) -> bool {
        false
    }

    fn may_hold(&self, _: &Unit) -> bool {
        false
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}

impl Report for Unknown {
    fn command(&self) -> &'static str {
        "unknown"
    }

    fn share_done(&self, _: &Job) -> Option<Share> {
        None
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::SomeWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        None
    }

    fn explain_dispute(&self, job: &Job) -> String {
        format!("two results differ on {}", of_difference(job.dispute.as_ref()))
    }
}

impl OutcomeKind for Unknown {
    fn agrees_with(&self, _: &Outcome) -> bool {
        false
    }

    fn abridged(&self) -> Outcome {
        Outcome::default()
    }
}

impl UnitKind for Unknown {
    fn key(&self) -> UnitKey {
        Vec::new().into()
    }

    fn algorithm(&self) -> Method {
        Method::Auto
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl Compute for Unknown {
    fn compute(&self, _: &Assignment<'_>) -> Result<Answer, ComputeError> {
        Err("this worker does not know that kind of unit".into())
    }
}

impl CheckUnit for Unknown {
    fn check(&self) -> Result<(), Invalid> {
        Err(missing("unit"))
    }

    fn check_answer(&self, _: &Answer) -> Result<(), Invalid> {
        Err(missing("unit"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}
