//! What every kind must give, as one trait for each of its files. `plan/` has the rest.

pub(crate) mod check;
pub(crate) mod question;
pub(crate) mod unit;
pub(crate) mod unknown;
pub(crate) mod words;

use std::fmt;

use qfarm_proto::pb::{Job, Outcome, Tally};
use qfarm_proto::{Game, Schema};

use crate::positions::{describe, describe_game};
use crate::{
    CheckJob, CheckUnit, Compute, OutcomeKind, Planned, QuestionKind, Report, UnitKind, Words,
    of_outcome, of_question, of_unit,
};

/// A question of any kind. It displays as its words.
pub trait AnyQuestion: QuestionKind + Planned + CheckJob + Report + Words {}
impl<T: QuestionKind + Planned + CheckJob + Report + Words> AnyQuestion for T {}

/// An outcome of any kind. It displays as its words.
pub trait AnyOutcome: OutcomeKind + Words {}
impl<T: OutcomeKind + Words> AnyOutcome for T {}

/// A unit of any kind. It displays as its words.
pub trait AnyUnit: UnitKind + Compute + CheckUnit + Words {}
impl<T: UnitKind + Compute + CheckUnit + Words> AnyUnit for T {}

macro_rules! display_as_words {
    ($($name:ident),+) => {$(
        impl fmt::Display for dyn $name + '_ {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.words())
            }
        }
    )+};
}

display_as_words!(AnyQuestion, AnyOutcome, AnyUnit, Words);

/// What a store needs to know of the kinds.
pub static SCHEMA: Schema = Schema {
    unit_key: |unit| of_unit(unit).key(),
    question_key: |question| of_question(question).key(),
    check_unit: |unit| of_unit(unit).check(),
    check_answer: |unit, answer| of_unit(unit).check_answer(answer),
    check_lesson: |lesson| crate::book::findings_of(lesson).map(drop),
};

/// What its kind makes of a job's question.
pub fn of_job(job: &Job) -> &dyn AnyQuestion {
    of_question(job.question.as_ref())
}

/// A job's question in words, with its position named by the moves that were played to it.
pub fn title_of(job: &Job) -> String {
    let words = of_job(job).labelled(job).unwrap_or_else(|| of_job(job).words());
    match job.played.as_ref().map(Game::try_from) {
        Some(Ok(game)) => words.replacen(&describe(Ok(game.end())), &describe_game(&game), 1),
        Some(Err(_)) | None => words,
    }
}

/// A job without its long lists.
pub fn summary(job: Job) -> Job {
    let abridged = |outcome: Outcome| of_outcome(&outcome).abridged();
    let without_lists = |tally: Tally| Tally {
        contributions: Vec::new(),
        lines: Vec::new(),
        depths: Vec::new(),
        ..tally
    };
    Job {
        question: job.question.map(|question| of_question(Some(&question)).abridged()),
        outcome: job.outcome.map(abridged),
        earlier_outcome: job.earlier_outcome.map(abridged),
        so_far: job.so_far.map(abridged),
        tally: job.tally.map(without_lists),
        mismatches: Vec::new(),
        ..job
    }
}
