//! Waiting for a job, through lost connections and changes of the store's holder.

use std::time::{Duration, Instant};

use qfarm_proto::pb::{
    Action, Activity, Answer, ControlRequest, GetRequest, Job, JobState, ListGamesRequest,
    Question, SubmitRequest, Tally,
};
use qfarm_proto::{mebibytes_up, printable};

use qfarm_rules::Notation;

use crate::error::{Error, Result};
use crate::farm::Farm;
use crate::output::{count_of, note, percent};
use crate::progress::Progress;
use crate::solutions;

const REFRESH_MS: u32 = 250;

/// A job that is done, or whose command has stopped waiting.
pub(crate) struct Finished {
    pub(crate) job: Job,
    /// The units that were in the store when this command came to the job.
    pub(crate) units_reused: u64,
    pub(crate) time: Duration,
    /// For the moves of its result.
    pub(crate) notation: Notation,
    /// The answers of a match or of self-play, if they were asked for.
    pub(crate) games: Option<Vec<Answer>>,
}

/// Waits for `job` to end. Any end but an outcome is an error.
pub(crate) async fn follow(farm: &mut Farm, mut job: Job, notation: Notation) -> Result<Finished> {
    let (started, mismatches_known) = (Instant::now(), job.mismatches.len());
    let tally = |job: &Job| job.tally.clone().unwrap_or_default();
    let is_counted = |job: &Job| job.activity() > Activity::Preparing || job.state().has_ended();
    let mut reused = is_counted(&job).then(|| tally(&job).units_done);
    let mut progress = Progress::new(notation);
    farm.advise(job.id);

    while !job.state().has_ended() {
        if job.state() == JobState::Running {
            farm.lend_workers(job.activity() == Activity::WaitingForWorkers);
        }
        check_memory(&job, farm.own_memory())?;
        check_host(&job, farm)?;
        let seen = Finished {
            job: job.clone(),
            units_reused: reused.unwrap_or(0),
            time: Duration::ZERO,
            notation,
            games: None,
        };
        farm.seen = Some((seen, started));
        job = refresh(farm, &job).await?;
        if reused.is_none() && is_counted(&job) {
            let Tally { units, units_reused, .. } = tally(&job);
            reused = Some(units_reused);
            if (1..units).contains(&units_reused) {
                drop(std::mem::replace(&mut progress, Progress::new(notation)));
                note!("resuming: {units_reused} of {units} units are in the store");
            }
        }
        if !job.state().has_ended() {
            progress.show(&job);
        }
    }
    drop(progress);

    for mismatch in job.mismatches.iter().skip(mismatches_known) {
        let worker = printable(&mismatch.outvoted);
        note!("worker {worker} was outvoted and is quarantined; its answers were computed again");
    }
    check_end(&job)?;
    Ok(Finished {
        job,
        units_reused: reused.unwrap_or(0),
        time: started.elapsed(),
        notation,
        games: None,
    })
}

pub(crate) async fn list_games(farm: &mut Farm, id: u64) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    loop {
        let request = ListGamesRequest { id, skip: answers.len() as u32 };
        let page = farm.call(async |to| to.jobs().list_games(request).await).await?.answers;
        if page.is_empty() {
            return Ok(answers);
        }
        answers.extend(page);
    }
}

/// What a job whose games `store prune --finished` has dropped says.
pub(crate) fn games_are_gone(job: &Job) -> Error {
    Error::Failed(format!(
        "the games of job {0} are no longer in the store: `qfarm jobs remove {0}` lets them be played again",
        job.id
    ))
}

async fn refresh(farm: &mut Farm, job: &Job) -> Result<Job> {
    let id = job.id;
    if (job.state(), job.activity()) == (JobState::Running, Activity::None) {
        let request = ControlRequest { id, action: Action::Resume.into(), priority: None };
        return farm.call(async |to| to.jobs().control(request).await).await;
    }
    let links = farm.links();
    match farm.call(async |to| to.jobs().get(GetRequest { id, wait_ms: REFRESH_MS }).await).await {
        Ok(fresh) if fresh.question == job.question => Ok(fresh),
        // The coordinator has come back with another store.
        Ok(_) | Err(Error::Usage(_)) if farm.links() != links => {
            let (question, priority) = (job.question.clone(), Some(job.priority));
            let memory = farm.own_memory().unwrap_or(0);
            let request = SubmitRequest {
                question,
                verify: job.verify,
                priority,
                memory,
                networks: farm.networks.clone(),
            };
            farm.call(async |to| to.jobs().submit(request.clone()).await).await
        }
        Ok(_) | Err(Error::Usage(_)) => Err(Error::Failed(format!("job {id} has been removed"))),
        Err(error) => Err(error),
    }
}

