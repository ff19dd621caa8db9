//! An analysis that starts from the exact values of its moves.

use qfarm_engine::search::Score;
use qfarm_proto::pb::{AnalyzeQuestion, Answer, Method, Outcome, Question, SolveOutcome};
use qfarm_proto::{Invalid, Sum};
use qfarm_rules::{Move, Position};

use super::no_result;
use crate::analysis::analysed_game;
use crate::plan::composite::{Director, PartId, Parts, compose};
use crate::solving::{self, Preliminary, may_be_quick, walls_in_hands};
use crate::{Circumstances, Past, Plan, Progress, Role, Setback, UnitStates};

/// The seconds of one thread that a solve may take beside a limit of depth.
const SECONDS_BESIDE_DEPTH: f64 = 0.25;
/// The same with no limit but a stable result.
const SECONDS_WITHOUT_LIMIT: f64 = 60.0;
/// The same as a share of a time limit.
const SHARE_OF_TIME: f64 = 0.5;
const SEARCHED_PER_SECOND: f64 = 5e6;

/// A solve that an analysis can start from.
struct Solve {
    /// As in [`AnalyzeQuestion::solved_by`].
    name: &'static str,
    method: Method,
    audits: bool,
}

const SOLVES: [Solve; 3] = [
    Solve { name: "retrograde", method: Method::Retrograde, audits: false },
    Solve { name: "audited", method: Method::Retrograde, audits: true },
    Solve { name: "proof", method: Method::Proof, audits: false },
];

/// In place of a solve's name: kept tables have the position.
const TABLES: &str = "tables";
/// Likewise: a finished job has solved it in shards.
const SHARDS: &str = "shards";
const SECONDS_IN_REVIEW: f64 = 0.25;

impl Solve {
    fn of(&self, position: Position, is_repeatable: bool) -> Preliminary {
        Preliminary::new(position, self.method, self.audits || is_repeatable)
    }
}

pub(crate) fn solve_names() -> impl Iterator<Item = &'static str> {
    SOLVES.iter().map(|solve| solve.name).chain([TABLES, SHARDS])
}

/// Whether `question` starts from what another job has found.
pub(crate) fn rests_on_another(question: &AnalyzeQuestion) -> bool {
    [TABLES, SHARDS].contains(&question.solved_by.as_str())
}

/// What a solve in shards has found, if `question` starts from one that still stands.
pub(super) fn known_scores(
    question: &AnalyzeQuestion,
    position: &Position,
    past: &dyn Past,
) -> Vec<(Move, Score)> {
    if question.solved_by == SHARDS {
        solving::scores_by_shards(position, past)
    } else {
        Vec::new()
    }
}

