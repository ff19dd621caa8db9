//! `jobs`: looking at a farm's jobs, and steering them.

use std::net::SocketAddr;

use clap::{Args, Subcommand};
use qfarm_client::{Farm, Result};
use qfarm_proto::pb::{Action, JobState, Priority};
use qfarm_rules::Notation;
use serde_json::json;

use crate::asking::{Visit, show_dashboard};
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
  qfarm jobs show 3
  qfarm jobs wait 3 --coordinator http://127.0.0.1:7410")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Subcommand)]
enum Command {
    /// List all jobs (the default)
    List,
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
    /// Hand out no more units of a job
    Pause { job: u64 },
    /// Carry on with a job that was paused or cancelled, or has failed
    Resume { job: u64 },
    /// End a job; its answers are kept
    Cancel { job: u64 },
    /// Forget a job that is not running; `store prune` then drops its answers
    Remove { job: u64 },
    /// Change a job's share of the workers: each step up gets 16 times as much
    Priority {
        job: u64,
        #[arg(value_parser = priority())]
        priority: Priority,
    },
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { command, json, farm: options } = arguments;
    options.check_store_exists()?;
    let visit = Visit::to(&options);
    match command.unwrap_or(Command::List) {
        Command::List => visit.run(async |farm| list(farm, json).await).await,
        Command::Show { job } => visit.run(async |farm| show(farm, job, json).await).await,
        Command::Wait { job, notation, http, resources } => {
            let visit = Visit { resources: resources.resources(), ..visit };
            wait(visit, job, http, Form { json, notation }).await
        }
        Command::Pause { job } => act(visit, job, Action::Pause, json).await,
        Command::Resume { job } => act(visit, job, Action::Resume, json).await,
        Command::Cancel { job } => act(visit, job, Action::Cancel, json).await,
        Command::Remove { job } => act(visit, job, Action::Remove, json).await,
        Command::Priority { job, priority } => {
            visit.run(async |farm| set_priority(farm, job, priority, json).await).await
        }
    }
}

async fn list(farm: &mut Farm, json: bool) -> Result<()> {
    let jobs = farm.jobs().await?;
    if json { print_json(&json!({ "jobs": jobs })) } else { print(job::list(&jobs)) }
}

async fn show(farm: &mut Farm, id: u64, json: bool) -> Result<()> {
    let job = farm.job(id).await?;
    if json { print_json(&job) } else { print(job::show(&job)) }
}

async fn wait(mut visit: Visit<'_>, id: u64, http: Option<SocketAddr>, form: Form) -> Result<()> {
    visit.terminal.notation = form.notation;
    let options = visit.farm;
    let command = async |farm: &mut Farm| {
        if let Some(address) = http {
            show_dashboard(farm, options.dashboard(address)?)?;
        }
        let job = farm.job(id).await?;
        report(&farm.follow(job).await?, form)
    };
    visit.run_or(command, |so_far| report(so_far, form)).await
}

async fn act(visit: Visit<'_>, id: u64, action: Action, json: bool) -> Result<()> {
    let command = async |farm: &mut Farm| {
        let job = farm.control(id, action, None).await?;
        if action == Action::Resume && job.state() == JobState::Running && !farm.is_remote() {
            note!(
                "without a coordinator, a job runs only while a command waits: `qfarm jobs wait {id}`"
            );
        }
        match action {
            _ if json => print_json(&job),
            Action::Remove => print(format_args!("job {id} is removed")),
            Action::Resume if job.outcome.is_none() => print(format_args!("job {id} is resumed")),
            _ => print(format_args!("job {id} is {}", job.state())),
        }
    };
    visit.run(command).await
}

async fn set_priority(farm: &mut Farm, id: u64, priority: Priority, json: bool) -> Result<()> {
    let job = farm.control(id, Action::None, Some(priority)).await?;
    if json {
        print_json(&job)
    } else {
        print(format_args!("job {id} has {} priority", job.priority()))
    }
}
