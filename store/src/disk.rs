//! The database on disk: the current generation, and the making of a new one to prune or to mend it.

use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use crate::StoreError;
use crate::database::{Changes, PAGE, Pair};
use crate::directory::{Directory, books_folder, bytes_under, sync_files};
use crate::generation::{Generation, Health, corrupt, journal_path};
use crate::journal::Commits;
use crate::pruning::Touched;

/// A prune catches up so many times while others write, and then once while they wait.
const OPEN_ROUNDS: usize = 3;

pub(crate) struct Disk {
    /// It is closed before the folder is unlocked.
    current: RwLock<Generation>,
    folder: Folder,
}

struct Folder {
    directory: Directory,
    cache_bytes: u64,
}

/// sled may also panic on what it reads.
pub(crate) fn guarded<T>(action: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(action))
        .unwrap_or_else(|_| Err(corrupt("sled cannot read its files")))
}

/// Whether sled's files are at fault, and not the disk or the system.
fn is_damage(error: &io::Error) -> bool {
    use ErrorKind::{InvalidData, InvalidInput, NotFound, UnexpectedEof};
    matches!(error.kind(), InvalidData | InvalidInput | NotFound | UnexpectedEof)
        || error.to_string().starts_with("unexpected bug")
}

impl Disk {
    pub(crate) fn open(path: &Path, memory: usize) -> Result<Disk, StoreError> {
        // sled counts its cache in bytes on disk, and takes up to four times that.
        let cache_bytes = (memory as u64 / 4).clamp(4 << 20, 128 << 20);
        let folder = Folder { directory: Directory::open(path)?, cache_bytes };
        let current = folder.open().map_err(|cause| folder.failed(cause))?;
        folder.directory.hand_back();
        Ok(Disk { current: RwLock::new(current), folder })
    }

    /// Runs `action`. If that finds sled damaged, rebuilds it and runs `action` again.
    pub(crate) fn with<T>(
        &self,
        action: impl Fn(&Generation) -> io::Result<T>,
    ) -> Result<T, StoreError> {
        let current = self.current.read().unwrap_or_else(PoisonError::into_inner);
        let result = match guarded(|| action(&current)) {
            Err(error) if is_damage(&error) => {
                let damaged = current.path.clone();
                drop(current);
                self.mend(&damaged).and_then(|()| {
                    guarded(|| action(&self.current.read().unwrap_or_else(PoisonError::into_inner)))
                })
            }
            result => result,
        };
        result.map_err(|cause| self.folder.failed(cause))
    }

    fn mend(&self, damaged: &Path) -> io::Result<()> {
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        // Another thread may have been first.
        if current.path == damaged {
            drop(std::mem::replace(&mut *current, self.folder.rebuild(damaged)?));
            self.folder.directory.remove_all_but(&current.path);
        }
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.directory.path()
    }

    pub(crate) fn format(&self) -> u32 {
        self.folder.directory.format()
    }

    pub(crate) fn raise_format(&self) -> Result<(), StoreError> {
        self.folder.directory.raise_format().map_err(|cause| self.folder.failed(cause))
    }

    /// sled hardly ever shrinks its file, so what is kept is copied, and then what was `touched`
    /// meanwhile. Others wait only for the last few of those.
    pub(crate) fn retain(
        &self,
        keep: impl Fn(&[u8], &[u8]) -> bool,
        touched: &Touched,
    ) -> Result<(), StoreError> {
        let source = self.with(|current| Ok(current.path.clone()))?;
        let mut switching = None;
        let next = self.folder.generate(|next| {
            let page =
                |after: &[u8]| self.with(|current| current.page(after)).map_err(io::Error::other);
            copy_pages(page, next, keep)?;
            for _ in 0..OPEN_ROUNDS {
                let get =
                    |key: &[u8]| self.with(|current| current.get(key)).map_err(io::Error::other);
                copy_keys(touched.take(), get, next)?;
                next.sync().and_then(|()| sync_files(&next.path))?;
            }
            let current =
                switching.insert(self.current.write().unwrap_or_else(PoisonError::into_inner));
            if current.path != source {
                return Err(io::Error::other("it was rebuilt meanwhile; prune it again"));
            }
            copy_keys(touched.take(), |key| current.get(key), next)
        });
        let next = next.map_err(|cause| self.folder.failed(cause))?;
        let mut current = switching.expect("a whole copy ends under the lock");
        let old = std::mem::replace(&mut *current, next);
        drop(current);
        let path = old.path.clone();
        drop(old);
        // What cannot be removed now is removed at the next start.
        let _ = std::fs::remove_dir_all(path);
        Ok(())
    }

