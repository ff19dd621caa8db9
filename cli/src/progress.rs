//! How far a job is: a bar on a terminal, and a plain line now and then elsewhere.

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use qfarm_proto::pb::{
    Activity, CrossCheck, Job, JobState, LongUnit, Question, Tally, Winner, outcome,
};
use qfarm_proto::{mebibytes_up, printable};
use qfarm_rules::Notation;

use crate::output::{duration, magnitude, note, percent};
use crate::{lines, solutions};

const FIRST_LINE: Duration = Duration::from_secs(2);
/// Lines come less often as a job goes on, down to this.
const RAREST_LINES: Duration = Duration::from_secs(60);
/// Rate and time left follow from this many changes of the tally.
const SAMPLES: usize = 300;

struct Sample {
    at: Instant,
    units: u64,
    nodes: f64,
}

pub(crate) struct Progress {
    notation: Notation,
    bar: Option<ProgressBar>,
    started: Instant,
    next_line: Duration,
    samples: VecDeque<Sample>,
    /// The samples are of the other method's units.
    is_checking: bool,
    /// The last depth of an analysis that was shown.
    depth: u32,
}

impl Progress {
    pub(crate) fn new(notation: Notation) -> Progress {
        Progress {
            notation,
            bar: None,
            started: Instant::now(),
            next_line: FIRST_LINE,
            samples: VecDeque::new(),
            is_checking: false,
            depth: 0,
        }
    }

    pub(crate) fn show(&mut self, job: &Job) {
        if job.question.as_ref().is_some_and(Question::is_solving) || !job.long_units.is_empty() {
            return self.show_solving(job);
        } else if job.question.as_ref().is_some_and(|question| question.counts().is_empty()) {
            return self.show_search(job);
        }
        let mut tally = job.tally.clone().unwrap_or_default();
        let check = tally.cross_check.filter(|it| it.units > 0 && tally.units_done == tally.units);
        if let Some(CrossCheck { units, units_done, .. }) = check {
            tally = Tally { units, units_done, ..Tally::default() };
        }
        if self.is_checking != check.is_some() {
            self.is_checking = check.is_some();
            self.samples.clear();
        }
        let (units, done) = (tally.units, tally.units_done);
        let doing = match job.activity() {
            _ if job.state() == JobState::Paused => {
                format!("paused; `qfarm jobs resume {}`", job.id)
            }
            Activity::Computing => self.pace(&tally),
            _ => describe_state(job),
        };
        if job.activity() != Activity::Computing {
            self.samples.clear();
        }
        let stage = check.map(|it| format!("checking by {}: ", it.method())).unwrap_or_default();
        let text = match units {
            0 => doing,
            _ => format!("{stage}{}, {done}/{units} units, {doing}", percent(done, units)),
        };
        self.display(job.id, text, (done, units));
    }

    /// An analysis says each depth as it comes, and between them what it is doing.
    fn show_search(&mut self, job: &Job) {
        let tally = job.tally.clone().unwrap_or_default();
        let nodes = magnitude(tally.nodes.parse().unwrap_or(0.0));
        if let Some(outcome::Kind::Analyze(analysis)) =
            job.so_far.as_ref().and_then(|it| it.kind.as_ref())
            && std::mem::replace(&mut self.depth, analysis.depth) != analysis.depth
        {
            let spelling = lines::spelling(job, self.notation);
            let line =
                |line| format!("{} {}", lines::score(line), lines::variation(line, 6, spelling));
            let lines: Vec<String> = analysis.lines.iter().take(3).map(line).collect();
            let say = || {
                note!(
                    "depth {}, {}: {}",
                    analysis.depth,
                    duration(self.started.elapsed()),
                    lines.join(" | ")
                )
            };
            match &self.bar {
                Some(bar) => bar.suspend(say),
                None => say(),
            }
        }
        let share = job.share_done();
        let doing = match job.activity() {
            _ if job.state() == JobState::Paused => {
                format!("paused; `qfarm jobs resume {}`", job.id)
            }
            Activity::Computing if tally.steps > 0 => {
                let is_review = job.question.as_ref().is_some_and(|it| it.kind_name() == "review");
                let what = if is_review { "moves" } else { "games" };
                format!("{}/{} {what}", tally.steps_done, tally.steps)
            }
            Activity::Computing => format!("searching depth {}", self.depth + 1),
            _ => describe_state(job),
        };
        let done = share.map(|(done, all)| format!("{}, ", percent(done, all))).unwrap_or_default();
        let work = match job.question.as_ref().and_then(Question::as_match) {
            Some(_) => job.so_far.as_ref().map(|score| format!(", {score}")).unwrap_or_default(),
            None => format!(", {nodes} nodes"),
        };
        self.display(job.id, format!("{done}{doing}{work}"), share.unwrap_or_default());
    }

