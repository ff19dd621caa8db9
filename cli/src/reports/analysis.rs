//! The best moves of a position.

use qfarm_client::findings::{Opinions, lines};
use qfarm_client::{Finished, Result};
use qfarm_kinds::analysis::analysed_history;
use qfarm_proto::pb::{AnalysisLine, outcome, question};
use qfarm_text::figures::magnitude;
use serde_json::json;

use super::work::{
    Form, latest_outcome_of, nodes_searched, note_work, question_of, roughly, unknown_kind,
    with_work,
};
use crate::terminal::output::{note, print, print_json, table};

/// Prints what an analysis has found.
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
    if let [_, ..] = &job.recalled_from[..] {
        note!(
            "it is put together from job {}",
            qfarm_proto::words(&job.recalled_from).replace(' ', ", ")
        );
    }
    let opinions = Opinions::of(question, analysis, spelling);
    if let Some(opinions) = &opinions {
        note!("{opinions}");
    }

    let history = analysed_history(question).map_err(|_| unknown_kind(job))?;
    let position = history.position();
    let has_twins = question.edition > 0 && history.is_symmetric();
    let twin = |line: &AnalysisLine| {
        let mv = lines::moves(line).next().filter(|_| has_twins)?;
        Some(mv.mirrored(position.board()))
            .filter(|&twin| twin != mv)
            .map(|twin| spelling.line([twin]))
    };
    if form.json {
        let to_json = |line| {
            let mut document = lines::to_json(line, &question.version, spelling);
            document["twin"] = twin(line).into();
            document
        };
        let document = json!({
            "best": best,
            "lines": analysis.lines.iter().map(to_json).collect::<Vec<_>>(),
            "depth": analysis.depth,
            "contenders": analysis.contenders,
            "nodes": nodes,
            "board": position.board().to_string(),
            "fen": position.fen(),
            "method": if question.mcts { "mcts" } else { "alphabeta" },
            "version": question.version,
            "recalled_from": job.recalled_from,
            "second_opinion": opinions.map(|opinions| opinions.to_json()),
        });
        return print_json(&with_work(document, finished));
    }
    let twins = analysis.lines.iter().filter_map(|line| {
        Some(format!("{} is as good as {}", twin(line)?, lines::variation(line, 1, spelling)))
    });
    let twins = Vec::from_iter(twins);
    if !twins.is_empty() {
        note!("mirror images are one line: {}", twins.join(", "));
    }
    let whose = format!("P{}-WINS", position.turn().number());
    let header = ["MOVE", "SCORE", "COMPLEXITY", "DEPTH", &whose, "VARIATION"].map(String::from);
    let rows = analysis.lines.iter().map(|line| {
        [
            lines::variation(line, 1, spelling),
            lines::score(line),
            line.complexity.to_string(),
            line.depth.to_string(),
            lines::percentage(line, &question.version),
            lines::variation(line, usize::MAX, spelling),
        ]
    });
    print(format_args!("{}\nbestmove {}", table(std::iter::once(header).chain(rows)), best))
}
