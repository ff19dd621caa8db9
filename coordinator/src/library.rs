//! A store's books in memory, and the files that let them be read at once.
//!
//! The lessons in the store are all that is needed. A book's file only saves learning them again, and
//! is read without the store while a note beside it says that no lesson has come or gone since.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use qfarm_book::{About, BookFile, Stamp};
use qfarm_kinds::book::{OpenBook, Volume};
use qfarm_store::{Lessons, Reader, StoreError, Syllabus, books_folder};

const NOTE: &str = "up-to-date";
/// A restart learns at most about so many findings again.
const MOST_UNSAVED: usize = 30_000;

/// Each book is read when it is first needed.
#[derive(Clone)]
pub(crate) struct Library {
    reader: Reader,
    slots: Arc<Mutex<BTreeMap<String, Arc<Slot>>>>,
}

#[derive(Default)]
struct Slot {
    /// Held while the book is read, which the scheduler must not have to wait for.
    loading: Mutex<()>,
    book: OnceLock<OpenBook>,
    /// That of its file.
    saved: Mutex<Stamp>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stamp_of(Syllabus { store, era, last }: Syllabus) -> Stamp {
    Stamp { store: store.into(), era, through: last }
}

fn note_of(Stamp { store, era, through }: Stamp) -> String {
    format!("{store} {era} {through}\n")
}

fn file_in(folder: &Path, version: &str) -> PathBuf {
    folder.join(format!("{}.book", if version.is_empty() { "exact" } else { version }))
}

/// The file of a book in the store at `path`, if it has all that the store knows. The `version` is a
/// [checked](qfarm_kinds::book::check_version) one.
pub fn current_book(path: &Path, version: &str) -> Option<BookFile> {
    let folder = books_folder(path);
    let book = BookFile::open(File::open(file_in(&folder, version)).ok()?).ok()?;
    let is_current = fs::read_to_string(folder.join(NOTE)).ok()? == note_of(book.about().stamp);
    Some(book).filter(|book| is_current && book.about().version == version)
}

pub(crate) fn empty_volume(version: &str) -> Volume {
    Volume { about: About { version: version.into(), ..About::default() }, ..Volume::default() }
}

/// Teaches `volume` the lessons up to `goal`, starting afresh if some that it has learnt are removed.
pub(crate) fn study(
    volume: &mut Volume,
    lessons: &impl Lessons,
    goal: Stamp,
) -> Result<(), StoreError> {
    let own = volume.about.stamp;
    if (own.store, own.era) != (goal.store, goal.era) {
        *volume = empty_volume(&volume.about.version);
        volume.about.stamp = Stamp { through: 0, ..goal };
    }
    let outcome = (volume.about.stamp.through + 1..=goal.through).try_for_each(|number| {
        if let Some(lesson) = lessons.lesson(number)? {
            volume.take_in(&lesson);
        }
        volume.about.stamp.through = number;
        Ok(())
    });
    volume.book.back_up();
    outcome
}

impl Library {
    pub(crate) fn new(reader: Reader) -> Library {
        Library { reader, slots: Arc::default() }
    }

    /// With at least all lessons that are committed. The first time, that may take long.
    pub(crate) fn open(&self, version: &str) -> Result<OpenBook, StoreError> {
        let slot = lock(&self.slots).entry(version.to_owned()).or_default().clone();
        let _loading = lock(&slot.loading);
        let goal = stamp_of(self.reader.syllabus()?);
        if let Some(book) = slot.book.get() {
            // The scheduler may have taught it what is only staged.
            let mut volume = book.lock();
            if (volume.about.stamp.era, volume.about.stamp.through) < (goal.era, goal.through) {
                study(&mut volume, &self.reader, goal)?;
            }
            return Ok(book.clone());
        }
        let mut volume = self.read_file(version, goal).unwrap_or_else(|| empty_volume(version));
        *lock(&slot.saved) = volume.about.stamp;
        study(&mut volume, &self.reader, goal)?;
        Ok(slot.book.get_or_init(|| OpenBook::new(volume)).clone())
    }

    /// The same, but one that is not in memory yet does not stay there.
    pub(crate) fn borrow(&self, version: &str) -> Result<OpenBook, StoreError> {
        let is_open = lock(&self.slots).contains_key(version);
        if is_open { self.open(version) } else { Library::new(self.reader.clone()).open(version) }
    }

