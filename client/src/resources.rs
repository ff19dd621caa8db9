//! What this machine has, and how much of it a farm may use.

use std::fs::DirBuilder;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;

use qfarm_engine::InstructionSet;
use qfarm_kinds::Host;
use qfarm_text::figures::mebibytes;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// For a machine whose own name will not do.
const UNNAMED: &str = "local";

/// What this machine computes with.
#[derive(Clone, Default)]
pub struct Resources {
    /// By default, one for each core.
    pub threads: Option<usize>,
    /// The most bytes for tables. By default, half of all.
    pub memory: Option<u64>,
    /// By default, the best that the processor has.
    pub instructions: Option<InstructionSet>,
    /// Where long units keep checkpoints. A local farm's default is in its store.
    pub scratch: Option<PathBuf>,
    /// The [location](qfarm_blobs::Blobs::location_of) for a local farm's blobs from now on.
    pub blobs: Option<String>,
}

impl Resources {
    /// A worker with all of them.
    pub fn worker(&self, name: String) -> qfarm_worker::Settings {
        let threads = self.threads.unwrap_or_else(cores);
        let mut settings = qfarm_worker::Settings::new(name, threads, memory_budget(self.memory));
        let equipment = &mut settings.equipment;
        equipment.instructions = self.instructions.unwrap_or(equipment.instructions);
        equipment.scratch.clone_from(&self.scratch);
        settings.is_measured = true;
        settings
    }

    /// The worker that computes with `host`, and takes no other units.
    pub fn host(&self, host: Arc<dyn Host>) -> qfarm_worker::Settings {
        let mut settings = self.worker(host_name());
        settings.equipment.host = Some(host);
        settings.ends_when_barred = true;
        settings
    }
}

/// This user's folder on this machine's own disk, as a home may be shared by many machines. `None`
/// if it cannot be made, or somebody else has made it.
pub fn default_scratch() -> Option<PathBuf> {
    // Unlike `/tmp`, it is on a disk, and outlasts a restart.
    let temporary = std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
    let user = rustix::process::geteuid().as_raw();
    let folder =
        PathBuf::from(temporary.unwrap_or("/var/tmp".into())).join(format!("qfarm-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    let facts = folder.symlink_metadata().ok()?;
    (facts.is_dir() && facts.uid() == user && facts.mode() & 0o022 == 0).then_some(folder)
}

/// Within this process's CPU quota and affinity.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What was asked for, as far as there is that much; otherwise half of what there is.
pub fn memory_budget(asked: Option<u64>) -> usize {
    let Some(limit) = memory_limit() else { return asked.unwrap_or(1 << 30) as usize };
    let most = limit / 4 * 3;
    let bytes = match asked {
        Some(asked) if asked > most => {
            tracing::warn!(
                "this process may have {}, so --memory is cut to {}",
                mebibytes(limit),
                mebibytes(most)
            );
            most
        }
        Some(asked) => asked,
        None => limit / 2,
    };
    usize::try_from(bytes).unwrap_or(usize::MAX / 4)
}

/// The machine's memory, or the limit of this process's cgroup if that is less.
fn memory_limit() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        Some(system.process(pid)?.cgroup_limits()?.total_memory)
    });
    [Some(system.total_memory()), cgroup].into_iter().flatten().filter(|&bytes| bytes > 0).min()
}

/// This machine's name, cut down to what a worker's name may hold.
pub fn host_name() -> String {
    let name = System::host_name().unwrap_or_else(|_| UNNAMED.into());
    let name: String =
        name.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c)).take(48).collect();
    if name.is_empty() || name == qfarm_coordinator::REFEREE { UNNAMED.into() } else { name }
}
