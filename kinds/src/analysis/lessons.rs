//! What the book learns from analyses and reviews.

use qfarm_book::{Estimate, Finding, effort_of};
use qfarm_engine::search::Score;
use qfarm_proto::pb::{
    AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Lesson, ReviewOutcome, ReviewQuestion,
    ReviewedMove,
};
use qfarm_rules::Position;

use super::{analysed_game, reviewed_lines};
use crate::book::{estimate_of, lesson_of};

/// The position, and the first half of each variation.
pub(super) fn of_analysis(question: &AnalyzeQuestion, outcome: &AnalyzeOutcome) -> Option<Lesson> {
    let position = analysed_game(question).ok().filter(|_| !question.mcts)?.end();
    let effort = effort_of(outcome.nodes);
    // A draw by repetition may rest on this game's history, and the book has none.
    let is_sound = |line: &&AnalysisLine| {
        line.proven
            || line.score != 0
            || question.game.as_ref().is_none_or(|game| game.moves.is_empty())
    };
    let is_legal = |line: &&AnalysisLine| { position }.play_line(&line.variation).is_ok();
    let lines = Vec::from_iter(outcome.lines.iter().filter(is_sound).filter(is_legal));
    let mut best = Vec::from_iter(lines.iter().filter_map(|line| estimate_of(line, effort)));
    let is_whole = question.only.is_empty() && lines.len() == outcome.lines.len();
    let chosen =
        best.split_off(if is_whole { best.len().min(question.lines.max(1) as usize) } else { 0 });
    let mut findings =
        vec![Finding::of_best(position, best, &[]), Finding::of_chosen(position, chosen)];
    findings.extend(lines.iter().flat_map(|line| along(position, line, effort)));
    lesson_of(&question.version, &findings)
}

/// Each move of a variation is the best of a search that is a ply shallower than the one before. A solved
/// move's variation is only a guess.
fn along(mut position: Position, line: &AnalysisLine, effort: u8) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut score = Score::new(line.score);
    let moves = { position }.play_line(&line.variation).unwrap_or_default();
    let plies = if line.proven { 0 } else { line.depth / 2 };
    for (ply, pair) in (1..=plies).zip(moves.windows(2)) {
        position.make(pair[0]);
        score = score.earlier();
        let estimate =
            Estimate::new(score, false, line.depth - ply, effort.saturating_sub(ply as u8).max(1));
        findings.push(Finding::of_best(position, vec![(pair[1], estimate)], &[]));
    }
    findings
}

/// Each position, with the move that was played and the best of the others.
pub(super) fn of_review(question: &ReviewQuestion, outcome: &ReviewOutcome) -> Option<Lesson> {
    let lines = reviewed_lines(question).ok()?;
    let positions = lines.iter().flat_map(|line| line.positions().take(line.moves.len()));
    let mut findings = Vec::new();
    for (position, ReviewedMove { played, best, runner_up, nodes }) in positions.zip(&outcome.moves)
    {
        // A row with no nodes came from the book. In the first edition none has any, and each ply about doubles them.
        if question.edition > 0 && *nodes == 0 {
            continue;
        }
        let effort = if question.edition > 0 {
            effort_of(*nodes)
        } else {
            best.as_ref()?.depth.min(40) as u8 + 1
        };
        let scored = |line: &Option<AnalysisLine>| {
            let sound = line.as_ref().filter(|line| line.proven || line.score != 0)?;
            estimate_of(sound, effort).filter(|&(mv, _)| position.check(mv).is_ok())
        };
        let other = if runner_up.is_some() { runner_up } else { best };
        let played = Vec::from_iter(scored(played));
        let other = scored(other);
        let is_whole = !played.is_empty();
        findings.push(match other {
            Some(other) if is_whole => {
                Finding::of_best(position, [&played[..], &[other]].concat(), &[])
            }
            _ => Finding::of_chosen(position, played.into_iter().chain(other).collect()),
        });
    }
    // The later ones first, so that each score is backed up once.
    findings.reverse();
    lesson_of(&question.version, &findings)
}
