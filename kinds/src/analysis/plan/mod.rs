//! `analyses` is the pruned search of one position or many, and `trees` is MCTS. `solved_first` puts a
//! solve before an analysis, and `second_opinion` the other method beside it. `hindsight` is a review.

mod analyses;
mod hindsight;
mod second_opinion;
mod solved_first;
mod trees;

use qfarm_engine::mcts;
use qfarm_engine::search::{Evaluation, History, Options, Score};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{AnalyzeQuestion, Failure, ReviewQuestion};
use qfarm_rules::Move;

use self::analyses::{Analyses, Manner, Purpose};
pub(super) use self::solved_first::{choose_solve, is_solve_stored, rests_on_another, solve_names};
use self::trees::Trees;
use super::question::Narrowing;
use super::review::evaluation_for;
use super::{analysed_history, reviewed_lines};
use crate::networks::unknown_version;
use crate::{Plan, Planned, Planning, Setback};

const BYTES_PER_ANALYSIS: usize = 64 << 10;
/// A review has this many positions under way, which is enough for a large farm and bounds its memory.
const AT_ONCE: usize = 256;
/// A review looks so many plies back for a repetition. Every unit carries them, so with all the
/// plies since the last wall, a review would grow with the square of its game.
const REVIEWED_HISTORY: usize = 32;

fn no_result() -> Setback {
    Failure::fault("a position has no result").into()
}

/// In a message, 0 is no limit.
fn options(depth: u32, nodes: u64, evaluation: &Evaluation) -> Options {
    let mut options = Options::default();
    options.splits = true;
    options.evaluation = evaluation.clone();
    if depth > 0 {
        options.depth = depth;
    }
    if nodes > 0 {
        options.nodes = nodes;
    }
    options
}

impl Planned for AnalyzeQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let first = plan_one_method(self, planning)?;
        if self.second_opinion.is_empty() {
            return Ok(first);
        }
        let second = plan_one_method(&second_opinion::question_of(self), planning)?;
        Ok(second_opinion::plan(first, second))
    }
}

fn plan_one_method(
    question: &AnalyzeQuestion,
    planning: &Planning<'_>,
) -> Result<Box<dyn Plan>, Invalid> {
    let history = analysed_history(question)?;
    let position = *history.position();
    if question.mcts && question.version != mcts::VERSION {
        return Err(unknown_version(&question.version));
    } else if question.mcts {
        return Ok(Box::new(Trees::new(question.clone(), position)));
    }
    let evaluation = planning.networks.choose(&question.version, &position)?;
    let mut options = options(question.depth, question.nodes, &evaluation);
    options.lines = question.lines as usize;
    options.until_stable = question.until_stable;
    Narrowing { only: options.only, also: options.also } = Narrowing::of(question, &position)?;
    options.merges_twins = question.edition > 0;
    options.always_settles = question.edition > 0;
    let is_repeatable = question.repeatable;
    let manner = match Manner::apart(is_repeatable) {
        Manner::Warm if question.in_teams => {
            Manner::InTeams { overturned_by: question.overturned_by }
        }
        manner => manner,
    };
    options.splits = !matches!(manner, Manner::InTeams { .. });
    options.keeps_unfinished = !options.splits;
    let analyse = move |solved: Vec<(Move, Score)>| -> Box<dyn Plan> {
        options.solved = solved;
        let only = Box::new([(history, options)].into_iter());
        Box::new(Analyses::new(only, Purpose::BestMoves, manner, evaluation))
    };
    Ok(match solved_first::named(&question.solved_by, position, is_repeatable, planning.past)? {
        Some(solve) => solved_first::plan(position, &solve, is_repeatable, Box::new(analyse)),
        None => analyse(solved_first::known_scores(question, &position, planning.past)),
    })
}

impl Planned for ReviewQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let games = reviewed_lines(self)?;
        let evaluation = evaluation_for(&games, &self.version, planning.networks)?;
        if self.edition > 0 {
            return Ok(hindsight::plan(self, games, evaluation, planning.past));
        }
        let limits = options(self.depth, self.nodes, &evaluation);
        let purpose = Purpose::Review { moves: games.iter().map(|game| game.moves.len()).sum() };
        let positions = games.into_iter().flat_map(move |game| {
            let limits = limits.clone();
            let positions = Vec::from_iter(game.positions());
            (0..game.moves.len()).map(move |ply| {
                let first = ply.saturating_sub(REVIEWED_HISTORY);
                let history = History::of_game(positions[first], &game.moves[first..ply]);
                let mut options = limits.clone();
                options.also = Some(game.moves[ply]);
                (history.expect("the game is legal"), options)
            })
        });
        Ok(Box::new(Analyses::new(
            Box::new(positions),
            purpose,
            Manner::apart(self.repeatable),
            evaluation,
        )))
    }
}
