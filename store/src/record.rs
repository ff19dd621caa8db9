//! Keys and values. A key's first byte says what it holds; a value is a CRC-32 of the key and the
//! message, then the message.

use prost::Message;
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Entry, Informant, Job, JobState, StoreMeta, UnitRecord, Way};
use qfarm_proto::{Invalid, Schema, UnitKey, check_worker_name};

use crate::{lessons, positions};

pub(crate) const ANSWERS: u8 = b'a';
pub(crate) const JOB: u8 = b'j';
pub(crate) const LESSON: u8 = b'l';
pub(crate) const META: u8 = b'm';
pub(crate) const NETWORK: u8 = b'n';
pub(crate) const POSITIONS: u8 = b'p';
/// From a question to its job's id.
pub(crate) const QUESTION: u8 = b'q';
pub(crate) const WORKER: u8 = b'w';

pub(crate) fn key(kind: u8, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[kind], rest.as_ref()].concat()
}

pub(crate) fn answers_key(unit: &UnitKey) -> Vec<u8> {
    key(ANSWERS, unit)
}

pub(crate) fn job_key(id: u64) -> Vec<u8> {
    key(JOB, id.to_be_bytes())
}

/// A record that cannot be believed. It is treated as absent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the record {key} is damaged: {reason}")]
pub struct Damage {
    key: String,
    reason: String,
}

impl Damage {
    fn new(key: &[u8], reason: impl ToString) -> Damage {
        let key = key.iter().map(|byte| format!("{byte:02x}")).collect();
        Damage { key, reason: reason.to_string() }
    }
}

fn checksum(key: &[u8], message: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key);
    hasher.update(message);
    hasher.finalize().to_be_bytes()
}

pub(crate) fn encode(key: &[u8], message: &impl Message) -> Vec<u8> {
    let message = message.encode_to_vec();
    [&checksum(key, &message)[..], &message].concat()
}

pub(crate) fn decode<M: Message + Default>(key: &[u8], value: &[u8]) -> Result<M, Damage> {
    match value.split_first_chunk() {
        Some((&sum, message)) if sum == checksum(key, message) => {
            M::decode(message).map_err(|cause| Damage::new(key, cause))
        }
        _ => Err(Damage::new(key, "its checksum is wrong")),
    }
}

/// Like [`decode`], with a warning in place of the error.
pub(crate) fn decode_or_warn<M: Message + Default>(key: &[u8], value: &[u8]) -> Option<M> {
    decode(key, value).inspect_err(|damage| tracing::warn!("{damage}; it is ignored")).ok()
}

/// Decodes and checks a record of any kind. Bookkeeping records are no entry.
pub(crate) fn decode_entry(
    schema: &Schema,
    key: &[u8],
    value: &[u8],
) -> Result<Option<Entry>, Damage> {
    let kind = match key.first() {
        Some(&ANSWERS) => Kind::Answers(decode(key, value)?),
        Some(&JOB) => Kind::Job(decode(key, value)?),
        Some(&WORKER) => Kind::Worker(decode(key, value)?),
        Some(&NETWORK) => Kind::Network(decode(key, value)?),
        Some(&POSITIONS) => Kind::Positions(decode(key, value)?),
        Some(&LESSON) => Kind::Lesson(decode(key, value)?),
        Some(&META) => return decode::<StoreMeta>(key, value).map(|_| None),
        Some(&QUESTION) => return decode::<u64>(key, value).map(|_| None),
        _ => return Err(Damage::new(key, "it is of no known kind")),
    };
    let own_key = match &kind {
        Kind::Answers(record) => {
            let unit = record.unit.as_ref().ok_or_else(|| Damage::new(key, "it has no unit"))?;
            answers_key(&(schema.unit_key)(unit))
        }
        Kind::Job(job) => job_key(job.id),
        Kind::Worker(standing) => self::key(WORKER, &standing.name),
        Kind::Network(network) => self::key(NETWORK, network.name().unwrap_or_default()),
        Kind::Positions(record) => positions::key_of(record),
        Kind::Lesson(lesson) => lessons::key(lesson.number),
    };
    if own_key != key {
        return Err(Damage::new(key, "it is filed under another record's key"));
    }
    let entry = Entry { kind: Some(kind) };
    check_entry(schema, &entry).map_err(|reason| Damage::new(key, reason))?;
    Ok(Some(entry))
}

/// Checks that an entry from outside is one that a store could hold.
pub fn check_entry(schema: &Schema, entry: &Entry) -> Result<(), Invalid> {
    match &entry.kind {
        Some(Kind::Answers(record)) => check_answers(schema, record),
        Some(Kind::Job(job)) => check_job(schema, job),
        Some(Kind::Worker(standing)) => check_worker(&standing.name, standing.quarantines),
        Some(Kind::Network(network)) => network.name().map(drop),
        Some(Kind::Positions(record)) => positions::check(record),
        Some(Kind::Lesson(lesson)) => {
            check_informants(&lesson.informants).and_then(|()| (schema.check_lesson)(lesson))
        }
        None => Err(Invalid::because("the entry is empty, or of an unknown kind")),
    }
}

/// An epoch must have room to rise, or no quarantine could void it.
pub(crate) fn check_worker(name: &str, epoch: u32) -> Result<(), Invalid> {
    if epoch > u32::MAX / 2 {
        return Err(Invalid(format!("{epoch} is no number of quarantines")));
    }
    check_worker_name(name)
}

fn check_informants(informants: &[Informant]) -> Result<(), Invalid> {
    informants.iter().try_for_each(|informant| check_worker(&informant.worker, informant.epoch))
}

fn check_answers(schema: &Schema, record: &UnitRecord) -> Result<(), Invalid> {
    let unit = record.unit.clone().unwrap_or_default();
    (schema.check_unit)(&unit)?;
    for vote in &record.votes {
        check_worker(&vote.worker, vote.epoch)?;
        check_informants(&vote.informants)?;
        Way::try_from(vote.way).map_err(Invalid::because)?;
        (schema.check_answer)(&unit, vote.answer.as_ref().unwrap_or(&Default::default()))?;
    }
    Ok(())
}

fn check_job(schema: &Schema, job: &Job) -> Result<(), Invalid> {
    (schema.question_key)(job.question.as_ref())?;
    let state = JobState::try_from(job.state).map_err(Invalid::because)?;
    if (state == JobState::Done)
        != job.outcome.as_ref().is_some_and(|outcome| outcome.kind.is_some())
    {
        return Err(Invalid::because("a job has an outcome exactly when it is done"));
    }
    let contributions = job.tally.iter().flat_map(|tally| &tally.contributions);
    contributions.into_iter().try_for_each(|contribution| check_worker_name(&contribution.worker))
}
