//! Teaching the books what units and jobs have found, and taking back what is void.

use qfarm_kinds::book::{findings_of, lesson_of};
use qfarm_kinds::of_job;
use qfarm_proto::pb::{Informant, Job, JobState, Lesson, Vote};
use qfarm_store::{Lessons, StoreError};

use super::{JobId, Scheduler};
use crate::error::Error;
use crate::library::Library;
use crate::telemetry;

/// What the books are to learn from all that `job` has found.
fn lesson_from(job: &Job) -> Option<Lesson> {
    let lesson = of_job(job).lesson(job.findings().filter(|_| job.recalled_from.is_empty())?)?;
    let contributions = job.tally.iter().flat_map(|tally| &tally.contributions);
    let informants =
        contributions.map(|given| Informant { worker: given.worker.clone(), epoch: given.epoch });
    Some(Lesson { informants: informants.collect(), outcome_of: job.id, ..lesson })
}

impl Scheduler {
    /// The books, once they have been taught the jobs from before there were any.
    pub(crate) fn library(&mut self) -> Result<Library, StoreError> {
        if self.store.take_untaught_jobs() {
            for id in self.job_ids() {
                if let Some(job) = self.store.job(id)?.filter(|job| job.state() == JobState::Done) {
                    self.teach_outcome(&job);
                }
            }
        }
        Ok(self.library.clone())
    }

    /// The same, with nothing written to the store.
    pub(crate) fn books_so_far(&self) -> Library {
        self.library.clone()
    }

    fn is_void(&self, lesson: &Lesson) -> bool {
        lesson
            .informants
            .iter()
            .any(|informant| self.standings.voids(&informant.worker, informant.epoch))
    }

    /// The books that are in memory learn it when they are next needed.
    pub(super) fn teach_outcome(&mut self, job: &Job) {
        if let Some(lesson) = lesson_from(job).filter(|lesson| !self.is_void(lesson)) {
            self.store.put_lesson(lesson);
        }
    }

    /// For the `lesson` of a unit of `job`, which its `votes` have settled.
    pub(super) fn teach_unit(
        &mut self,
        job: JobId,
        lesson: Lesson,
        votes: &[&Vote],
    ) -> Result<(), StoreError> {
        let informant = |vote: &&Vote| Informant { worker: vote.worker.clone(), epoch: vote.epoch };
        let mut informants = Vec::from_iter(votes.iter().map(informant));
        informants.dedup();
        self.store.put_lesson(Lesson { informants, grown_by: job, ..lesson });
        telemetry::count_book_positions(self.library.catch_up(&self.store)?);
        Ok(())
    }

    /// Teaches what is new in a lesson from elsewhere, and says whether anything is.
    pub(super) fn import_lesson(&mut self, lesson: Lesson) -> Result<bool, Error> {
        self.teach_what_is_new(Lesson { outcome_of: 0, ..lesson })
    }

    fn teach_what_is_new(&mut self, lesson: Lesson) -> Result<bool, Error> {
        let book = self.library()?.open(&lesson.version)?;
        self.library.catch_up(&self.store)?;
        let mut findings = findings_of(&lesson)?;
        findings.retain(|finding| !book.lock().book.knows(finding));
        let Some(new) = lesson_of(&lesson.version, &findings).filter(|_| !self.is_void(&lesson))
        else {
            return Ok(false);
        };
        self.store.put_lesson(Lesson {
            informants: lesson.informants,
            outcome_of: lesson.outcome_of,
            ..new
        });
        Ok(true)
    }

    /// An export from before there were books has no lessons, and a later one does not say whose they are.
    pub(super) fn teach_imported(&mut self, job: &Job) -> Result<(), Error> {
        let lesson = lesson_from(job).filter(|_| job.state() == JobState::Done);
        lesson.map_or(Ok(()), |lesson| self.teach_what_is_new(lesson).map(drop))
    }

    /// Removes the lessons that a quarantine has voided.
    pub(super) fn void_lessons(&mut self) -> Result<(), StoreError> {
        let standings = self.standings.clone();
        let is_void = |informant: &Informant| standings.voids(&informant.worker, informant.epoch);
        self.forget(|lesson| lesson.informants.iter().any(is_void))
    }

    /// A book's file may still have what they taught.
    pub(crate) fn forget_damaged_lessons(&mut self) -> Result<(), StoreError> {
        self.forget(|_| false)
    }

    /// Removes some lessons, and all that are damaged. The books are then made anew, away from this thread.
    pub(super) fn forget(&mut self, is_void: impl Fn(&Lesson) -> bool) -> Result<(), StoreError> {
        if self.store.void_lessons(is_void)? {
            self.library = Library::new(self.reader());
            let growing =
                self.active.values().filter(|active| of_job(&active.record).book().is_some());
            for id in Vec::from_iter(growing.map(|active| active.record.id)) {
                self.reload(id);
            }
        }
        Ok(())
    }

    pub(crate) fn remove_book(&mut self, version: &str) -> Result<(), Error> {
        let is_growing = |job: &&Job| of_job(job).book() == Some(version);
        if let Some(job) = self.active.values().map(|active| &active.record).find(is_growing) {
            return Err(Error::NotNow(format!(
                "job {} is growing that book: cancel it first",
                job.id
            )));
        }
        self.forget(|lesson| lesson.version == version)?;
        self.library.remove_file(version);
        Ok(())
    }

    /// Commits, with the books' files kept from speaking for lessons that they lack.
    pub(crate) fn commit(&mut self) -> Result<(), StoreError> {
        if self.staged() > 0 {
            self.update_catalogue();
        }
        let syllabus = self.store.syllabus()?;
        if syllabus == self.committed {
            return self.store.commit();
        }
        self.library.withdraw_files()?;
        self.store.commit()?;
        self.committed = syllabus;
        self.library.save_if_due();
        Ok(())
    }

    /// After the last commit.
    pub(crate) fn close(&self) -> Result<(), StoreError> {
        self.library.close()
    }
}
