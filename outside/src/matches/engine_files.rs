//! The files of an outside engine, by which one build of it is told from another.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

/// So much of each file is hashed.
const FINGERPRINTED_BYTES: u64 = 256 << 20;

/// What shows that a file has been replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    created: Option<SystemTime>,
    /// Only for a program, as an engine may name its own log.
    changed: Option<SystemTime>,
}

fn stamp(file: &Path) -> Option<Stamp> {
    let facts = file.metadata().ok().filter(|facts| facts.is_file())?;
    let changed = facts.modified().ok().filter(|_| facts.mode() & 0o111 != 0);
    Some(Stamp { inode: facts.ino(), created: facts.created().ok(), changed })
}

/// The program, and each file that a word names, or the part of a word after `=`.
#[derive(Clone, Debug)]
pub(super) struct EngineFiles(Vec<(PathBuf, Stamp)>);

impl EngineFiles {
    pub(super) fn of(command: &[String], options: &[String]) -> EngineFiles {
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
        EngineFiles(program.into_iter().chain(named).filter_map(stamped).collect())
    }

    pub(super) fn fingerprint(&self) -> String {
        let mut hash = Xxh3::new();
        for (file, _) in &self.0 {
            let _ = File::open(file)
                .and_then(|file| io::copy(&mut file.take(FINGERPRINTED_BYTES), &mut hash));
        }
        format!("{:016x}", hash.digest())
    }

    /// A file that has since been replaced or removed.
    pub(super) fn replaced(&self) -> Option<&Path> {
        self.0
            .iter()
            .find(|(file, then)| stamp(file) != Some(*then))
            .map(|(file, _)| file.as_path())
    }
}