/// Whether `question` starts from a solve that has been done.
pub(crate) fn is_solve_stored(
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> bool {
    let solve = SOLVES.iter().find(|solve| solve.name == question.solved_by);
    rests_on_another(question)
        || solve.zip(analysed_game(question).ok()).is_some_and(|(solve, game)| {
            solve.of(game.end(), question.repeatable).is_stored(circumstances)
        })
}

/// The name of a solve of `position` that has been done, or else that is quick beside the limits.
pub(crate) fn choose_solve(
    position: &Position,
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> Option<&'static str> {
    // The analysis settles a race by itself.
    if walls_in_hands(position) == 0 {
        return None;
    } else if (circumstances.is_in_tables)(position) {
        return Some(TABLES);
    } else if solving::is_solved_by_shards(position, circumstances) {
        return Some(SHARDS);
    }
    let is_at_hand = |solve: &&Solve| {
        let preliminary = solve.of(*position, question.repeatable);
        let is_retrograde = solve.method == Method::Retrograde;
        is_retrograde && is_quick(&preliminary, question, circumstances)
            || preliminary.is_stored(circumstances)
    };
    SOLVES.iter().find(is_at_hand).map(|solve| solve.name)
}

/// The solve with that `name`. There is none to run if the name is empty or that of shards, or the tables have gone.
pub(super) fn named(
    name: &str,
    position: Position,
    is_repeatable: bool,
    past: &dyn Past,
) -> Result<Option<Preliminary>, Invalid> {
    match SOLVES.iter().find(|known| known.name == name) {
        Some(solve) => Ok(Some(solve.of(position, is_repeatable))),
        None if name == TABLES => Ok(by_tables(position, past)),
        None if name.is_empty() || name == SHARDS => Ok(None),
        None => Err(Invalid::because("an unknown solve")),
    }
}

fn by_tables(position: Position, past: &dyn Past) -> Option<Preliminary> {
    Some(Preliminary::by_tables(position, past.tables_for(&position)?))
}

/// The solve that a review gives `position`: from the `tables` that it may use, or else a quick one.
pub(super) fn in_review(
    position: Position,
    is_repeatable: bool,
    tables: Option<&dyn Past>,
) -> Option<Preliminary> {
    if walls_in_hands(&position) == 0 || position.winner().is_some() {
        return None;
    }
    let quick = || {
        let solve = Preliminary::new(position, Method::Retrograde, is_repeatable);
        (solve.is_small() && solve.forecast().seconds <= SECONDS_IN_REVIEW).then_some(solve)
    };
    let from_tables = tables.and_then(|past| by_tables(position, past));
    from_tables.or_else(|| may_be_quick(&position).then(quick)?)
}

fn is_quick(
    solve: &Preliminary,
    question: &AnalyzeQuestion,
    circumstances: &Circumstances<'_>,
) -> bool {
    let limits = [
        (question.time_ms > 0).then(|| question.time_ms as f64 / 1000.0 * SHARE_OF_TIME),
        (question.nodes > 0).then(|| question.nodes as f64 / SEARCHED_PER_SECOND),
        (question.depth > 0).then_some(SECONDS_BESIDE_DEPTH),
    ];
    let seconds = limits.into_iter().flatten().reduce(f64::min).unwrap_or(SECONDS_WITHOUT_LIMIT);
    // Behind another job, it might wait for hours for a whole worker.
    let is_same_game = |other: &&Question| {
        other.arm::<AnalyzeQuestion>().is_some_and(|other| other.game == question.game)
    };
    let has_a_worker = solving::memory_at_hand(circumstances) >= Some(solve.forecast().memory)
        && circumstances.running.iter().all(is_same_game);
    solve.forecast().seconds <= seconds
        && (solve.is_small() || has_a_worker)
        && (circumstances.is_offered)(Method::Retrograde)
}

/// Makes the analysis from its moves' scores, best first.
type Continuation = Box<dyn FnOnce(Vec<(Move, Score)>) -> Box<dyn Plan> + Send>;

pub(super) fn plan(
    position: Position,
    solve: &Preliminary,
    is_repeatable: bool,
    then: Continuation,
) -> Box<dyn Plan> {
    // No solve can be replayed, so in a job that is to be, it counts as a check.
    let role = is_repeatable.then_some(Role::Witness);
    let mut parts = Parts::default();
    let solve = parts.run(solve.plan(), role);
    compose(parts, SolvedFirst { position, solve, then: Some(then), analysis: None })
}

struct SolvedFirst {
    position: Position,
    solve: PartId,
    /// Until the solve has ended.
    then: Option<Continuation>,
    analysis: Option<PartId>,
}

impl Director for SolvedFirst {
    fn part_ended(&mut self, parts: &mut Parts, _: PartId, _: Option<&Answer>) {
        let Some(then) = self.then.take() else { return };
        let outcome = parts.plan(self.solve).outcome().ok();
        let solved = outcome.as_ref().and_then(Sum::arm::<SolveOutcome>);
        let solutions = solved.into_iter().flat_map(|solved| &solved.solutions);
        let scores =
            solutions.flat_map(|solution| solving::scores(&self.position, solution)).collect();
        self.analysis = Some(parts.run(then(scores), None));
    }

    fn progress(&self, parts: &Parts, _: Option<UnitStates<'_>>) -> Progress {
        match self.analysis {
            Some(analysis) => parts.progress(analysis, None),
            None => {
                Progress { bytes: parts.progress(self.solve, None).bytes, ..Progress::default() }
            }
        }
    }

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback> {
        parts.plan(self.analysis.ok_or_else(no_result)?).outcome()
    }
}
