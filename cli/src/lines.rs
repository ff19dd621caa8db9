//! Analysed lines as text and as JSON.

use qfarm_engine::search::Score;
use qfarm_proto::pb::AnalysisLine;
use qfarm_proto::printable;
use serde_json::{Value, json};

/// What is proven of a line, for the side to move.
pub(crate) fn proven(line: &AnalysisLine) -> Option<&'static str> {
    line.proven.then_some(match line.score {
        1.. => "win",
        0 => "draw",
        _ => "loss",
    })
}

/// Such as `+135`, `win in 7`, `win` or `draw`.
pub(crate) fn score(line: &AnalysisLine) -> String {
    if proven(line) == Some("draw") { "draw".into() } else { Score::new(line.score).to_string() }
}

/// The first `plies` moves of the variation.
pub(crate) fn variation(line: &AnalysisLine, plies: usize) -> String {
    printable(&qfarm_proto::words(line.variation.split(' ').take(plies)))
}

pub(crate) fn to_json(line: &AnalysisLine) -> Value {
    json!({
        "move": line.first_move(),
        "score": line.score,
        "complexity": line.complexity,
        "depth": line.depth,
        "pv": line.variation.split(' ').collect::<Vec<_>>(),
        "proven": proven(line),
        "plies": Score::new(line.score).plies(),
    })
}
