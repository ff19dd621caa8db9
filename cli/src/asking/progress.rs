//! How far a job is: a bar on a terminal, and a plain line now and then elsewhere.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use qfarm_client::findings::{lines, solutions};
use qfarm_client::{Error, Progress, Result};
use qfarm_kinds::games::host_of;
use qfarm_kinds::solving::{solutions_of, title};
use qfarm_kinds::{Share, of_job, of_outcome};
use qfarm_proto::pb::{
    Activity, CrossCheck, Job, JobState, ShardTally, Solution, Tally, Winner, outcome,
};
use qfarm_proto::{Sum, printable};
use qfarm_rules::Notation;
use qfarm_text::figures::{duration, magnitude, percent};

use crate::reports::job::{describe_long_unit, describe_state};
use crate::reports::kinds::{Gauge, Kind};
use crate::reports::pace;
use crate::reports::work::{latest_outcome_of, nodes_searched, roughly};
use crate::terminal::output::note;

const FIRST_LINE: Duration = Duration::from_secs(1);
/// Lines come less often as a job goes on.
const DENSEST_LINES: Duration = Duration::from_secs(2);
const RAREST_LINES: Duration = Duration::from_secs(60);

pub(super) struct Meter {
    notation: Notation,
    is_host: bool,
    bar: Option<ProgressBar>,
    started: Instant,
    next_line: Duration,
    /// The last depth of an analysis that was shown.
    depth: u32,
}

/// What the meter shows.
struct Reading {
    text: String,
    /// How much is done and how much there is, where that is known.
    share: Option<Share>,
}

impl Progress for Meter {
    fn show(&mut self, job: &Job) -> Result<()> {
        if !self.is_host {
            check_needs_no_host(job)?;
        }
        let gauge =
            if job.long_units.is_empty() { Kind::of_job(job).gauge } else { Gauge::Solving };
        let reading = match gauge {
            Gauge::Units => read_units(job),
            Gauge::Depths => {
                self.say_new_depth(job);
                read_steps(job, format!("searching depth {}", self.depth + 1), Some(nodes(job)))
            }
            Gauge::Steps(name) => read_steps(job, steps(job, name), Some(nodes(job))),
            Gauge::Findings | Gauge::Rounds => {
                let found = job
                    .so_far
                    .as_ref()
                    .map_or("computing".into(), |found| of_outcome(found).words());
                read_steps(job, found, matches!(gauge, Gauge::Findings).then(|| nodes(job)))
            }
            Gauge::Score => {
                let score = job.so_far.as_ref().map(|score| of_outcome(score).words());
                read_steps(job, steps(job, "games"), score)
            }
            Gauge::Solving => read_solving(job),
        };
        let text = Vec::from_iter(
            [reading.text].into_iter().chain(pace::time_left(job).map(|left| left + " left")),
        );
        self.display(job.id, Reading { text: text.join(", "), ..reading });
        Ok(())
    }
}

impl Meter {
    pub(super) fn new(notation: Notation, is_host: bool) -> Meter {
        Meter {
            notation,
            is_host,
            bar: None,
            started: Instant::now(),
            next_line: FIRST_LINE,
            depth: 0,
        }
    }

    /// An analysis says each depth as it comes.
    fn say_new_depth(&mut self, job: &Job) {
        let Some(outcome::Kind::Analyze(analysis)) = latest_outcome_of(job) else { return };
        if std::mem::replace(&mut self.depth, analysis.depth) == analysis.depth {
            return;
        }
        let spelling = lines::spelling(job, self.notation);
        let line = |line| format!("{} {}", lines::score(line), lines::variation(line, 6, spelling));
        let lines: Vec<String> = analysis.lines.iter().take(3).map(line).collect();
        let time = duration(self.started.elapsed());
        let say = || note!("depth {}, {time}: {}", analysis.depth, lines.join(" | "));
        match &self.bar {
            Some(bar) => bar.suspend(say),
            None => say(),
        }
    }

