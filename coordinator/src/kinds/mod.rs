//! The kinds of job. This is all that the scheduler knows of them.

pub(crate) mod analysis;
mod matches;
mod perft;
mod self_play;
pub(crate) mod solving;

use std::time::Duration;

use qfarm_proto::pb::{
    AnalysisLine, Answer, CrossCheck, Difference, Failure, Method, Outcome, Question, Unit,
    difference, question, unit,
};
use qfarm_proto::{Invalid, Perft};
use qfarm_rules::{Move, Position};

use crate::evaluations::Evaluations;

/// A job as a deterministic state machine. Resuming one is replaying its stored answers.
pub(crate) trait Plan: Send {
    /// What a worker must know to compute the units that are not yet absorbed.
    fn method(&self) -> Method;

    fn demand(&self, _index: u32) -> Demand {
        Demand { method: self.method(), ..Demand::default() }
    }

    /// How many units it has asked for. Absorbing an answer may raise this.
    fn unit_count(&self) -> u32;

    /// Units with close numbers should be those that gain most from sharing a table. A plan may
    /// forget a unit that it has absorbed.
    fn unit(&self, index: u32) -> Unit;

    fn role(&self, _index: u32) -> Role {
        Role::Own
    }

    /// Called once for each unit, with an answer of the right shape.
    fn absorb(&mut self, index: u32, answer: &Answer);

    /// The units that have become needless since this was last called. They are never absorbed.
    fn take_dropped(&mut self) -> Vec<u32> {
        Vec::new()
    }

    /// The work done so far, for showing a rate.
    fn nodes(&self) -> u128;

    /// About how much memory it takes.
    fn bytes(&self) -> usize;

    /// Called once every unit that it has asked for is absorbed or dropped.
    fn outcome(&self) -> Result<Outcome, Failure>;

    /// Whether it has its outcome, and no use for the units that are still out.
    fn has_ended(&self) -> bool {
        false
    }

    /// Whether it asks for a few units at a time, so that none should queue behind another.
    fn waits_for_answers(&self) -> bool {
        false
    }

    /// Names for what a worker's table would hold after the unit, and for the wider region of that.
    fn kin(&self, _index: u32) -> Option<[u64; 2]> {
        None
    }

    /// How many steps are done and how many there are, if its units are no measure of that.
    fn steps(&self) -> (u64, u64) {
        (0, 0)
    }

    /// The outcome if it were to end now.
    fn so_far(&self) -> Option<Outcome> {
        None
    }

    /// The best line of each whole depth, if it is an analysis.
    fn depths(&self) -> Vec<AnalysisLine> {
        Vec::new()
    }

    /// The nodes so far under each first move, if it has a divide.
    fn subtotals(&self) -> Vec<(Move, u128)> {
        Vec::new()
    }

    /// For each of those moves, how much of the work under it is in the units that `counts` picks.
    fn spread(&self, _counts: &dyn Fn(u32) -> bool) -> Vec<(Move, u128)> {
        Vec::new()
    }

    /// How far another method is in repeating the outcome.
    fn cross_check(&self) -> Option<CrossCheck> {
        None
    }

    /// The smallest difference so far, if another method contradicts the outcome.
    fn dispute(&self) -> Option<Difference> {
        None
    }
}

/// What one unit asks of a worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Demand {
    /// Lower ranks go out first. A unit that has one may yet become needless, so it is never given ahead.
    pub(crate) rank: Vec<u8>,
    pub(crate) method: Method,
    /// If not 0, the unit takes a whole worker, which must have so many bytes.
    pub(crate) memory: u64,
    /// If not 0, only a worker that hosts those outside engines will do.
    pub(crate) host: u64,
}

/// What a question is settled by, beside itself.
pub(crate) struct Circumstances<'a> {
    pub(crate) verify: bool,
    pub(crate) evaluations: &'a Evaluations,
    /// The bytes that the client allows a retrograde solve, and those of the largest worker.
    pub(crate) allowed: Option<u64>,
    pub(crate) largest_worker: Option<u64>,
    pub(crate) is_offered: &'a dyn Fn(Method) -> bool,
    pub(crate) is_answered: &'a dyn Fn(&Unit) -> bool,
    /// Whether some job has a proof of the position. It reads every job.
    pub(crate) is_proved: &'a dyn Fn(&Position) -> bool,
    /// Of the jobs that are in memory.
    pub(crate) running: Vec<&'a Question>,
}

impl Circumstances<'_> {
    fn memory(&self) -> Option<u64> {
        self.allowed.or(self.largest_worker)
    }
}

/// What a unit is to its job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// The outcome is made of it.
    Own,
    /// It belongs to a check of the outcome, and so needs no check itself.
    Witness,
    /// It helps to find out why a check failed.
    Inquiry,
}

