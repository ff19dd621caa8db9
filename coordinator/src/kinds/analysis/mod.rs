//! Analysis and review: settling their questions, and choosing their plans.

mod analyses;
mod second_opinion;
mod trees;
mod wire;

use qfarm_engine::mcts;
use qfarm_engine::search::{Evaluation, History, Options, Score};
use qfarm_proto::pb::{AnalyzeQuestion, Failure, ReviewQuestion};
use qfarm_proto::{Game, Invalid};
use qfarm_rules::Move;

use self::analyses::Analyses;
use self::second_opinion::Both;
use self::trees::Trees;
pub(super) use self::wire::narrow;
pub(crate) use self::wire::{answer_of, unit_of};
use super::{Circumstances, Plan, solving};
use crate::evaluations::{Evaluations, unknown_version};

const BYTES_PER_ANALYSIS: usize = 64 << 10;

fn no_result() -> Failure {
    Failure { reason: "a position has no result".into(), past_limit: false }
}

fn history_of(game: &Game) -> Result<History, Invalid> {
    History::of_game(game.start, &game.moves).map_err(Invalid::because)
}

pub(super) fn settle_analysis(
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<AnalyzeQuestion, Invalid> {
    let history = history_of(&question.checked_game()?)?;
    let (position, evaluations) = (history.position(), circumstances.evaluations);
    let has_two_methods = !mcts::hands_over(position);
    let is_mcts = question.mcts && has_two_methods;
    let version_of = |asked: &str, is_mcts: bool| match asked {
        "" | mcts::VERSION if is_mcts => Ok(mcts::VERSION.to_owned()),
        _ if is_mcts => Err(unknown_version(asked)),
        _ => evaluations.get(asked, position).map(|it| it.version()),
    };
    let version = match question.version.as_str() {
        "" | mcts::VERSION if question.mcts && !is_mcts => Evaluation::Routes.version(),
        asked => version_of(asked, is_mcts)?,
    };
    let wants_second =
        has_two_methods && (circumstances.verify || !question.second_opinion.is_empty());
    let second_opinion = wants_second.then(|| version_of(&question.second_opinion, !is_mcts));
    let mut settled = AnalyzeQuestion {
        game: Some(wire::game_of(&history)),
        lines: question.lines.max(1),
        repeatable: question.repeatable || circumstances.verify || is_mcts,
        version,
        solved_by: String::new(),
        mcts: is_mcts,
        seed: if is_mcts || wants_second { question.seed } else { 0 },
        second_opinion: second_opinion.transpose()?.unwrap_or_default(),
        ..*question
    };
    if !is_mcts {
        let solve = solving::solve_before_analysis(position, &settled, circumstances);
        settled.solved_by = solve.unwrap_or_default().into();
    }
    Ok(settled)
}

/// One evaluation judges all the games: the network only if it is the best for each.
fn evaluation_of(
    question: &ReviewQuestion,
    games: &[Game],
    evaluations: &Evaluations,
) -> Result<Evaluation, Invalid> {
    let each = games.iter().map(|game| evaluations.get(&question.version, &game.start));
    let each: Vec<Evaluation> = each.collect::<Result<_, _>>()?;
    Ok(each
        .into_iter()
        .reduce(|a, b| if a == b { a } else { Evaluation::Routes })
        .unwrap_or_default())
}

pub(super) fn settle_review(
    question: &ReviewQuestion,
    circumstances: &Circumstances<'_>,
) -> Result<ReviewQuestion, Invalid> {
    let games = question.checked_games()?;
    Ok(ReviewQuestion {
        games: games.iter().map(Into::into).collect(),
        repeatable: question.repeatable || circumstances.verify,
        version: evaluation_of(question, &games, circumstances.evaluations)?.version(),
        ..*question
    })
}

fn options(depth: u32, nodes: u64, evaluation: &Evaluation) -> Options {
    let mut options = Options::default();
    (options.splits, options.evaluation) = (true, evaluation.clone());
    options.depth = if depth > 0 { depth } else { options.depth };
    options.nodes = if nodes > 0 { nodes } else { options.nodes };
    options
}

pub(super) fn plan_analysis(
    question: &AnalyzeQuestion,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Invalid> {
    let first = plan_one_method(question, evaluations)?;
    if question.second_opinion.is_empty() {
        return Ok(first);
    }
    let second = plan_one_method(&second_opinion::question_of(question), evaluations)?;
    Ok(Box::new(Both::new(first, second)))
}

fn plan_one_method(
    question: &AnalyzeQuestion,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Invalid> {
    let (history, repeatable) = (history_of(&question.checked_game()?)?, question.repeatable);
    let position = *history.position();
    match (question.mcts, question.version.as_str()) {
        (true, mcts::VERSION) => return Ok(Box::new(Trees::new(question.clone(), position))),
        (true, other) => return Err(unknown_version(other)),
        (false, _) => {}
    }
    let evaluation = evaluations.get(&question.version, &position)?;
    let mut options = options(question.depth, question.nodes, &evaluation);
    (options.lines, options.until_stable) = (question.lines as usize, question.until_stable);
    let analyse = move |solved: &[(Move, Score)]| -> Box<dyn Plan> {
        let mut options = options.clone();
        options.solved = solved.to_vec();
        let only = Box::new([(history.clone(), options)].into_iter());
        Box::new(Analyses::new(only, None, repeatable, evaluation.clone()))
    };
    Ok(match question.solved_by.as_str() {
        "" => analyse(&[]),
        name => solving::plan_before_analysis(position, name, repeatable, Box::new(analyse))?,
    })
}

pub(super) fn plan_review(
    question: &ReviewQuestion,
    evaluations: &Evaluations,
) -> Result<Box<dyn Plan>, Invalid> {
    let games = question.checked_games()?;
    let evaluation = evaluation_of(question, &games, evaluations)?;
    let limits = options(question.depth, question.nodes, &evaluation);
    let moves = games.iter().map(|game| game.moves.len()).sum();
    // Made as they are needed: the histories of a long game without walls would fill the memory.
    let positions = games.into_iter().flat_map(move |game| {
        let limits = limits.clone();
        game.moves.into_iter().scan(History::new(game.start), move |history, mv| {
            let (before, mut options) = (history.clone(), limits.clone());
            options.also = Some(mv);
            history.play(mv).ok().map(|()| (before, options))
        })
    });
    Ok(Box::new(Analyses::new(Box::new(positions), Some(moves), question.repeatable, evaluation)))
}
