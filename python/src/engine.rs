//! The search in this process, for `qfarm.Engine`.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use qfarm_client::findings::lines;
use qfarm_client::{Choice, memory_budget};
use qfarm_engine::mcts;
use qfarm_engine::play::{Limits, Style, Thinker};
use qfarm_engine::search::{Evaluation, History};
use qfarm_kinds::analysis::{MAX_LINES, line_of};
use qfarm_proto::pb::AnalysisLine;
use qfarm_rules::Move;
use qfarm_text::Spelling;
use serde_json::{Value, json};

use crate::arguments::{self, within};
use crate::errors::{of_farm, refusal};
use crate::position::Position;
use crate::waiting::compute;

/// What `Engine.analyze` and `Farm.analyze` both take.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Aim<'py> {
    depth: Option<i64>,
    nodes: Option<i64>,
    time: Option<f64>,
    lines: i64,
    only: Vec<Bound<'py, PyAny>>,
}

/// The same, checked.
pub(crate) struct CheckedAim {
    pub(crate) depth: Option<u32>,
    pub(crate) nodes: Option<u64>,
    pub(crate) time: Option<std::time::Duration>,
    pub(crate) lines: u32,
    pub(crate) only: Vec<Move>,
}

impl Aim<'_> {
    pub(crate) fn check(&self, position: &Position) -> PyResult<CheckedAim> {
        if let Some(winner) = position.now.winner() {
            return Err(refusal(format!("the game is over: {winner} has won")));
        }
        if self.depth.is_none() && self.nodes.is_none() && self.time.is_none() {
            return Err(refusal("give a limit: depth, nodes or time"));
        }
        let mut only = Vec::new();
        for given in &self.only {
            let mv = position.names.play(&mut { position.now }, given)?;
            if !only.contains(&mv) {
                only.push(mv);
            }
        }
        Ok(CheckedAim {
            depth: self.depth.map(|depth| arguments::depth(depth, 1)).transpose()?,
            nodes: arguments::positive("nodes", self.nodes)?,
            time: arguments::time(self.time)?,
            lines: within("lines", self.lines, 1..=MAX_LINES.into())?,
            only,
        })
    }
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
        mcts_seed: Option<u64>,
    ) -> PyResult<Searcher> {
        let mut style = Style::default();
        style.threads = arguments::threads(threads)?;
        style.memory = memory_budget(Some(arguments::memory(memory)?));
        style.evaluation = evaluation_of(evaluation)?.0;
        style.mcts_seed = mcts_seed;
        Ok(Searcher { thinker: Mutex::new(Thinker::new(style.clone())), style })
    }

    fn analyze(&self, position: &Bound<'_, Position>, aim: Aim<'_>) -> PyResult<String> {
        let py = position.py();
        let position = position.try_borrow()?.clone();
        let aim = aim.check(&position)?;
        Choice(self.style.evaluation.clone()).check(position.now.board()).map_err(of_farm)?;
        let game = position.game();
        let history = History::of_game(game.start, &game.moves).map_err(refusal)?;
        let mut limits = Limits::default();
        limits.depth = aim.depth.unwrap_or(limits.depth);
        limits.nodes = aim.nodes.unwrap_or(limits.nodes);
        limits.time = aim.time.unwrap_or(limits.time);

        let mut last = None;
        compute(py, self.style.threads, |control| {
            let mut thinker = self.thinker.lock().unwrap_or_else(PoisonError::into_inner);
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