/// The questions whose jobs would answer `question`, each in its one spelling and with its method
/// chosen: first the one to run, and then any whose outcome would do. Or the limit that it is past.
pub(crate) fn settle_question(
    question: &Question,
    circumstances: &Circumstances<'_>,
) -> Result<Vec<Question>, Invalid> {
    let &Circumstances { evaluations, is_offered: offered, .. } = circumstances;
    let only = |kind| Ok(vec![Question { kind: Some(kind) }]);
    match &question.kind {
        Some(question::Kind::Perft(perft)) => {
            Ok(perft::settle(perft.try_into()?, offered)?.into_iter().map(Question::from).collect())
        }
        Some(question::Kind::Analyze(asked)) => {
            only(question::Kind::Analyze(analysis::settle_analysis(asked, circumstances)?))
        }
        Some(question::Kind::Review(asked)) => {
            only(question::Kind::Review(analysis::settle_review(asked, circumstances)?))
        }
        Some(question::Kind::Solve(asked)) => solving::settle_solve(asked, circumstances),
        Some(question::Kind::Frontier(asked)) => {
            only(question::Kind::Frontier(solving::settle_frontier(asked, circumstances)?))
        }
        Some(question::Kind::Suite(suite)) => Ok(vec![Question::suite(suite.checked()?)]),
        Some(question::Kind::Match(_)) if circumstances.verify => {
            Err(Invalid::because("a match cannot be verified: its games differ from run to run"))
        }
        Some(question::Kind::Match(asked)) => {
            only(question::Kind::Match(matches::settle(asked, evaluations)?))
        }
        Some(question::Kind::SelfPlay(asked)) => {
            only(question::Kind::SelfPlay(self_play::settle(asked, evaluations)?))
        }
        None => Err(Invalid::because("the question is missing, or of an unknown kind")),
    }
}

/// Plans a job within about `memory` bytes, with the checks of its kind if it is to `verify`. That
/// can take seconds.
pub(crate) fn plan(
    question: &Question,
    verify: bool,
    memory: usize,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Failure> {
    let invalid = |why: Invalid| Failure { reason: why.0, past_limit: true };
    match &question.kind {
        Some(question::Kind::Perft(perft)) => {
            perft::plan(perft.try_into().map_err(invalid)?, verify, memory)
        }
        Some(question::Kind::Analyze(asked)) => {
            analysis::plan_analysis(asked, evaluations).map_err(invalid)
        }
        Some(question::Kind::Review(asked)) => {
            analysis::plan_review(asked, evaluations).map_err(invalid)
        }
        Some(question::Kind::Solve(asked)) => solving::plan_solve(asked, verify).map_err(invalid),
        Some(question::Kind::Frontier(asked)) => {
            solving::plan_frontier(asked, verify).map_err(invalid)
        }
        Some(question::Kind::Suite(suite)) => {
            perft::plan_suite(suite.checked().map_err(invalid)?, verify, memory)
        }
        Some(question::Kind::Match(asked)) => matches::plan(asked, evaluations).map_err(invalid),
        Some(question::Kind::SelfPlay(asked)) => {
            self_play::plan(asked, evaluations).map_err(invalid)
        }
        None => Err(invalid(Invalid::because("the question is of an unknown kind"))),
    }
}

/// Whether the job for `question` could have `unit` among its own. Quick, and may err towards yes.
pub(crate) fn may_ask(question: Option<&Question>, unit: &Unit) -> bool {
    let (position, depth) = match &unit.kind {
        Some(unit::Kind::Count(unit)) => {
            (unit.decode_positions().unwrap_or_default().first().copied(), unit.depth)
        }
        Some(unit::Kind::Parts(unit)) => (unit.position().ok(), unit.depth),
        _ => return false,
    };
    let mut counts = question.into_iter().flat_map(Question::counts).flat_map(Perft::try_from);
    position.is_some_and(|at| counts.any(|it| perft::may_ask(&it, at, depth)))
}

/// Where two answers to `unit` differ, and the smaller unit to ask next in search of the cause.
pub(crate) fn narrow(unit: &Unit, first: &Answer, second: &Answer) -> (Difference, Option<Unit>) {
    let narrowed = unit.kind.as_ref().and_then(|kind| match kind {
        unit::Kind::Tree(_) | unit::Kind::SelfPlay(_) => {
            let kind = Some(difference::Kind::Search(format!("{unit}: the answers differ")));
            Some((Difference { kind }, None))
        }
        unit::Kind::Search(unit) => Some((analysis::narrow(unit, first, second)?, None)),
        unit => perft::narrow(unit, first, second),
    });
    narrowed.unwrap_or_default()
}

/// After how long the job for `question` ends with what it has [so far](Plan::so_far).
pub(crate) fn time_limit(question: &Question) -> Option<Duration> {
    let time_ms = match question.kind.as_ref()? {
        question::Kind::Analyze(asked) => asked.time_ms,
        question::Kind::Solve(asked) => asked.time_ms,
        question::Kind::Frontier(asked) => asked.time_ms,
        _ => 0,
    };
    (time_ms > 0).then(|| Duration::from_millis(time_ms))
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
