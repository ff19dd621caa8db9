//! Answering an analysis from finished ones: a deeper one of its position, corrected by those of the
//! positions one move on.

use std::cmp::Reverse;

use qfarm_engine::search::{History, Score};
use qfarm_proto::Sum;
use qfarm_proto::pb::{AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Job};
use qfarm_rules::Move;

use super::question::KEY_LETTER;
use super::unit::game_of;
use super::{analysed_history, first_move};
use crate::{Circumstances, Recollection, keys};

/// A finished analysis.
struct Known {
    job: Job,
    question: AnalyzeQuestion,
    outcome: AnalyzeOutcome,
}

/// Those at the end of `history` by the search `version`. Another history might repeat other positions.
fn finished(history: &History, version: &str, circumstances: &Circumstances<'_>) -> Vec<Known> {
    let game = Some(game_of(history));
    let jobs = (circumstances.finished_under)(&keys::prefix(KEY_LETTER, Some(*history.position())));
    let known = |job: Job| {
        let question = job.question.as_ref()?.arm::<AnalyzeQuestion>()?.clone();
        let outcome = job.outcome.as_ref()?.arm::<AnalyzeOutcome>()?.clone();
        (question.game == game && question.version == version).then_some(Known {
            job,
            question,
            outcome,
        })
    };
    jobs.into_iter().filter_map(known).collect()
}

impl Known {
    /// Whether it has all the lines that are `asked` for, and has passed one of the limits.
    fn covers(&self, asked: &AnalyzeQuestion) -> bool {
        let Known { job, question, outcome } = self;
        let has_no_limit = question.depth == 0 && question.nodes == 0 && question.time_ms == 0;
        let limits = |question: &AnalyzeQuestion| {
            (question.depth, question.nodes, question.time_ms, question.until_stable)
        };
        let is_deep_enough = limits(question) == limits(asked)
            || (1..=outcome.depth).contains(&asked.depth)
            || (1..=outcome.nodes).contains(&asked.nodes)
            || (1..=job.spent_ms).contains(&asked.time_ms)
            || asked.until_stable && question.until_stable && has_no_limit;
        is_deep_enough
            && question.edition == asked.edition
            && question.lines >= asked.lines
            && question.only == asked.only
            && (asked.also.is_empty() || question.also == asked.also)
            && (asked.solved_by.is_empty() || !question.solved_by.is_empty())
    }
}

/// A replay must come to what its own units give, so a repeatable question is never recalled.
pub(super) fn recall(
    asked: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<Recollection> {
    let history = analysed_history(asked).ok().filter(|_| !asked.repeatable)?;
    let covering = finished(&history, &asked.version, circumstances)
        .into_iter()
        .filter(|known| known.covers(asked));
    let deepest = covering.max_by_key(|known| {
        (
            known.outcome.depth,
            known.job.recalled_from.is_empty(),
            known.question.lines,
            known.outcome.nodes,
        )
    })?;
    let Known { job, mut outcome, .. } = deepest;
    let mut sources = vec![job];
    let is_chosen = |mv: &Move| {
        asked.only.is_empty() || asked.only.split(' ').any(|word| word == mv.to_string())
    };
    for mv in history.position().legal_moves().into_iter().filter(is_chosen) {
        let mut later = history.clone();
        later.play(mv).ok()?;
        let children = finished(&later, &asked.version, circumstances).into_iter();
        let child = children
            .filter(|child| child.question.only.is_empty())
            .max_by_key(|child| child.outcome.depth);
        let Some((reply, child)) =
            child.and_then(|child| Some((child.outcome.lines.first()?.clone(), child.job)))
        else {
            continue;
        };
        let twin = history.is_symmetric().then(|| mv.mirrored(history.position().board()));
        if correct(
            &mut outcome,
            line_through(mv, &reply),
            twin.filter(|twin| twin.to_string() != asked.also),
        ) {
            sources.push(child);
        }
    }
    outcome.lines.sort_by_key(|line| Reverse(line.score));
    let mut place = 0;
    outcome.lines.retain(|line| {
        place += 1;
        place <= asked.lines || first_move(line) == asked.also
    });
    outcome.second_opinion.clear();
    Some(Recollection { outcome: outcome.into(), sources })
}

fn line_through(mv: Move, reply: &AnalysisLine) -> AnalysisLine {
    AnalysisLine {
        variation: format!("{mv} {}", reply.variation),
        score: Score::new(reply.score).earlier().value(),
        depth: reply.depth + 1,
        ..*reply
    }
}

/// Puts `line` in the place of a shallower one for its move or that move's `twin`, and says so.
fn correct(outcome: &mut AnalyzeOutcome, line: AnalysisLine, twin: Option<Move>) -> bool {
    let twin = twin.map(|twin| twin.to_string());
    let is_same = |old: &AnalysisLine| {
        first_move(old) == first_move(&line) || Some(first_move(old)) == twin.as_deref()
    };
    let at = outcome.lines.iter().position(is_same);
    let is_better = match at.map(|at| &outcome.lines[at]) {
        Some(old) => !old.proven && (line.proven || line.depth > old.depth),
        None => line.proven || line.depth >= outcome.depth,
    };
    if is_better {
        match at {
            Some(at) => outcome.lines[at] = line,
            None => outcome.lines.push(line),
        }
    }
    is_better
}