    fn read_file(&self, version: &str, goal: Stamp) -> Option<Volume> {
        let path = file_in(&self.reader.books_folder()?, version);
        let file = File::open(&path).ok()?;
        let read = || {
            let file = BookFile::open(file)?;
            let About { version: own, stamp, .. } = file.about();
            let fits = own == version
                && (stamp.store, stamp.era) == (goal.store, goal.era)
                && stamp.through <= goal.through;
            fits.then(|| Ok(Volume { book: file.load()?, about: file.about().clone(), unsaved: 0 }))
                .transpose()
        };
        read().unwrap_or_else(|why: qfarm_book::Damage| {
            tracing::warn!("{} is made anew from the store: {why}", path.display());
            None
        })
    }

    fn opened(&self) -> Vec<(Arc<Slot>, OpenBook)> {
        let slots = lock(&self.slots);
        slots.values().filter_map(|slot| Some((slot.clone(), slot.book.get()?.clone()))).collect()
    }

    /// Teaches the books that are in memory all of `lessons`, and says how many positions that adds.
    pub(crate) fn catch_up(&self, lessons: &impl Lessons) -> Result<usize, StoreError> {
        let goal = stamp_of(lessons.syllabus()?);
        let mut added = 0;
        for (_, book) in self.opened() {
            let mut volume = book.lock();
            let before = volume.book.size();
            study(&mut volume, lessons, goal)?;
            added += volume.book.size().saturating_sub(before);
        }
        Ok(added)
    }

    /// Those that lessons are for. It reads them all.
    pub(crate) fn versions(&self) -> Result<BTreeSet<String>, StoreError> {
        let lessons = (1..=self.reader.syllabus()?.last)
            .filter_map(|number| self.reader.lesson(number).transpose());
        lessons.map(|lesson| Ok(lesson?.version)).collect()
    }

    /// Writes the files that have fallen far behind. All that the books have learnt must be committed.
    pub(crate) fn save_if_due(&self) {
        for (slot, book) in self.opened() {
            if book.try_lock().is_some_and(|volume| volume.unsaved > MOST_UNSAVED) {
                self.save(&slot, &book);
            }
        }
    }

    /// A file that cannot be written costs only time.
    fn save(&self, slot: &Slot, book: &OpenBook) {
        let mut volume = book.lock();
        volume.unsaved = 0;
        let is_due = volume.about.stamp.through > 0 && volume.about.stamp != *lock(&slot.saved);
        let Some(folder) = self.reader.books_folder().filter(|_| is_due) else { return };
        let path = file_in(&folder, &volume.about.version);
        let draft = path.with_extension("new");
        let written = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&draft, volume.book.to_bytes(&volume.about)))
            .and_then(|()| fs::rename(&draft, &path));
        match written {
            Ok(()) => *lock(&slot.saved) = volume.about.stamp,
            Err(why) => {
                let _ = fs::remove_file(&draft);
                tracing::warn!("cannot write {}: {why}", path.display());
            }
        }
    }

    /// Must come before a commit that changes the lessons.
    pub(crate) fn withdraw_files(&self) -> Result<(), StoreError> {
        let Some(folder) = self.reader.books_folder() else { return Ok(()) };
        match fs::remove_file(folder.join(NOTE)).and_then(|()| File::open(&folder)?.sync_all()) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(StoreError::Io { path: folder, cause })
            }
            Ok(()) | Err(_) => Ok(()),
        }
    }

    /// Opening a store may itself remove lessons.
    pub(crate) fn withdraw_stale_files(&self) -> Result<(), StoreError> {
        let note = self
            .reader
            .books_folder()
            .and_then(|folder| fs::read_to_string(folder.join(NOTE)).ok());
        let current = note_of(stamp_of(self.reader.syllabus()?));
        if note.is_some_and(|note| note != current) { self.withdraw_files() } else { Ok(()) }
    }

    pub(crate) fn remove_file(&self, version: &str) {
        let _ = self.reader.books_folder().map(|folder| fs::remove_file(file_in(&folder, version)));
    }

    /// Writes every file that is behind, and the note. No commit may follow.
    pub(crate) fn close(&self) -> Result<(), StoreError> {
        let opened = self.opened();
        let Some(folder) = self.reader.books_folder().filter(|_| !opened.is_empty()) else {
            return Ok(());
        };
        self.catch_up(&self.reader)?;
        opened.iter().for_each(|(slot, book)| self.save(slot, book));
        let _: io::Result<()> =
            fs::write(folder.join(NOTE), note_of(stamp_of(self.reader.syllabus()?)));
        Ok(())
    }
}
