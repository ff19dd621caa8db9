//! The search in this process, for `qfarm.Engine`.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use qfarm_client::findings::lines;
use qfarm_client::{Choice, memory_budget};
use qfarm_engine::play::{Limits, Style, Thinker};
use qfarm_engine::search::{Evaluation, History};
use qfarm_engine::{Control, mcts};
use qfarm_kinds::analysis::{MAX_LINES, line_of};
use qfarm_proto::pb::AnalysisLine;
use qfarm_rules::Move;
use qfarm_text::Spelling;
use serde_json::{Value, json};

use crate::arguments::{self, keyword, within};
use crate::errors::{illegal, of_farm, refusal};
use crate::position::Position;
use crate::waiting::compute;

/// How often a call asks whether another thread's has ended.
const TURN_POLL: Duration = Duration::from_millis(1);

/// What `Engine.analyze` and `Farm.analyze` both take.
pub(crate) struct Aim {
    pub(crate) depth: Option<u32>,
    pub(crate) nodes: Option<u64>,
    pub(crate) time: Option<Duration>,
    pub(crate) lines: u32,
    pub(crate) only: Vec<Move>,
}

impl Aim {
    pub(crate) fn of(keywords: &Bound<'_, PyDict>, position: &Position) -> PyResult<Aim> {
        if let Some(winner) = position.now.winner() {
            return Err(refusal(format!("the game is over: {winner} has won")));
        }
        let depth: Option<i64> = keyword(keywords, "depth")?;
        let choices: Option<Bound<'_, PyAny>> = keyword(keywords, "only")?;
        let aim = Aim {
            depth: depth.map(|depth| arguments::depth(depth, 1)).transpose()?,
            nodes: arguments::positive("nodes", keyword(keywords, "nodes")?)?,
            time: arguments::time(keyword(keywords, "time")?)?,
            lines: within("lines", keyword(keywords, "lines")?, 1..=MAX_LINES.into())?,
            only: choices.map_or(Ok(Vec::new()), |choices| legal_choices(&choices, position))?,
        };
        if aim.depth.is_none() && aim.nodes.is_none() && aim.time.is_none() {
            return Err(refusal("give a limit: depth, nodes or time"));
        }
        Ok(aim)
    }
}

fn legal_choices(given: &Bound<'_, PyAny>, position: &Position) -> PyResult<Vec<Move>> {
    if let Ok(text) = given.cast::<PyString>() {
        let read = position.names.spelling.read_choices(&position.now, text.to_str()?);
        return read.map_err(|why| illegal(format!("only: {why}")));
    }
    let mut moves = Vec::new();
    for given in arguments::each_move(given)? {
        let mv = position.names.play(&mut { position.now }, &given?)?;
        if !moves.contains(&mv) {
            moves.push(mv);
        }
    }
    if moves.is_empty() { Err(refusal("only: it names no move")) } else { Ok(moves) }
}

pub(crate) fn evaluation_of(name: &str) -> PyResult<Choice> {
    name.parse().map_err(|why| refusal(format!("evaluation {name:?}: {why}")))
}

/// What Python makes an `Analysis` of. The nodes are decimal digits.
pub(crate) fn analysis_json(
    found: &[AnalysisLine],
    version: &str,
    spelling: Spelling,
    depth: u32,
    nodes: &str,
) -> Value {
    let found = Vec::from_iter(found.iter().map(|line| lines::to_json(line, version, spelling)));
    json!({ "lines": found, "depth": depth, "nodes": nodes })
}

/// For `Engine`.
#[pyclass(module = "qfarm._qfarm", frozen)]
pub(crate) struct Searcher {
    style: Style,
    thinker: Mutex<Thinker>,
}

impl Searcher {
    /// Waits for it, unless the call is interrupted first.
    fn thinker(&self, control: &Control) -> Option<MutexGuard<'_, Thinker>> {
        while control.proceed() {
            match self.thinker.try_lock() {
                Ok(thinker) => return Some(thinker),
                Err(TryLockError::Poisoned(poisoned)) => return Some(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(TURN_POLL),
            }
        }
        None
    }

    /// That of the search which is used for `position`.
    fn version(&self, position: &qfarm_rules::Position) -> String {
        match (&self.style.evaluation, self.style.mcts_seed) {
            (_, Some(_)) if !mcts::hands_over(position) => mcts::VERSION.into(),
            (Some(evaluation), _) => evaluation.version(),
            (None, Some(_)) => Evaluation::Routes.version(),
            (None, None) => Evaluation::best_for(position).version(),
        }
    }
}

#[pymethods]
impl Searcher {
    #[new]
    fn new(
        threads: i64,
        memory: i64,
        evaluation: &str,
        is_mcts: bool,
        seed: i64,
    ) -> PyResult<Searcher> {
        let mut style = Style::default();
        style.threads = arguments::threads(threads)?;
        style.memory = memory_budget(Some(arguments::memory(memory)?));
        style.evaluation = evaluation_of(evaluation)?.0;
        style.mcts_seed = is_mcts.then_some(arguments::seed(seed)?);
        Ok(Searcher { thinker: Mutex::new(Thinker::new(style.clone())), style })
    }

    fn analyze(&self, position: &Bound<'_, Position>, aim: &Bound<'_, PyDict>) -> PyResult<String> {
        let py = position.py();
        let position = position.try_borrow()?.clone();
        let aim = Aim::of(aim, &position)?;
        Choice(self.style.evaluation.clone()).check(position.now.board()).map_err(of_farm)?;
        let game = position.game();
        let history = History::of_game(game.start, &game.moves).map_err(refusal)?;
        let mut limits = Limits::default();
        limits.depth = aim.depth.unwrap_or(limits.depth);
        limits.nodes = aim.nodes.unwrap_or(limits.nodes);
        limits.time = aim.time.unwrap_or(limits.time);

        let mut last = None;
        compute(py, self.style.threads, |control| {
            let Some(mut thinker) = self.thinker(control) else { return Ok(None) };
            let extent = (limits, aim.lines as usize);
            thinker.think_among(&history, &aim.only, extent, control, |report| {
                last = Some(report.clone())
            })
        })??;
        let report = last.expect("the first depth is finished whatever the limits");
        let found = Vec::from_iter(report.lines.iter().map(|line| line_of(line, usize::MAX)));
        let version = self.version(&position.now);
        Ok(analysis_json(
            &found,
            &version,
            position.names.spelling,
            report.depth,
            &report.nodes.to_string(),
        )
        .to_string())
    }
}
