//! Lists, a page at a time: the jobs, and a job's answers where its kind lets clients read them.

use prost::Message;
use qfarm_kinds::{of_job, of_unit, summary};
use qfarm_proto::pb::{Answer, Job, JobState};
use qfarm_store::{Records, StoreError};

use super::{JobId, Scheduler};
use crate::error::Error;
use crate::verdict::answer_of;

/// A page ends once it has this much, so that the scheduler is not held up for long.
const PAGE_BYTES: usize = 256 << 10;

/// The first `items`, up to the one that fills a page.
pub(super) fn page_of<T>(
    items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let mut bytes = 0;
    items.take_while(move |item| {
        let has_room = bytes < PAGE_BYTES;
        bytes += size(item);
        has_room
    })
}

impl Scheduler {
    pub(crate) fn list_jobs(&mut self, after: JobId) -> Result<Vec<Job>, Error> {
        self.commit()?;
        // By their whole size, as that is what takes the time to read.
        let size = |job: &Result<Job, StoreError>| job.as_ref().map_or(0, Message::encoded_len);
        let listed = |stored: Result<Job, StoreError>| Ok(summary(self.job(stored?.id)?));
        page_of(self.reader().jobs(after), size).map(listed).collect()
    }

    /// In order, up to the first that is missing or on which workers differ.
    pub(crate) fn list_answers(&self, id: JobId, skip: u32) -> Result<Vec<Answer>, Error> {
        let job = self.job(id)?;
        if job.state() == JobState::Disputed {
            return Err(Error::NotNow(format!("job {id} is disputed, and has no result")));
        }
        let mut answers = Vec::new();
        let mut bytes = 0;
        for unit in (skip..u32::MAX).map_while(|index| of_job(&job).listed_unit(index)) {
            let unit = of_unit(&unit);
            let Some(record) = self.store.answers(&unit.key())? else { break };
            let votes = self.standings.valid(&record.votes);
            let Some((first, others)) = votes.split_first() else { break };
            let is_contested = others.iter().any(|other| other.answer != first.answer);
            if bytes >= PAGE_BYTES || is_contested && unit.is_repeatable() {
                break;
            }
            bytes += answer_of(first).encoded_len();
            answers.push(answer_of(first).clone());
        }
        Ok(answers)
    }
}
