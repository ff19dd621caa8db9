//! Jobs of any kind, as `qfarm jobs` lists and shows them.

use std::time::{Duration, SystemTime};

use qfarm_client::findings::solutions;
use qfarm_kinds::solving::solutions_of;
use qfarm_kinds::{of_difference, of_job, of_outcome, title_of};
use qfarm_proto::pb::{Activity, Contribution, Job, JobState, LongUnit, Outcome};
use qfarm_proto::{mebibytes_up, printable};
use qfarm_text::figures::percent;

use super::work::cost;
use super::{checks, pace};
use crate::terminal::output::table;

/// While any of them runs, it has two more columns.
pub(crate) fn list(jobs: &[Job]) -> String {
    let has_pace = jobs.iter().any(|job| job.pace.is_some());
    let cells = |first: [String; 6], pace: [String; 2], question: String| {
        Vec::from_iter(
            first.into_iter().chain(pace.into_iter().filter(|_| has_pace)).chain([question]),
        )
    };
    let row = |job: &Job| {
        let done = if job.outcome.is_some() {
            "100%".into()
        } else {
            let share = of_job(job).share_done(job);
            share.map_or("-".into(), |share| percent(share.part, share.whole))
        };
        let first = [
            job.id.to_string(),
            describe_state(job),
            job.priority().to_string(),
            done,
            checks::share(job),
            match (bounds(job), job.findings()) {
                (Some([first, second]), _) => format!("no win within {}", plies(first.min(second))),
                (None, outcome) => outcome.map_or("-".into(), describe_outcome),
            },
        ];
        let pace =
            [pace::rate(job), pace::time_left(job)].map(|cell| cell.unwrap_or_else(|| "-".into()));
        cells(first, pace, title_of(job))
    };
    let first = ["JOB", "STATE", "PRIORITY", "DONE", "CHECKED", "RESULT"].map(String::from);
    let header = cells(first, ["RATE", "LEFT"].map(String::from), "QUESTION".into());
    table(std::iter::once(header).chain(jobs.iter().map(row)))
}

fn plies(count: u32) -> String {
    format!("{count} {}", if count == 1 { "ply" } else { "plies" })
}

/// Of a lone proof that has no winner yet: for each player, the plies within which it has no win.
fn bounds(job: &Job) -> Option<[u32; 2]> {
    let [only] = &solutions_of(job)?.solutions[..] else { return None };
    Some(solutions::bounds(only)?.map(|not_before| not_before.saturating_sub(1)))
}

/// Its facts, and then who has done what.
pub(crate) fn show(job: &Job) -> String {
    let mut state = describe_state(job);
    if job.state() == JobState::Running && job.activity() == Activity::None {
        state += &format!("; `qfarm jobs wait {}` carries on", job.id);
    }
    let mut facts = vec![
        ("Job", job.id.to_string()),
        ("Question", title_of(job)),
        ("State", state),
        ("Priority", job.priority().to_string()),
        ("Created", date(job.created_ms)),
    ];
    facts.extend(job.state().has_ended().then(|| ("Ended", date(job.ended_ms))));
    let done = job.tally.as_ref().map_or(0, |tally| tally.units_done);
    let units = job.tally.as_ref().map_or(0, |tally| tally.units);
    facts.push(("Units", format!("{done} of {units} done")));
    facts.extend(pace::rate(job).map(|rate| ("Rate", rate)));
    facts.extend(pace::time_left(job).map(|left| ("Time left", left)));
    facts.extend(cost(job).map(|cost| ("Cost", cost)));
    facts.extend(job.long_units.iter().map(|unit| ("Long unit", describe_long_unit(unit))));
    facts.push(("Checked", checks::describe(job)));
    facts.extend(job.outcome.as_ref().map(|outcome| ("Result", describe_outcome(outcome))));
    facts.extend(job.so_far.as_ref().map(|outcome| ("So far", describe_outcome(outcome))));
    facts.extend(bounds(job).map(|[first, second]| {
        (
            "Bounds",
            format!(
                "Player 1 has no win within {}, and Player 2 none within {second}",
                plies(first)
            ),
        )
    }));
    facts.extend(
        job.earlier_outcome.as_ref().map(|outcome| ("Earlier result", describe_outcome(outcome))),
    );
    facts.extend(job.failure.as_ref().map(|failure| ("Failure", printable(&failure.reason))));
    facts.extend(
        job.dispute.as_ref().map(|difference| ("Dispute", of_difference(Some(difference)).words())),
    );
    for mismatch in &job.mismatches {
        let who = format!("{} outvoted by {}", mismatch.outvoted, mismatch.majority.join(" and "));
        let difference = match &mismatch.difference {
            Some(difference) => of_difference(Some(difference)).words(),
            None => "a unit".into(),
        };
        facts.push((
            "Mismatch",
            format!("{}: {} on {difference}", date(mismatch.time_ms), printable(&who)),
        ));
    }
    let facts = table(facts.into_iter().map(|(name, fact)| [format!("{name}:"), fact]));

    let contributions = job.tally.as_ref().map_or(&[][..], |tally| &tally.contributions);
    if contributions.is_empty() {
        return facts;
    }
    let header = ["WORKER", "COMPUTED", "CHECKED"].map(String::from);
    let row = |Contribution { worker, computed, checked, .. }: &Contribution| {
        [printable(worker), computed.to_string(), checked.to_string()]
    };
    format!("{facts}\n\n{}", table(std::iter::once(header).chain(contributions.iter().map(row))))
}

fn describe_outcome(outcome: &Outcome) -> String {
    of_outcome(outcome).words()
}

/// A job's state in a word or three.
pub(crate) fn describe_state(job: &Job) -> String {
    match (job.state(), job.activity()) {
        (JobState::Running, Activity::None) => "interrupted".into(),
        (JobState::Running, Activity::Preparing) => "preparing".into(),
        (JobState::Running, Activity::WaitingForWorkers) => "waiting for workers".into(),
        (JobState::Running, Activity::Narrowing) => "narrowing a dispute".into(),
        (state, _) => state.to_string(),
    }
}

/// Such as `12.5% of a retrograde solve of …, on big-1`.
pub(crate) fn describe_long_unit(long: &LongUnit) -> String {
    let unit = printable(&long.unit);
    let worker = printable(&long.worker);
    match worker.is_empty() {
        true => format!("{unit} waits for a worker with {}", mebibytes_up(long.memory)),
        false => format!("{} of {unit}, on {worker}", percent(long.millionths.into(), 1_000_000)),
    }
}

/// Milliseconds since 1970, as a date and time in UTC.
pub(super) fn date(ms: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799_000;
    let time = SystemTime::UNIX_EPOCH + Duration::from_millis(ms.min(END_OF_9999));
    humantime::format_rfc3339_seconds(time).to_string()
}
