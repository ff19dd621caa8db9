//! How each kind of job is shown by a command that has only the job to go by.

use qfarm_client::{Finished, Result};
use qfarm_kinds::{of_job, of_outcome};
use qfarm_proto::pb::question::Kind as Asked;
use qfarm_proto::pb::{Job, Question};
use serde_json::json;

use super::perft::Shape;
use super::work::{Form, note_units, unknown_kind, with_work};
use super::{
    analysis, book, estimate, evolve, frontier, matches, perft, review, self_play, solve, suite,
};
use crate::terminal::output::{print, print_json};

/// What its progress is measured in.
#[derive(Clone, Copy)]
pub(crate) enum Gauge {
    /// Units, with a rate and the time left.
    Units,
    /// The depths of a search.
    Depths,
    /// Steps of this name, beside the nodes.
    Steps(&'static str),
    /// What it has found, in its own words, beside the nodes.
    Findings,
    /// What it has found, alone.
    Rounds,
    /// Games, beside the score.
    Score,
    /// Cells, long units and proofs.
    Solving,
}

type Print = fn(&Finished, Form) -> Result<()>;

/// One row of the table.
pub(crate) struct Kind {
    pub(crate) print: Print,
    /// Whether what it has found is printed when it is interrupted.
    pub(crate) prints_so_far: bool,
    pub(crate) gauge: Gauge,
    /// What is said of it when it has been submitted and is not yet done.
    pub(crate) announce: fn(&Job),
    /// Whether a remote farm plans it by the client's `--memory`.
    pub(crate) takes_memory: bool,
}

impl Kind {
    pub(crate) fn of(question: Option<&Question>) -> Kind {
        // What only the asking command knows, such as titles and files to write, is left out.
        let perft: Print = |finished, form| perft::report(finished, form, Shape::Total);
        let review: Print = |finished, form| review::report(finished, form, &[], None);
        let frontier: Print = |finished, form| frontier::report(finished, form, None);
        let score: Print = |finished, form| matches::report(finished, form, None);
        let self_play: Print = |finished, form| self_play::report(finished, form, None);
        let rounds: Print = |finished, form| evolve::report(finished, form, None);
        match question.and_then(|question| question.kind.as_ref()) {
            Some(Asked::Perft(_)) => Kind::new(perft, Gauge::Units),
            Some(Asked::Estimate(_)) => {
                Kind::new(estimate::report, Gauge::Findings).printed_so_far()
            }
            Some(Asked::Suite(_)) => Kind::new(suite::report, Gauge::Units),
            Some(Asked::Analyze(_)) => Kind::new(analysis::report, Gauge::Depths).printed_so_far(),
            Some(Asked::Review(_)) => Kind::new(review, Gauge::Steps("moves")),
            Some(Asked::Grow(_)) => Kind::new(book::report, Gauge::Findings).printed_so_far(),
            Some(Asked::Solve(_)) => {
                Kind { announce: solve::note_choice, ..Kind::solving(solve::report) }
            }
            Some(Asked::Frontier(_)) => Kind::solving(frontier),
            Some(Asked::Match(_)) => Kind::new(score, Gauge::Score).printed_so_far(),
            Some(Asked::SelfPlay(_)) => Kind::new(self_play, Gauge::Steps("games")),
            Some(Asked::Evolve(_)) => Kind::new(rounds, Gauge::Rounds).printed_so_far(),
            _ => Kind::new(in_its_own_words, Gauge::Units),
        }
    }

    pub(crate) fn of_job(job: &Job) -> Kind {
        Kind::of(job.question.as_ref())
    }

    fn new(print: Print, gauge: Gauge) -> Kind {
        Kind { print, prints_so_far: false, gauge, announce: |_| {}, takes_memory: false }
    }

    fn printed_so_far(self) -> Kind {
        Kind { prints_so_far: true, ..self }
    }

    fn solving(print: Print) -> Kind {
        Kind { prints_so_far: true, takes_memory: true, ..Kind::new(print, Gauge::Solving) }
    }
}

/// Prints a finished job of any kind.
pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    (Kind::of_job(&finished.job).print)(finished, form)
}

/// For a kind that has no command of its own.
fn in_its_own_words(finished: &Finished, form: Form) -> Result<()> {
    let job = &finished.job;
    let outcome = job.outcome.as_ref().filter(|outcome| outcome.kind.is_some());
    let outcome = outcome.ok_or_else(|| unknown_kind(job))?;
    note_units(finished, &of_job(job).words());
    match form.json {
        true => print_json(&with_work(json!({ "outcome": outcome }), finished)),
        false => print(of_outcome(outcome)),
    }
}

/// Whether an interrupted job has something to print.
pub(crate) fn has_result_so_far(job: &Job) -> bool {
    Kind::of_job(job).prints_so_far && (job.so_far.is_some() || job.outcome.is_some())
}
