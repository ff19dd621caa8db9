//! One run of an engine that counts, and what to say when it goes wrong.

use std::process::Stdio;
use std::time::{Duration, Instant};

use qfarm_client::{Error, Result};
use qfarm_proto::printable;
use qfarm_text::decode;
use qfarm_text::divide::Divide;
use qfarm_text::figures::duration;

use crate::process::{Event, Lines, Process, Stream, Supervisor};
use crate::words::{command_of, quoted};

const MAX_OUTPUT: usize = 16 << 20;
/// How long more output is waited for, once an engine has ended or has given its total.
const AFTERMATH: Duration = Duration::from_millis(500);
/// A message shows so many lines from each end of the output.
const LINES_SHOWN: usize = 6;
const CHARACTERS_SHOWN: usize = 160;

/// What an engine is asked.
pub(super) struct Call {
    pub(super) words: Vec<String>,
    /// For one that keeps running, and is ended once it has answered.
    pub(super) input: Option<String>,
    pub(super) has_moves: bool,
}

/// All that an engine has printed.
#[derive(Default)]
struct Printed {
    output: Vec<u8>,
    errors: Vec<u8>,
}

impl Call {
    /// As a shell would take it.
    pub(super) fn command_line(&self) -> String {
        let words = quoted(&self.words);
        match &self.input {
            Some(input) => format!("printf '{}' | {words}", input.replace('\n', "\\n")),
            None => words,
        }
    }

    /// The engine's counts, if it gives them within `patience`.
    pub(super) async fn run(self, patience: Duration) -> Result<Divide> {
        Supervisor::default().run(move |supervisor| self.run_under(supervisor, patience)).await
    }

    fn run_under(&self, supervisor: &Supervisor, patience: Duration) -> Result<Divide> {
        let input = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        let process =
            Process::start(command_of(&self.words), input, supervisor).map_err(|why| {
                Error::Usage(format!(
                    "cannot run the engine: {why}\nCommand: {}",
                    self.command_line()
                ))
            })?;
        let mut printed = Printed::default();
        let heard = self.converse(process, patience, &mut printed);
        let output = decode(&printed.output);
        let errors = decode(&printed.errors);
        heard.and_then(|()| self.counts_in(&output, &errors)).map_err(|trouble| {
            Error::Failed(format!(
                "the engine {trouble}\nCommand: {}{}{}",
                self.command_line(),
                quote("Its output", &output),
                if errors.is_empty() {
                    String::new()
                } else {
                    quote("Its standard error", &errors)
                }
            ))
        })
    }

    /// Listens until the engine has ended or answered. An error is what it did instead.
    fn converse(
        &self,
        process: Process,
        patience: Duration,
        printed: &mut Printed,
    ) -> Result<(), String> {
        if let Some(input) = &self.input {
            process.tell(input.clone());
        }
        let mut deadline = Instant::now() + patience;
        let mut status = None;
        let mut lines = Lines::default();
        let mut heard = Divide::default();
        let mut has_answered = false;
        while let Some(event) = process.next_event_before(deadline) {
            match event {
                Event::Printed(Stream::Output, bytes) => {
                    if self.input.is_some() {
                        lines.push(&bytes).iter().for_each(|line| heard.read_line(line));
                    }
                    printed.output.extend(bytes);
                }
                Event::Printed(Stream::Errors, bytes) => printed.errors.extend(bytes),
                Event::Closed(_) => {}
                Event::Ended(ended, _) => {
                    status = Some(ended);
                    deadline = Instant::now() + AFTERMATH;
                }
            }
            if printed.output.len() + printed.errors.len() > MAX_OUTPUT {
                return Err(format!("printed more than {} MiB", MAX_OUTPUT >> 20));
            }
            if heard.is_complete(self.has_moves) && !has_answered {
                if !heard.lines.is_empty() || !self.has_moves {
                    return Ok(());
                }
                // The lines may come after the total.
                has_answered = true;
                deadline = Instant::now() + AFTERMATH;
            }
        }
        match status {
            None if has_answered => Ok(()),
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(format!("crashed ({status})")),
            None if self.input.is_some() => Err(format!(
                "gave no total for 'go perft' within {}: if it is only slow, raise --timeout; if it \
                 takes arguments, write {{depth}} and {{moves}} in its command",
                duration(patience)
            )),
            None => Err(format!(
                "did not end within {}: if it is only slow, raise --timeout",
                duration(patience)
            )),
        }
    }

    /// The counts on its standard output, or else on its standard error.
    fn counts_in(&self, output: &str, errors: &str) -> Result<Divide, String> {
        let mut divide = Divide::read(output);
        if divide.lines.is_empty() {
            let other = Divide::read(errors);
            divide.lines = other.lines;
            divide.total = divide.total.or(other.total);
        }
        if self.has_moves && divide.total.is_none() && divide.lines.is_empty() {
            return Err("printed no counts: lines like 'e2: 131' and a total are expected".into());
        }
        Ok(divide)
    }
}

fn quote(heading: &str, output: &str) -> String {
    let count = output.lines().count();
    let shown = output.lines().enumerate().filter_map(|(at, line)| {
        if at < LINES_SHOWN || at + LINES_SHOWN >= count {
            Some(printable(&line.chars().take(CHARACTERS_SHOWN).collect::<String>()))
        } else {
            (at == LINES_SHOWN).then(|| format!("… {} more lines", count - 2 * LINES_SHOWN))
        }
    });
    let lines: String = shown.map(|line| format!("\n  {line}")).collect();
    format!("\n{heading}:{}", if count == 0 { " none" } else { &lines })
}
