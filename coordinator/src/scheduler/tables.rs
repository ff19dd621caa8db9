//! The jobs that keep tables. Tables stand for as long as their job is done.

use qfarm_kinds::of_job;
use qfarm_kinds::solving::tables::{KEY_LETTER, kept_by};
use qfarm_proto::pb::{Job, KeptTables, ListTablesReply};
use qfarm_store::{Records, StoreError};

use super::{JobId, Scheduler};
use crate::catalogue;
use crate::error::Error;
use crate::settings::Mode;

impl Scheduler {
    pub(super) fn find_keepers(&mut self) -> Result<(), StoreError> {
        self.keepers = self.store.jobs_under(&[KEY_LETTER])?.iter().map(|job| job.id).collect();
        self.listed = self.reader().path().and_then(catalogue::read).unwrap_or_default();
        self.update_catalogue();
        Ok(())
    }

    pub(super) fn note_if_keeper(&mut self, job: &Job) {
        if of_job(job).key().is_ok_and(|key| key[0] == KEY_LETTER) {
            self.keepers.insert(job.id);
        }
    }

    /// Those whose tables stand. One that cannot be read is missing here.
    pub(super) fn jobs_with_tables(&self) -> Vec<Job> {
        let jobs = self.keepers.iter().filter_map(|&id| self.store.job(id).ok()?);
        jobs.filter(|job| kept_by(job).is_some() && !self.standings.taints(job)).collect()
    }

    /// Jobs that differ only in what they print have the same tables, which are listed once.
    pub(crate) fn list_tables(&self) -> ListTablesReply {
        let mut kept: Vec<KeptTables> = Vec::new();
        for tables in self.jobs_with_tables().iter().filter_map(kept_by) {
            if kept.iter().all(|known| known.tables != tables.tables) {
                kept.push(tables);
            }
        }
        let location =
            self.stock.blobs.location().filter(|_| self.stock.is_shared && !kept.is_empty());
        ListTablesReply { blobs: location.unwrap_or_default().into(), kept }
    }

    /// It must come before a commit, so that no crash leaves void tables listed.
    pub(super) fn update_catalogue(&mut self) {
        let list = self.list_tables();
        if list != self.listed
            && let Some(store) = self.reader().path()
            && let Err(why) = catalogue::write(store, &list)
        {
            tracing::warn!("cannot list the kept tables in {}: {why}", store.display());
        }
        self.listed = list;
    }

    /// The tables of job `id`, and every job that has the same.
    fn sharers_of(&self, id: JobId) -> Option<(KeptTables, Vec<Job>)> {
        let mut jobs = self.jobs_with_tables();
        let kept = kept_by(jobs.iter().find(|job| job.id == id)?)?;
        jobs.retain(|job| kept_by(job).is_some_and(|other| other.tables == kept.tables));
        Some((kept, jobs))
    }

    /// Some blob of that job's tables is lost.
    pub(crate) fn mend_tables(&mut self, id: JobId) {
        for job in self.sharers_of(id).map_or(Vec::new(), |(_, jobs)| jobs) {
            let id = job.id;
            match self.settings.mode {
                Mode::Farm => {
                    tracing::warn!(
                        "the tables of job {id} are missing or damaged, and are made again"
                    )
                }
                Mode::Local => tracing::warn!(
                    "the tables of job {id} are missing or damaged; `qfarm jobs wait {id}` makes them again"
                ),
            }
            self.redo(job);
        }
    }

    /// Their blobs are left to the caller.
    pub(crate) fn remove_tables(&mut self, id: JobId) -> Result<KeptTables, Error> {
        let missing = || {
            Error::NotFound(format!("job {id} has no tables: `qfarm tables` lists those that do"))
        };
        let (kept, jobs) = self.sharers_of(id).ok_or_else(missing)?;
        jobs.iter().for_each(|job| self.store.remove_job(job));
        Ok(kept)
    }
}
