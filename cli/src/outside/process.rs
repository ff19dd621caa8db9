//! One run of an outside engine, which may hang, crash, flood or leave children behind.

use std::process::Stdio;
use std::time::Duration;

use qfarm_proto::printable;
use qfarm_text::divide::Divide;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep_until};

use crate::error::{Error, Result};
use crate::output::duration;

const MAX_OUTPUT: usize = 16 << 20;
/// How long the output of a process that has ended may be kept open by one that it started.
const AFTERMATH: Duration = Duration::from_millis(500);
/// A message shows so many lines from each end of the output, of so many characters.
const SHOWN: (usize, usize) = (6, 160);

/// What an engine is asked.
pub(super) struct Call {
    pub(super) words: Vec<String>,
    /// For one that keeps running, and is ended once it has answered.
    pub(super) input: Option<String>,
    pub(super) has_moves: bool,
    pub(super) patience: Duration,
}

/// Ends an engine and all that it has started.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

impl Call {
    /// As a shell would take it.
    pub(super) fn command_line(&self) -> String {
        let words = shlex::try_join(self.words.iter().map(String::as_str)).unwrap_or_default();
        match &self.input {
            Some(input) => format!("printf '{}' | {words}", input.replace('\n', "\\n")),
            None => words,
        }
    }

    /// The counts on its standard output, or else on its standard error.
    pub(super) async fn run(&self) -> Result<Divide> {
        let mut streams = [Vec::new(), Vec::new()];
        let trouble = self.converse(&mut streams).await?;
        let [out, err] = streams.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let [mut divide, other] =
            [&out, &err].map(|text| Divide::read(if trouble.is_none() { text } else { "" }));
        if divide.lines.is_empty() {
            (divide.lines, divide.total) = (other.lines, divide.total.or(other.total));
        }
        let divide = Some(divide).filter(|it| it.total.is_some() || !it.lines.is_empty());
        let trouble = match (trouble, divide) {
            (None, Some(divide)) => return Ok(divide),
            (None, None) if !self.has_moves => return Ok(Divide::default()),
            (None, None) => {
                "printed no counts: lines like 'e2: 131' and a total are expected".into()
            }
            (Some(trouble), _) => trouble,
        };
        let command = self.command_line();
        Err(Error::Failed(format!(
            "the engine {trouble}\nCommand: {command}{}{}",
            quote("Its output", &out),
            if err.is_empty() { String::new() } else { quote("Its standard error", &err) }
        )))
    }

    /// Returns what went wrong, if anything did.
    async fn converse(&self, [out, err]: &mut [Vec<u8>; 2]) -> Result<Option<String>> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).process_group(0).kill_on_drop(true);
        command.stdin(if self.input.is_some() { Stdio::piped() } else { Stdio::null() });
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(|why| {
                Error::Usage(format!(
                    "cannot run the engine: {why}\nCommand: {}",
                    self.command_line()
                ))
            })?;
        let _group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));
        let (mut stdin, pipes) = (child.stdin.take(), child.stdout.take().zip(child.stderr.take()));
        let (mut stdout, mut stderr) =
            pipes.ok_or_else(|| Error::failed("the engine has no output"))?;

        let (mut deadline, mut status) = (Instant::now() + self.patience, None);
        let (mut unsent, mut is_open) = (self.input.as_deref().unwrap_or("").as_bytes(), [true; 2]);
        let (mut heard, mut lines_end, mut has_answered) = (Divide::default(), 0, false);
        while status.is_none() || is_open.contains(&true) {
            let send = async { stdin.as_mut()?.write(unsent).await.ok() };
            let (known, more) =
                (out.len(), |read: std::io::Result<usize>| read.is_ok_and(|it| it > 0));
            tokio::select! {
                read = stdout.read_buf(out), if is_open[0] => is_open[0] = more(read),
                read = stderr.read_buf(err), if is_open[1] => is_open[1] = more(read),
                sent = send, if !unsent.is_empty() => unsent = &unsent[sent.unwrap_or(unsent.len())..],
                ended = child.wait(), if status.is_none() => {
                    (status, deadline) = (Some(ended.map_err(Error::failed)?), Instant::now() + AFTERMATH);
                }
                () = sleep_until(deadline) => break,
            }
            if out.len() + err.len() > MAX_OUTPUT {
                return Ok(Some(format!("printed more than {} MiB", MAX_OUTPUT >> 20)));
            }
            let last_line = out[known..].iter().rposition(|&byte| byte == b'\n');
            if let Some(end) = last_line.filter(|_| self.input.is_some()).map(|at| known + at) {
                let new =
                    String::from_utf8_lossy(&out[std::mem::replace(&mut lines_end, end)..end]);
                new.lines().for_each(|line| heard.read_line(line));
                if heard.is_complete(self.has_moves) && !has_answered {
                    if !heard.lines.is_empty() || !self.has_moves {
                        return Ok(None);
                    }
                    // The lines may come after the total.
                    (has_answered, deadline) = (true, Instant::now() + AFTERMATH);
                }
            }
        }
        Ok(match status {
            None if has_answered => None,
            Some(status) if status.success() => None,
            Some(status) => Some(format!("crashed ({status})")),
            None if self.input.is_some() => Some(format!(
                "gave no total for 'go perft' within {}: if it is only slow, raise --timeout; if it \
                 takes arguments, write {{depth}} and {{moves}} in its command",
                duration(self.patience)
            )),
            None => Some(format!(
                "did not end within {}: if it is only slow, raise --timeout",
                duration(self.patience)
            )),
        })
    }
}

fn quote(heading: &str, output: &str) -> String {
    let (ends, count) = (SHOWN.0, output.lines().count());
    let shown = output.lines().enumerate().filter_map(|(at, line)| match at {
        _ if at < ends || at + ends >= count => {
            Some(printable(&line.chars().take(SHOWN.1).collect::<String>()))
        }
        _ => (at == ends).then(|| format!("… {} more lines", count - 2 * ends)),
    });
    let lines: String = shown.map(|line| format!("\n  {line}")).collect();
    format!("\n{heading}:{}", if count == 0 { " none" } else { &lines })
}
