//! Solutions as the scores of moves, for an analysis and for the books.

use qfarm_book::{Estimate, Finding};
use qfarm_engine::search::Score;
use qfarm_proto::pb::{Attempt, Job, Lesson, MoveValue, Outcome, Solution, SolveOutcome, Winner};
use qfarm_proto::{Sum, position_of};
use qfarm_rules::{Move, Position};

use super::question::KEY_LETTER;
use super::{solutions_of, winner_of};
use crate::book::lesson_of;
use crate::{Circumstances, Past, keys};

/// Best first.
pub(crate) fn scores(position: &Position, solution: &Solution) -> Vec<(Move, Score)> {
    let mover = winner_of(position.turn());
    let score = |winner: Winner, plies: u32| {
        let won = if plies > 0 { Score::win_in(plies) } else { Score::WON };
        match winner {
            Winner::Draw | Winner::Unknown => Score::default(),
            Winner::Player1 | Winner::Player2 if winner == mover => won,
            Winner::Player1 | Winner::Player2 => -won,
        }
    };
    let values = solution.moves.iter().chain(&solution.unasked_moves);
    if values.clone().next().is_some() {
        let scored = |value: &MoveValue| {
            Some((value.r#move.parse().ok()?, score(value.winner(), value.depth)))
        };
        return values
            .filter(|value| value.winner() != Winner::Unknown)
            .filter_map(scored)
            .collect();
    }
    // A proof names one move. If that loses, all others do, and no later.
    let Ok(best) = solution.r#move.parse::<Move>() else { return Vec::new() };
    let is_lost = ![mover, Winner::Draw].contains(&solution.winner());
    let others = position.legal_moves().into_iter().filter(|&mv| is_lost && mv != best);
    let moves = [best].into_iter().chain(others);
    moves.map(|mv| (mv, score(solution.winner(), solution.depth))).collect()
}

/// That of a job which has solved its one position in shards.
fn solution_by_shards(job: &Job) -> Option<&Solution> {
    let has_ended =
        |attempt: &Attempt| attempt.shards.is_some() && attempt.winner() != Winner::Unknown;
    solutions_of(job)?.solutions.first().filter(|solution| solution.attempts.iter().any(has_ended))
}

pub(crate) fn is_solved_by_shards(position: &Position, circumstances: &Circumstances<'_>) -> bool {
    let jobs = (circumstances.finished_under)(&keys::prefix(KEY_LETTER, Some(*position)));
    jobs.iter().any(|job| solution_by_shards(job).is_some())
}

/// Those of such a job, if there is one. Its layers are gone, so unlike other solves it cannot be a part of
/// another job.
pub(crate) fn scores_by_shards(position: &Position, past: &dyn Past) -> Vec<(Move, Score)> {
    let prefix = keys::prefix(KEY_LETTER, Some(*position));
    let job = past.finished_job(&prefix, &|job| solution_by_shards(job).is_some());
    job.as_ref()
        .and_then(solution_by_shards)
        .map_or(Vec::new(), |solution| scores(position, solution))
}

/// Each position that has a winner or is drawn.
pub(super) fn lesson(outcome: &Outcome) -> Option<Lesson> {
    let finding = |solution: &Solution| {
        let position = position_of(&solution.board, &solution.fen).ok()?;
        let legal =
            scores(&position, solution).into_iter().filter(|&(mv, _)| position.check(mv).is_ok());
        let moves = legal.map(|(mv, score)| (mv, Estimate::new(score, true, 0, 0))).collect();
        (solution.winner() != Winner::Unknown).then(|| Finding::of_chosen(position, moves))
    };
    let solutions = &outcome.arm::<SolveOutcome>()?.solutions;
    lesson_of("", &Vec::from_iter(solutions.iter().filter_map(finding)))
}
