//! Merging the entries of another store in.

use qfarm_kinds::{Repeats, SCHEMA, of_difference, of_job, of_outcome, of_unit};
use qfarm_proto::Invalid;
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{
    Activity, ImportReply, ImportRequest, Job, JobState, Standing, UnitRecord, Vote,
};
use qfarm_store::{Records, check_entry};

use super::Scheduler;
use super::jobs::reopened;
use super::run::Run;
use crate::audit;
use crate::error::Error;
use crate::verdict::answer_of;

enum Merge {
    Added,
    Known,
    Conflict(String),
}

impl Scheduler {
    pub(crate) fn import(&mut self, request: ImportRequest) -> Result<ImportReply, Error> {
        let ImportRequest { entries, after_conflict } = request;
        entries.iter().try_for_each(|entry| check_entry(&SCHEMA, entry))?;
        let mut reply = ImportReply::default();
        for kind in entries.into_iter().filter_map(|entry| entry.kind) {
            let merge = match kind {
                Kind::Answers(record) => self.import_answers(record)?,
                Kind::Job(job) => {
                    self.import_job(job, after_conflict || !reply.conflicts.is_empty())?
                }
                Kind::Worker(standing) => self.import_standing(standing)?,
                Kind::Positions(record) => {
                    let mut merge = Merge::Known;
                    for position in record.positions {
                        if self.put_position(record.shelf, position)? {
                            merge = Merge::Added;
                        }
                    }
                    merge
                }
                Kind::Lesson(lesson) => match self.import_lesson(lesson)? {
                    true => Merge::Added,
                    false => Merge::Known,
                },
                Kind::Network(network) => {
                    match self.store.put_network(&network.name()?, &network)? {
                        true => Merge::Added,
                        false => Merge::Known,
                    }
                }
            };
            match merge {
                Merge::Added => reply.added += 1,
                Merge::Known => reply.known += 1,
                Merge::Conflict(what) => reply.conflicts.push(what),
            }
        }
        Ok(reply)
    }

    /// A running job finds the new answers by itself, when it next looks at their units.
    fn import_answers(&mut self, theirs: UnitRecord) -> Result<Merge, Error> {
        let unit = theirs.unit.ok_or_else(|| Invalid::because("the answers have no unit"))?;
        let key = of_unit(&unit).key();
        let mut ours = self.store.answers(&key)?.unwrap_or_default();
        let is_new = |vote: &Vote| {
            !ours.votes.iter().any(|known| {
                (&known.worker, known.way, known.epoch, &known.answer)
                    == (&vote.worker, vote.way, vote.epoch, &vote.answer)
            })
        };
        let new: Vec<Vote> = theirs.votes.into_iter().filter(is_new).collect();
        // Of two answers to a unit that has more than one, neither is wrong.
        if new.is_empty()
            || !of_unit(&unit).is_repeatable() && !self.standings.valid(&ours.votes).is_empty()
        {
            return Ok(Merge::Known);
        }
        if let Some(here) = self.standings.valid(&ours.votes).first()
            && let Some(there) =
                self.standings.valid(&new).iter().find(|vote| vote.answer != here.answer)
        {
            let narrowed = of_unit(&unit).narrow(answer_of(here), answer_of(there));
            let difference = of_difference(Some(&narrowed.difference));
            let workers = format!("{} in the store, {} in the file", here.worker, there.worker);
            return Ok(Merge::Conflict(format!("{difference} ({workers})")));
        }
        ours.unit = Some(unit);
        ours.spot_check |= theirs.spot_check;
        ours.votes.extend(new);
        self.store.put_answers(&key, &ours);
        Ok(Merge::Added)
    }

    fn import_job(&mut self, mut theirs: Job, in_doubt: bool) -> Result<Merge, Error> {
        let question =
            theirs.question.as_ref().ok_or_else(|| Invalid::because("the job has no question"))?;
        if let Some(ours) = self.store.job_for(question)? {
            return Ok(self.conflict(&ours, &theirs).map_or(Merge::Known, Merge::Conflict));
        }
        // It keeps its id where that is free, as it is when a backup goes into an empty store.
        let next = self.store.next_job_id();
        if !(next..next + 100_000).contains(&theirs.id) {
            theirs.id = next;
        }
        theirs.set_activity(Activity::None);
        theirs.long_units.clear();
        // Where this store has computed the same units, its own answers are the ones that stay.
        if of_job(&theirs).terms().repeats == Repeats::ByItsAnswers
            && theirs.state() == JobState::Done
        {
            let run =
                audit::replay(&theirs, false, &self.standings, &self.surroundings(), &self.store)?
                    .run;
            let outcome = run.ok().filter(Run::is_complete).and_then(|run| run.plan.outcome().ok());
            theirs.outcome = outcome.or(theirs.outcome);
        }
        if in_doubt && theirs.state() == JobState::Done {
            theirs = reopened(theirs);
        }
        if theirs.state() == JobState::Running {
            theirs.set_state(JobState::Paused);
        }
        self.store.put_job(&theirs);
        self.note_if_keeper(&theirs);
        self.teach_imported(&theirs)?;
        if let Some(disputed) = &mut self.disputed
            && theirs.state() == JobState::Disputed
        {
            disputed.insert(theirs.id);
        }
        self.redo_if_tainted(theirs);
        Ok(Merge::Added)
    }

    /// In words, if two jobs for one question have found what cannot both be right.
    fn conflict(&self, ours: &Job, theirs: &Job) -> Option<String> {
        let finding = |job: &Job| match job.state() == JobState::Disputed {
            true => Some("disputed".to_owned()),
            false => job.outcome.as_ref().map(|outcome| of_outcome(outcome).words()),
        };
        let [here, there] = [finding(ours)?, finding(theirs)?];
        let differ = match ours.outcome.as_ref().zip(theirs.outcome.as_ref()) {
            Some((ours, theirs)) => !of_outcome(ours).agrees_with(theirs),
            None => ours.outcome != theirs.outcome,
        };
        let question = of_job(theirs);
        (differ && question.terms().repeats == Repeats::Always && !self.standings.taints(theirs))
            .then(|| format!("{question}: {here} in the store, {there} in the file"))
    }

    /// A quarantine carries over. What an operator has decided here stands.
    fn import_standing(&mut self, theirs: Standing) -> Result<Merge, Error> {
        let name = theirs.name.clone();
        let ours = self.standings.get(&name);
        let voids = theirs.quarantines > self.standings.epoch(&name);
        if ours.is_some() && !voids {
            return Ok(Merge::Known);
        }
        let blocked = ours.map_or(theirs.blocked, |ours| ours.blocked);
        let reason = qfarm_proto::printable(&theirs.reason);
        self.change_standing(&name, |standing| *standing = Standing { blocked, reason, ..theirs })?;
        if voids {
            self.redo_tainted_jobs()?;
        }
        Ok(Merge::Added)
    }
}
