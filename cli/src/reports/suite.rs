//! The counts of a suite, or of a range of depths.

use qfarm_client::{Finished, Result};
use qfarm_kinds::counting::{are_stats, counts_in};
use qfarm_proto::pb::{PerftQuestion, outcome};
use qfarm_text::figures::count_of;
use serde_json::json;

use super::work::{Form, note_units, outcome_of, unknown_kind, with_work};
use crate::terminal::output::{print, print_json, table};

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
    if finished.job.question.as_ref().is_some_and(|question| are_stats(counts_in(question))) {
        return super::stats::report(finished, form);
    }
    let counts: Vec<String> = counts(finished)?.iter().map(u128::to_string).collect();
    if form.json {
        print_json(&with_work(json!({ "counts": counts }), finished))
    } else {
        print(counts.join("\n"))
    }
}

/// Prints those of one position by their depths.
pub(crate) fn report_depths(finished: &Finished, form: Form) -> Result<()> {
    let asked = finished.job.question.as_ref().map_or(&[][..], counts_in);
    let PerftQuestion { board, fen, .. } =
        asked.first().ok_or_else(|| unknown_kind(&finished.job))?;
    let rows = asked.iter().map(|count| count.depth).zip(counts(finished)?);
    if form.json {
        let depths = Vec::from_iter(
            rows.map(|(depth, nodes)| json!({ "depth": depth, "nodes": nodes.to_string() })),
        );
        return print_json(&with_work(
            json!({ "board": board, "fen": fen, "depths": depths }),
            finished,
        ));
    }
    let rows = rows.map(|(depth, nodes)| [depth.to_string(), nodes.to_string()]);
    print(table([["DEPTH", "NODES"].map(String::from)].into_iter().chain(rows)))
}
