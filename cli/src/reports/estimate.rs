//! An estimate of a count.

use qfarm_client::{Finished, Result};
use qfarm_kinds::Words;
use qfarm_proto::pb::{outcome, question};
use qfarm_text::figures::magnitude;
use serde_json::json;

use super::work::{Form, latest_outcome_of, note_units, question_of, unknown_kind, with_work};
use crate::terminal::output::{note, print, print_json};

/// Past this share of the estimate, the standard error itself is in doubt.
const ROUGH: f64 = 0.01;

pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Estimate(question)), Some(outcome::Kind::Estimate(outcome))) =
        (question_of(job), latest_outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let lines = magnitude(outcome.lines as f64);
    note_units(finished, &format!("perft {} from {lines} random lines", question.depth));
    if outcome.standard_error >= ROUGH * outcome.estimate {
        note!(
            "few of its lines, if any, were typical, so the count may lie well outside that error"
        );
    }
    if !form.json {
        return print(format_args!("Nodes estimated: {}", outcome.words()));
    }
    let document = json!({
        "estimate": outcome.estimate,
        "standard_error": outcome.standard_error,
        "random_lines": outcome.lines,
        "depth": question.depth,
        "board": question.board,
        "fen": question.fen,
    });
    print_json(&with_work(document, finished))
}
