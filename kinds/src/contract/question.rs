//! Questions, and their outcomes.

use std::time::Duration;

use qfarm_proto::Invalid;
use qfarm_proto::pb::{Job, Lesson, Method, Outcome, Question, Tempo, Unit};
use qfarm_rules::Position;

use crate::Networks;
use crate::book::OpenBook;

/// What a job is asked.
pub trait QuestionKind {
    /// All that its job depends on, as bytes; or the limit that it is past. A released key never changes.
    fn key(&self) -> Result<Vec<u8>, Invalid>;

    /// The questions whose jobs would answer it, each in its one spelling and with its method chosen:
    /// first the one to run, and then any whose outcome would do.
    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid>;

    /// What the question that is to run is to `other`, which it was settled with.
    fn kinship(&self, _other: &Question, _: &Circumstances<'_>) -> Kinship {
        Kinship::Apart
    }

    /// The outcome of a settled question, if finished jobs of other questions have one as good.
    fn recall(&self, _: &Circumstances<'_>) -> Option<Recollection> {
        None
    }

    /// How the coordinator is to treat its job. It is asked often, and must be quick.
    fn terms(&self) -> Terms;

    /// The names of the networks that its job needs.
    fn networks(&self) -> Vec<&str>;

    /// The version of the book that [`settle`](Self::settle) is likely to read, which is best opened first.
    fn consulted_book(&self) -> Option<String> {
        None
    }

    /// The version of the book that its plan is made [with](crate::Planning::book).
    fn book(&self) -> Option<&str> {
        None
    }

    /// What the books are to learn from its job's `outcome`, which may be one so far.
    fn lesson(&self, _outcome: &Outcome) -> Option<Lesson> {
        None
    }

    /// Without its long lists, but with the same words.
    fn abridged(&self) -> Question;

    /// The unit with that number, if clients may read the answers to its units themselves.
    fn listed_unit(&self, _index: u32) -> Option<Unit> {
        None
    }
}

/// An outcome that was put together from other jobs'.
pub struct Recollection {
    /// What they come to.
    pub outcome: Outcome,
    /// First the one whose work it stands for.
    pub sources: Vec<Job>,
}

/// One command must make one job, even where the circumstances settle it in another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    /// Each has a job of its own.
    Apart,
    /// The other's job is this one's too, as it is.
    Twin,
    /// The other's job is this one's too, and would be better for asking this instead.
    Heir,
}

/// What a job has found.
pub trait OutcomeKind {
    /// Whether both can be right for one question.
    fn agrees_with(&self, other: &Outcome) -> bool;

    /// Without its long lists, but with the same words.
    fn abridged(&self) -> Outcome;
}

/// How the coordinator treats a job.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// If it has one, the job ends with what it has so far once it has had this time.
    pub time_limit: Option<TimeLimit>,
    /// What it means to verify it.
    pub checking: Checking,
    /// Whether another run gives the same outcome.
    pub repeats: Repeats,
    /// Whether its units may wait, or be slowed down.
    pub tempo: Tempo,
}

impl Terms {
    /// Of a job whose every unit has one right answer, and that runs to its end.
    pub(crate) const EXACT: Terms = Terms {
        time_limit: None,
        checking: Checking::OfUnits,
        repeats: Repeats::Always,
        tempo: Tempo::Bulk,
    };
}

/// How long a job may run.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimit {
    /// It is counted only as far as the job has the workers.
    pub time: Duration,
    /// A job that has used it up has not answered its question, and gets it anew when asked again.
    pub is_renewed: bool,
}

impl TimeLimit {
    /// In a message, 0 is no limit.
    pub(crate) fn of_field(time_ms: u64) -> Option<TimeLimit> {
        (time_ms > 0).then(|| TimeLimit { time: Duration::from_millis(time_ms), is_renewed: false })
    }
}

/// What `--verify` does to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    /// Each unit is computed again, and the outcome stays as it is.
    OfUnits,
    /// The plan asks for checks of its own, which the outcome tells of.
    InOutcome,
    /// Nothing can be checked. The reason follows the words `job 7`.
    Impossible(&'static str),
}

/// Whether two runs of one question agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    /// They must.
    Always,
    /// They need not.
    Never,
    /// They need not, and the outcome must be that of the answers that clients can list.
    ByItsAnswers,
}

/// What a question is settled by, beside itself.
pub struct Circumstances<'a> {
    /// The job is to be checked.
    pub verify: bool,
    /// Those that the question names, as far as they were sent or are stored.
    pub networks: &'a Networks,
    /// The most bytes that the client allows one unit.
    pub allowed_memory: Option<u64>,
    /// The bytes of the largest worker that computes by a method.
    pub largest_worker: &'a dyn Fn(Method) -> Option<u64>,
    /// How many times the threads of the widest worker all have that compute by a method.
    pub spread: &'a dyn Fn(Method) -> f64,
    /// How many more bytes of blobs there is room for, where that is known.
    pub room: &'a dyn Fn() -> Option<u64>,
    /// Whether kept tables have a position.
    pub is_in_tables: &'a dyn Fn(&Position) -> bool,
    /// False if there are workers, and none computes by that method.
    pub is_offered: &'a dyn Fn(Method) -> bool,
    /// Whether the store has an answer to a unit.
    pub is_answered: &'a dyn Fn(&Unit) -> bool,
    /// The outcomes of all finished jobs. It reads the whole list of them.
    pub outcomes: &'a dyn Fn() -> Box<dyn Iterator<Item = Outcome> + 'a>,
    /// The finished jobs that stand, and whose keys begin with some bytes.
    pub finished_under: &'a dyn Fn(&[u8]) -> Vec<Job>,
    /// The book of a version. The first time, that may take seconds.
    pub book: &'a dyn Fn(&str) -> Option<OpenBook>,
    /// The questions of the jobs that are in memory.
    pub running: Vec<&'a Question>,
}
