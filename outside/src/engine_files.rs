//! The files of an outside engine, by which one build of it is told from another.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

/// So much of each file is hashed.
const FINGERPRINTED_BYTES: u64 = 256 << 20;

/// A file that ends so is code, which its engine never writes, or a log, which it need not have written yet.
const CODE: [&str; 10] = ["py", "sh", "js", "mjs", "ts", "jar", "rb", "pl", "lua", "dll"];
const LOGS: [&str; 2] = ["log", "trace"];

fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension()
        .is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// What shows that a file has been written to.
fn state(file: &Path) -> Option<(u64, u64, SystemTime)> {
    let facts = file.metadata().ok()?;
    Some((facts.ino(), facts.len(), facts.modified().ok()?))
}

/// What shows that a file has been replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    created: Option<SystemTime>,
    /// Only for a program, as an engine may write to any other file.
    changed: Option<SystemTime>,
}

fn stamp(file: &Path) -> Option<Stamp> {
    let facts = file.metadata().ok().filter(|facts| facts.is_file())?;
    let changed = facts.modified().ok().filter(|_| facts.mode() & 0o111 != 0);
    Some(Stamp { inode: facts.ino(), created: facts.created().ok(), changed })
}

/// The program, and each file that a word names, or the part of a word after `=`; but not the logs.
#[derive(Clone, Debug)]
pub(crate) struct EngineFiles(Vec<(PathBuf, Stamp)>);

impl EngineFiles {
    pub(crate) fn of(command: &[String], options: &[String]) -> EngineFiles {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let program =
            command.first().filter(|program| !program.contains('/')).and_then(|program| {
                std::env::split_paths(&path)
                    .map(|folder| folder.join(program))
                    .find(|file| file.is_file())
            });
        let values = command
            .iter()
            .chain(options)
            .filter_map(|word| word.split_once('=').map(|(_, value)| value));
        let named = command.iter().map(String::as_str).chain(values).map(PathBuf::from);
        let stamped = |file: PathBuf| stamp(&file).map(|stamp| (file, stamp));
        EngineFiles(
            program
                .into_iter()
                .chain(named)
                .filter(|file| !has_ending(file, &LOGS))
                .filter_map(stamped)
                .collect(),
        )
    }

    /// Whether any is neither a program nor code, and so may be one that the engine writes.
    pub(crate) fn may_have_output(&self) -> bool {
        self.0.iter().any(|(file, stamp)| stamp.changed.is_none() && !has_ending(file, &CODE))
    }

    /// Leaves out those that change during `trial`: they are the engine's output, and no part of it.
    pub(crate) fn without_output<T>(&mut self, trial: impl FnOnce() -> T) -> T {
        let mut before = Vec::from_iter(self.0.iter().map(|(file, _)| state(file))).into_iter();
        let result = trial();
        self.0
            .retain(|(file, stamp)| before.next() == Some(state(file)) || stamp.changed.is_some());
        result
    }

    pub(crate) fn fingerprint(&self) -> String {
        let mut hash = Xxh3::new();
        for (file, _) in &self.0 {
            let _ = File::open(file)
                .and_then(|file| io::copy(&mut file.take(FINGERPRINTED_BYTES), &mut hash));
        }
        format!("{:016x}", hash.digest())
    }

    /// A file that has since been replaced or removed.
    pub(crate) fn replaced(&self) -> Option<&Path> {
        self.0
            .iter()
            .find(|(file, then)| stamp(file) != Some(*then))
            .map(|(file, _)| file.as_path())
    }
}
