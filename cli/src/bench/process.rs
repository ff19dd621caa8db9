//! Starting, timing and ending the processes of a benchmark.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use qfarm_text::divide::Divide;
use wait4::Wait4;

use crate::error::{Error, Result};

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

/// This program, with none of the user's settings but the choice of instructions.
pub(super) fn qfarm<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().map_err(Error::failed)?);
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"QFARM_") && name != "QFARM_SIMD" {
            command.env_remove(name);
        }
    }
    command.args(arguments).stdin(Stdio::null());
    Ok(command)
}

/// Runs `command` to its end.
pub(super) async fn time(mut command: Command) -> Result<Run> {
    let name = command.get_program().display().to_string();
    let run = move || -> std::io::Result<Run> {
        // A file never fills up and stalls the process, as a pipe would.
        let mut log = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let started = Instant::now();
        let ended = command.spawn()?.wait4()?;
        let time = started.elapsed();
        let mut bytes = Vec::new();
        log.rewind()?;
        log.take(1 << 20).read_to_end(&mut bytes)?;
        let output = String::from_utf8_lossy(&bytes);
        let nodes = Divide::read(&output).total.filter(|_| ended.status.success());
        let nodes = nodes.and_then(|nodes| nodes.try_into().ok());
        let peak_bytes = Some(ended.rusage.maxrss);
        let json = output.find("\n{\n").and_then(|at| serde_json::from_str(&output[at..]).ok());
        Ok(Run { time, peak_bytes, nodes, json, output: qfarm_proto::printable(&output) })
    };
    let ran = tokio::task::spawn_blocking(run).await.map_err(Error::failed)?;
    ran.map_err(|why| Error::Failed(format!("cannot run {name}: {why}")))
}

/// Sends `input` to `command`, and returns what it prints up to its move or its end, and the time.
pub(super) async fn converse(mut command: Command, input: String) -> Result<(String, Duration)> {
    let name = command.get_program().display().to_string();
    let talk = move || -> std::io::Result<(String, Duration)> {
        let started = Instant::now();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut pipes, _process) =
            (child.stdin.take().zip(child.stdout.take()), Background(Some(child)));
        let (stdin, stdout) = pipes.as_mut().ok_or(std::io::ErrorKind::BrokenPipe)?;
        stdin.write_all(input.as_bytes())?;
        let lines = BufReader::new(stdout.take(64 << 20)).lines().map_while(Result::ok);
        let output = lines.take_while(|line| !line.starts_with("bestmove")).collect::<Vec<_>>();
        Ok((output.join("\n"), started.elapsed()))
    };
    let talked = tokio::task::spawn_blocking(talk).await.map_err(Error::failed)?;
    talked.map_err(|why| Error::Failed(format!("cannot run {name}: {why}")))
}

/// A process in the background, which ends with this.
pub(super) struct Background(Option<Child>);

impl Background {
    /// Starts `command`, and returns what follows `mark` in its log once that appears.
    pub(super) fn start(mut command: Command, mark: &str) -> Result<(Background, String)> {
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::failed)?;
        let (log, process) = (child.stderr.take(), Background(Some(child)));
        let mut last = String::new();
        // The log is closed from here on, which qfarm takes in its stride.
        for line in
            log.into_iter().flat_map(|log| BufReader::new(log).lines()).map_while(Result::ok)
        {
            match line.split_once(mark) {
                Some((_, rest)) => return Ok((process, rest.to_owned())),
                None => last = line,
            }
        }
        Err(Error::Failed(format!("a process of the benchmark did not start: {last}")))
    }

    /// A coordinator on loopback, and its URL.
    pub(super) fn coordinator(store: &Path, listen: &str) -> Result<(Background, String)> {
        let mut command =
            qfarm(["coordinator", "--listen", listen, "--http", "127.0.0.1:0", "--store"])?;
        command.arg(store);
        Background::start(command, "listening on ")
    }

    /// Kills the process without warning, and returns the most memory that it had.
    pub(super) fn kill(&mut self) -> Option<u64> {
        let mut child = self.0.take()?;
        child.kill().ok()?;
        Some(child.wait4().ok()?.rusage.maxrss)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.kill();
    }
}
