//! What every command that starts a job has in common.

use std::sync::Arc;

use clap::Args;
use qfarm_proto::pb::{Job, Network, Priority, Question, SubmitRequest, question};
use qfarm_rules::Notation;
use qfarm_worker::Host;
use serde_json::{Value, json};

use super::{analyze, frontier, perft, review, self_play, solve};
use crate::error::{Error, Result};
use crate::farm::{FarmOptions, with_farm_or};
use crate::follow::{Finished, describe_checks, follow, list_games};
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
    /// Serve a dashboard and /metrics here while the job runs; beyond loopback that needs a token
    #[arg(long, value_name = "ADDR", value_parser = crate::listen::address)]
    pub(crate) http: Option<std::net::SocketAddr>,
    /// Print one JSON document
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) resources: Resources,
    #[command(flatten)]
    pub(crate) farm: FarmOptions,
}

/// What some commands add to a question.
#[derive(Default)]
pub(crate) struct Extras {
    pub(crate) networks: Vec<Network>,
    /// Plays the games that have an outside engine.
    pub(crate) host: Option<Arc<dyn Host>>,
    /// Whether to fetch [`Finished::games`].
    pub(crate) wants_games: bool,
}

impl JobOptions {
    /// Submits `question`, waits for its job, and has `report` print it.
    pub(crate) async fn ask(
        &self,
        question: Question,
        verify: bool,
        notation: Notation,
        report: impl Fn(&Finished) -> Result<()>,
    ) -> Result<()> {
        self.ask_with(question, Extras::default(), verify, notation, report).await
    }

    pub(crate) async fn ask_with(
        &self,
        question: Question,
        Extras { networks, host, wants_games }: Extras,
        verify: bool,
        notation: Notation,
        report: impl Fn(&Finished) -> Result<()>,
    ) -> Result<()> {
        self.farm.check_detach(self.detach)?;
        // The one limit that a farm takes from its client.
        let mut resources = self.resources.clone();
        let asked = resources.memory.take_if(|_| self.farm.is_remote() && question.is_solving());
        // Outside engines run here, whoever coordinates.
        let host = host.map(|host| self.resources.host(host));
        if host.is_some() && self.farm.is_remote() {
            resources = Resources::default();
        }
        let dashboard = self.http.map(|address| self.farm.dashboard(address)).transpose()?;
        let command = async |farm: &mut crate::farm::Farm| {
            dashboard.into_iter().try_for_each(|dashboard| farm.show(dashboard))?;
            (farm.host, farm.networks) = (host, networks.clone());
            let request = SubmitRequest {
                question: Some(question),
                verify,
                priority: self.priority.map(i32::from),
                memory: farm.own_memory().or(asked).map_or(0, |memory| memory.max(1)),
                networks,
            };
            let job = farm.call(async |to| to.jobs().submit(request.clone()).await).await?;
            if let Some(question::Kind::Solve(solve)) =
                kind_of(&job).filter(|_| job.outcome.is_none())
            {
                solve::note_choice(solve);
            }
            if self.detach {
                return print_id(job.id, self.json);
            }
            let mut finished = follow(farm, job, notation).await?;
            if wants_games {
                finished.games = Some(list_games(farm, finished.job.id).await?);
            }
            report(&finished)
        };
        let interrupted = |it: &Finished| if has_something(&it.job) { report(it) } else { Ok(()) };
        with_farm_or(&self.farm, &resources, command, interrupted).await
    }
}

fn kind_of(job: &Job) -> Option<&question::Kind> {
    job.question.as_ref()?.kind.as_ref()
}

/// Whether a job is of a kind that has a result before its end, and has one.
fn has_something(job: &Job) -> bool {
    !matches!(
        kind_of(job),
        Some(question::Kind::Perft(_) | question::Kind::Review(_) | question::Kind::Suite(_))
    ) && (job.so_far.is_some() || job.outcome.is_some())
}

/// What `--detach` prints.
pub(crate) fn print_id(id: u64, json: bool) -> Result<()> {
    if json { print_json(&json!({ "job": id })) } else { print(id) }
}

/// Prints a finished job of any kind.
pub(crate) fn report(finished: &Finished, json: bool) -> Result<()> {
    match kind_of(&finished.job) {
        Some(question::Kind::Analyze(_)) => analyze::report(finished, json),
        Some(question::Kind::Review(_)) => review::report(finished, &[], json, None),
        Some(question::Kind::Solve(_)) => solve::report(finished, json),
        Some(question::Kind::Frontier(_)) => frontier::report(finished, json, None),
        Some(question::Kind::Suite(_)) => crate::suite::report(finished, json),
        Some(question::Kind::Match(_)) => crate::matches::report(finished, None, json, None),
        Some(question::Kind::SelfPlay(_)) => self_play::report(finished, json, None),
        _ => perft::report(finished, perft::Shape::Total, json),
    }
}

/// Prints what an interrupted job has to show, if it is of a kind that has anything.
pub(crate) fn report_so_far(interrupted: &Finished, json: bool) -> Result<()> {
    if has_something(&interrupted.job) { report(interrupted, json) } else { Ok(()) }
}

pub(crate) fn unknown_kind(job: &Job) -> Error {
    Error::Failed(format!("job {} is of a kind that this qfarm does not know", job.id))
}

/// Says on standard error what the job did, how fast, and how it was checked.
pub(crate) fn note_work(finished: &Finished, what: &str, nodes: f64) {
    let rate = magnitude(nodes / finished.time.as_secs_f64());
    note_job(finished, what, &format!(", {rate} nodes/s"));
}

/// The same for a job that has no rate.
pub(crate) fn note_units(finished: &Finished, what: &str) {
    note_job(finished, what, "");
}

fn note_job(finished: &Finished, what: &str, rate: &str) {
    let &Finished { ref job, units_reused, time, .. } = finished;
    let units = job.tally.as_ref().map_or(0, |tally| tally.units);
    let is_cut_short = job.solutions().is_some_and(|outcome| outcome.cut_short);
    let how = match units_reused {
        0 => format!("{}{rate}", duration(time)),
        all if all == units && !is_cut_short => "answered from the store".into(),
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
