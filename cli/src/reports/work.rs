//! What the results of all kinds have in common: the work that went into them.

use std::path::Path;
use std::time::Duration;

use qfarm_client::{Error, Finished, Result};
use qfarm_kinds::solving::solutions_of;
use qfarm_proto::pb::{Answer, Job, Tally, outcome, question};
use qfarm_proto::printable;
use qfarm_rules::Notation;
use qfarm_text::figures::{count_of, duration, magnitude};
use serde_json::{Value, json};

use super::checks;
use super::job::date;
use crate::terminal::output::{note, print, print_json};

/// How a result is written.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    pub(crate) json: bool,
    pub(crate) notation: Notation,
}

/// A job's games, and the file that they are to be written to.
#[derive(Clone, Copy)]
pub(crate) struct GamesFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) answers: &'a [Answer],
}

pub(crate) fn question_of(job: &Job) -> Option<&question::Kind> {
    job.question.as_ref()?.kind.as_ref()
}

pub(crate) fn outcome_of(job: &Job) -> Option<&outcome::Kind> {
    job.outcome.as_ref()?.kind.as_ref()
}

/// The outcome, or what there is of it so far.
pub(crate) fn latest_outcome_of(job: &Job) -> Option<&outcome::Kind> {
    job.outcome.as_ref().or(job.so_far.as_ref())?.kind.as_ref()
}

/// In decimal digits. A job that has done nothing has none.
pub(crate) fn nodes_searched(job: &Job) -> &str {
    job.tally.as_ref().map_or("", |tally| &tally.nodes)
}

/// Near enough for a rate or a magnitude.
pub(crate) fn roughly(nodes: &str) -> f64 {
    nodes.parse().unwrap_or(0.0)
}

/// What `--detach` prints.
pub(crate) fn print_id(id: u64, json: bool) -> Result<()> {
    if json { print_json(&json!({ "job": id })) } else { print(id) }
}

/// What a job whose games `store prune --finished` has dropped says.
pub(crate) fn games_are_gone(job: &Job) -> Error {
    Error::Failed(format!(
        "the games of job {0} are no longer in the store: `qfarm jobs remove {0}` lets them be played again",
        job.id
    ))
}

pub(crate) fn unknown_kind(job: &Job) -> Error {
    Error::Failed(format!("job {} is of a kind that this qfarm does not know", job.id))
}

/// Says on standard error what the job did, how fast, and how it was checked.
pub(crate) fn note_work(finished: &Finished, what: &str, nodes: &str) {
    let rate = magnitude(roughly(nodes) / finished.time.as_secs_f64());
    note_job(finished, what, &format!(", {rate} nodes/s"));
}

/// The same for a job that has no rate.
pub(crate) fn note_units(finished: &Finished, what: &str) {
    note_job(finished, what, "");
}

fn note_job(finished: &Finished, what: &str, rate: &str) {
    let &Finished { ref job, units_reused, time } = finished;
    let units = job.tally.as_ref().map_or(0, |tally| tally.units);
    let is_cut_short = solutions_of(job).is_some_and(|outcome| outcome.cut_short);
    let is_stored = units_reused > 0 && units_reused == units && !is_cut_short;
    let how = match units_reused {
        0 => format!("{}{rate}", duration(time)),
        _ if is_stored => "answered from the store".into(),
        some => format!("{some} of them from the store, {}", duration(time)),
    };
    note!("job {}: {what}, {}, {how}", job.id, count_of(units, "unit"));
    if let Some(cost) = cost(job).filter(|_| is_stored) {
        note!("it took {cost}, and the job ended at {}", date(job.ended_ms));
    }
    if job.verify {
        note!("checked: {}", checks::describe(job));
    }
}

/// What the answers that a job rests on took, whenever they were computed, and which builds gave them.
pub(crate) fn cost(job: &Job) -> Option<String> {
    let Tally { busy_us, builds, .. } =
        job.tally.as_ref().filter(|tally| !tally.builds.is_empty())?;
    let time = match *busy_us {
        0 => "an unrecorded time".into(),
        busy_us => duration(Duration::from_micros(busy_us)),
    };
    Some(format!("{time} of computing by qfarm {}", printable(&builds.join(" and "))))
}

/// Adds the fields that every job's JSON has.
pub(crate) fn with_work(mut document: Value, finished: &Finished) -> Value {
    let tally = finished.job.tally.as_ref();
    document["job"] = finished.job.id.into();
    document["units"] = tally.map_or(0, |tally| tally.units).into();
    document["units_reused"] = finished.units_reused.into();
    document["units_checked"] = tally.map_or(0, Tally::checked).into();
    document["seconds"] = finished.time.as_secs_f64().into();
    let busy_us = tally.map(|tally| tally.busy_us).filter(|&busy_us| busy_us > 0);
    document["cost_seconds"] = busy_us.map(|busy_us| busy_us as f64 / 1e6).into();
    document["builds"] = tally.map_or(&[][..], |tally| &tally.builds).into();
    document
}
