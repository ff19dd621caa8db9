//! What the arguments have chosen, and a protocol may change.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use qfarm_book::{BookFile, Source};
use qfarm_engine::InstructionSet;
use qfarm_engine::play::Style;
use qfarm_engine::search::{History, Score};
use qfarm_rules::{Board, Move};

use crate::options::search::SearchOptions;
use crate::terminal::output::note;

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
    pub(super) book: Option<Arc<BookFile>>,
    pub(super) book_margin: u32,
    pub(super) store: Option<PathBuf>,
}

/// A move from the book, and what follows it there.
pub(super) struct BookLine {
    pub(super) variation: Vec<Move>,
    pub(super) score: Score,
    pub(super) depth: u32,
}

impl Settings {
    /// A book that is damaged must not lose the game, so the engine then searches.
    pub(super) fn book_line(&self, history: &History) -> Option<BookLine> {
        let book = self.book.as_ref()?;
        let line = book
            .pick(history, self.book_margin, RandomState::new().hash_one(0))
            .transpose()?
            .and_then(|choice| {
                let (variation, depth) = book.variation(history.position(), &choice)?;
                Ok(BookLine { variation, score: choice.value.score(), depth })
            });
        line.inspect_err(|why| note!("the book cannot be read: {why}")).ok()
    }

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
