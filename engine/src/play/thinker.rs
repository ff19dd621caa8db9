//! Choosing moves through a game, by either method and within limits.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use qfarm_rules::{Move, Position};

use super::steadiness::Steadiness;
use crate::mcts::{self, Poll, Tree};
use crate::search::team::Simulation;
use crate::search::{Analysis, Evaluation, History, MAX_DEPTH, Options, Report, Score, Search};
use crate::{Control, InstructionSet};

/// How often the caller's control is heeded, and told that the thinking goes on.
const POLL: Duration = Duration::from_millis(2);
/// The playouts of each tree at depth 1. Each depth doubles them.
const FIRST_PLAYOUTS: u64 = 256;

/// How a [`Thinker`] thinks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Style {
    /// With a seed it searches by [`mcts`], until that [hands over](mcts::hands_over).
    pub mcts_seed: Option<u64>,
    /// With none, the [best](Evaluation::best_for) for each position; after a hand-over, the routes.
    pub evaluation: Option<Evaluation>,
    /// How many threads search. With more than one, moves differ from run to run.
    pub threads: usize,
    /// If not 0, it searches on one thread as a simulated farm of so many workers, which share the
    /// memory out. Nodes are then those that each worker has time for.
    pub workers: usize,
    /// The most bytes for the table.
    pub memory: usize,
    /// The vector instructions.
    pub instructions: InstructionSet,
}

/// The strongest, on one thread with 64 MiB.
impl Default for Style {
    fn default() -> Style {
        let instructions = InstructionSet::best();
        Style {
            mcts_seed: None,
            evaluation: None,
            threads: 1,
            workers: 0,
            memory: 64 << 20,
            instructions,
        }
    }
}

/// When a move must be chosen. The first depth is finished whatever these say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Plies; or for MCTS, doublings of the playouts.
    pub depth: u32,
    /// Nodes, or playouts.
    pub nodes: u64,
    /// No depth is begun after this time.
    pub soft_time: Duration,
    /// The search is stopped at this time.
    pub time: Duration,
    /// The soft time grows while the best move changes or its score falls, and shrinks while it stands.
    pub is_elastic: bool,
}

/// None.
impl Default for Limits {
    fn default() -> Limits {
        Limits {
            depth: MAX_DEPTH,
            nodes: u64::MAX,
            soft_time: Duration::MAX,
            time: Duration::MAX,
            is_elastic: false,
        }
    }
}

/// What is wanted of one move's thinking.
#[derive(Clone, Copy)]
struct Aim<'a> {
    limits: Limits,
    lines: usize,
    only: &'a [Move],
}

/// A player, which keeps its table from move to move.
pub struct Thinker {
    style: Style,
    search: Option<Search>,
    simulation: Option<Simulation>,
    solved: Vec<(Move, Score)>,
}

impl Thinker {
    /// It takes no memory until it thinks.
    pub fn new(style: Style) -> Thinker {
        Thinker { style, search: None, simulation: None, solved: Vec::new() }
    }

    /// How it thinks.
    pub fn style(&self) -> &Style {
        &self.style
    }

    /// Gives the next thinking the exact values of its moves, as in [`Options::solved`]. It then searches,
    /// whatever its style.
    #[doc(hidden)]
    pub fn know(&mut self, solved: Vec<(Move, Score)>) {
        self.solved = solved;
    }

    /// The best move, unless the game is over. `tell` hears the best `lines` at each depth, and again
    /// if an unfinished one has found more. The move is the first of the last that it heard.
    pub fn think(
        &mut self,
        history: &History,
        (limits, lines): (Limits, usize),
        control: &Control,
        tell: impl FnMut(&Report),
    ) -> io::Result<Option<Move>> {
        self.think_among(history, &[], (limits, lines), control, tell)
    }

