//! Plans: jobs as deterministic state machines. Resuming one is replaying its stored answers.
//!
//! `composite` puts plans together, and `single` is the smallest there is.

pub(crate) mod composite;
pub(crate) mod past;
pub(crate) mod single;

use std::time::Duration;

use qfarm_blobs::BlobName;
use qfarm_engine::Control;
use qfarm_proto::pb::{Answer, Difference, Failure, Method, Outcome, Tally, Unit};

use crate::book::OpenBook;
use crate::{Networks, Past, Share};

/// A settled question, from which a job can start.
pub trait Planned {
    /// It may take seconds, and runs beside the scheduler.
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure>;
}

/// What a plan is made with.
#[derive(Clone, Copy)]
pub struct Planning<'a> {
    /// It is to have the checks of its kind.
    pub verify: bool,
    /// About the most bytes that it may take. Its units must not depend on this.
    pub memory: usize,
    /// Those that the question names.
    pub networks: &'a Networks,
    /// The job that it is for.
    pub job: u64,
    /// The one that the question [names](crate::QuestionKind::book), or else an empty one. A plan that reads
    /// it is not replayed, and carries on from what the book has.
    pub book: &'a OpenBook,
    /// What the store has.
    pub past: &'a dyn Past,
    /// Once it is cancelled the plan is not wanted, and planning should fail soon.
    pub control: &'a Control,
}

/// A job. It has no clock, and numbers its units from 0 as it asks for them.
pub trait Plan: Send {
    /// Is told how many threads the farm has, before each agenda but the first.
    fn heed_farm(&mut self, _threads: &dyn Fn() -> usize) {}

    /// What it wants now. It is asked at the start and after each answer, and must be quick.
    fn agenda(&mut self) -> Agenda;

    /// A plan may forget a unit that is absorbed or dropped, and no other. Units with close numbers
    /// should be those that gain most from sharing a table.
    fn unit(&self, index: u32) -> Option<Unit>;

    /// What the scheduler must know of a unit that is not forgotten.
    fn handling(&self, index: u32) -> Option<Handling>;

    /// Is told how long a unit has taken, before it absorbs the answer.
    fn note_time(&mut self, _index: u32, _busy: Duration) {}

    /// Called once for each unit that is not dropped, with an answer that has passed its check.
    fn absorb(&mut self, index: u32, answer: &Answer);

    /// Those that its units have written, and that it has not released.
    fn blobs(&self) -> Vec<BlobName> {
        Vec::new()
    }

    /// How far it is. With `states` it may take long, and tell how each part of its work is checked.
    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress;

    /// Called once it has ended, or has no open unit, or is out of time with something to show.
    fn outcome(&self) -> Result<Outcome, Setback>;
}

/// What a plan wants.
#[derive(Default)]
pub struct Agenda {
    /// How many units it has asked for. This never falls.
    pub unit_count: u32,
    /// The units that have become needless since the last agenda.
    pub dropped: Vec<u32>,
    /// The blobs that have become needless since then.
    pub released: Vec<BlobName>,
    /// It has its outcome, and no use for the units that are still out.
    pub has_ended: bool,
    /// A check has contradicted it. Any further units are to find out why.
    pub is_disputed: bool,
}

impl Agenda {
    /// Of a plan that ends when so many units are in.
    pub(crate) fn of(unit_count: u32) -> Agenda {
        Agenda { unit_count, ..Agenda::default() }
    }
}

/// How the scheduler is to treat one unit.
#[derive(Clone, Debug)]
pub struct Handling {
    /// Who may have it, and when.
    pub demand: Demand,
    /// What it is to its job.
    pub role: Role,
    /// Whose table suits it, if any does.
    pub kin: Option<Kin>,
    /// Its plan asks for a few units at a time, so none should queue behind another.
    pub is_awaited: bool,
    /// A stored answer counts only while the blob that it has written is there.
    pub needs_blob: bool,
}

impl Handling {
    /// For one of many units that any worker with `method` can take.
    pub(crate) fn by(method: Method) -> Handling {
        Handling { is_awaited: false, ..Handling::awaited(Demand::by(method)) }
    }

    /// For a unit whose answer decides what is asked next.
    pub(crate) fn awaited(demand: Demand) -> Handling {
        Handling { demand, role: Role::Own, kin: None, is_awaited: true, needs_blob: false }
    }
}

/// What one unit asks of a worker.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Demand {
    /// Lower ranks go out first. A unit that has one may yet become needless, so few are given ahead.
    pub rank: Vec<u8>,
    /// Though its plan awaits answers, a thread may hold one such unit beside the one that it computes.
    pub may_queue: bool,
    /// What the worker must offer.
    pub method: Method,
    /// If not 0, the unit takes a whole worker, which must have so many bytes. It is never copied.
    pub memory: u64,
    /// The bytes that the worker must have for a unit that runs beside others.
    pub room: u64,
    /// If not 0, only the worker that is this [host](crate::Host) will do.
    pub host: u64,
    /// If not 0, many workers have the unit at once, as a [team](crate::team). The positions that they
    /// find are stored under this name.
    pub shelf: u64,
}

impl Demand {
    /// Nothing but `method`.
    pub fn by(method: Method) -> Demand {
        Demand { rank: Vec::new(), may_queue: false, method, memory: 0, room: 0, host: 0, shelf: 0 }
    }

    /// No worker with fewer bytes will do.
    pub fn least_memory(&self) -> u64 {
        self.memory.max(self.room)
    }
}

/// What a unit is to its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The outcome is made of it.
    Own,
    /// It belongs to a check of the outcome, and so needs no check itself.
    Witness,
    /// It helps to find out why a check failed.
    Inquiry,
}

/// Names for what a worker's table would hold after a unit.
#[derive(Clone, Copy, Debug)]
pub struct Kin {
    /// For the unit's own subtree.
    pub own: u64,
    /// For the wider region of that.
    pub region: u64,
}

/// Where a unit stands. The names of the checks are those of [`Tally`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    /// It is neither absorbed nor dropped.
    Open,
    /// It was computed once, or is dropped.
    Unchecked,
    /// Both ways, by different workers.
    CheckedByAnother,
    /// Both ways, by one worker.
    CheckedBySame,
    /// One way, by different workers.
    Replayed,
}

/// The state of each unit, by its number.
pub type UnitStates<'a> = &'a dyn Fn(u32) -> UnitState;

/// How far a plan is.
#[derive(Default)]
pub struct Progress {
    /// The work so far, for showing a rate.
    pub nodes: u128,
    /// If its units are no measure of how far it is.
    pub steps: Share,
    /// About how much memory the plan takes.
    pub bytes: usize,
    /// The outcome if it were to end now.
    pub so_far: Option<Outcome>,
    /// The fields of the job's tally that only this kind has.
    pub particulars: Tally,
}

/// Why a plan has no outcome.
#[derive(Clone, Debug, PartialEq)]
pub enum Setback {
    /// It is past a limit, or its answers do not add up.
    Failed(Failure),
    /// A check contradicts it, on this smallest difference.
    Disputed(Box<Difference>),
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Setback {
        Setback::Failed(failure)
    }
}

/// What a plan reads from an answer that it absorbs. That has passed the same check before it was stored.
pub(crate) fn checked<T>(read: Result<T, qfarm_proto::Invalid>) -> Option<T> {
    debug_assert!(read.is_ok(), "an answer was absorbed without its check: {:?}", read.err());
    read.ok()
}
