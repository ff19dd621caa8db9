//! `jobs` and `verify`.

use clap::{Args, Subcommand};
use qfarm_proto::pb::{
    Action, Activity, ControlRequest, GetRequest, Job, JobState, ListRequest, Priority,
};
use qfarm_proto::printable;
use qfarm_rules::Notation;
use serde_json::json;

use super::asking::{print_id, report, report_so_far};
use crate::error::{Error, Result};
use crate::farm::{Farm, FarmOptions, with_farm, with_farm_or};
use crate::follow::{checked_share, describe_checks, follow};
use crate::options::{notation, priority};
use crate::output::{date, note, percent, print, print_json, table};
use crate::progress::{describe_long_unit, describe_state};
use crate::resources::Resources;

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
        #[arg(long, value_name = "ADDR", value_parser = crate::listen::address)]
        http: Option<std::net::SocketAddr>,
        #[command(flatten)]
        resources: Resources,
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

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm verify 3
  qfarm verify 3 --coordinator http://127.0.0.1:7410 --detach

The same command again resumes. It exits with 1 if the result changes or is disputed.")]
pub(crate) struct VerifyArguments {
    /// The job's id, as `qfarm jobs` lists it
    job: u64,
    /// Start the check and return; needs --coordinator
    #[arg(long)]
    detach: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    farm: FarmOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let (command, json) = (arguments.command.unwrap_or(Command::List), arguments.json);
    let resources = match &command {
        Command::Wait { resources, .. } => resources.clone(),
        _ => Resources::default(),
    };
    arguments.farm.check_store_exists()?;
    let command = async |farm: &mut Farm| {
        let (id, action, priority) = match command {
            Command::List => return list(farm, json).await,
            Command::Show { job } => return show(&get(farm, job).await?, json),
            Command::Wait { job, notation, http, .. } => {
                http.map_or(Ok(()), |address| farm.show(arguments.farm.dashboard(address)?))?;
                let job = get(farm, job).await?;
                return report(&follow(farm, job, notation).await?, json);
            }
            Command::Pause { job } => (job, Action::Pause, None),
            Command::Resume { job } => (job, Action::Resume, None),
            Command::Cancel { job } => (job, Action::Cancel, None),
            Command::Remove { job } => (job, Action::Remove, None),
            Command::Priority { job, priority } => (job, Action::None, Some(priority)),
        };
        let job = control(farm, id, action, priority).await?;
        if action == Action::Resume && job.state() == JobState::Running && !farm.is_remote() {
            note!(
                "without a coordinator, a job runs only while a command waits: `qfarm jobs wait {id}`"
            );
        }
        match action {
            _ if json => print_json(&job),
            Action::Remove => print(format_args!("job {id} is removed")),
            Action::Resume if job.outcome.is_none() => print(format_args!("job {id} is resumed")),
            Action::None => print(format_args!("job {id} has {} priority", job.priority())),
            _ => print(format_args!("job {id} is {}", job.state())),
        }
    };
    with_farm_or(&arguments.farm, &resources, command, |so_far| report_so_far(so_far, json)).await
}

pub(crate) async fn verify(arguments: VerifyArguments) -> Result<()> {
    let VerifyArguments { job: id, detach, json, .. } = arguments;
    arguments.farm.check_detach(detach)?;
    arguments.farm.check_store_exists()?;
    with_farm(&arguments.farm, &arguments.resources, async |farm| {
        let known = get(farm, id).await?;
        let before = known.outcome.or(known.earlier_outcome);
        let job = control(farm, id, Action::Verify, None).await?;
        if detach {
            return print_id(id, json);
        }
        let finished = follow(farm, job, Notation::Modern).await?;
        report(&finished, json)?;
        match (before, finished.job.outcome) {
            (Some(before), Some(after))
                if !before.agrees_with(&after)
                    && (after.as_solve().is_some() || finished.job.spent_ms == 0) =>
            {
                Err(Error::Difference(format!(
                    "the result of job {id} was wrong: {before} is corrected to {after}"
                )))
            }
            _ => Ok(()),
        }
    })
    .await
}