    fn display(&mut self, id: u64, Reading { text, share }: Reading) {
        if std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
        {
            let share = share.unwrap_or_default();
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_length(share.whole.max(1));
            bar.set_position(share.part);
            bar.set_message(text);
        } else if self.started.elapsed() >= self.next_line {
            let elapsed = self.started.elapsed();
            self.next_line = elapsed + (elapsed / 2).clamp(DENSEST_LINES, RAREST_LINES);
            note!("job {id}: {text}");
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:20} {wide_msg}");
    ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// With nobody to run its outside engines, a match would wait for ever.
fn check_needs_no_host(job: &Job) -> Result<()> {
    let needs_host = job.question.as_ref().and_then(Sum::arm).and_then(host_of);
    if needs_host.is_some() && job.activity() == Activity::WaitingForWorkers {
        return Err(Error::Usage(format!(
            "job {} has an outside engine or a book, which plays only where its command is typed: repeat its `qfarm match`",
            job.id
        )));
    }
    Ok(())
}

/// What `computing` says, or else why the job is not computing.
fn unless_idle(job: &Job, computing: impl FnOnce() -> String) -> String {
    if job.state() == JobState::Paused {
        let why = job.failure.as_ref().map(|failure| format!(": {}", printable(&failure.reason)));
        format!("paused{}; `qfarm jobs resume {}`", why.unwrap_or_default(), job.id)
    } else if job.activity() == Activity::Computing {
        computing()
    } else {
        describe_state(job)
    }
}

fn nodes(job: &Job) -> String {
    format!("{} nodes", magnitude(roughly(nodes_searched(job))))
}

/// Such as `12/200 games`.
fn steps(job: &Job, name: &str) -> String {
    match &job.tally {
        Some(tally) => format!("{}/{} {name}", tally.steps_done, tally.steps),
        None => "computing".into(),
    }
}

/// The job's own units, and after them those of the other method.
fn read_units(job: &Job) -> Reading {
    let Some(own) = &job.tally else {
        return Reading { text: describe_state(job), share: None };
    };
    let check = own.cross_check.filter(|check| check.units > 0 && own.units_done == own.units);
    let tally = match check {
        Some(CrossCheck { units, units_done, .. }) => {
            &Tally { units, units_done, ..Tally::default() }
        }
        None => own,
    };
    let doing = unless_idle(job, || pace::rate(job).unwrap_or_else(|| "computing".into()));
    let stage = check.map_or(String::new(), |check| format!("checking by {}: ", check.method()));
    let &Tally { units, units_done: done, .. } = tally;
    let text = match units {
        0 => doing,
        _ => format!("{stage}{}, {done}/{units} units, {doing}", percent(done, units)),
    };
    Reading { text, share: Some(Share { part: done, whole: units }) }
}

/// The share that is done, the step that the job is at, and what it has to show for that.
fn read_steps(job: &Job, step: String, work: Option<String>) -> Reading {
    let share = of_job(job).share_done(job);
    let parts = [
        share.map(|share| percent(share.part, share.whole)),
        Some(unless_idle(job, || step)),
        work,
    ];
    Reading { text: Vec::from_iter(parts.into_iter().flatten()).join(", "), share }
}

/// How far a frontier is, and what its retrograde solves or a lone proof are doing.
fn read_solving(job: &Job) -> Reading {
    let all = solutions_of(job).map_or(&[][..], |outcome| &outcome.solutions);
    let proving = || match all {
        [only] => match solutions::bounds(only) {
            Some([first, second]) => {
                format!("no win within {} plies, {}", first.min(second).max(1) - 1, nodes(job))
            }
            None if only.winner() == Winner::Unknown => "solving".into(),
            None if let Some(made) = &only.certificate => format!(
                "{}; certifying layer {}, {} positions",
                title(only.winner()),
                made.layers,
                magnitude(made.positions as f64)
            ),
            None => format!("{}; proving, {}", title(only.winner()), nodes(job)),
        },
        _ => format!("{} of proofs", nodes(job)),
    };
    let is_starved = job.activity() == Activity::WaitingForWorkers;
    let long_unit = job.long_units.first().filter(|unit| is_starved || !unit.worker.is_empty());
    let doing = match long_unit {
        Some(unit) if job.state() != JobState::Paused => describe_long_unit(unit),
        Some(_) | None => {
            unless_idle(job, || all.iter().find_map(in_shards).unwrap_or_else(proving))
        }
    };
    let text = if all.len() > 1 { format!("{}, {doing}", steps(job, "cells")) } else { doing };
    Reading { text, share: of_job(job).share_done(job) }
}

/// Such as `37% of 6x5 in shards, layer 12`, for a position whose shards are under way.
fn in_shards(solution: &Solution) -> Option<String> {
    let attempt = solution.attempts.last().filter(|attempt| attempt.winner() == Winner::Unknown)?;
    let ShardTally { millionths, layer, .. } = attempt.shards.filter(|shards| shards.count > 0)?;
    let board = printable(&solution.board);
    Some(format!("{} of {board} in shards, layer {layer}", percent(millionths.into(), 1_000_000)))
}
