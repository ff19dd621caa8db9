//! The kinds of job. All that is particular to one is in its folder, and `table.rs` lists them.
//!
//! | file of a kind | what it gives |
//! |---|---|
//! | `question.rs` | [`QuestionKind`] and [`OutcomeKind`]: limits, key, one spelling |
//! | `unit.rs` | [`UnitKind`]: a unit's key, and how to make and read one |
//! | `plan` | [`Planned`]: the job as a state machine, a [`Plan`] |
//! | `compute.rs` | [`Compute`]: what a worker does with a unit |
//! | `check.rs` | [`CheckUnit`] and [`CheckJob`]: which answers could be true, and whom a dispute reaches |
//! | `words.rs` | [`Words`] and [`Report`]: what people read |
//! | `self_test.rs` | an exam for each method, which a worker must pass |
//! | `drill.rs` | the jobs that the fault schedules run, with their right outcomes |
//! | `page.js` | its part of a job's page on the dashboard |
//!
//! The coordinator, the worker and the store reach a kind only through [`of_question`], [`of_job`],
//! [`of_unit`], [`of_outcome`] and [`SCHEMA`]. This crate is a part of `qfarm`.

pub mod analysis;
pub mod book;
pub mod counting;
pub mod games;
pub mod solving;
#[cfg(feature = "testing")]
mod toy;
pub mod training;

mod blobs;
mod contract;
#[cfg(feature = "testing")]
pub mod drill;
mod keys;
mod networks;
mod plan;
mod positions;
pub mod self_test;
mod table;
pub mod team;
mod workbench;

pub use contract::check::{CheckJob, CheckUnit, Narrowed, Stake};
pub use contract::question::{
    Checking, Circumstances, Kinship, OutcomeKind, QuestionKind, Recollection, Repeats, Terms,
    TimeLimit,
};
pub use contract::unit::{Assignment, Compute, ComputeError, UnitKind};
pub use contract::words::{Diagram, Nodes, Report, Share, Words};
pub use contract::{AnyOutcome, AnyQuestion, AnyUnit, SCHEMA, of_job, summary, title_of};
pub use networks::Networks;
pub use plan::past::{NoPast, Past};
pub use plan::single::Single;
pub use plan::{
    Agenda, Demand, Handling, Kin, Plan, Planned, Planning, Progress, Role, Setback, UnitState,
    UnitStates,
};
pub use qfarm_engine::Control;
pub use table::{PAGES, of_difference, of_outcome, of_question, of_unit, page_of};
pub use workbench::{Equipment, Host, Mishap, NEWS, Workbench};
