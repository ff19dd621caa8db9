use std::path::Path;
use std::sync::Arc;

use prost::Message;
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Entry, ExportReply, Job, Network, Standing, StoreStats, UnitRecord};
use qfarm_proto::{Schema, UnitKey};

use crate::StoreError;
use crate::database::{Database, Pair};
use crate::record::{self, Damage};

/// A place to look up a unit's answers.
pub trait Records: Sync {
    /// The record under `key`, unless there is none or it is damaged.
    fn answers(&self, key: &UnitKey) -> Result<Option<UnitRecord>, StoreError>;

    /// The network of that name, unless there is none or it is damaged.
    fn network(&self, name: &str) -> Result<Option<Network>, StoreError>;

    /// The jobs whose questions' keys begin with `prefix`, but for any that are new since the last commit.
    fn jobs_under(&self, prefix: &[u8]) -> Result<Vec<Job>, StoreError>;

    /// The [`answers`](Records::answers) for each of `keys`.
    fn answers_to_all(&self, keys: &[&UnitKey]) -> Result<Vec<Option<UnitRecord>>, StoreError> {
        crate::parallel::look_up(keys, |key| self.answers(key))
    }
}

/// Reads what is committed, from any thread.
#[derive(Clone)]
pub struct Reader {
    pub(crate) database: Arc<Database>,
    pub(crate) schema: &'static Schema,
    pub(crate) is_pruning: bool,
}

impl Records for Reader {
    fn answers(&self, key: &UnitKey) -> Result<Option<UnitRecord>, StoreError> {
        self.get(&record::answers_key(key))
    }

    fn network(&self, name: &str) -> Result<Option<Network>, StoreError> {
        self.get(&record::key(record::NETWORK, name))
    }

    fn jobs_under(&self, prefix: &[u8]) -> Result<Vec<Job>, StoreError> {
        let ids = self.messages_under(record::key(record::QUESTION, prefix));
        ids.filter_map(|id| id.and_then(|id| self.get(&record::job_key(id))).transpose()).collect()
    }
}

impl Reader {
    pub(crate) fn new(database: Database, schema: &'static Schema) -> Reader {
        Reader { database: Arc::new(database), schema, is_pruning: false }
    }

    /// The store's folder, if it is on a disk.
    pub fn path(&self) -> Option<&Path> {
        self.database.path()
    }

    /// The intact jobs whose id is greater than `after`, by rising id.
    pub fn jobs(&self, after: u64) -> impl Iterator<Item = Result<Job, StoreError>> + use<> {
        self.messages(vec![record::JOB], record::job_key(after))
    }

    /// The intact standings, by name.
    pub fn standings(&self) -> impl Iterator<Item = Result<Standing, StoreError>> + use<> {
        self.messages_under(vec![record::WORKER])
    }

    /// Every entry, fully checked, and the damage wherever there is some.
    pub fn audit(&self) -> impl Iterator<Item = Result<Result<Entry, Damage>, StoreError>> + use<> {
        let schema = self.schema;
        self.pairs(Vec::new()).filter_map(move |pair| {
            pair.map(|(key, value)| record::decode_entry(schema, &key, &value).transpose())
                .transpose()
        })
    }

    /// Whether the journal, from which a damaged database is rebuilt, is itself whole.
    pub fn journal_is_intact(&self) -> Result<bool, StoreError> {
        self.database.journal_is_intact()
    }

    /// About a megabyte of entries. Answers come first and standings last, so that an export of a
    /// changing store knows of every quarantine that voids an answer in it.
    pub fn export(&self, after: Vec<u8>) -> Result<ExportReply, StoreError> {
        let (mut reply, mut bytes) = (ExportReply::default(), 0);
        for pair in self.pairs(after) {
            let (key, value) = pair?;
            match record::decode_entry(self.schema, &key, &value) {
                Ok(entry) => reply.entries.extend(entry),
                Err(_) => reply.damaged += 1,
            }
            bytes += value.len();
            if bytes > 1 << 20 {
                reply.next = key;
                break;
            }
        }
        Ok(reply)
    }

