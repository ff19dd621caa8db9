//! `jobs`: looking at a farm's jobs, and steering them.

use std::net::SocketAddr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use qfarm_client::{Error, Farm, Result};
use qfarm_kinds::of_job;
use qfarm_proto::pb::{Action, Job, JobState, Priority};
use qfarm_rules::Notation;
use serde_json::json;

use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::options::resources::ResourceOptions;
use crate::options::values::{address, notation, priority};
use crate::reports::job;
use crate::reports::kinds::report;
use crate::reports::work::Form;
use crate::terminal::output::{note, print, print_json};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm jobs
  qfarm jobs --state running --kind analyze
  qfarm jobs show 3
  qfarm jobs cancel 3 4 7
  qfarm jobs wait 3 --coordinator http://127.0.0.1:7410")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    filter: Filter,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

/// Which jobs are listed.
#[derive(Args)]
struct Filter {
    /// List only the jobs in these states
    #[arg(long, value_name = "STATE,…", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(STATES).try_map(|name| name.parse::<JobState>()))]
    state: Vec<JobState>,
    /// List only the jobs of these commands
    #[arg(long, value_name = "COMMAND,…", value_delimiter = ',', value_parser = KINDS)]
    kind: Vec<String>,
}

const STATES: [&str; 6] = ["running", "paused", "done", "cancelled", "failed", "disputed"];
const KINDS: [&str; 8] =
    ["perft", "suite", "analyze", "review", "solve", "frontier", "match", "selfplay"];

impl Filter {
    fn admits(&self, job: &Job) -> bool {
        (self.state.is_empty() || self.state.contains(&job.state()))
            && (self.kind.is_empty() || self.kind.iter().any(|kind| kind == of_job(job).command()))
    }
}

#[derive(Args)]
struct Ids {
    #[arg(value_name = "JOB", required = true)]
    jobs: Vec<u64>,
}

#[derive(Subcommand)]
enum Command {
    /// List the jobs (the default)
    List(Filter),
    /// Show a job: its progress and result, and what is checked, how, and by whom
    Show { job: u64 },
    /// Wait for a job and print its result; in a local store, compute it
    Wait {
        job: u64,
        /// How moves are written
        #[arg(long, value_name = "NAME", default_value = "modern", value_parser = notation())]
        notation: Notation,
        /// Serve a dashboard and /metrics here while a local job runs
        #[arg(long, value_name = "ADDR", value_parser = address)]
        http: Option<SocketAddr>,
        #[command(flatten)]
        resources: ResourceOptions,
    },
    /// Hand out no more units of some jobs
    Pause(Ids),
    /// Carry on with jobs that were paused or cancelled, or have failed
    Resume(Ids),
    /// End some jobs; their answers are kept
    Cancel(Ids),
    /// Forget jobs that are not running; `store prune` then drops their answers
    Remove(Ids),
    /// Change a job's share of the workers: each step up gets 16 times as much
    Priority {
        job: u64,
        #[arg(value_parser = priority())]
        priority: Priority,
    },
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { command, filter, json, farm: options } = arguments;
    options.check_store_exists()?;
    let visit = Visit::to(&options);
    let is_listing = matches!(command, None | Some(Command::List(_)));
    let is_filtered = !filter.state.is_empty() || !filter.kind.is_empty();
    if is_filtered && !is_listing {
        return Err(Error::usage("--state and --kind are only for listing"));
    }
    let Some(command) = command else {
        return visit.run(async |farm| list(farm, &[&filter], json).await).await;
    };
    match command {
        Command::List(own) => {
            visit.run(async |farm| list(farm, &[&filter, &own], json).await).await
        }
        Command::Show { job } => visit.run(async |farm| show(farm, job, json).await).await,
        Command::Wait { job, notation, http, resources } => {
            let visit = Visit { resources: resources.resources(), ..visit };
            wait(visit, job, http, Form { json, notation }).await
        }
        Command::Pause(Ids { jobs }) => act(visit, &jobs, Action::Pause, json).await,
        Command::Resume(Ids { jobs }) => act(visit, &jobs, Action::Resume, json).await,
        Command::Cancel(Ids { jobs }) => act(visit, &jobs, Action::Cancel, json).await,
        Command::Remove(Ids { jobs }) => act(visit, &jobs, Action::Remove, json).await,
        Command::Priority { job, priority } => {
            visit.run(async |farm| set_priority(farm, job, priority, json).await).await
        }
    }
}

async fn list(farm: &mut Farm, filters: &[&Filter], json: bool) -> Result<()> {
    let mut jobs = farm.jobs().await?;
    jobs.retain(|job| filters.iter().all(|filter| filter.admits(job)));
    if json { print_json(&json!({ "jobs": jobs })) } else { print(job::list(&jobs)) }
}

async fn show(farm: &mut Farm, id: u64, json: bool) -> Result<()> {
    let job = farm.job(id).await?;
    if json { print_json(&job) } else { print(job::show(&job)) }
}

async fn wait(mut visit: Visit<'_>, id: u64, http: Option<SocketAddr>, form: Form) -> Result<()> {
    visit.terminal.notation = form.notation;
    visit.dashboard = http.map(|address| visit.farm.dashboard(address)).transpose()?;
    let command = async |farm: &mut Farm| {
        let job = farm.job(id).await?;
        report(&farm.follow(job).await?, form)
    };
    visit.run_or(command, |so_far| report(so_far, form)).await
}

/// A job that refuses does not spare the others. With several, JSON has them under `jobs`.
async fn act(visit: Visit<'_>, ids: &[u64], action: Action, json: bool) -> Result<()> {
    let command = async |farm: &mut Farm| {
        let mut jobs = Vec::new();
        let mut refusals = Vec::new();
        for &id in ids {
            match act_on(farm, id, action, json).await {
                Ok(job) => jobs.push(job),
                Err(Error::Usage(why)) => refusals.push(why),
                Err(error) => return Err(error),
            }
        }
        match (ids, &jobs[..]) {
            ([_], [job]) if json => print_json(job)?,
            ([_, _, ..], _) if json => print_json(&json!({ "jobs": jobs }))?,
            _ => {}
        }
        if refusals.is_empty() { Ok(()) } else { Err(Error::Usage(refusals.join("; "))) }
    };
    visit.run(command).await
}

async fn act_on(farm: &mut Farm, id: u64, action: Action, json: bool) -> Result<Job> {
    let job = farm.control(id, action, None).await?;
    if action == Action::Resume && job.state() == JobState::Running && !farm.is_remote() {
        note!(
            "without a coordinator, a job runs only while a command waits: `qfarm jobs wait {id}`"
        );
    }
    match action {
        _ if json => {}
        Action::Remove => print(format_args!("job {id} is removed"))?,
        Action::Resume if job.outcome.is_none() => print(format_args!("job {id} is resumed"))?,
        _ => print(format_args!("job {id} is {}", job.state()))?,
    }
    Ok(job)
}

async fn set_priority(farm: &mut Farm, id: u64, priority: Priority, json: bool) -> Result<()> {
    let job = farm.control(id, Action::None, Some(priority)).await?;
    if json {
        print_json(&job)
    } else {
        print(format_args!("job {id} has {} priority", job.priority()))
    }
}
