//! What the arguments have chosen, and a protocol may change.

use qfarm_engine::InstructionSet;
use qfarm_engine::play::Style;
use qfarm_rules::Board;

use crate::options::search::SearchOptions;

#[derive(Clone)]
pub(super) struct Settings {
    pub(super) board: Board,
    pub(super) walls: u8,
    pub(super) threads: usize,
    /// If not 0, so many are simulated.
    pub(super) workers: usize,
    pub(super) memory: usize,
    pub(super) lines: usize,
    /// Whether a best move comes with the reply to ponder on.
    pub(super) ponders: bool,
    pub(super) instructions: InstructionSet,
    pub(super) search: SearchOptions,
}

impl Settings {
    pub(super) fn style(&self) -> Style {
        let mut style = Style::default();
        style.threads = self.threads;
        style.workers = self.workers;
        style.memory = self.memory;
        style.instructions = self.instructions;
        style.mcts_seed = self.search.is_mcts().then_some(self.search.seed);
        style.evaluation = self.search.guide.evaluation.0.clone();
        style
    }
}
