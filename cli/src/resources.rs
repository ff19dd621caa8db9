//! What this machine has, and how much of it a command may use.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use qfarm_engine::InstructionSet;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::output::mebibytes;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "This machine")]
pub(crate) struct Resources {
    /// How many threads compute [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    #[arg(allow_negative_numbers = true)]
    threads: Option<u16>,
    /// The most memory for tables, such as 512M or 4G, taken as needed [default: half of all]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) memory: Option<u64>,
    /// Vector instructions: auto, portable, sse2, sse4.2, avx2, avx512 or neon [default: auto]
    #[arg(long, value_name = "NAME", env = "QFARM_SIMD")]
    simd: Option<InstructionSet>,
    /// Where retrograde solves keep checkpoints [default: in the store; a worker's cache directory]
    #[arg(long, value_name = "DIR", env = "QFARM_SCRATCH")]
    scratch: Option<PathBuf>,
}

impl Resources {
    pub(crate) fn limits_given(&self) -> bool {
        self.threads.is_some() || self.memory.is_some()
    }

    pub(crate) fn worker(&self, name: String) -> qfarm_worker::Settings {
        let threads = self.threads.map_or_else(cores, usize::from);
        let mut settings = qfarm_worker::Settings::new(name, threads, memory_budget(self.memory));
        settings.instructions = self.simd.unwrap_or(settings.instructions);
        (settings.scratch, settings.is_measured) = (self.scratch.clone(), true);
        settings
    }

    /// The worker that plays the games of outside engines.
    pub(crate) fn host(&self, host: Arc<dyn qfarm_worker::Host>) -> qfarm_worker::Settings {
        let mut settings = self.worker(host_name());
        (settings.host, settings.ends_when_barred) = (Some(host), true);
        settings
    }
}

/// Within this process's CPU quota and affinity.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What was asked for, as far as there is that much; otherwise half of what there is.
pub(crate) fn memory_budget(asked: Option<u64>) -> usize {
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
pub(crate) fn host_name() -> String {
    let name = System::host_name().unwrap_or_default();
    let name: String =
        name.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_.".contains(c)).take(48).collect();
    if name.is_empty() || name == qfarm_coordinator::REFEREE { "local".into() } else { name }
}

/// Reads `512M`, `1.5G`, `4 GiB`, or a large number of bytes. Prefixes are powers of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let prefix = unit.strip_suffix("IB").or(unit.strip_suffix(['B', 'I'])).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == prefix);
    match (number.trim().parse::<f64>(), power) {
        (Ok(1.0..1e6), _) if unit.is_empty() => {
            Err(format!("give a unit, such as {text}M or {text}B"))
        }
        (Ok(number @ 0.0..), Some(power)) => Ok((number * 1024_f64.powi(power as i32)) as u64),
        _ => Err("a size is like 512M or 4G".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes() {
        for text in ["1536M", "1.5g", "1.5 GiB", "1536MB", "1536Mi", "1610612736"] {
            assert_eq!(parse_size(text), Ok(3 << 29), "{text}");
        }
        for text in ["", "M", "-1G", "4X", "1e3", "nan", "512", "1,5G"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }
}