/// With no farm behind it, a job would wait for ever for a larger worker.
fn check_memory(job: &Job, own_memory: Option<u64>) -> Result<()> {
    match (job.activity(), &job.long_units[..], own_memory) {
        (Activity::WaitingForWorkers, [waiting], Some(memory)) if waiting.memory > memory => {
            let (unit, needed) = (printable(&waiting.unit), mebibytes_up(waiting.memory));
            Err(Error::Usage(format!("{unit} would need {needed}: raise --memory")))
        }
        _ => Ok(()),
    }
}

fn check_host(job: &Job, farm: &Farm) -> Result<()> {
    let needs_host = job.question.as_ref().and_then(Question::as_match).and_then(|it| it.host());
    if needs_host.is_some() && farm.host.is_none() && job.activity() == Activity::WaitingForWorkers
    {
        return Err(Error::Usage(format!(
            "job {} has an outside engine, which runs only where its command is typed: repeat its `qfarm match`",
            job.id
        )));
    }
    Ok(())
}

fn check_end(job: &Job) -> Result<()> {
    let (id, failure) = (job.id, job.failure.clone().unwrap_or_default());
    match job.state() {
        JobState::Done => Ok(()),
        JobState::Disputed if job.question.as_ref().is_some_and(Question::is_solving) => {
            Err(Error::Difference(format!(
                "job {id} is disputed, and has no result: its check contradicts it on {}.\n\
                 `qfarm jobs show {id}` names the workers. To compute it anew, remove every job that \
                 solves that position, and run `qfarm store prune`",
                job.dispute.clone().unwrap_or_default()
            )))
        }
        JobState::Disputed => Err(Error::Difference(format!(
            "job {id} is disputed, and has no result: two ways of counting each repeat their own answer.\n\
             The smallest position that shows it is {}",
            job.dispute.clone().unwrap_or_default()
        ))),
        JobState::Failed if failure.past_limit => Err(Error::Usage(printable(&failure.reason))),
        JobState::Failed => {
            Err(Error::Failed(format!("job {id} failed: {}", printable(&failure.reason))))
        }
        state => Err(Error::Failed(format!("job {id} is {state}"))),
    }
}

/// The share of a job's units that is checked, or of its solutions.
pub(crate) fn checked_share(job: &Job) -> String {
    let (checked, all) = job.share_checked();
    percent(checked, all)
}

/// What share is checked, and how.
pub(crate) fn describe_checks(job: &Job) -> String {
    if let Some(outcome) = job.solutions() {
        return solutions::describe_checks(outcome);
    }
    let tally = &job.tally.clone().unwrap_or_default();
    let own = job.question.as_ref().and_then(Question::as_perft).map(|perft| perft.method());
    let is_counting = job.question.as_ref().is_some_and(|it| !it.counts().is_empty());
    let again = if is_counting { "a second way" } else { "replayed exactly" };
    let kinds = [
        (tally.checked_by_another, format!("{again} by another worker")),
        (tally.checked_by_same, format!("{again} by the same worker")),
        (tally.replayed, "the same way by another worker".to_owned()),
    ];
    let kinds = kinds.into_iter().filter(|&(units, _)| units > 0);
    let how: Vec<String> =
        kinds.map(|(units, how)| format!("{} {how}", count_of(units, "unit"))).collect();
    let units = match how.is_empty() {
        true => "none".into(),
        false => format!("{} ({})", checked_share(job), how.join(", ")),
    };
    let Some(check) = tally.cross_check else { return units };
    let (who, why) = match check.method() {
        method if Some(method) == own => {
            ("a second decomposition".to_owned(), " (the other method would take too long)")
        }
        method => (format!("the {method} method"), ""),
    };
    match check {
        _ if check.agreed => format!("{units}, and {who} agrees{why}"),
        _ if tally.is_contradicted() => format!("{units}, but {who} differs"),
        _ => format!("{units}, and {} by {who}", percent(check.units_done, check.units)),
    }
}
