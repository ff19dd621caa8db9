//! An outside engine that runs for a whole game. It may hang, crash, flood, or not read its input.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use qfarm_engine::Control;
use qfarm_engine::play::Fault;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::output::duration;

/// A longer line is read as several.
const LINE_BYTES: u64 = 64 << 10;
/// An engine that has written so many lines that nobody has read must wait.
const UNREAD_LINES: usize = 256;
/// How often the control is heeded and the process looked at; and how long its last words may take.
const POLL: Duration = Duration::from_millis(50);

/// The process groups of the engines that are running.
#[derive(Clone, Debug, Default)]
pub(super) struct Groups(Arc<Mutex<HashSet<Pid>>>);

impl Groups {
    fn all(&self) -> MutexGuard<'_, HashSet<Pid>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn end_all(&self) {
        for group in self.all().drain() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

pub(super) struct Child {
    process: std::process::Child,
    input: Sender<String>,
    output: Receiver<String>,
    /// The last line of its standard error that starts with `error`, or else the last.
    complaint: Arc<Mutex<String>>,
    groups: Groups,
}

fn lines_of(stream: Option<impl Read>) -> impl Iterator<Item = String> {
    let mut stream = stream.map(BufReader::new);
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = stream.as_mut()?.take(LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        (length > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
    });
    lines.filter(|line| !line.is_empty())
}

impl Child {
    pub(super) fn start(mut command: Command, groups: &Groups) -> io::Result<Child> {
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = command.spawn()?;
        groups.all().insert(Pid::from_child(&process));
        let (stdin, stdout, stderr) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let ((input, unsent), (heard, output)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(UNREAD_LINES));
        let complaint = Arc::new(Mutex::new(String::new()));
        let last = complaint.clone();
        std::thread::spawn(move || {
            let mut stdin = stdin?;
            unsent.into_iter().try_for_each(|line| stdin.write_all(line.as_bytes())).ok()
        });
        std::thread::spawn(move || lines_of(stdout).try_for_each(|line| heard.send(line)));
        std::thread::spawn(move || {
            for line in lines_of(stderr) {
                let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
                if line.starts_with("error") || !last.starts_with("error") {
                    *last = line;
                }
            }
        });
        Ok(Child { process, input, output, complaint, groups: groups.clone() })
    }

    /// An engine that has ended is noticed when its reply is due.
    pub(super) fn tell(&self, line: &str) {
        let _ = self.input.send(format!("{line}\n"));
    }

    /// Sends `line`, and returns what `reply` makes of the first line that it knows.
    pub(super) fn ask<T>(
        &mut self,
        line: &str,
        (patience, control): (Duration, &Control),
        reply: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Fault> {
        let command = line.split(' ').next().unwrap_or_default();
        let (mut left, mut last) = (patience, Instant::now());
        self.tell(line);
        while !left.is_zero() && control.proceed() {
            let is_gone = match self.output.recv_timeout(left.min(POLL)) {
                Ok(line) => match reply(&line) {
                    Some(reply) => return Ok(reply),
                    None => false,
                },
                Err(RecvTimeoutError::Disconnected) => true,
                // A program that it has started may keep its output open.
                Err(RecvTimeoutError::Timeout) => {
                    self.process.try_wait().is_ok_and(|it| it.is_some())
                }
            };
            if is_gone {
                std::thread::sleep(POLL);
                let last_words =
                    self.output.try_iter().take(UNREAD_LINES).find_map(|it| reply(&it));
                return last_words.ok_or_else(|| self.crash(command));
            }
            // A longer wait means that this process was suspended, which is not the engine's fault.
            let now = Instant::now();
            (left, last) = (left.saturating_sub((now - last).min(2 * POLL)), now);
        }
        Err(Fault::Timeout(format!("it did not answer '{command}' within {}", duration(patience))))
    }

    fn crash(&mut self, command: &str) -> Fault {
        let end = match self.process.try_wait() {
            Ok(Some(status)) => format!("it ended ({status})"),
            _ => "it closed its output".to_owned(),
        };
        let complaint = self.complaint.lock().unwrap_or_else(PoisonError::into_inner);
        let complaint = if complaint.is_empty() { String::new() } else { format!(": {complaint}") };
        Fault::Crash(format!("{end} before it answered '{command}'{complaint}"))
    }
}

/// It gets a moment to quit, and then it ends with all that it has started.
impl Drop for Child {
    fn drop(&mut self) {
        self.tell("quit");
        let told = Instant::now();
        while told.elapsed() < POLL && self.output.recv_timeout(POLL).is_ok() {}
        let group = Pid::from_child(&self.process);
        if self.groups.all().remove(&group) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = (self.process.kill(), self.process.wait());
    }
}
