//! A count: its total, or its divide.

use qfarm_client::{Finished, Result};
use qfarm_kinds::counting::Perft;
use qfarm_proto::pb::{outcome, question};
use qfarm_proto::printable;
use qfarm_text::Spelling;
use serde_json::json;

use super::work::{Form, note_work, outcome_of, question_of, unknown_kind, with_work};
use crate::terminal::output::{print, print_json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Total,
    Divide,
}

pub(crate) fn report(finished: &Finished, form: Form, shape: Shape) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Perft(question)), Some(outcome::Kind::Perft(outcome))) =
        (question_of(job), outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let method = question.method();
    let mut outcome = outcome.clone();
    let root = Perft::try_from(question).map_err(|_| unknown_kind(job))?.root;
    for line in &mut outcome.lines {
        line.r#move = Spelling::new(form.notation, &root).translate(&line.r#move);
    }
    note_work(finished, &format!("perft {} by {method}", question.depth), &outcome.nodes);

    if form.json {
        let check = job.tally.as_ref().and_then(|tally| tally.cross_check);
        let document = json!({
            "nodes": outcome.nodes,
            "depth": question.depth,
            "board": question.board,
            "fen": question.fen,
            "method": method.to_string(),
        });
        let mut document = with_work(document, finished);
        document["checked_by_method"] =
            json!(check.filter(|check| check.agreed).map(|check| check.method().to_string()));
        if let Some(other_code) =
            check.filter(|check| check.agreed).and_then(|check| check.other_code)
        {
            document["checked_by_other_code"] = json!(other_code);
        }
        if shape == Shape::Divide {
            document["lines"] = json!(outcome.lines);
        }
        return print_json(&document);
    }
    let mut text = String::new();
    if shape == Shape::Divide {
        for line in &outcome.lines {
            text += &(printable(&format!("{}: {}", line.r#move, line.nodes)) + "\n");
        }
        text.push('\n');
    }
    print(format_args!("{text}Nodes searched: {}", printable(&outcome.nodes)))
}
