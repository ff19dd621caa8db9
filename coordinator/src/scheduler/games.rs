//! Reading the games of a match or of self-play back from the store.

use prost::Message;
use qfarm_proto::pb::Answer;
use qfarm_store::Records;

use super::{JobId, Scheduler};
use crate::error::Error;
use crate::verdict::answer_of;

/// A page ends once it has this much, so that the scheduler is not held up for long.
const PAGE_BYTES: usize = 256 << 10;

impl Scheduler {
    pub(crate) fn list_games(&self, id: JobId, skip: u32) -> Result<Vec<Answer>, Error> {
        let question = self.job(id)?.question.unwrap_or_default();
        let (mut answers, mut bytes) = (Vec::new(), 0);
        for unit in (skip..u32::MAX).map_while(|index| question.unit_of_games(index)) {
            let record = self.store.answers(&unit.key())?.unwrap_or_default();
            let votes = self.standings.valid(&record.votes);
            let Some(vote) = votes.first().filter(|_| bytes < PAGE_BYTES) else { break };
            bytes += answer_of(vote).encoded_len();
            answers.push(answer_of(vote).clone());
        }
        Ok(answers)
    }
}
