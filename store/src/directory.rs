//! A store's folder: its format file, its lock, and its generations of the database.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use crate::{FORMAT, StoreError};

const FORMAT_FILE: &str = "qfarm-format";
const FORMAT_PREFIX: &str = "qfarm store format ";
const LOCK_FILE: &str = "qfarm-lock";
const PRIVATE: &str = "qfarm-private";
const GENERATION_PREFIX: &str = "qfarm-db-";
/// A generation counts only once this is in it, so a kill while one is being made does no harm.
const COMPLETE_MARK: &str = "complete";

/// Where the process that holds the store at `path` serves other commands of the same user.
pub fn socket_path(path: &Path) -> PathBuf {
    path.join(PRIVATE).join("socket")
}

/// Where the files of the books in the store at `path` are.
pub fn books_folder(path: &Path) -> PathBuf {
    path.join("books")
}

/// Where the blobs of the store at `path` are, unless it is told of another place.
pub fn blobs_folder(path: &Path) -> PathBuf {
    path.join("blobs")
}

/// A store's folder, locked for as long as this lives.
pub(crate) struct Directory {
    path: PathBuf,
    format: AtomicU32,
    _lock: File,
}

impl Directory {
    pub(crate) fn open(path: &Path) -> Result<Directory, StoreError> {
        let io = |cause| StoreError::Io { path: path.to_owned(), cause };
        // Before anything is written, so that a store that is refused is untouched.
        format_of(path)?;
        fs::create_dir_all(path).map_err(io)?;
        let options = File::options().create(true).truncate(false).write(true).clone();
        let mut lock = options.open(path.join(LOCK_FILE)).map_err(io)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(io(cause)),
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(path.join(LOCK_FILE)).unwrap_or_default();
                let holder = qfarm_proto::printable(holder.trim());
                return Err(StoreError::Held { path: path.to_owned(), holder });
            }
        }
        // Only a courtesy to whoever finds the store held: a full disk must not stop a read.
        let _ = writeln!(lock, "process {:<10}", std::process::id());
        let format = match format_of(path)? {
            Some(format) => format as u32,
            None => write_format(path).map(|()| FORMAT).map_err(io)?,
        };
        let private = path.join(PRIVATE);
        DirBuilder::new().recursive(true).mode(0o700).create(&private).map_err(io)?;
        if fs::metadata(&private).map_err(io)?.permissions().mode() & 0o077 != 0 {
            fs::set_permissions(&private, fs::Permissions::from_mode(0o700)).map_err(io)?;
        }
        Ok(Directory { path: path.to_owned(), format: format.into(), _lock: lock })
    }

    pub(crate) fn format(&self) -> u32 {
        self.format.load(SeqCst)
    }

    /// Must come before any change to the records. Those of every earlier format read as they are.
    /// The new number keeps earlier releases, which would take the newer records for damage, away.
    pub(crate) fn raise_format(&self) -> io::Result<()> {
        let format = self.format();
        if format < FORMAT {
            write_format(&self.path)?;
            self.format.store(FORMAT, SeqCst);
            self.hand_back();
            tracing::warn!(
                "the store {} is raised from format {format} to {FORMAT}, which earlier releases cannot open",
                self.path.display()
            );
        }
        Ok(())
    }

    /// Must follow the making of any file.
    pub(crate) fn hand_back(&self) {
        if let Err(why) = crate::owner::hand_back(&self.path) {
            tracing::warn!("cannot give the files of {} to its owner: {why}", self.path.display());
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The newest complete generation, made ready to open.
    pub(crate) fn current(&self) -> io::Result<Option<PathBuf>> {
        let mut all = generations(&self.path)?.into_iter().map(|(_, path)| path);
        let current = all.rfind(|path| path.join(COMPLETE_MARK).exists());
        current.as_deref().map(remove_unfinished_snapshots).transpose()?;
        Ok(current)
    }

    /// What cannot be removed now is removed at the next start.
    pub(crate) fn remove_all_but(&self, current: &Path) {
        for (_, path) in generations(&self.path).into_iter().flatten() {
            if path != current {
                let _ = fs::remove_dir_all(path);
            }
        }
    }

    /// Where the next generation goes.
    pub(crate) fn next(&self) -> io::Result<PathBuf> {
        let last = generations(&self.path)?.last().map_or(0, |&(number, _)| number);
        Ok(self.path.join(format!("{GENERATION_PREFIX}{}", last + 1)))
    }

    /// Makes `generation` the current one, once all of it is on the disk.
    pub(crate) fn complete(&self, generation: &Path) -> io::Result<()> {
        sync_files(generation)?;
        self.hand_back();
        File::create(generation.join(COMPLETE_MARK))?;
        File::open(generation)?.sync_all()?;
        File::open(&self.path)?.sync_all()
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        self.hand_back();
    }
}

pub(crate) fn sync_files(folder: &Path) -> io::Result<()> {
    files_under(folder)?.into_iter().try_for_each(|file| match File::open(file) {
        // sled may remove one meanwhile.
        Err(gone) if gone.kind() == io::ErrorKind::NotFound => Ok(()),
        file => file?.sync_all(),
    })
}

pub(crate) fn bytes_under(folder: &Path) -> io::Result<u64> {
    // A file may go while this looks.
    Ok(files_under(folder)?
        .iter()
        .filter_map(|file| file.metadata().ok())
        .map(|facts| facts.len())
        .sum())
}

/// `None` if `path` is no store yet. One that this build cannot read is an error.
fn format_of(path: &Path) -> Result<Option<u64>, StoreError> {
    // Listed first: the format file is written before any generation.
    let has_data = generations(path).is_ok_and(|all| !all.is_empty());
    let file = path.join(FORMAT_FILE);
    let text = match fs::read(&file) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !has_data => return Ok(None),
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        Err(cause) => return Err(StoreError::Io { path: path.to_owned(), cause }),
    };
    match text.trim().strip_prefix(FORMAT_PREFIX).and_then(|number| number.parse::<u64>().ok()) {
        Some(found) if found > FORMAT.into() => Err(StoreError::Newer { path: path.into(), found }),
        Some(found @ 1..) => Ok(Some(found)),
        _ => Err(StoreError::UnknownFormat(file)),
    }
}

fn write_format(path: &Path) -> io::Result<()> {
    let draft = path.join(FORMAT_FILE).with_extension("new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{FORMAT_PREFIX}{FORMAT}")?;
    file.sync_all()?;
    fs::rename(draft, path.join(FORMAT_FILE))
}

/// By rising number.
fn generations(path: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name();
        let number =
            name.to_str().and_then(|name| name.strip_prefix(GENERATION_PREFIX)?.parse().ok());
        found.extend(number.map(|number| (number, entry.path())));
    }
    found.sort();
    Ok(found)
}

/// A kill while sled opens can leave one of these, and sled would then call the database corrupt.
fn remove_unfinished_snapshots(generation: &Path) -> io::Result<()> {
    for entry in fs::read_dir(generation)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}
