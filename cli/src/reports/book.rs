//! How a book has grown.

use qfarm_client::findings::lines;
use qfarm_client::{Finished, Result};
use qfarm_proto::Game;
use qfarm_proto::pb::{GrowOutcome, outcome, question};
use qfarm_text::Spelling;
use qfarm_text::figures::count_of;
use serde_json::json;

use super::work::{
    Form, latest_outcome_of, nodes_searched, note_work, question_of, unknown_kind, with_work,
};
use crate::terminal::output::{note, print, print_json};

pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Grow(question)), Some(outcome::Kind::Grow(grown))) =
        (question_of(job), latest_outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let GrowOutcome { positions, added, lines } = grown;
    let root = Game::of_field(&question.root).map_err(|_| unknown_kind(job))?.end();
    let spelling = Spelling::new(form.notation, &root);
    let version = &question.version;
    let nodes = nodes_searched(job);
    note_work(finished, &format!("{} added", count_of(*added, "position")), nodes);
    let is_out_of_time = (1..=job.spent_ms).contains(&question.time_ms);
    let has_all =
        (1..=*added).contains(&question.positions) || question.positions + question.time_ms == 0;
    if job.outcome.is_some() && !is_out_of_time && !has_all {
        note!("the result is proven, so there is nothing more to add");
    }
    if form.json {
        let document = json!({
            "positions": positions,
            "added": added,
            "lines": Vec::from_iter(lines.iter().map(|line| lines::to_json(line, version, spelling))),
            "nodes": nodes,
            "board": root.board().to_string(),
            "fen": root.fen(),
            "version": version,
        });
        return print_json(&with_work(document, finished));
    }
    if let Some(best) = lines.first() {
        note!(
            "the best line, at {}: {}",
            lines::score(best),
            lines::variation(best, usize::MAX, spelling)
        );
    }
    print(format_args!("positions={positions} added={added} version={version}"))
}
