//! The counts of a suite.

use qfarm_client::{Finished, Result};
use qfarm_proto::pb::outcome;
use qfarm_text::figures::count_of;
use serde_json::json;

use super::work::{Form, note_units, outcome_of, unknown_kind, with_work};
use crate::terminal::output::{print, print_json};

/// Also says what work they took.
pub(crate) fn counts(finished: &Finished) -> Result<Vec<u128>> {
    let job = &finished.job;
    let Some(outcome::Kind::Suite(suite)) = outcome_of(job) else {
        return Err(unknown_kind(job));
    };
    note_units(finished, &count_of(suite.nodes.len() as u64, "count"));
    suite.nodes.iter().map(|nodes| nodes.parse().map_err(|_| unknown_kind(job))).collect()
}

/// Prints the counts of a job whose file is not at hand.
pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    let counts: Vec<String> = counts(finished)?.iter().map(u128::to_string).collect();
    if form.json {
        print_json(&with_work(json!({ "counts": counts }), finished))
    } else {
        print(counts.join("\n"))
    }
}
