use qfarm_proto::pb::{
    Answer, ClaimsUnit, Difference, FrontierQuestion, Job, ProofUnit, RetrogradeUnit, SolveOutcome,
    SolveQuestion, Unit, Values, Winner, difference,
};
use qfarm_proto::{Invalid, Sum};
use qfarm_rules::Position;

use super::shards::is_sharded;
use super::unit::{inquiry_of, reply_of, root_of, winners_of};
use super::{frontier_rows, solved_count, solved_position};
use crate::contract::check::answer_as;
use crate::{CheckJob, CheckUnit, Narrowed, Stake};

impl CheckUnit for RetrogradeUnit {
    fn check(&self) -> Result<(), Invalid> {
        root_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let values: &Values = answer_as(answer)?;
        if self.audit != (values.audited > 0) {
            return Err(Invalid::because("positions are audited if, and only if, that is asked"));
        }
        winners_of(&root_of(self)?, values).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for ProofUnit {
    fn check(&self) -> Result<(), Invalid> {
        inquiry_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        reply_of(self, answer).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

/// How the words of a dispute begin.
fn subject(position: &Position) -> String {
    format!("'{}' on {}: ", position.fen(), position.board())
}

/// Two attempts at `position` differ, as `how` says.
pub(super) fn difference_on(position: &Position, how: &str) -> Difference {
    Difference { kind: Some(difference::Kind::Solve(subject(position) + how)) }
}

/// Whether the dispute of the solve or the frontier `disputed` is about who wins `position`.
pub(crate) fn is_disputed(position: &Position, disputed: &Job) -> bool {
    let is_solving = disputed.question.as_ref().is_some_and(|question| {
        question.arm::<SolveQuestion>().is_some() || question.arm::<FrontierQuestion>().is_some()
    });
    let difference = disputed.dispute.as_ref().and_then(|difference| difference.kind.as_ref());
    is_solving
        && matches!(difference, Some(difference::Kind::Solve(words)) if words.starts_with(&subject(position)))
}

/// Whether nothing that was asked is unknown, and it is checked if that was asked too.
fn suffices(job: &Job, verify: bool) -> bool {
    let is_whole = |outcome: &SolveOutcome| {
        let mut moves = outcome.solutions.iter().flat_map(|solution| &solution.moves);
        !outcome.cut_short
            && solved_count(outcome) == outcome.solutions.len()
            && moves.all(|mv| mv.winner() != Winner::Unknown)
    };
    job.outcome.as_ref().and_then(Sum::arm).is_some_and(is_whole) && (job.verify || !verify)
}

impl CheckJob for SolveQuestion {
    /// Only its plan can tell whether its tables and its certificate are all still there.
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        suffices(job, verify) && !self.keep && !self.certify
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        (self.shard_bytes > 0 || self.from_tables || self.certify) && is_sharded(unit)
            || self.certify && unit.arm::<ClaimsUnit>().is_some()
    }

    fn stake(&self, disputed: &Job) -> Stake {
        let is_at_stake =
            solved_position(self).is_ok_and(|position| is_disputed(&position, disputed));
        if is_at_stake { Stake::Verify } else { Stake::None }
    }
}

impl CheckJob for FrontierQuestion {
    fn suffices(&self, job: &Job, verify: bool) -> bool {
        suffices(job, verify)
    }

    fn may_hold(&self, unit: &Unit) -> bool {
        self.disk > 0 && is_sharded(unit)
    }

    /// Its checks are short, and might give up before the contradiction.
    fn stake(&self, disputed: &Job) -> Stake {
        let mut cells = frontier_rows(self).into_iter().flatten().flatten();
        if cells.any(|start| is_disputed(&start, disputed)) { Stake::Dispute } else { Stake::None }
    }
}
