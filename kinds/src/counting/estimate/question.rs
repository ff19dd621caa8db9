use qfarm_proto::pb::{
    EstimateOutcome, EstimateQuestion, EstimateUnit, Failure, Job, Outcome, Question, Unit,
};
use qfarm_proto::{Invalid, Sum, position_of};
use qfarm_rules::{MAX_DEPTH, Position};

use super::{Goal, Sampling};
use crate::contract::check::units_are_checked;
use crate::contract::words::{replays_differ, time_limit};
use crate::positions::describe;
use crate::{
    CheckJob, Circumstances, Diagram, Nodes, OutcomeKind, Plan, Planned, Planning, QuestionKind,
    Repeats, Report, Share, Stake, Terms, TimeLimit, Words, keys,
};

/// With no time given, an estimate ends after some minutes of one core, however rough it is then.
const MOST_PLIES: u64 = 1 << 30;
/// Two estimates of one count are no more than so many standard errors apart.
const TOLERANCE: f64 = 8.0;

fn root_of(question: &EstimateQuestion) -> Result<Position, Invalid> {
    if question.depth > MAX_DEPTH {
        return Err(Invalid(format!("the depth must be 0 to {MAX_DEPTH}, not {}", question.depth)));
    }
    position_of(&question.board, &question.fen)
}

impl QuestionKind for EstimateQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        Ok(keys::hashed(b'e', Some(root_of(self)?), self))
    }

    fn settle(&self, _: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        let root = root_of(self)?;
        let one_part_in = match self.one_part_in {
            _ if self.time_ms > 0 => 0,
            0 => Goal::USUAL_PRECISION,
            given => given,
        };
        let board = root.board().to_string();
        Ok(vec![EstimateQuestion { board, fen: root.fen(), one_part_in, ..*self }.into()])
    }

    fn terms(&self) -> Terms {
        // A check needs the time again, or the estimate would shrink to its first checked units.
        let time_limit =
            TimeLimit::of_field(self.time_ms).map(|limit| TimeLimit { is_renewed: true, ..limit });
        let repeats = if time_limit.is_some() { Repeats::Never } else { Repeats::Always };
        Terms { time_limit, repeats, ..Terms::EXACT }
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }
}

impl Planned for EstimateQuestion {
    fn plan(&self, _: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let goal = match self.time_ms {
            0 => Goal::Precision { one_part_in: self.one_part_in, most_plies: MOST_PLIES },
            _ => Goal::Time,
        };
        Ok(Box::new(Sampling::new(root_of(self)?, self.depth, goal)))
    }
}

impl OutcomeKind for EstimateOutcome {
    /// The order in which answers are added up changes the last digits.
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm::<EstimateOutcome>().is_some_and(|other| {
            let error = self.standard_error.max(other.standard_error).max(self.estimate * 1e-12);
            (self.estimate - other.estimate).abs() <= TOLERANCE * error
        })
    }

    fn abridged(&self) -> Outcome {
        (*self).into()
    }
}

impl CheckJob for EstimateQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        !verify || units_are_checked(job)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        let is_own = |unit: &EstimateUnit| (&unit.fen, unit.depth) == (&self.fen, self.depth);
        unit.arm().is_some_and(is_own)
    }

    fn stake(&self, _: &Job) -> Stake {
        Stake::None
    }
}

/// Such as `estimate of perft 13 from the start of 9x9 with 10 walls`.
impl Words for EstimateQuestion {
    fn words(&self) -> String {
        let root = describe(root_of(self));
        format!("estimate of perft {} from {root}{}", self.depth, time_limit(self.time_ms))
    }
}

/// Such as `2.883791e10 ± 2.7e5`, with the digits that the error leaves any meaning.
impl Words for EstimateOutcome {
    fn words(&self) -> String {
        let &EstimateOutcome { estimate, standard_error, .. } = self;
        let decimals =
            (estimate.log10().floor() - standard_error.log10().floor() + 1.0).clamp(1.0, 14.0);
        let decimals = decimals as usize;
        format!("{estimate:.decimals$e} ± {standard_error:.1e}")
    }
}

impl Report for EstimateQuestion {
    fn command(&self) -> &'static str {
        "estimate"
    }

    fn share_done(&self, job: &Job) -> Option<Share> {
        Share::of_time(job, self.time_ms).or(Some(Share::of_steps(job)))
    }

    fn share_checked(&self, job: &Job) -> Share {
        Share::of_checked_units(job)
    }

    fn nodes_are(&self) -> Nodes {
        Nodes::TheWork
    }

    fn diagram(&self, _: &Job) -> Option<Diagram> {
        Some(Diagram { position: root_of(self).ok()?, lines: Vec::new() })
    }

    fn explain_dispute(&self, job: &Job) -> String {
        replays_differ("some random lines", job)
    }
}