async fn get(farm: &mut Farm, id: u64) -> Result<Job> {
    farm.call(async |to| to.jobs().get(GetRequest { id, wait_ms: 0 }).await).await
}

async fn control(
    farm: &mut Farm,
    id: u64,
    action: Action,
    priority: Option<Priority>,
) -> Result<Job> {
    let request = ControlRequest { id, action: action.into(), priority: priority.map(i32::from) };
    farm.call(async |to| to.jobs().control(request).await).await
}

async fn list(farm: &mut Farm, json: bool) -> Result<()> {
    let mut jobs: Vec<Job> = Vec::new();
    loop {
        let after = jobs.last().map_or(0, |job| job.id);
        let page = farm.call(async |to| to.jobs().list(ListRequest { after }).await).await?.jobs;
        if page.is_empty() {
            break;
        }
        jobs.extend(page);
    }
    if json {
        return print_json(&json!({ "jobs": jobs }));
    }
    let row = |job: &Job| {
        let done = if job.outcome.is_some() {
            "100%".into()
        } else {
            job.share_done().map_or("-".into(), |(done, all)| percent(done, all))
        };
        [
            job.id.to_string(),
            describe_state(job),
            job.priority().to_string(),
            done,
            checked_share(job),
            job.outcome.as_ref().or(job.so_far.as_ref()).map_or("-".into(), ToString::to_string),
            job.question.clone().unwrap_or_default().to_string(),
        ]
    };
    let header =
        ["JOB", "STATE", "PRIORITY", "DONE", "CHECKED", "RESULT", "QUESTION"].map(String::from);
    print(table(std::iter::once(header).chain(jobs.iter().map(row))))
}

fn show(job: &Job, json: bool) -> Result<()> {
    if json {
        return print_json(job);
    }
    let tally = job.tally.clone().unwrap_or_default();
    let mut state = describe_state(job);
    if (job.state(), job.activity()) == (JobState::Running, Activity::None) {
        state += &format!("; `qfarm jobs wait {}` carries on", job.id);
    }
    let mut facts = vec![
        ("Job", job.id.to_string()),
        ("Question", job.question.clone().unwrap_or_default().to_string()),
        ("State", state),
        ("Priority", job.priority().to_string()),
        ("Created", date(job.created_ms)),
    ];
    facts.extend(job.state().has_ended().then(|| ("Ended", date(job.ended_ms))));
    facts.push(("Units", format!("{} of {} done", tally.units_done, tally.units)));
    facts.extend(job.long_units.iter().map(|unit| ("Long unit", describe_long_unit(unit))));
    facts.push(("Checked", describe_checks(job)));
    facts.extend(job.outcome.as_ref().map(|outcome| ("Result", outcome.to_string())));
    facts.extend(job.so_far.as_ref().map(|outcome| ("So far", outcome.to_string())));
    facts.extend(
        job.earlier_outcome.as_ref().map(|outcome| ("Earlier result", outcome.to_string())),
    );
    facts.extend(job.failure.as_ref().map(|failure| ("Failure", printable(&failure.reason))));
    facts.extend(job.dispute.as_ref().map(|difference| ("Dispute", difference.to_string())));
    for mismatch in &job.mismatches {
        let who = format!("{} outvoted by {}", mismatch.outvoted, mismatch.majority.join(" and "));
        let difference = mismatch.difference.clone().unwrap_or_default();
        facts.push((
            "Mismatch",
            format!("{}: {} on {difference}", date(mismatch.time_ms), printable(&who)),
        ));
    }
    print(table(facts.into_iter().map(|(name, fact)| [format!("{name}:"), fact])))?;

    if tally.contributions.is_empty() {
        return Ok(());
    }
    let header = ["WORKER", "COMPUTED", "CHECKED"].map(String::from);
    let rows = (tally.contributions.iter())
        .map(|it| [printable(&it.worker), it.computed.to_string(), it.checked.to_string()]);
    print(format_args!("\n{}", table(std::iter::once(header).chain(rows))))
}
