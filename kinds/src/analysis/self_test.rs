//! A search has no plain answer, so a worker's must be the coordinator's: node for node, or playout
//! for playout. A worker with another version of a search keeps its other methods.

use std::sync::LazyLock;

use qfarm_engine::mcts;
use qfarm_engine::network::Network;
use qfarm_engine::search::{Aim, Batch, Evaluation, History, Probe, Score};
use qfarm_proto::pb::{Method, TreeUnit, Unit};
use qfarm_rules::Position;

use super::unit::search_unit;
use crate::ComputeError;
use crate::self_test::{Case, Cases, Exam, crowded_position, late_position};

const DEPTH: u32 = 4;
const PLAYOUTS: u32 = 32;

pub(crate) static ALPHABETA: Exam =
    Exam::Cases(LazyLock::new(|| search(late_position()?, &Evaluation::Routes)));

pub(crate) static NETWORK: Exam = Exam::Cases(LazyLock::new(|| {
    search(crowded_position()?, &Evaluation::Network(Network::built_in()))
}));

/// No two runs of a team agree. Its every exact score is checked instead.
pub(crate) static TEAM: Exam = Exam::MadeOf(&[Method::Alphabeta, Method::Network]);

pub(crate) static MCTS: Exam = Exam::Cases(LazyLock::new(|| {
    let root = late_position()?;
    let tree = TreeUnit {
        board: root.board().to_string(),
        fen: root.fen(),
        seed: 0,
        playouts: PLAYOUTS,
        version: mcts::VERSION.into(),
    };
    only(tree.into())
}));

fn search(position: Position, evaluation: &Evaluation) -> Result<Cases, ComputeError> {
    let mv = position.legal_moves().into_iter().last().ok_or("the position has no move")?;
    let aim = Aim::Score { depth: DEPTH, alpha: Score::MIN, beta: Score::MAX };
    let batch = Batch { history: History::new(position), probes: vec![Probe { mv, aim }] };
    only(search_unit(&batch, true, evaluation).into())
}

fn only(unit: Unit) -> Result<Cases, ComputeError> {
    let mut case = Case::as_computed_here(unit)?;
    case.may_be_declined = true;
    Ok(Cases::new(case, []))
}
