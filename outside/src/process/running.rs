//! One running program. Threads do all that could block, so that its caller waits only as long as it likes.

use std::io::{self, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, WaitIdStatus, waitid};
use wait4::Wait4;

use super::supervisor::Supervisor;

/// A program that has printed so many pieces that nobody has heard must wait.
const UNHEARD_PIECES: usize = 256;
const PIECE_BYTES: usize = 8 << 10;

/// Where a program prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Its standard output.
    Output,
    /// Its standard error.
    Errors,
}

/// Something that a program has done. Its end may be heard before the last that it printed.
#[derive(Debug)]
pub enum Event {
    /// A piece, which need not be a whole line.
    Printed(Stream, Vec<u8>),
    /// Nothing more will come there. A program that it has started may put this off past its own end.
    Closed(Stream),
    /// With how long it ran.
    Ended(ExitStatus, Duration),
}

/// It is killed when it is dropped.
pub struct Process {
    /// The program and the thread that waits for it, until it is killed.
    running: Option<(Child, JoinHandle<()>)>,
    supervisor: Supervisor,
    input: Sender<String>,
    /// `None` once nobody listens.
    events: Option<Receiver<Event>>,
}

impl Process {
    /// With `Stdio::piped()` for its `input`, it can be [told](Process::tell) things.
    pub fn start(
        mut command: Command,
        input: Stdio,
        supervisor: &Supervisor,
    ) -> io::Result<Process> {
        command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        let started = Instant::now();
        let mut child = supervisor.spawn(&mut command)?;

        let (heard, events) = mpsc::sync_channel(UNHEARD_PIECES);
        let waiter = await_end(Pid::from_child(&child), started, heard.clone());
        listen(child.stdout.take().expect("it is piped"), Stream::Output, heard.clone());
        listen(child.stderr.take().expect("it is piped"), Stream::Errors, heard);
        let (input, unsent) = mpsc::channel::<String>();
        if let Some(mut stdin) = child.stdin.take() {
            std::thread::spawn(move || {
                unsent.iter().try_for_each(|text| stdin.write_all(text.as_bytes()))
            });
        }
        Ok(Process {
            running: Some((child, waiter)),
            supervisor: supervisor.clone(),
            input,
            events: Some(events),
        })
    }

    /// Never waits. A program that has ended is noticed when its reply is due.
    pub fn tell(&self, text: String) {
        let _ = self.input.send(text);
    }

    /// The next event, or `None` if the program has ended and both of its streams are closed.
    pub fn next_event(&self) -> Option<Event> {
        self.events.as_ref()?.recv().ok()
    }

    /// The same, but also `None` from `deadline` on, however much the program prints.
    pub fn next_event_before(&self, deadline: Instant) -> Option<Event> {
        let left = deadline.checked_duration_since(Instant::now())?;
        self.events.as_ref()?.recv_timeout(left).ok()
    }

    /// Closes both streams, for a program that is to run on unheard.
    pub fn stop_listening(&mut self) {
        self.events = None;
    }

    /// Ends it without warning. The first call returns the most memory that it had, in bytes.
    pub fn kill(&mut self) -> Option<u64> {
        let (child, waiter) = self.running.take()?;
        self.supervisor.end(&child);
        // The waiter must be done with the id before the system may reuse it.
        self.stop_listening();
        let _ = waiter.join();
        Some(child.wait4().ok()?.rusage.maxrss)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn listen(mut pipe: impl Read + Send + 'static, stream: Stream, heard: SyncSender<Event>) {
    std::thread::spawn(move || {
        let mut piece = [0; PIECE_BYTES];
        loop {
            match pipe.read(&mut piece) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return heard.send(Event::Closed(stream)),
                Ok(length) => heard.send(Event::Printed(stream, piece[..length].to_vec()))?,
            }
        }
    });
}

/// It leaves the process unreaped, so that its id cannot pass to another before its group is killed.
fn await_end(id: Pid, started: Instant, heard: SyncSender<Event>) -> JoinHandle<()> {
    std::thread::spawn(move || {
        let wait = || waitid(WaitId::Pid(id), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        if let Ok(Some(status)) = rustix::io::retry_on_intr(wait) {
            let _ = heard.send(Event::Ended(exit_status(&status), started.elapsed()));
        }
    })
}

/// In the bits of `wait`: the code in the second byte, or the signal in the first, beside a flag for a core.
fn exit_status(status: &WaitIdStatus) -> ExitStatus {
    let code = status.exit_status().map_or(0, |code| code << 8);
    let signal = status.terminating_signal().unwrap_or(0);
    let core = if status.dumped() { 0x80 } else { 0 };
    ExitStatus::from_raw(code | signal | core)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, supervisor: &Supervisor) -> io::Result<Process> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        Process::start(command, Stdio::piped(), supervisor)
    }

    /// What it prints on either stream, and how it ends.
    fn hear_out(process: &Process) -> [String; 3] {
        let [mut output, mut errors, mut end] = [const { String::new() }; 3];
        while let Some(event) = process.next_event() {
            match event {
                Event::Printed(Stream::Output, bytes) => output += str::from_utf8(&bytes).unwrap(),
                Event::Printed(Stream::Errors, bytes) => errors += str::from_utf8(&bytes).unwrap(),
                Event::Closed(_) => {}
                Event::Ended(status, _) => end = status.to_string(),
            }
        }
        [output, errors, end]
    }

    #[test]
    fn a_program_is_told_heard_and_measured() {
        for supervisor in [Supervisor::default(), Supervisor::sharing_group()] {
            let mut process =
                shell("read word; echo $word; echo no >&2; exit 7", &supervisor).unwrap();
            process.tell("yes\n".into());
            assert_eq!(hear_out(&process), ["yes\n", "no\n", "exit status: 7"]);
            assert!(process.kill() > Some(0));
        }
    }

    #[test]
    fn the_supervisor_ends_children_too_and_starts_no_more() {
        let supervisor = Supervisor::default();
        let process = shell("sleep 999 & echo started; wait", &supervisor).unwrap();
        process.next_event();
        supervisor.end_all();
        // The streams close only once `sleep` has gone too.
        assert_eq!(hear_out(&process)[2], "signal: 9 (SIGKILL)");
        assert!(shell("true", &supervisor).is_err());
    }

    #[test]
    fn a_flood_outlasts_no_deadline_and_delays_no_end() {
        let process = shell("yes", &Supervisor::default()).unwrap();
        let deadline = Instant::now() + Duration::from_millis(20);
        while process.next_event_before(deadline).is_some() {}
        std::thread::sleep(Duration::from_millis(50));
    }
}
