//! Analysed lines as text and as JSON.

use qfarm_engine::search::Score;
use qfarm_kinds::analysis::chance;
use qfarm_proto::Sum;
use qfarm_proto::pb::{AnalysisLine, AnalyzeQuestion, BookMove, Job};
use qfarm_rules::{Board, Move, Notation};
use qfarm_text::Spelling;
use serde_json::{Value, json};

/// What is proven of a line, for the side to move.
pub fn proven(line: &AnalysisLine) -> Option<&'static str> {
    line.proven.then_some(match line.score {
        1.. => "win",
        0 => "draw",
        _ => "loss",
    })
}

/// Such as `+135`, `win in 7`, `win` or `draw`.
pub fn score(line: &AnalysisLine) -> String {
    if proven(line) == Some("draw") { "draw".into() } else { Score::new(line.score).to_string() }
}

/// Such as `62%`, or `-` if the search `version` has no chances. Only what is proven shows as certain.
pub fn percentage(line: &AnalysisLine, version: &str) -> String {
    match chance(line, version).map(|chance| (chance * 100.0).round()) {
        Some(percent) if line.proven => format!("{percent}%"),
        Some(percent) => format!("{}%", percent.clamp(1.0, 99.0)),
        None => "-".into(),
    }
}

/// For the moves of an analysis.
pub fn spelling(job: &Job, notation: Notation) -> Spelling {
    let question = job.question.as_ref().and_then(Sum::arm::<AnalyzeQuestion>);
    let board = question.and_then(|question| question.game.as_ref()?.board.parse().ok());
    Spelling { notation, board: board.unwrap_or(Board::STANDARD) }
}

/// Its variation.
pub fn moves(line: &AnalysisLine) -> impl Iterator<Item = Move> {
    line.variation.split(' ').map_while(|word| word.parse().ok())
}

/// The first `plies` moves of the variation.
pub fn variation(line: &AnalysisLine, plies: usize, spelling: Spelling) -> String {
    spelling.line(moves(line).take(plies))
}

/// As in `analyze --json`.
pub fn to_json(line: &AnalysisLine, version: &str, spelling: Spelling) -> Value {
    json!({
        "move": variation(line, 1, spelling),
        "score": line.score,
        "chance": chance(line, version),
        "complexity": line.complexity,
        "depth": line.depth,
        "pv": spelling.each(moves(line)),
        "proven": proven(line),
        "plies": Score::new(line.score).plies(),
    })
}

/// As in `lookup --json`.
pub fn known_to_json(known: &BookMove, version: &str, spelling: Spelling) -> Value {
    let mut document = to_json(&known.line.clone().unwrap_or_default(), version, spelling);
    document.as_object_mut().map(|fields| fields.remove("complexity"));
    document["positions"] = known.positions.into();
    document["at_most"] = known.is_ceiling.into();
    document
}
