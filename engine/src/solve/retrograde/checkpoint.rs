//! Keeping a pass on disk, so that a restart carries on from there.
//!
//! A file is some slices of bytes end to end, and their 128-bit hash. It is written beside the last
//! one and takes its name only when whole. One that does not match its hash is ignored.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempPath};
use xxhash_rust::xxh3::Xxh3;

use crate::Control;

/// Part of every file's name. It must change with the order of ranks, bits, tables or watched states.
const VERSION: u32 = 1;
/// What the disk is taken to write in a second, until it has been timed on a file that is this large.
const FIRST_SPEED: f64 = 1e9;
const TIMED_BYTES: usize = 32 << 20;
/// Between blocks, a long write shows that it is getting on, and can be cancelled.
const BLOCK: usize = 16 << 20;

pub(super) struct Checkpoint {
    path: PathBuf,
    last: Instant,
    bytes_per_second: f64,
}

impl Checkpoint {
    /// The file in `folder` for the pass that `name` stands for.
    pub(super) fn new(folder: &Path, name: &str) -> Checkpoint {
        let path = folder.join(format!("{name}.layers-{VERSION}"));
        Checkpoint { path, last: Instant::now(), bytes_per_second: FIRST_SPEED }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// When the work since the last checkpoint is worth writing so many bytes: after `least`, and after
    /// `times` as long as the writing takes.
    pub(super) fn due(&self, bytes: usize, (least, times): (Duration, f64)) -> Instant {
        self.last + least.max(Duration::from_secs_f64(times * bytes as f64 / self.bytes_per_second))
    }

    pub(super) fn save(&mut self, slices: &[&[u8]], control: &Control) -> io::Result<()> {
        let began = Instant::now();
        let saved = self.write(slices, control);
        let bytes: usize = slices.iter().map(|slice| slice.len()).sum();
        if saved.is_ok() && bytes >= TIMED_BYTES {
            self.bytes_per_second = bytes as f64 / began.elapsed().as_secs_f64();
        }
        self.last = Instant::now();
        saved
    }

    fn write(&self, slices: &[&[u8]], control: &Control) -> io::Result<()> {
        let mut file = self.begin()?;
        let mut hash = Xxh3::new();
        for (number, block) in slices.iter().flat_map(|slice| slice.chunks(BLOCK)).enumerate() {
            if !control.proceed() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            hash.update(block);
            file.as_file_mut().write_all(block)?;
            // One sync of gigabytes would look like a stall.
            if number % 16 == 15 {
                file.as_file().sync_data()?;
            }
        }
        file.as_file_mut().write_all(&hash.digest128().to_le_bytes())?;
        file.as_file().sync_data()?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// An empty file to write in, which is removed unless it is persisted.
    fn begin(&self) -> io::Result<NamedTempFile> {
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let path = self.unfinished();
        let file = File::options().create(true).write(true).truncate(false).open(&path)?;
        // Another process that shares the folder may be saving the same pass.
        file.try_lock()?;
        let file = NamedTempFile::from_parts(file, TempPath::try_from_path(path)?);
        file.as_file().set_len(0)?;
        Ok(file)
    }

    /// The name is fixed, so that the next save reclaims the gigabytes that a killed one has left.
    fn unfinished(&self) -> PathBuf {
        self.path.with_extension("part")
    }

    /// `None` if there is no file.
    pub(super) fn open(&self) -> Option<Saved> {
        Some(Saved { file: File::open(&self.path).ok()?, hash: Xxh3::new() })
    }

    pub(super) fn remove(&self) {
        for path in [&self.path, &self.unfinished()] {
            let _ = fs::remove_file(path);
        }
    }
}

/// A checkpoint that is being read. Nothing from it may be used until it [is intact](Saved::is_intact).
pub(super) struct Saved {
    file: File,
    hash: Xxh3,
}

impl Saved {
    pub(super) fn read(&mut self, slice: &mut [u8], control: &Control) -> Option<()> {
        for block in slice.chunks_mut(BLOCK) {
            self.file.read_exact(block).ok().filter(|()| control.proceed())?;
            self.hash.update(block);
        }
        Some(())
    }

    pub(super) fn is_intact(&mut self) -> bool {
        let mut hash = [0; 16];
        self.file.read_exact(&mut hash).is_ok() && hash == self.hash.digest128().to_le_bytes()
    }
}
