//! The program under observation: this build, or a released one.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::harness::{Ended, Process, QFARM, Sandbox};
use crate::http::Http;

pub(super) struct Program {
    binary: PathBuf,
    pub(super) sandbox: Sandbox,
}

impl Program {
    pub(super) fn current() -> Program {
        Program { binary: QFARM.into(), sandbox: Sandbox::new() }
    }

    /// Only when the lists are to be written anew.
    pub(super) fn release() -> Option<Program> {
        let binary = PathBuf::from(std::env::var_os("QFARM_RELEASE")?);
        assert!(binary.is_absolute(), "QFARM_RELEASE must be an absolute path");
        Some(Program { binary, sandbox: Sandbox::new() })
    }

    pub(super) fn start(&self, line: &str) -> Process {
        let mut command = Command::new(&self.binary);
        command.env_clear().args(shlex::split(line).unwrap());
        self.sandbox.spawn(command)
    }

    pub(super) fn run(&self, line: &str) -> Ended {
        self.start(line).wait()
    }

    #[track_caller]
    pub(super) fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }

    pub(super) fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.sandbox.path(file), content).unwrap();
    }

    pub(super) fn coordinator(&self) -> Coordinator {
        let addresses = "--listen 127.0.0.1:0 --http 127.0.0.1:0";
        let process = self.start(&format!("coordinator --store farm --spot-checks 0 {addresses}"));
        let url = process.log_after("listening on ");
        let http = Http::of(&process, "dashboard");
        Coordinator { at: format!("--coordinator {url}"), url, http, _process: process }
    }

    pub(super) fn worker(&self, coordinator: &Coordinator) -> Worker {
        let options = "--threads 1 --memory 256M --name node1 --http 127.0.0.1:0";
        let process = self.start(&format!("worker {options} {}", coordinator.at));
        process.log_after("joined");
        Worker { http: Http::of(&process, "health"), _process: process }
    }
}

pub(super) struct Coordinator {
    pub(super) url: String,
    /// The option that names it.
    pub(super) at: String,
    pub(super) http: Http,
    _process: Process,
}

pub(super) struct Worker {
    pub(super) http: Http,
    _process: Process,
}
