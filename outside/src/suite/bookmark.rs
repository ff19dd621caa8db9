//! The rows that an engine has got right, kept while its suite is unfinished. They are the engine's
//! word and no count of qfarm's, so they stay out of the store.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use qfarm_text::suite::Row;
use xxhash_rust::xxh3::xxh3_128;

use crate::counts::Engine;
use crate::engine_files::EngineFiles;

pub(super) struct Bookmark {
    path: PathBuf,
    /// The line of each row, as in its suite.
    file: File,
    passed: HashSet<usize>,
}

impl Bookmark {
    /// Other rows, another depth, another command or a changed file of the engine's have another.
    pub(super) fn open(
        folder: &Path,
        rows: &[Row],
        max_depth: u32,
        engine: &Engine,
    ) -> io::Result<Bookmark> {
        let words = engine.template.words();
        let files = EngineFiles::of(words, &[]).fingerprint();
        let all = format!(
            "{:?}",
            (std::env::current_dir()?, words, files, engine.notation, max_depth, rows)
        );
        let path = folder.join(format!("suite-{:032x}", xxh3_128(all.as_bytes())));
        fs::create_dir_all(folder)?;
        let file = File::options().create(true).append(true).open(&path)?;
        // A number that a crash has cut short lacks its full stop.
        let text = fs::read_to_string(&path)?;
        let passed = text.lines().filter_map(|line| line.strip_suffix('.')?.parse().ok()).collect();
        Ok(Bookmark { path, file, passed })
    }

    pub(super) fn has(&self, row: &Row) -> bool {
        self.passed.contains(&row.line)
    }

    /// On a full disk the row is only asked again.
    pub(super) fn add(&mut self, row: &Row) {
        let _ = self.file.write_all(format!("\n{}.", row.line).as_bytes());
    }

    pub(super) fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}
