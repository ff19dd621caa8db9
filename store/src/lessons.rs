//! What books have been taught, numbered in order.

use std::path::PathBuf;

use qfarm_proto::pb::{Lesson, StoreMeta};

use crate::{Reader, Store, StoreError, directory, record};

/// Which lessons a store has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Syllabus {
    /// Tells this store from others.
    pub store: u32,
    /// It rises whenever lessons are removed.
    pub era: u64,
    /// The number of the last.
    pub last: u64,
}

impl Syllabus {
    fn of(meta: &StoreMeta) -> Syllabus {
        Syllabus {
            store: crc32fast::hash(&meta.secret),
            era: meta.book_era,
            last: meta.last_lesson,
        }
    }
}

/// A place to read lessons.
pub trait Lessons {
    /// Which there are.
    fn syllabus(&self) -> Result<Syllabus, StoreError>;

    /// The one with that number, unless it is removed or damaged.
    fn lesson(&self, number: u64) -> Result<Option<Lesson>, StoreError>;
}

pub(crate) fn key(number: u64) -> Vec<u8> {
    record::key(record::LESSON, number.to_be_bytes())
}

impl Lessons for Reader {
    fn syllabus(&self) -> Result<Syllabus, StoreError> {
        Ok(self.get(&[record::META])?.as_ref().map_or(Syllabus::default(), Syllabus::of))
    }

    fn lesson(&self, number: u64) -> Result<Option<Lesson>, StoreError> {
        self.get(&key(number))
    }
}

impl Lessons for Store {
    fn syllabus(&self) -> Result<Syllabus, StoreError> {
        Ok(Syllabus::of(&self.meta))
    }

    fn lesson(&self, number: u64) -> Result<Option<Lesson>, StoreError> {
        self.get(&key(number))
    }
}

impl Reader {
    /// Where files that are made from the lessons may be kept, if the store is on a disk.
    pub fn books_folder(&self) -> Option<PathBuf> {
        self.database.path().map(directory::books_folder)
    }
}

impl Store {
    /// Stages `lesson` as the last.
    pub fn put_lesson(&mut self, lesson: Lesson) {
        self.meta.last_lesson += 1;
        let number = self.meta.last_lesson;
        self.put(key(number), &Lesson { number, ..lesson });
    }

    /// Stages the removal of the lessons that are `void` or damaged, and says whether there were any. It reads
    /// them all.
    pub fn void_lessons(&mut self, is_void: impl Fn(&Lesson) -> bool) -> Result<bool, StoreError> {
        let mut has_removed = false;
        for number in 1..=self.meta.last_lesson {
            let must_go = match self.lesson(number)? {
                Some(lesson) => is_void(&lesson),
                None => {
                    !self.staged.contains_key(&key(number))
                        && self.reader().database.get(&key(number))?.is_some()
                }
            };
            if must_go {
                self.staged.insert(key(number), None);
                has_removed = true;
            }
        }
        self.meta.book_era += u64::from(has_removed);
        Ok(has_removed)
    }

    /// Says whether jobs may have ended before there were books, and notes that they are now being taught.
    pub fn take_untaught_jobs(&mut self) -> bool {
        !std::mem::replace(&mut self.meta.has_taught_jobs, true)
    }
}
