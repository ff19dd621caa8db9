use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use qfarm_engine::InstructionSet;
use qfarm_engine::network::Training;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PERFT_5: &str = "28837934502";
pub(crate) const PERFT_6: &str = "3257436276501";
pub(crate) const QFARM: &str = env!("CARGO_BIN_EXE_qfarm");
/// For a test that rests on a network's opinions, which the built-in one may change.
pub(crate) const FIRST_NETWORK: &str = "network-1-0a25e2464c95f5d5";
/// Only a test that is failing anyway waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(150);

/// A home and working directory of its own.
pub(crate) struct Sandbox {
    folder: TempDir,
    logs: AtomicU32,
}

pub(crate) fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        Sandbox { folder: TempDir::new().unwrap(), logs: AtomicU32::new(0) }
    }

    pub(crate) fn write_untrained_network(&self, name: &str, seed: u64) {
        let network = Training::new(None, 1, 0.001, seed, InstructionSet::best()).network();
        fs::write(self.path(name), network.to_bytes()).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Words split as in a shell. Leading `NAME=value` words set the environment.
    pub(crate) fn start(&self, line: &str) -> Process {
        let words = shlex::split(line).unwrap();
        let settings = words
            .iter()
            .map_while(|word| word.split_once('=').filter(|_| word.starts_with("QFARM_")));
        let mut command = Command::new(QFARM);
        command.env_clear().args(&words[settings.clone().count()..]).envs(settings);
        self.spawn(command)
    }

    pub(crate) fn spawn(&self, mut command: Command) -> Process {
        let number = self.logs.fetch_add(1, Ordering::Relaxed);
        let [out, err] = ["out", "err"].map(|kind| self.path(&format!("{number}.{kind}")));
        command.env("HOME", self.path("home")).current_dir(self.folder.path()).stdin(Stdio::null());
        command.stdout(File::create(&out).unwrap()).stderr(File::create(&err).unwrap());
        Process { child: command.spawn().unwrap(), out, err }
    }

    pub(crate) fn run(&self, line: &str) -> Ended {
        self.start(line).wait()
    }

    pub(crate) fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }

    /// A coordinator on the store `farm` and a free port.
    pub(crate) fn coordinator(&self, options: &str) -> Farm {
        let process = self.start(&coordinator_line("127.0.0.1:0", options));
        let url = process.log_after("listening on ");
        Farm { at: format!("--coordinator {url}"), url, options: options.to_owned(), process }
    }

    /// A worker of one thread that has joined.
    pub(crate) fn worker(&self, farm: &Farm, name: &str) -> Process {
        let worker = self.start(&format!("worker --threads 1 --name {name} {}", farm.at));
        worker.log_after("joined");
        worker
    }

    /// Waits until a job has at least so many units done, and returns how many.
    pub(crate) fn progress(&self, job: u64, place: &str, at_least: u64) -> u64 {
        eventually("progress", || {
            let shown = self.run(&format!("jobs show {job} --json {place}"));
            let done =
                (shown.status == Some(0)).then(|| shown.json()["tally"]["units_done"].as_u64());
            done.flatten().filter(|&done| done >= at_least)
        })
    }

    /// The entries of an export.
    pub(crate) fn export(&self, place: &str) -> Vec<Value> {
        let text = self.run(&format!("store export - {place}")).succeeded();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn coordinator_line(listen: &str, options: &str) -> String {
    format!("coordinator --store farm --listen {listen} --http 127.0.0.1:0 {options}")
}

pub(crate) struct Farm {
    pub(crate) process: Process,
    pub(crate) url: String,
    /// The option that names it.
    pub(crate) at: String,
    options: String,
}

impl Farm {
    /// `kill -9`, and the same command again. It does not wait for the new process.
    pub(crate) fn restart(&mut self, sandbox: &Sandbox) {
        self.process.kill();
        let listen = self.url.split_once("://").unwrap().1;
        self.process = sandbox.start(&coordinator_line(listen, &self.options));
    }
}

/// It is killed when it is dropped.
pub(crate) struct Process {
    child: Child,
    out: PathBuf,
    err: PathBuf,
}

impl Process {
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.err).unwrap()
    }

    /// Waits for `mark` on standard error, and returns the rest of its line.
    pub(crate) fn log_after(&self, mark: &str) -> String {
        eventually(mark, || Some(self.log().split_once(mark)?.1.split_once('\n')?.0.to_owned()))
    }

    /// Waits for the first line of its standard output.
    pub(crate) fn first_line(&self) -> String {
        let line = || Some(fs::read_to_string(&self.out).ok()?.split_once('\n')?.0.to_owned());
        eventually("a line", line)
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub(crate) fn wait(&mut self) -> Ended {
        let status = eventually("a process to end", || self.child.try_wait().unwrap()).code();
        let ended = Ended { status, out: fs::read_to_string(&self.out).unwrap(), err: self.log() };
        assert!(!ended.err.contains("panicked"), "{ended:?}");
        ended
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ended {
    /// Its standard output.
    #[track_caller]
    pub(crate) fn succeeded(&self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.out.clone()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.succeeded()).unwrap()
    }

    #[track_caller]
    pub(crate) fn counted(&self, nodes: &str) {
        assert_eq!(self.succeeded(), format!("Nodes searched: {nodes}\n"));
    }

    #[track_caller]
    pub(crate) fn refused(&self, status: i32, words: &str) {
        assert!(self.status == Some(status) && self.err.contains(words), "{words}: {self:?}");
    }
}

pub(crate) fn testdata(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(name)
}
