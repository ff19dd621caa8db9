//! The files of an outside engine, by which one build of it is told from another.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

/// So much of each file is hashed.
const FINGERPRINTED_BYTES: u64 = 256 << 20;

/// Its inode and its birth; and only for a program its last change, as an engine may name its own log.
type Stamp = (u64, Option<SystemTime>, Option<SystemTime>);

fn stamp(file: &Path) -> Option<Stamp> {
    let facts = file.metadata().ok().filter(|it| it.is_file())?;
    let changed = facts.modified().ok().filter(|_| facts.mode() & 0o111 != 0);
    Some((facts.ino(), facts.created().ok(), changed))
}

/// The program, and each file that a word names, or the part of a word after `=`.
#[derive(Clone, Debug)]
pub(super) struct EngineFiles(Vec<(PathBuf, Stamp)>);

impl EngineFiles {
    pub(super) fn of(command: &[String], options: &[String]) -> EngineFiles {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let program = command.first().filter(|it| !it.contains('/')).and_then(|program| {
            std::env::split_paths(&path).map(|folder| folder.join(program)).find(|it| it.is_file())
        });
        let values = command.iter().chain(options).filter_map(|it| Some(it.split_once('=')?.1));
        let named = command.iter().map(String::as_str).chain(values).map(PathBuf::from);
        let stamped = |file: PathBuf| stamp(&file).map(|stamp| (file, stamp));
        EngineFiles(program.into_iter().chain(named).filter_map(stamped).collect())
    }

    pub(super) fn fingerprint(&self) -> String {
        let mut hash = Xxh3::new();
        for (file, _) in &self.0 {
            let _ = File::open(file)
                .and_then(|it| io::copy(&mut it.take(FINGERPRINTED_BYTES), &mut hash));
        }
        format!("{:016x}", hash.digest())
    }

    /// A file that has since been replaced or removed.
    pub(super) fn replaced(&self) -> Option<&Path> {
        self.0.iter().find(|(file, then)| stamp(file) != Some(*then)).map(|it| it.0.as_path())
    }
}