    pub(crate) fn bytes(&self) -> Result<u64, StoreError> {
        let books = bytes_under(&books_folder(self.path())).unwrap_or(0);
        Ok(books + self.with(|current| bytes_under(&current.path))?)
    }
}

fn copy_pages(
    page_after: impl Fn(&[u8]) -> io::Result<Vec<Pair>>,
    next: &Generation,
    keep: impl Fn(&[u8], &[u8]) -> bool,
) -> io::Result<()> {
    let mut page = page_after(&[])?;
    while let Some((last, _)) = page.last() {
        let following = page_after(last)?;
        let kept = page.into_iter().filter(|(key, value)| keep(key, value));
        next.write(kept.map(|(key, value)| (key, Some(value))).collect())?;
        page = following;
    }
    Ok(())
}

fn copy_keys(
    keys: Vec<Vec<u8>>,
    get: impl Fn(&[u8]) -> io::Result<Option<Vec<u8>>>,
    next: &Generation,
) -> io::Result<()> {
    keys.chunks(PAGE).try_for_each(|keys| {
        let changes = keys.iter().map(|key| Ok((key.clone(), get(key)?)));
        next.write(changes.collect::<io::Result<Changes>>()?)
    })
}

impl Folder {
    fn open(&self) -> io::Result<Generation> {
        let Some(path) = self.directory.current()? else { return self.generate(|_| Ok(())) };
        let opened = guarded(|| {
            let mut generation = Generation::open(&path, self.cache_bytes)?;
            if generation.recover()? == Health::JournalDamaged {
                tracing::warn!("the store's journal is damaged, and is written anew");
                let page = |after: &[u8]| generation.page(after);
                generation = self.generate(|next| copy_pages(page, next, |_, _| true))?;
            }
            Ok(generation)
        });
        let generation = match opened {
            Err(error) if is_damage(&error) => self.rebuild(&path)?,
            opened => opened?,
        };
        self.directory.remove_all_but(&generation.path);
        Ok(generation)
    }

    /// A new generation from the journal of `damaged`.
    fn rebuild(&self, damaged: &Path) -> io::Result<Generation> {
        tracing::warn!("the store's database is damaged, and is rebuilt from its journal");
        let mut commits = Commits::open(&journal_path(damaged), 0)?;
        let generation = self.generate(|next| {
            while let Some(changes) = commits.next()? {
                next.write(changes)?;
            }
            Ok(())
        })?;
        if commits.damaged {
            tracing::warn!("the journal was damaged too; what is lost will be computed again");
        }
        Ok(generation)
    }

    /// Makes the next generation, which becomes the current one only once it is whole.
    fn generate(&self, fill: impl FnOnce(&Generation) -> io::Result<()>) -> io::Result<Generation> {
        let path = self.directory.next()?;
        let made = guarded(|| {
            let generation = Generation::open(&path, self.cache_bytes)?;
            fill(&generation)?;
            generation.sync()?;
            self.directory.complete(&path)?;
            Ok(generation)
        });
        made.inspect_err(|_| drop(std::fs::remove_dir_all(&path)))
    }

    fn failed(&self, cause: io::Error) -> StoreError {
        // sled passes a failed write on in its debug form.
        let text = cause.to_string();
        let plain = text.split_once("message: \"").and_then(|(_, rest)| rest.split('"').next());
        let cause = plain.map_or(cause, io::Error::other);
        StoreError::Io { path: self.directory.path().to_owned(), cause }
    }
}
