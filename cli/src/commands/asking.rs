//! What every command that starts a job has in common.

use clap::Args;
use qfarm_proto::pb::{Job, Priority, Question, SubmitRequest, question};
use serde_json::{Value, json};

use super::{analyze, perft, review};
use crate::error::{Error, Result};
use crate::farm::{FarmOptions, with_farm_or};
use crate::follow::{Finished, describe_checks, follow};
use crate::options::priority;
use crate::output::{count_of, duration, magnitude, note, print, print_json};
use crate::resources::Resources;

#[derive(Args)]
pub(crate) struct JobOptions {
    /// Print the job's id and return; needs --coordinator
    #[arg(long)]
    pub(crate) detach: bool,
    /// The job's share of the workers: each step up gets 16 times as much
    #[arg(long, value_parser = priority())]
    priority: Option<Priority>,
    /// Print one JSON document
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    farm: FarmOptions,
}

impl JobOptions {
    /// Submits `question`, waits for its job, and has `report` print it.
    pub(crate) async fn ask(
        &self,
        question: Question,
        verify: bool,
        report: impl Fn(&Finished) -> Result<()>,
    ) -> Result<()> {
        self.farm.check_detach(self.detach)?;
        let request = SubmitRequest {
            question: Some(question),
            verify,
            priority: self.priority.map(i32::from),
        };
        let command = async |farm: &mut crate::farm::Farm| {
            let job = farm.call(async |to| to.jobs().submit(request.clone()).await).await?;
            if self.detach {
                print_id(job.id, self.json)
            } else {
                report(&follow(farm, job).await?)
            }
        };
        with_farm_or(&self.farm, &self.resources, command, |so_far| {
            report_so_far(so_far, self.json)
        })
        .await
    }
}

/// What `--detach` prints.
pub(crate) fn print_id(id: u64, json: bool) -> Result<()> {
    if json { print_json(&json!({ "job": id })) } else { print(id) }
}

/// Prints a finished job of any kind.
pub(crate) fn report(finished: &Finished, json: bool) -> Result<()> {
    match finished.job.question.as_ref().and_then(|question| question.kind.as_ref()) {
        Some(question::Kind::Analyze(_)) => analyze::report(finished, json),
        Some(question::Kind::Review(_)) => review::report(finished, &[], json, None),
        _ => perft::report(finished, perft::Shape::Total, json),
    }
}

/// Prints what an interrupted job has to show, if it is of a kind that has anything.
pub(crate) fn report_so_far(interrupted: &Finished, json: bool) -> Result<()> {
    let is_analysis = interrupted
        .job
        .question
        .as_ref()
        .is_some_and(|it| matches!(it.kind, Some(question::Kind::Analyze(_))));
    let has_result = interrupted.job.so_far.is_some() || interrupted.job.outcome.is_some();
    if is_analysis && has_result { analyze::report(interrupted, json) } else { Ok(()) }
}

pub(crate) fn unknown_kind(job: &Job) -> Error {
    Error::Failed(format!("job {} is of a kind that this qfarm does not know", job.id))
}

/// Says on standard error what the job did, and how it was checked.
pub(crate) fn note_work(finished: &Finished, what: &str, nodes: f64) {
    let &Finished { ref job, units_reused, time } = finished;
    let units = job.tally.as_ref().map_or(0, |tally| tally.units);
    let how = match units_reused {
        0 => format!("{}, {} nodes/s", duration(time), magnitude(nodes / time.as_secs_f64())),
        all if all == units => "answered from the store".into(),
        some => format!("{some} of them from the store, {}", duration(time)),
    };
    note!("job {}: {what}, {}, {how}", job.id, count_of(units, "unit"));
    if job.verify {
        note!("checked: {}", describe_checks(job));
    }
}

/// Adds the fields that every job's JSON has.
pub(crate) fn with_work(mut document: Value, finished: &Finished) -> Value {
    let tally = finished.job.tally.clone().unwrap_or_default();
    document["job"] = finished.job.id.into();
    document["units"] = tally.units.into();
    document["units_reused"] = finished.units_reused.into();
    document["units_checked"] = tally.checked().into();
    document["seconds"] = finished.time.as_secs_f64().into();
    document
}
