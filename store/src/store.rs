use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use prost::Message;
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Informant, Job, Network, Question, Standing, StoreMeta, UnitRecord, Vote};
use qfarm_proto::{Schema, UnitKey};

use crate::database::{Changes, Database};
use crate::disk::Disk;
use crate::{Reader, Records, StoreError, record};

/// The one writer of a store. It reads its own staged changes; others see them once committed.
pub struct Store {
    reader: Reader,
    pub(crate) staged: Changes,
    pub(crate) meta: StoreMeta,
}

impl Store {
    /// Opens the store in the folder `path`, making it if there is none. Its cache takes about
    /// `memory` bytes at most, within 16 and 512 MiB.
    pub fn open(path: &Path, memory: usize, schema: &'static Schema) -> Result<Store, StoreError> {
        let mut store =
            Store::over(Reader::new(Database::on_disk(Disk::open(path, memory)?), schema))?;
        store.replace_damaged_standings()?;
        Ok(store)
    }

    /// A store that ends with this process.
    pub fn in_memory(schema: &'static Schema) -> Store {
        let reader = Reader::new(Database::in_memory(), schema);
        Store { reader, staged: Changes::new(), meta: fresh_meta() }
    }

    fn over(reader: Reader) -> Result<Store, StoreError> {
        if let Some(meta) = reader.get(&[record::META])? {
            return Ok(Store { reader, staged: Changes::new(), meta });
        }
        // A new store, or one whose counters are lost: they follow from its records.
        let mut meta = fresh_meta();
        for entry in reader.audit() {
            match entry?.ok().and_then(|entry| entry.kind) {
                Some(Kind::Job(job)) => meta.last_job = meta.last_job.max(job.id),
                Some(Kind::Answers(record)) => note_sequences(&mut meta, &record),
                Some(Kind::Lesson(lesson)) => {
                    meta.last_lesson = meta.last_lesson.max(lesson.number)
                }
                _ => {}
            }
        }
        Ok(Store { reader, staged: Changes::new(), meta })
    }

    /// A standing that cannot be read may have been a quarantine, so its worker's answers go void.
    fn replace_damaged_standings(&mut self) -> Result<(), StoreError> {
        for name in self.reader.names_with_damaged_standing()? {
            let mut epoch = 0;
            for entry in self.reader.audit() {
                let kind = entry?.ok().and_then(|entry| entry.kind);
                epoch = kind.map_or(0, |kind| latest_epoch(&kind, &name)).max(epoch);
            }
            self.void_lessons(|lesson| lesson.informants.iter().any(|told| told.worker == name))?;
            self.void_positions(|position| position.worker == name)?;
            tracing::warn!("the standing of worker {name} is damaged; its answers will be redone");
            self.put_standing(&Standing { name, quarantines: epoch + 1, ..Standing::default() });
        }
        self.commit()
    }

    /// The store as the next process would find it: what is staged is lost.
    pub fn reopen(self) -> Result<Store, StoreError> {
        Store::over(self.reader)
    }

    /// For other threads.
    pub fn reader(&self) -> Reader {
        self.reader.clone()
    }

    /// Random bytes that belong to this store, from its first commit on.
    pub fn secret(&self) -> [u8; 16] {
        self.meta.secret.first_chunk().copied().unwrap_or_default()
    }

    /// The sequence number for a new vote.
    pub fn next_sequence(&self) -> u64 {
        self.meta.last_sequence.saturating_add(1)
    }

    /// The id for a new job.
    pub fn next_job_id(&self) -> u64 {
        self.meta.last_job + 1
    }

    /// Stages a unit's record.
    pub fn put_answers(&mut self, key: &UnitKey, record: &UnitRecord) {
        note_sequences(&mut self.meta, record);
        self.put(record::answers_key(key), record);
    }

    /// Stages the removal of a unit's record.
    pub fn remove_answers(&mut self, key: &UnitKey) {
        self.staged.insert(record::answers_key(key), None);
    }

    /// The job with this id.
    pub fn job(&self, id: u64) -> Result<Option<Job>, StoreError> {
        self.get(&record::job_key(id))
    }

    /// The job that answers `question`.
    pub fn job_for(&self, question: &Question) -> Result<Option<Job>, StoreError> {
        let id = self.get(&self.question_key(Some(question)))?;
        let job = id.map(|id| self.job(id)).transpose()?.flatten();
        // After damage, an id may have gone to another question.
        Ok(job.filter(|job| {
            self.question_key(job.question.as_ref()) == self.question_key(Some(question))
        }))
    }