    /// The room that the store takes.
    pub fn disk_bytes(&self) -> Result<u64, StoreError> {
        self.database.disk_bytes()
    }

    /// Counts the records, and the room that they take.
    pub fn stats(&self) -> Result<StoreStats, StoreError> {
        self.stats_of(|_, _| true)
    }

    pub(crate) fn stats_of(
        &self,
        is_counted: impl Fn(&[u8], &[u8]) -> bool,
    ) -> Result<StoreStats, StoreError> {
        let disk_bytes = self.database.disk_bytes()?;
        let mut stats =
            StoreStats { format: self.database.format(), disk_bytes, ..StoreStats::default() };
        for pair in self.pairs(Vec::new()) {
            let (key, value) = pair?;
            if !is_counted(&key, &value) {
                continue;
            }
            stats.record_bytes += (key.len() + value.len()) as u64;
            match record::decode_entry(self.schema, &key, &value).map(|entry| entry?.kind) {
                Ok(Some(Kind::Answers(record))) => {
                    stats.units += 1;
                    stats.votes += record.votes.len() as u64;
                }
                Ok(Some(Kind::Job(_))) => stats.jobs += 1,
                Ok(Some(Kind::Worker(_))) => stats.workers += 1,
                Ok(Some(Kind::Positions(record))) => {
                    stats.positions += record.positions.len() as u64
                }
                Ok(Some(Kind::Lesson(_))) => stats.lessons += 1,
                Ok(None | Some(Kind::Network(_))) => {}
                Err(_) => stats.damaged += 1,
            }
        }
        Ok(stats)
    }

    pub(crate) fn names_with_damaged_standing(&self) -> Result<Vec<String>, StoreError> {
        let mut names = Vec::new();
        for pair in self.pairs(vec![record::WORKER]) {
            let (key, value) = pair?;
            if key[0] == record::WORKER && record::decode::<Standing>(&key, &value).is_err() {
                names.push(String::from_utf8_lossy(&key[1..]).into_owned());
            }
        }
        Ok(names)
    }

    pub(crate) fn get<M: Message + Default>(&self, key: &[u8]) -> Result<Option<M>, StoreError> {
        // Before the read: a prune that has not heard of it has switched already.
        self.database.touched.note((!self.is_pruning).then_some(key));
        Ok(self.database.get(key)?.and_then(|value| record::decode_or_warn(key, &value)))
    }

    /// The intact messages whose keys begin with `prefix`, or are it.
    pub(crate) fn messages_under<M: Message + Default>(
        &self,
        prefix: Vec<u8>,
    ) -> impl Iterator<Item = Result<M, StoreError>> + use<M> {
        self.get(&prefix).transpose().into_iter().chain(self.messages(prefix.clone(), prefix))
    }

    /// Those of them after the key `after`.
    fn messages<M: Message + Default>(
        &self,
        prefix: Vec<u8>,
        after: Vec<u8>,
    ) -> impl Iterator<Item = Result<M, StoreError>> + use<M> {
        self.pairs(after)
            .take_while(move |pair| pair.as_ref().map_or(true, |(key, _)| key.starts_with(&prefix)))
            .filter_map(|pair| pair.map(|(k, v)| record::decode_or_warn(&k, &v)).transpose())
    }

    /// Goes page by page, and so holds no lock while its caller works. It ends after an error.
    fn pairs(&self, after: Vec<u8>) -> impl Iterator<Item = Result<Pair, StoreError>> + use<> {
        let (database, mut after) = (self.database.clone(), Some(after));
        let pages = std::iter::from_fn(move || match database.page(&after.take()?) {
            Ok(page) => {
                after = page.last().map(|(key, _)| key.clone());
                Some(page.into_iter().map(Ok).collect())
            }
            Err(error) => Some(vec![Err(error)]),
        });
        pages.flatten()
    }
}