    /// The same, but it chooses among the legal moves in `only`, if there are any.
    pub fn think_among(
        &mut self,
        history: &History,
        only: &[Move],
        (limits, lines): (Limits, usize),
        control: &Control,
        mut tell: impl FnMut(&Report),
    ) -> io::Result<Option<Move>> {
        let aim = Aim { limits, lines, only };
        let (started, own, mut best) = (Instant::now(), Control::new(), None);
        let mut steadiness = Steadiness::default();
        let hear = |report: &Report| {
            best = report.lines.first().map(|line| line.mv);
            tell(report);
            let stretch = if limits.is_elastic { steadiness.stretch_after(report) } else { 1.0 };
            if started.elapsed().div_f64(stretch) > limits.soft_time {
                own.cancel();
            }
        };
        let position = history.position();
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let own = &own;
            scope.spawn(move || {
                let left =
                    || limits.time.checked_sub(started.elapsed()).filter(|_| control.proceed());
                while let Some(left) = left()
                    && ended.recv_timeout(left.min(POLL)) == Err(RecvTimeoutError::Timeout)
                {
                }
                own.cancel();
            });
            match self
                .style
                .mcts_seed
                .filter(|_| !mcts::hands_over(position) && self.solved.is_empty())
            {
                _ if position.winner().is_some() => {}
                Some(seed) => self.grow_trees(position, seed, aim, own, hear),
                None => self.search(history, aim, own, hear)?,
            }
            io::Result::Ok(())
        })?;
        Ok(best)
    }

    fn search(
        &mut self,
        history: &History,
        Aim { limits, lines, only }: Aim<'_>,
        control: &Control,
        mut hear: impl FnMut(&Report),
    ) -> io::Result<()> {
        let Style { threads, workers, memory, instructions, .. } = self.style;
        let evaluation =
            self.style.evaluation.clone().unwrap_or_else(|| match self.style.mcts_seed {
                Some(_) => Evaluation::Routes,
                None => Evaluation::best_for(history.position()),
            });
        let options = Options {
            lines,
            only: only.to_vec(),
            depth: limits.depth,
            nodes: if workers > 0 { u64::MAX } else { limits.nodes },
            evaluation: evaluation.clone(),
            merges_twins: true,
            keeps_unfinished: true,
            solved: std::mem::take(&mut self.solved),
            ..Options::default()
        };
        let Ok(mut analysis) = Analysis::new(history.clone(), options) else { return Ok(()) };
        let nodes = if workers > 0 {
            let simulation =
                match self.simulation.take().filter(|kept| *kept.evaluation() == evaluation) {
                    Some(simulation) => simulation,
                    None => Simulation::new(workers, memory / workers, instructions, &evaluation)?,
                };
            let most_ticks = Some(limits.nodes).filter(|&nodes| nodes < u64::MAX);
            self.simulation.insert(simulation).run(&mut analysis, most_ticks, control, &mut hear)?
        } else {
            let search = match self.search.take().filter(|kept| *kept.evaluation() == evaluation) {
                Some(search) => search,
                None => Search::new(memory, instructions)?.with(evaluation),
            };
            self.search.insert(search).run(&mut analysis, threads, control, &mut hear);
            analysis.nodes()
        };
        if let Some(latest) = analysis.latest().filter(|latest| Some(latest) != analysis.report()) {
            hear(&Report { nodes, ..latest });
        }
        Ok(())
    }

    /// Each thread has a tree of its own. Unlike a search's, a depth that is cut short still counts.
    fn grow_trees(
        &self,
        position: &Position,
        seed: u64,
        Aim { limits, lines, only }: Aim<'_>,
        control: &Control,
        mut hear: impl FnMut(&Report),
    ) {
        let threads = self.style.threads.max(1) as u64;
        let seeds = (0..threads).map(|number| super::mixed([seed, position.key(), number]));
        let mut trees: Vec<Tree> = seeds.map(|seed| Tree::among(*position, seed, only)).collect();
        let (most, mut grown) = (limits.nodes.div_ceil(threads).clamp(1, u32::MAX.into()), 0);
        for depth in 1..=limits.depth.max(1) {
            let more = grown.max(FIRST_PLAYOUTS).min(most - grown);
            let control = if depth == 1 { &Control::new() } else { control };
            std::thread::scope(|scope| {
                let mut trees = trees.iter_mut();
                let first = trees.next();
                trees.for_each(|tree| drop(scope.spawn(move || tree.grow(more as u32, control))));
                first.map(|tree| tree.grow(more as u32, control))
            });
            grown += more;
            let mut poll = Poll::new(*position);
            poll.count(trees.iter().flat_map(Tree::ballots));
            let (nodes, contenders, lines) =
                (poll.playouts(), poll.contenders(), poll.lines(lines.max(1)));
            let is_won = lines.first().is_some_and(|line| line.proven);
            hear(&Report { depth, nodes, lines, also: None, contenders });
            if is_won || grown == most || !control.proceed() {
                break;
            }
        }
    }
}
