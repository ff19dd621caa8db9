//! Lines to an engine that runs for a whole game, and its replies.

use std::collections::VecDeque;
use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use qfarm_engine::Control;
use qfarm_engine::play::{Fault, Turn};
use qfarm_proto::pb;
use qfarm_text::figures::duration;

use crate::process::{Event, Lines, Process, Stream, Supervisor};

/// How often the control is heeded, and how long an engine has to quit.
pub(super) const POLL: Duration = Duration::from_millis(50);
/// How long the last words of an engine that has gone may take.
const LAST_WORDS: Duration = Duration::from_millis(100);

/// How long a reply is waited for.
#[derive(Clone, Copy)]
pub(super) struct Wait<'a> {
    pub(super) patience: Duration,
    pub(super) control: &'a Control,
}

impl<'a> Wait<'a> {
    /// Until its clock has run out, or without one for its time-out.
    pub(super) fn for_move(
        settings: &pb::Contestant,
        turn: Turn<'_>,
        control: &'a Control,
    ) -> Wait<'a> {
        let timeout = Duration::from_millis(settings.timeout_ms);
        Wait { patience: turn.clock().map_or(timeout, |clock| clock.left + POLL), control }
    }
}

pub(super) struct Dialogue {
    process: Process,
    output: Lines,
    errors: Lines,
    /// Lines of its output that no question has looked at.
    unread: VecDeque<String>,
    /// The last line of its standard error that starts with `error`, or else the last.
    complaint: String,
    has_closed_output: bool,
    status: Option<ExitStatus>,
}

impl Dialogue {
    pub(super) fn start(command: Command, supervisor: &Supervisor) -> io::Result<Dialogue> {
        Ok(Dialogue {
            process: Process::start(command, Stdio::piped(), supervisor)?,
            output: Lines::default(),
            errors: Lines::default(),
            unread: VecDeque::new(),
            complaint: String::new(),
            has_closed_output: false,
            status: None,
        })
    }

    pub(super) fn tell(&self, line: &str) {
        self.process.tell(format!("{line}\n"));
    }

    /// Sends `line`, and returns what `reply` makes of the first line that it knows.
    pub(super) fn ask<T>(
        &mut self,
        line: &str,
        wait: Wait<'_>,
        mut reply: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, Fault> {
        let command = line.split_once(' ').map_or(line, |(command, _)| command);
        let mut left = wait.patience;
        self.tell(line);
        loop {
            let began = Instant::now();
            if let Some(reply) = self.find_reply(&mut reply) {
                return Ok(reply);
            }
            // A program that it has started may keep its output open past its end.
            if self.has_closed_output || self.status.is_some() {
                return self.last_words(&mut reply).ok_or_else(|| self.crash(command));
            }
            if left.is_zero() || !wait.control.proceed() {
                let patience = duration(wait.patience);
                return Err(Fault::Timeout(format!(
                    "it did not answer '{command}' within {patience}"
                )));
            }
            self.listen(Instant::now() + left.min(POLL));
            // A longer wait means that this process was suspended, which is not the engine's fault.
            left = left.saturating_sub(began.elapsed().min(2 * POLL));
        }
    }

    fn find_reply<T>(&mut self, mut reply: impl FnMut(&str) -> Option<T>) -> Option<T> {
        std::iter::from_fn(|| self.unread.pop_front()).find_map(|line| reply(&line))
    }

    fn last_words<T>(&mut self, mut reply: impl FnMut(&str) -> Option<T>) -> Option<T> {
        let deadline = Instant::now() + LAST_WORDS;
        while self.listen(deadline) {
            if let Some(reply) = self.find_reply(&mut reply) {
                return Some(reply);
            }
        }
        None
    }

    /// Takes in one event, and says whether there was one before `deadline`.
    fn listen(&mut self, deadline: Instant) -> bool {
        let Some(event) = self.process.next_event_before(deadline) else { return false };
        match event {
            Event::Printed(Stream::Output, bytes) => self.unread.extend(self.output.push(&bytes)),
            Event::Closed(Stream::Output) => {
                self.unread.extend(self.output.finish());
                self.has_closed_output = true;
            }
            Event::Printed(Stream::Errors, bytes) => {
                note_complaints(&mut self.complaint, self.errors.push(&bytes))
            }
            Event::Closed(Stream::Errors) => {
                note_complaints(&mut self.complaint, self.errors.finish())
            }
            Event::Ended(status, _) => self.status = Some(status),
        }
        true
    }

    fn crash(&self, command: &str) -> Fault {
        let end = match self.status {
            Some(status) => format!("it ended ({status})"),
            None => "it closed its output".to_owned(),
        };
        let colon = if self.complaint.is_empty() { "" } else { ": " };
        Fault::Crash(format!("{end} before it answered '{command}'{colon}{}", self.complaint))
    }
}

fn note_complaints(complaint: &mut String, lines: Vec<String>) {
    for line in lines {
        if line.starts_with("error") || !complaint.starts_with("error") {
            *complaint = line;
        }
    }
}

/// The engine gets a moment to quit before it is killed.
impl Drop for Dialogue {
    fn drop(&mut self) {
        self.tell("quit");
        let deadline = Instant::now() + POLL;
        while !self.has_closed_output && self.listen(deadline) {}
    }
}
