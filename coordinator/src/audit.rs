//! Reading a whole store: what is wrong in it.

use qfarm_kinds::{Checking, Control, of_difference, of_job, of_outcome, of_unit};
use qfarm_proto::pb::entry::Kind;
use qfarm_proto::pb::{Job, JobState, KnownPosition, StoreAudit, UnitRecord};
use qfarm_store::{Reader, Records, StoreError};

use crate::scheduler::{LoadOrder, Loaded};
use crate::standings::Standings;
use crate::verdict::answer_of;

const PROBLEMS_LISTED: usize = 1000;

/// Checks every record, and works each finished job's outcome out again from its units.
pub(crate) fn check(reader: &Reader, memory: usize) -> Result<StoreAudit, StoreError> {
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
            Ok(Some(Kind::Job(job))) if job.state() == JobState::Done => {
                let terms = of_job(&job).terms();
                let verify = job.verify && terms.checking == Checking::InOutcome;
                let replayed = replay(&job, verify, &standings, memory, reader)?;
                // Pruning may have taken its units, a timed job stopped where the clock said, and a
                // recalled outcome is that of other jobs' units.
                let is_its_own = terms.time_limit.is_none() && job.recalled_from.is_empty();
                let run = replayed.run.ok().filter(|run| run.is_complete() && is_its_own);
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
        audit.problem_count += u64::from(problem.is_some());
        if audit.problems.len() < PROBLEMS_LISTED {
            audit.problems.extend(problem);
        }
    }
    Ok(audit)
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
    memory: usize,
    records: &impl Records,
) -> Result<Loaded, StoreError> {
    let order = LoadOrder {
        job: job.id,
        number: 0,
        question: job.question.clone(),
        verify,
        memory,
        standings: standings.clone(),
        workers: Vec::new(),
        control: Control::new(),
    };
    order.carry_out(records)
}
