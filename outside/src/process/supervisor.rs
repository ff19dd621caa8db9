//! The processes that belong together, so that one thread can end those that others are waiting for.

use std::collections::HashSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qfarm_client::{Error, Result};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::undertaker;

/// By default each process leads a group of its own, and is ended with all that it has started.
#[derive(Clone, Debug, Default)]
pub struct Supervisor {
    shares_group: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    /// None has been reaped, so each id still names its process.
    processes: HashSet<Pid>,
    has_ended: bool,
}

impl Supervisor {
    /// For trusted programs, which stay in this process's group and so get its terminal's signals.
    pub fn sharing_group() -> Supervisor {
        Supervisor { shares_group: true, ..Supervisor::default() }
    }

    /// Runs `work` on a thread that may block. If the wait for it is dropped, its processes are ended.
    pub async fn run<T: Send + 'static>(
        self,
        work: impl FnOnce(&Supervisor) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _ending = EndOnDrop(self.clone());
        tokio::task::spawn_blocking(move || work(&self)).await.map_err(Error::failed)?
    }

    /// Kills every process, and starts no more.
    pub fn end_all(&self) {
        let mut state = self.state();
        state.has_ended = true;
        state.processes.drain().for_each(|id| self.kill(id));
    }

    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        if !self.shares_group {
            command.process_group(0);
        }
        // The lock is held throughout, so that `end_all` cannot miss a process that is just starting.
        let mut state = self.state();
        if state.has_ended {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let child = command.spawn()?;
        state.processes.insert(Pid::from_child(&child));
        if !self.shares_group {
            undertaker::watch(Pid::from_child(&child));
        }
        Ok(child)
    }

    /// After this, `child` may be reaped.
    pub(super) fn end(&self, child: &Child) {
        let id = Pid::from_child(child);
        if self.state().processes.remove(&id) {
            self.kill(id);
        }
    }

    /// The process, and the group that it leads if there is one.
    fn kill(&self, id: Pid) {
        let _ = kill_process_group(id, Signal::KILL);
        let _ = kill_process(id, Signal::KILL);
        if !self.shares_group {
            undertaker::forget(id);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct EndOnDrop(Supervisor);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.end_all();
    }
}
