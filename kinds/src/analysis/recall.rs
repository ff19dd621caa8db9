//! Answering an analysis from finished ones: a deeper one of its position, corrected by those of the
//! positions one move on.

use std::cmp::Reverse;

use qfarm_engine::search::{History, Score};
use qfarm_proto::Sum;
use qfarm_proto::pb::{AnalysisLine, AnalyzeOutcome, AnalyzeQuestion, Job};
use qfarm_rules::Move;

use super::check::has_gone_without;
use super::question::KEY_LETTER;
use super::unit::game_of;
use super::{analysed_history, as_position, first_move};
use crate::{Circumstances, Recollection, keys};

/// Corrections overturn an analysis once they leave its best line so far below the last that it listed.
/// A move that it did not list is then likely to be better.
const OVERTURNING_DROP: i32 = 100;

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
        (question.game == game && question.version == version && !has_gone_without(&question, &job))
            .then_some(Known { job, question, outcome })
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

    /// A search ranks a proven loss below every other move. A correction may not have.
    fn is_lost(&self) -> bool {
        let best = self.outcome.lines.first();
        self.job.recalled_from.is_empty() && best.is_some_and(|best| best.proven && best.score < 0)
    }

    fn corrected(self, corrections: &[Correction]) -> Corrected {
        let Known { job, question, mut outcome } = self;
        let last = outcome.lines.get(question.lines.max(1) as usize - 1);
        let ceiling_of_unlisted = last.filter(|_| question.only.is_empty()).map(|line| line.score);
        let mut sources = vec![job];
        for Correction { line, twin, child } in corrections {
            if correct(&mut outcome, line.clone(), *twin) {
                sources.push(child.clone());
            }
        }
        outcome.lines.sort_by_key(|line| Reverse(line.score));
        // One that was searched again for a correction has had its chance to do better.
        let has_news = sources[1..].iter().any(|child| child.id > question.overturned_by);
        let is_overturned = has_news
            && ceiling_of_unlisted
                .zip(outcome.lines.first())
                .is_some_and(|(ceiling, best)| best.score < ceiling - OVERTURNING_DROP);
        Corrected { outcome, sources, is_overturned }
    }
}

/// The deepest finished analysis that answers `asked`, and that still stands once it is corrected.
pub(super) fn recall(
    asked: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<Recollection> {
    let Corrected { mut outcome, sources, .. } =
        corrected_answers(asked, circumstances).into_iter().find(|answer| !answer.is_overturned)?;
    let mut place = 0;
    outcome.lines.retain(|line| {
        place += 1;
        place <= asked.lines || first_move(line) == asked.also
    });
    outcome.second_opinion.clear();
    Some(Recollection { outcome: outcome.into(), sources })
}

/// If all the answers to `asked` are overturned, the latest job that has a part in that.
pub(super) fn overturner(
    asked: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<u64> {
    let answers = corrected_answers(asked, circumstances);
    let children = answers.iter().flat_map(|answer| &answer.sources[1..]);
    let latest = children.map(|child| child.id).max();
    latest.filter(|_| answers.iter().all(|answer| answer.is_overturned))
}

/// A finished analysis, with what those one move on have found.
struct Corrected {
    outcome: AnalyzeOutcome,
    /// Its own job, and then each that has corrected it.
    sources: Vec<Job>,
    is_overturned: bool,
}

/// What the analysis of the position after a move says of that move.
struct Correction {
    line: AnalysisLine,
    twin: Option<Move>,
    child: Job,
}

/// The deepest first. A replay must come to what its own units give, so a repeatable question has none.
fn corrected_answers(asked: &AnalyzeQuestion, circumstances: &Circumstances<'_>) -> Vec<Corrected> {
    let Some(history) = analysed_history(asked).ok().filter(|_| !asked.repeatable) else {
        return Vec::new();
    };
    let mut covering = finished(&history, &asked.version, circumstances);
    covering.retain(|known| known.covers(asked));
    if covering.is_empty() {
        return Vec::new();
    }
    covering.sort_by_key(|Known { job, question, outcome }| {
        Reverse((outcome.depth, job.recalled_from.is_empty(), question.lines, outcome.nodes))
    });
    let moves = history.position().legal_moves().into_iter();
    let corrections =
        Vec::from_iter(moves.filter_map(|mv| correction_of(mv, &history, asked, circumstances)));
    covering.into_iter().map(|known| known.corrected(&corrections)).collect()
}

fn correction_of(
    mv: Move,
    history: &History,
    asked: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<Correction> {
    let twin = history.is_symmetric().then(|| mv.mirrored(history.position().board()));
    let is_chosen =
        asked.only.is_empty() || asked.only.split(' ').any(|word| word == mv.to_string());
    // The line of those twins has to keep the name that was asked for.
    let is_renamed = twin.is_some_and(|twin| twin != mv && twin.to_string() == asked.also);
    let mut later = history.clone();
    later.play(mv).ok()?;
    // A repetition is a draw, which an analysis does not say of its own root.
    if !is_chosen || is_renamed || later.repetitions() > 0 {
        return None;
    }
    let children = finished(&later, &asked.version, circumstances).into_iter();
    let child = children
        .filter(|child| child.question.only.is_empty())
        .max_by_key(|child| (child.is_lost(), child.outcome.depth))?;
    let best = child.outcome.lines.first()?;
    let is_drawn = !child.question.solved_by.is_empty() && best.proven && best.score == 0;
    let reply = as_position(best.clone(), is_drawn || child.is_lost());
    Some(Correction { line: line_through(mv, &reply), twin, child: child.job })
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
