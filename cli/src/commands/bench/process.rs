//! Starting, timing and ending the processes of a benchmark.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use qfarm_client::{Error, Result};
use qfarm_outside::process::{Event, Lines, Process, Stream, Supervisor};
use qfarm_proto::printable;
use qfarm_text::decode;
use qfarm_text::divide::Divide;

const BYTES_KEPT: usize = 1 << 20;
const LINES_KEPT: usize = 100_000;
/// How long the output of a process that has ended is waited for.
const AFTERMATH: Duration = Duration::from_millis(500);

/// What one process, or several in turn, took and found.
#[derive(Clone, Default)]
pub(super) struct Run {
    pub(super) time: Duration,
    pub(super) peak_bytes: Option<u64>,
    /// `None` if it failed or printed no total.
    pub(super) nodes: Option<u128>,
    /// The document that it ended with, if it printed one.
    pub(super) json: Option<serde_json::Value>,
    /// The start of what it printed.
    pub(super) output: String,
}

impl Run {
    /// Makes it a figure for both runs, one after the other.
    pub(super) fn add(&mut self, next: Run) {
        self.time += next.time;
        self.peak_bytes = self.peak_bytes.max(next.peak_bytes);
        self.nodes = Some(self.nodes.unwrap_or(0) + next.nodes.unwrap_or(0));
    }
}

/// This program, as by [`build_at`].
pub(super) fn qfarm<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Command> {
    Ok(build_at(&std::env::current_exe().map_err(Error::failed)?, arguments))
}

/// A build of qfarm, with none of the user's settings but the choice of instructions.
pub(super) fn build_at<'a>(
    program: &Path,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"QFARM_") && name != "QFARM_SIMD" {
            command.env_remove(name);
        }
    }
    command.args(arguments);
    command
}

fn start(command: Command, input: Stdio, supervisor: &Supervisor) -> Result<Process> {
    let name = command.get_program().display().to_string();
    Process::start(command, input, supervisor)
        .map_err(|why| Error::Failed(format!("cannot run {name}: {why}")))
}

/// Runs `command` to its end.
pub(super) async fn time(command: Command) -> Result<Run> {
    let run = move |supervisor: &Supervisor| {
        let mut process = start(command, Stdio::null(), supervisor)?;
        let mut printed = Printed::default();
        let (status, time) = loop {
            match process.next_event().ok_or_else(|| Error::failed("a process was lost"))? {
                Event::Ended(status, time) => break (status, time),
                event => printed.keep(event),
            }
        };
        let deadline = Instant::now() + AFTERMATH;
        while let Some(event) = process.next_event_before(deadline) {
            printed.keep(event);
        }

        let output = decode(&printed.output);
        let all = format!("{}{output}", decode(&printed.errors));
        let total = Divide::read(&all).total.filter(|_| status.success());
        Ok(Run {
            time,
            peak_bytes: process.kill(),
            nodes: total.and_then(|nodes| nodes.try_into().ok()),
            json: serde_json::from_str(&output).ok(),
            output: printable(&all),
        })
    };
    Supervisor::sharing_group().run(run).await
}

/// The start of each stream.
#[derive(Default)]
struct Printed {
    output: Vec<u8>,
    errors: Vec<u8>,
}

impl Printed {
    fn keep(&mut self, event: Event) {
        let Event::Printed(stream, bytes) = event else { return };
        let kept = match stream {
            Stream::Output => &mut self.output,
            Stream::Errors => &mut self.errors,
        };
        if kept.len() < BYTES_KEPT {
            kept.extend(bytes);
        }
    }
}

/// Sends `input` to an engine, and returns what it prints up to its move or its end.
pub(super) async fn converse(command: Command, input: String) -> Result<String> {
    let talk = move |supervisor: &Supervisor| {
        let process = start(command, Stdio::piped(), supervisor)?;
        process.tell(input);
        let lines = lines_of(&process, Stream::Output).take(LINES_KEPT);
        Ok(Vec::from_iter(lines.take_while(|line| !line.starts_with("bestmove"))).join("\n"))
    };
    Supervisor::sharing_group().run(talk).await
}

/// Until the stream is closed.
fn lines_of(process: &Process, wanted: Stream) -> impl Iterator<Item = String> {
    let mut lines = Lines::default();
    let events = std::iter::from_fn(|| process.next_event());
    let pieces = events.map_while(move |event| match event {
        Event::Printed(stream, bytes) if stream == wanted => Some(lines.push(&bytes)),
        Event::Closed(stream) if stream == wanted => None,
        Event::Printed(..) | Event::Closed(_) | Event::Ended(..) => Some(Vec::new()),
    });
    pieces.flatten()
}

/// A process in the background, which ends with this.
pub(super) struct Background {
    pub(super) process: Process,
    /// What followed the mark in its log.
    pub(super) announced: String,
}

impl Background {
    /// Starts `command`, and waits for `mark` in its log.
    pub(super) fn start(command: Command, mark: &str) -> Result<Background> {
        let mut process = start(command, Stdio::null(), &Supervisor::sharing_group())?;
        let mut last = String::new();
        let announced = lines_of(&process, Stream::Errors).find_map(|line| {
            last = line;
            last.split_once(mark).map(|(_, rest)| rest.to_owned())
        });
        let announced = announced.ok_or_else(|| {
            Error::Failed(format!("a process of the benchmark did not start: {last}"))
        })?;
        // qfarm takes a closed log in its stride.
        process.stop_listening();
        Ok(Background { process, announced })
    }

    /// A coordinator on loopback, which announces its URL.
    pub(super) fn coordinator(store: &Path, listen: &str) -> Result<Background> {
        Background::coordinator_with(store, listen, None)
    }

    /// The same with a folder of `blobs` that its workers share.
    pub(super) fn coordinator_with(
        store: &Path,
        listen: &str,
        blobs: Option<&Path>,
    ) -> Result<Background> {
        let mut command =
            qfarm(["coordinator", "--listen", listen, "--http", "127.0.0.1:0", "--store"])?;
        command.arg(store);
        if let Some(blobs) = blobs {
            command.arg("--blobs").arg(blobs);
        }
        Background::start(command, "listening on ")
    }
}
