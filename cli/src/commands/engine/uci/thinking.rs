//! A search or a count that runs while more commands are read.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use qfarm_engine::Control;
use qfarm_engine::perft::CountError;
use qfarm_engine::play::{Limits, Thinker};
use qfarm_engine::search::{GameOver, History, Line, Report, Score};
use qfarm_outside::counts::Counter;
use qfarm_proto::words;
use qfarm_rules::{Move, Position};

use super::go::Go;
use super::input::Input;
use crate::commands::engine::settings::{BookLine, Settings};
use crate::commands::engine::stdio::say;

pub(super) struct Thinking {
    control: Control,
    /// Dropped to let a search that is infinite, or that ponders, give its move.
    release: Option<Sender<()>>,
    pondering: Option<Pondering>,
    /// Dropped to end the thread that keeps the time after `ponderhit`.
    _timer: Option<Sender<()>>,
    is_count: bool,
    thread: JoinHandle<()>,
}

/// What holds once the opponent has played the expected move.
struct Pondering {
    time: Option<Limits>,
    is_infinite: bool,
    hit: Arc<OnceLock<Instant>>,
}

impl Thinking {
    pub(super) fn start(
        go: Go,
        history: History,
        settings: Settings,
        thinker: Arc<Mutex<Thinker>>,
    ) -> Thinking {
        let control = Control::new();
        let own_control = control.clone();
        let (release, released) = mpsc::channel::<()>();
        let is_count = go.perft.is_some();
        let release = (go.infinite || go.ponder && !is_count).then_some(release);
        let hit = Arc::new(OnceLock::new());
        let pondering = go.ponder.then(|| Pondering {
            time: go.time,
            is_infinite: go.infinite,
            hit: hit.clone(),
        });
        let thread = std::thread::spawn(move || match go.perft {
            Some(depth) => divide(history.position(), depth, &settings, &own_control),
            None => {
                let mut thinker = thinker.lock().unwrap_or_else(PoisonError::into_inner);
                let line = analyse(&go, &history, &settings, &mut thinker, &own_control, &hit);
                let _ = released.recv();
                say(match line[..] {
                    [] => "bestmove (none)".into(),
                    [best, reply, ..] if settings.ponders => {
                        format!("bestmove {best} ponder {reply}")
                    }
                    [best, ..] => format!("bestmove {best}"),
                });
            }
        });
        Thinking { control, release, pondering, _timer: None, is_count, thread }
    }

    /// The search goes on as its `go` said, with the clock starting now.
    pub(super) fn ponder_hit(&mut self) {
        let Some(Pondering { time, is_infinite, hit }) = self.pondering.take() else { return };
        hit.get_or_init(Instant::now);
        self.release.take_if(|_| !is_infinite);
        self._timer = time.map(|time| {
            let (timer, ended) = mpsc::channel::<()>();
            let control = self.control.clone();
            std::thread::spawn(move || {
                if ended.recv_timeout(time.time) == Err(RecvTimeoutError::Timeout) {
                    control.cancel();
                }
            });
            timer
        });
    }

    /// A script that asks for a count and then quits wants the count.
    fn is_ended_by(&self, command: &str) -> bool {
        command == "stop" || command == "quit" && !self.is_count
    }

    /// For `stop` and `quit`.
    pub(super) fn obey(self, command: &str) {
        if self.is_ended_by(command) {
            self.control.cancel();
        }
        self.finish();
    }

    /// Like [`Thinking::finish`], but a command further on in `input` may end it sooner.
    pub(super) fn wait(self, input: &mut Input) {
        while self.release.is_none() && !self.thread.is_finished() {
            if input.ahead().any(|command| self.is_ended_by(command)) {
                self.control.cancel();
                break;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        self.finish();
    }

    /// Waits for its end, unless it would have none.
    pub(super) fn finish(self) {
        if let Some(release) = self.release {
            self.control.cancel();
            drop(release);
        }
        let _ = self.thread.join();
    }
}

/// The book's line, or else the best of the last depth that was shown.
fn analyse(
    go: &Go,
    history: &History,
    settings: &Settings,
    thinker: &mut Thinker,
    control: &Control,
    ponder_hit: &OnceLock<Instant>,
) -> Vec<Move> {
    if let Some(winner) = history.position().winner() {
        say(format_args!("info string {}", GameOver(winner)));
    }
    let started = Instant::now();
    let mut limits = go.time.filter(|_| !go.ponder).unwrap_or_default();
    limits.depth = go.depth.unwrap_or(limits.depth);
    limits.nodes = go.nodes.unwrap_or(limits.nodes);
    let lines = settings.lines;
    let solved = settings.exact_scores(history.position(), &mut limits, control);
    // Whoever asks for an analysis wants the search.
    let is_for_play = !go.infinite && go.only.is_empty() && lines == 1;
    if let Some(line) = settings.book_line(history).filter(|_| is_for_play && solved.is_empty()) {
        return recite(line);
    }
    thinker.know(solved);
    let mut best = Vec::new();
    let thought = thinker.think_among(history, &go.only, (limits, lines), control, |report| {
        (1..)
            .zip(&report.lines)
            .for_each(|(rank, line)| tell(report, rank, line, started.elapsed()));
        best = report.lines.first().map_or(Vec::new(), |line| line.variation.clone());
        if go.time.zip(ponder_hit.get()).is_some_and(|(time, hit)| hit.elapsed() > time.soft_time) {
            control.cancel();
        }
    });
    if let Err(why) = thought {
        say(format_args!("info string error: {why}"));
    }
    best
}

fn recite(BookLine { variation, score, depth }: BookLine) -> Vec<Move> {
    say("info string from the book");
    say(format_args!(
        "info depth {depth} multipv 1 score {} nodes 0 nps 0 time 0 pv {}",
        spelt(score),
        words(&variation)
    ));
    variation
}

fn spelt(score: Score) -> String {
    match score.plies() {
        Some(plies) => format!("mate {}", plies.div_ceil(2) as i32 * score.value().signum()),
        None => format!("cp {}", score.value()),
    }
}

fn tell(report: &Report, rank: usize, line: &Line, time: Duration) {
    let score = spelt(line.score);
    let &Report { depth, nodes, .. } = report;
    let variation = words(&line.variation);
    let rate = (nodes as f64 / time.as_secs_f64()) as u64;
    let time = time.as_millis();
    say(format_args!(
        "info depth {depth} multipv {rank} score {score} nodes {nodes} nps {rate} time {time} pv {variation}"
    ));
}

fn divide(position: &Position, depth: u32, settings: &Settings, control: &Control) {
    let &Settings { memory, instructions, .. } = settings;
    let count = || -> Result<Vec<(Move, u128)>, Box<dyn std::error::Error + Send + Sync>> {
        let counter = Counter::new(memory, instructions)?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(settings.threads).build()?;
        Ok(threads.install(|| counter.divide(position, depth, control))?)
    };
    let total = count().and_then(|lines| {
        let total = lines
            .iter()
            .try_fold(u128::from(depth == 0), |total, &(_, nodes)| total.checked_add(nodes));
        lines.iter().for_each(|(mv, nodes)| say(format_args!("{mv}: {nodes}")));
        Ok(total.ok_or(CountError::Overflow)?)
    });
    match total {
        Ok(total) => say(format_args!("\nNodes searched: {total}")),
        Err(why) => say(format_args!("info string error: {why}")),
    }
}
