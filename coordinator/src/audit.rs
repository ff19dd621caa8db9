//! Reading a whole store: what is wrong in it.

use qfarm_book::BookFile;
use qfarm_kinds::solving::tables::{Table, kept_by};
use qfarm_kinds::{Checking, Control, of_difference, of_job, of_outcome, of_unit};
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Job, JobState, KeptTables, KnownPosition, StoreAudit, UnitRecord};
use qfarm_store::{Reader, Records, StoreError};

use crate::library::{Library, empty_volume, study};
use crate::scheduler::{LoadOrder, Loaded, Run, Surroundings};
use crate::standings::Standings;
use crate::verdict::answer_of;

const PROBLEMS_LISTED: usize = 1000;

/// Checks every record, book and kept table, and works each finished job's outcome out again from its units.
pub(crate) fn check(
    reader: &Reader,
    library: &Library,
    surroundings: &Surroundings,
) -> Result<StoreAudit, StoreError> {
    let standings = Standings::read(reader)?;
    let mut audit = StoreAudit::default();
    if !reader.journal_is_intact()? {
        audit.problem_count += 1;
        audit.problems.push("the journal is damaged; `qfarm store prune` writes it anew".into());
    }
    for entry in reader.audit() {
        audit.records += 1;
        let problem = match entry?.map(|entry| entry.kind) {
            Err(damage) => Some(damage.to_string()),
            Ok(Some(Kind::Answers(record))) => disagreement(&record, &standings),
            Ok(Some(Kind::Positions(record))) => {
                let is_void =
                    |position: &&KnownPosition| standings.voids(&position.worker, position.epoch);
                let void = record.positions.iter().find(is_void);
                void.map(|position| {
                    format!("a position by {} has outlived its quarantine", position.worker)
                })
            }
            Ok(Some(Kind::Lesson(lesson))) => {
                let void =
                    lesson.informants.iter().find(|by| standings.voids(&by.worker, by.epoch));
                void.map(|by| {
                    format!("a book's lesson from {} has outlived its quarantine", by.worker)
                })
            }
            Ok(Some(Kind::Job(job))) if job.state() == JobState::Done => {
                let terms = of_job(&job).terms();
                let verify = job.verify && terms.checking == Checking::InOutcome;
                let replayed = replay(&job, verify, &standings, surroundings, reader)?;
                // Pruning may have taken its units, a timed job stopped where the clock said, and a
                // recalled outcome is that of other jobs' units.
                let is_its_own = terms.time_limit.is_none() && job.recalled_from.is_empty();
                // Tables that it has read may have gone since.
                let is_as_it_was = |run: &Run| run.lenders.is_empty() == job.rests_on.is_empty();
                let run = replayed
                    .run
                    .ok()
                    .filter(|run| run.is_complete() && is_its_own && is_as_it_was(run));
                let outcome = run.map(|run| run.plan.outcome());
                audit.jobs_replayed += u64::from(outcome.is_some());
                let differs = outcome.is_some_and(|outcome| {
                    let both = outcome.ok().zip(job.outcome.as_ref());
                    !both
                        .is_some_and(|(replayed, stored)| of_outcome(stored).agrees_with(&replayed))
                });
                (differs || !replayed.contested.is_empty() || standings.taints(&job))
                    .then(|| format!("the outcome of job {} is not borne out by its units", job.id))
            }
            Ok(_) => None,
        };
        problem.into_iter().for_each(|problem| list(&mut audit, problem));
    }
    check_books(reader, library, &mut audit)?;
    check_tables(surroundings, &mut audit);
    Ok(audit)
}

pub(crate) fn check_books(
    reader: &Reader,
    library: &Library,
    audit: &mut StoreAudit,
) -> Result<(), StoreError> {
    library.versions()?.iter().try_for_each(|version| check_book(version, reader, library, audit))
}

fn check_tables(Surroundings { stock, keepers, .. }: &Surroundings, audit: &mut StoreAudit) {
    for KeptTables { job, tables, .. } in keepers.iter().filter_map(kept_by) {
        let Some(Ok(table)) = tables.as_ref().map(Table::of) else { continue };
        for name in table.blobs(&stock.blobs) {
            let problem = match stock.blobs.is_intact(name) {
                Ok(true) => continue,
                Ok(false) => format!(
                    "the blob {name} is missing or damaged; the same `solve --keep` makes it again"
                ),
                Err(why) => return list(audit, why.to_string()),
            };
            list(audit, format!("the tables of job {job}: {problem}"));
        }
    }
}

fn list(audit: &mut StoreAudit, problem: String) {
    audit.problem_count += 1;
    if audit.problems.len() < PROBLEMS_LISTED {
        audit.problems.push(problem);
    }
}

/// A book may grow meanwhile, so it is a copy that is compared with one made from nothing.
fn check_book(
    version: &str,
    reader: &Reader,
    library: &Library,
    audit: &mut StoreAudit,
) -> Result<(), StoreError> {
    let book = library.open(version)?;
    let (bytes, stamp) = {
        let volume = book.lock();
        (volume.book.to_bytes(&volume.about), volume.about.stamp)
    };
    let mut rebuilt = empty_volume(version);
    study(&mut rebuilt, reader, stamp)?;
    let name = if version.is_empty() { "exact values" } else { version };
    match BookFile::of_bytes(bytes).and_then(|file| file.load()) {
        Ok(copy) => copy
            .problems(&rebuilt.book)
            .for_each(|problem| list(audit, format!("the book of {name}, {problem}"))),
        Err(why) => list(audit, format!("the book of {name} cannot be saved: {why}")),
    }
    Ok(())
}

fn disagreement(record: &UnitRecord, standings: &Standings) -> Option<String> {
    let votes = standings.valid(&record.votes);
    let first = votes.first()?;
    let other = votes.iter().find(|vote| vote.answer != first.answer)?;
    let unit = Some(of_unit(record.unit.as_ref()?)).filter(|unit| unit.is_repeatable())?;
    let narrowed = unit.narrow(answer_of(first), answer_of(other));
    let difference = of_difference(Some(&narrowed.difference));
    Some(format!("{} and {} disagree on {difference}", first.worker, other.worker))
}

pub(crate) fn replay(
    job: &Job,
    verify: bool,
    standings: &Standings,
    surroundings: &Surroundings,
    records: &impl Records,
) -> Result<Loaded, StoreError> {
    let order = LoadOrder {
        job: job.id,
        number: 0,
        question: job.question.clone(),
        verify,
        surroundings: surroundings.clone(),
        standings: standings.clone(),
        workers: Vec::new(),
        library: None,
        control: Control::new(),
    };
    order.carry_out(records)
}
