//! The best moves of a position.

use qfarm_client::{Finished, Result};
use qfarm_kinds::analysis::analysed_game;
use qfarm_proto::pb::{outcome, question};
use qfarm_text::figures::magnitude;
use serde_json::json;

use super::lines;
use super::second_opinion::Opinions;
use super::work::{
    Form, latest_outcome_of, nodes_searched, note_work, question_of, roughly, unknown_kind,
    with_work,
};
use crate::terminal::output::{note, print, print_json, table};

/// Prints the last whole depth of an analysis.
pub(crate) fn report(finished: &Finished, form: Form) -> Result<()> {
    let job = &finished.job;
    let (Some(question::Kind::Analyze(question)), Some(outcome::Kind::Analyze(analysis))) =
        (question_of(job), latest_outcome_of(job))
    else {
        return Err(unknown_kind(job));
    };
    let spelling = lines::spelling(job, form.notation);
    let best =
        lines::variation(analysis.lines.first().ok_or_else(|| unknown_kind(job))?, 1, spelling);
    let nodes = nodes_searched(job);
    note_work(
        finished,
        &format!("depth {}, {} nodes", analysis.depth, magnitude(roughly(nodes))),
        nodes,
    );
    let opinions = Opinions::of(question, analysis, spelling);
    if let Some(opinions) = &opinions {
        note!("{opinions}");
    }

    if form.json {
        let position = analysed_game(question).map_err(|_| unknown_kind(job))?.end();
        let document = json!({
            "best": best,
            "lines": analysis.lines.iter().map(|line| lines::to_json(line, spelling)).collect::<Vec<_>>(),
            "depth": analysis.depth,
            "contenders": analysis.contenders,
            "nodes": nodes,
            "board": position.board().to_string(),
            "fen": position.fen(),
            "method": if question.mcts { "mcts" } else { "alphabeta" },
            "version": question.version,
            "second_opinion": opinions.map(|opinions| opinions.to_json()),
        });
        return print_json(&with_work(document, finished));
    }
    let header = ["MOVE", "SCORE", "COMPLEXITY", "DEPTH", "VARIATION"].map(String::from);
    let rows = analysis.lines.iter().map(|line| {
        [
            lines::variation(line, 1, spelling),
            lines::score(line),
            line.complexity.to_string(),
            line.depth.to_string(),
            lines::variation(line, usize::MAX, spelling),
        ]
    });
    print(format_args!("{}\nbestmove {}", table(std::iter::once(header).chain(rows)), best))
}