    /// Stages a job.
    pub fn put_job(&mut self, job: &Job) {
        self.meta.last_job = self.meta.last_job.max(job.id);
        self.put(record::job_key(job.id), job);
        self.put(self.question_key(job.question.as_ref()), &job.id);
    }

    /// Stages the removal of a job, but not of its answers.
    pub fn remove_job(&mut self, job: &Job) {
        self.staged.insert(record::job_key(job.id), None);
        self.staged.insert(self.question_key(job.question.as_ref()), None);
    }

    /// Stages a worker's standing.
    pub fn put_standing(&mut self, standing: &Standing) {
        self.put(record::key(record::WORKER, &standing.name), standing);
    }

    /// Stages a network under its `name`, and says whether it is new.
    pub fn put_network(&mut self, name: &str, network: &Network) -> Result<bool, StoreError> {
        let is_new = self.network(name)?.is_none();
        if is_new {
            self.put(record::key(record::NETWORK, name), network);
        }
        Ok(is_new)
    }

    /// How many records are staged.
    pub fn staged(&self) -> usize {
        self.staged.len()
    }

    /// Writes all that is staged, or none of it. Once this returns, it is on the disk.
    /// After an error the store is of no more use to this process.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        if self.staged.is_empty() {
            return Ok(());
        }
        self.put(vec![record::META], &self.meta.clone());
        self.reader.database.write(std::mem::take(&mut self.staged))
    }

    /// A question is checked before it has a job. One that is malformed all the same has the empty key.
    fn question_key(&self, question: Option<&Question>) -> Vec<u8> {
        let key = (self.reader.schema.question_key)(question);
        record::key(record::QUESTION, key.unwrap_or_default())
    }

    pub(crate) fn get<M: Message + Default>(&self, key: &[u8]) -> Result<Option<M>, StoreError> {
        match self.staged.get(key) {
            Some(value) => Ok(value.as_ref().and_then(|value| record::decode_or_warn(key, value))),
            None => self.reader.get(key),
        }
    }

    pub(crate) fn put(&mut self, key: Vec<u8>, message: &impl Message) {
        let value = record::encode(&key, message);
        self.staged.insert(key, Some(value));
    }
}

impl Records for Store {
    fn answers(&self, key: &UnitKey) -> Result<Option<UnitRecord>, StoreError> {
        self.get(&record::answers_key(key))
    }

    fn network(&self, name: &str) -> Result<Option<Network>, StoreError> {
        self.get(&record::key(record::NETWORK, name))
    }

    fn jobs_under(&self, prefix: &[u8]) -> Result<Vec<Job>, StoreError> {
        let ids = self.reader.messages_under(record::key(record::QUESTION, prefix));
        ids.filter_map(|id| id.and_then(|id| self.job(id)).transpose()).collect()
    }
}

fn note_sequences(meta: &mut StoreMeta, record: &UnitRecord) {
    let sequences = record.votes.iter().map(|vote| vote.sequence);
    meta.last_sequence = sequences.fold(meta.last_sequence, u64::max);
}

fn fresh_meta() -> StoreMeta {
    // The standard hasher is a keyed one, and its key comes from the system's random source.
    let random = RandomState::new();
    let secret = [0, 1].into_iter().flat_map(|half| random.hash_one(half).to_le_bytes()).collect();
    StoreMeta { secret, has_taught_jobs: true, ..StoreMeta::default() }
}

/// In which the worker `name` has had a part in a record.
fn latest_epoch(record: &Kind, name: &str) -> u32 {
    let of_informants = |informants: &[Informant]| {
        informants.iter().filter(|told| told.worker == name).map(|told| told.epoch).max()
    };
    let of_vote = |vote: &Vote| {
        of_informants(&vote.informants).max((vote.worker == name).then_some(vote.epoch))
    };
    let latest = match record {
        Kind::Answers(record) => record.votes.iter().filter_map(of_vote).max(),
        Kind::Lesson(lesson) => of_informants(&lesson.informants),
        Kind::Job(_) | Kind::Worker(_) | Kind::Network(_) | Kind::Positions(_) => None,
    };
    latest.unwrap_or(0)
}