    /// How far a frontier is, and what its retrograde solves or a lone proof are doing.
    fn show_solving(&mut self, job: &Job) {
        let (tally, mut parts) = (job.tally.clone().unwrap_or_default(), Vec::new());
        let all = job.solutions().map_or(&[][..], |outcome| &outcome.solutions);
        if all.len() > 1 {
            parts.push(format!("{}/{} cells", tally.steps_done, tally.steps));
        }
        let is_starved = job.activity() == Activity::WaitingForWorkers;
        let long_unit = job.long_units.first().filter(|it| is_starved || !it.worker.is_empty());
        let nodes = magnitude(tally.nodes.parse().unwrap_or(0.0));
        parts.push(match (job.activity(), long_unit, all) {
            _ if job.state() == JobState::Paused => {
                format!("paused; `qfarm jobs resume {}`", job.id)
            }
            (_, Some(unit), _) => describe_long_unit(unit),
            (Activity::Computing, _, [only]) => match solutions::bounds(only) {
                Some([first, second]) => {
                    format!("no win within {} plies, {nodes} nodes", first.min(second).max(1) - 1)
                }
                None if only.winner() == Winner::Unknown => "solving".into(),
                None => format!("{}; proving, {nodes} nodes", only.winner().title()),
            },
            (Activity::Computing, ..) => format!("{nodes} nodes of proofs"),
            _ => describe_state(job),
        });
        self.display(job.id, parts.join(", "), job.share_done().unwrap_or_default());
    }

    fn display(&mut self, id: u64, text: String, (done, units): (u64, u64)) {
        if std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|it| it != "dumb")
        {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_length(units.max(1));
            bar.set_position(done);
            bar.set_message(text);
        } else if self.started.elapsed() >= self.next_line {
            let elapsed = self.started.elapsed();
            self.next_line = elapsed + (elapsed / 2).clamp(FIRST_LINE, RAREST_LINES);
            note!("job {id}: {text}");
        }
    }

    fn pace(&mut self, tally: &Tally) -> String {
        let (at, units) = (Instant::now(), tally.units_done);
        let nodes: f64 = tally.nodes.parse().unwrap_or(0.0);
        self.samples.retain(|sample| sample.units <= units);
        if self.samples.back().is_none_or(|last| last.units < units) {
            self.samples.push_back(Sample { at, units, nodes });
            self.samples.drain(..self.samples.len().saturating_sub(SAMPLES));
        }
        let Some(first) = self.samples.front().filter(|first| first.units < units) else {
            return "computing".into();
        };
        let seconds = (at - first.at).as_secs_f64();
        let left =
            seconds * tally.units.saturating_sub(units) as f64 / (units - first.units) as f64;
        let left = Duration::try_from_secs_f64(left.ceil()).unwrap_or(Duration::MAX);
        let left =
            if left.as_secs() < 60 { format!("{} s", left.as_secs()) } else { duration(left) };
        // The parts of a count by sets stand for no number of nodes until all are in.
        match nodes > first.nodes {
            true => format!("{} nodes/s, {left} left", magnitude((nodes - first.nodes) / seconds)),
            false => format!("{left} left"),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:20} {wide_msg}");
    ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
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
    let (unit, worker) = (printable(&long.unit), printable(&long.worker));
    match worker.is_empty() {
        true => format!("{unit} waits for a worker with {}", mebibytes_up(long.memory)),
        false => format!("{} of {unit}, on {worker}", percent(long.millionths.into(), 1_000_000)),
    }
}
