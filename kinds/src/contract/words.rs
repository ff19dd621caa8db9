//! What people are told.

use qfarm_proto::pb::Job;
use qfarm_proto::printable;
use qfarm_rules::{Move, Position};

/// A message in one line that cannot steer a terminal.
pub trait Words {
    /// Such as `perft 5 from the start of 9x9 with 10 walls`.
    fn words(&self) -> String;
}

/// A difference that is sent as words.
impl Words for String {
    fn words(&self) -> String {
        printable(self)
    }
}

impl Words for &str {
    fn words(&self) -> String {
        printable(self)
    }
}

/// How a question's job is shown.
pub trait Report {
    /// The command that asks it, which also labels its metrics.
    fn command(&self) -> &'static str;

    /// How much of `job` is done, where that is known.
    fn share_done(&self, job: &Job) -> Option<Share>;

    /// About the seconds of one core that all of its job takes, where that is known. It may take a
    /// tenth of a second.
    fn forecast(&self) -> Option<f64> {
        None
    }

    /// Whether the rest of that share will take about as long as what is done.
    fn is_share_even(&self) -> bool {
        true
    }

    /// What `job` has found, for a person at a glance, where the words of its outcome are too few.
    fn headline(&self, _job: &Job) -> Option<String> {
        None
    }

    /// The words of `job`, if its label adds to those of its question.
    fn labelled(&self, _job: &Job) -> Option<String> {
        None
    }

    /// How much of what `job` has found is checked.
    fn share_checked(&self, job: &Job) -> Share;

    /// What the nodes of its tally stand for.
    fn nodes_are(&self) -> Nodes;

    /// The position that it is about, if that is one, with the best play that `job` has found.
    fn diagram(&self, job: &Job) -> Option<Diagram>;

    /// Why the disputed `job` has no result, and what to do about it.
    fn explain_dispute(&self, job: &Job) -> String;
}

/// So many of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    /// How many.
    pub part: u64,
    /// Of how many.
    pub whole: u64,
}

impl Share {
    /// From 0 to 1.
    pub fn ratio(self) -> f64 {
        (self.part as f64 / self.whole.max(1) as f64).min(1.0)
    }

    /// The units that are done. Those of a check by another method come after the job's own.
    pub fn of_units(job: &Job) -> Share {
        let Some(tally) = &job.tally else { return Share::default() };
        let check = tally.cross_check.unwrap_or_default();
        Share {
            part: tally.units_done.saturating_add(check.units_done),
            whole: tally.units.saturating_add(check.units),
        }
    }

    pub(crate) fn of_checked_units(job: &Job) -> Share {
        let Some(tally) = &job.tally else { return Share::default() };
        Share { part: tally.checked(), whole: tally.units }
    }

    pub(crate) fn of_steps(job: &Job) -> Share {
        let Some(tally) = &job.tally else { return Share::default() };
        Share { part: tally.steps_done, whole: tally.steps }
    }

    /// In a message, 0 is no limit.
    pub(crate) fn of_time(job: &Job, limit_ms: u64) -> Option<Share> {
        (limit_ms > 0).then_some(Share { part: job.spent_ms, whole: limit_ms })
    }
}

/// What a job's count of nodes stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nodes {
    /// Its result, as far as that is in.
    TheResult,
    /// Its work.
    TheWork,
    /// Only some of its work, and so no rate.
    SomeWork,
}

/// What to draw of a job.
pub struct Diagram {
    /// The position of its question.
    pub position: Position,
    /// Lines of legal moves from there, best first.
    pub lines: Vec<Vec<Move>>,
}

impl Diagram {
    /// With those of `lines` that are legal and have a move.
    pub(crate) fn new<'l>(position: Position, lines: impl Iterator<Item = &'l str>) -> Diagram {
        let legal = lines.filter_map(|line| { position }.play_line(line).ok());
        Diagram { position, lines: legal.filter(|line| !line.is_empty()).collect() }
    }
}

/// Such as `1 ply` and `2 plies`.
pub(crate) fn counted(count: impl Into<u64>, noun: &str) -> String {
    match (count.into(), noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

/// Such as `, for 1.5 s`, or nothing for no limit.
pub(crate) fn time_limit(time_ms: u64) -> String {
    if time_ms == 0 { String::new() } else { format!(", for {} s", time_ms as f64 / 1000.0) }
}

/// Explains a dispute between replays of `what`, such as `a search`.
pub(crate) fn replays_differ(what: &str, job: &Job) -> String {
    format!(
        "{what} and its replay each repeat their own answer.\nThe unit that shows it is {}",
        crate::of_difference(job.dispute.as_ref())
    )
}
