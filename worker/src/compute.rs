use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use qfarm_engine::perft::{CountError, Ending, Part, Sets, Tree};
use qfarm_engine::search::{Aim, Batch, History, Probe, Score, Search};
use qfarm_engine::{Control, InstructionSet, mcts};
use qfarm_proto::pb::{
    self, Answer, CountUnit, Counts, Method, PartsUnit, SearchProbe, SearchUnit, Task, TreeUnit,
    Way, unit,
};

use crate::Settings;
use crate::games::Games;
use crate::networks::{Networks, lacks};
use crate::solving::Solver;
use crate::tables::Tables;

/// What this worker can compute.
pub(crate) const METHODS: [Method; 9] = [
    Method::Tree,
    Method::Sets,
    Method::Alphabeta,
    Method::Retrograde,
    Method::Proof,
    Method::Network,
    Method::Mcts,
    Method::SelfPlay,
    Method::Match,
];
/// The terms of the sets method may take this much beside the tree's table: a share of the worker's
/// memory, and no less than some bytes.
const TERMS: (usize, usize) = (5, 48 << 20);

pub(crate) struct Computer {
    tables: Tables,
    sets: Sets,
    solver: Solver,
    games: Games,
    pub(crate) networks: Networks,
    /// The size of the table that a cold task gets for itself.
    cold_memory: usize,
    instructions: InstructionSet,
}

impl Computer {
    pub(crate) fn new(settings: &Settings) -> Computer {
        let &Settings { memory, threads, instructions, .. } = settings;
        let sets = Sets::new((memory / TERMS.0).max(TERMS.1) / threads.max(1), instructions);
        let (tables, cold_memory) =
            (Tables::new(memory, instructions), memory / 8 / threads.max(1));
        let (solver, games) = (Solver::new(settings), Games::new(settings));
        Computer {
            tables,
            sets,
            solver,
            games,
            networks: Networks::default(),
            cold_memory,
            instructions,
        }
    }

    /// Runs on the current rayon pool. A panic costs the task, and not the worker.
    pub(crate) fn answer(&self, task: &Task, control: &Control) -> Result<Answer, String> {
        let compute = || match task.unit.as_ref().and_then(|unit| unit.kind.as_ref()) {
            Some(unit::Kind::Count(unit)) => self.count(unit, task, control).map(Answer::from),
            Some(unit::Kind::Parts(unit)) => self.parts(unit, task, control).map(Answer::from),
            Some(unit::Kind::Search(unit)) => self.search(unit, control),
            Some(unit::Kind::Retrograde(unit)) => {
                self.solver.retrograde(unit, task, &self.tables, control)
            }
            Some(unit::Kind::Proof(unit)) => self.solver.proof(unit, task, &self.tables, control),
            Some(unit::Kind::Tree(unit)) => grow_tree(unit, control),
            Some(unit::Kind::SelfPlay(unit)) => self.games.self_play(unit, &self.networks, control),
            Some(unit::Kind::Game(unit)) => self.games.play(unit, &self.networks, control),
            None => Err("this worker does not know that kind of unit".to_owned()),
        };
        catch_unwind(AssertUnwindSafe(compute)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(format!("a panic: {}", text.or(panic.downcast_ref().copied()).unwrap_or("unknown")))
        })
    }

    fn count(&self, unit: &CountUnit, task: &Task, control: &Control) -> Result<Counts, String> {
        let positions = unit.decode_positions().map_err(|error| error.to_string())?;
        let way = way_of(task)?;
        if unit.method() == Method::Sets {
            let count = if way == Way::First { Sets::count } else { Sets::recount };
            let each =
                positions.iter().map(|position| count(&self.sets, position, unit.depth, control));
            return as_counts(each.collect());
        }
        if unit.method() != Method::Tree {
            return Err("this worker does not know that method".to_owned());
        }
        // A small count must not pay for clearing a huge page.
        let memory = if unit.depth <= 4 { self.cold_memory.min(1 << 18) } else { self.cold_memory };
        let tree = if task.cold {
            Tree::new(memory, self.instructions).map(Arc::new)
        } else {
            self.tables.tree()
        };
        let tree = tree.map_err(|error| error.to_string())?;
        let count = if way == Way::First { Tree::count_each } else { Tree::recount_each };
        as_counts(count(&tree, &positions, unit.depth, control))
    }

    fn parts(&self, unit: &PartsUnit, task: &Task, control: &Control) -> Result<Counts, String> {
        let (position, parts) = unit.decode_parts().map_err(|error| error.to_string())?;
        let parts: Vec<Part> =
            parts.iter().map(for_engine).collect::<Option<_>>().ok_or("a part is malformed")?;
        let count =
            if way_of(task)? == Way::First { Sets::count_parts } else { Sets::recount_parts };
        as_counts(count(&self.sets, &position, unit.depth, &parts, control))
    }

    fn search(&self, unit: &SearchUnit, control: &Control) -> Result<Answer, String> {
        let evaluation = self.networks.evaluation(&unit.version)?;
        let (game, moves) = unit.checked().map_err(|error| error.to_string())?;
        let history = History::of_game(game.start, &game.moves).map_err(|why| why.to_string())?;
        let probes =
            moves.into_iter().zip(&unit.probes).map(|(mv, probe)| Probe { mv, aim: aim_of(probe) });

        let search = if unit.repeatable {
            Search::repeatable(self.instructions).map(|it| Arc::new(it.with(evaluation)))
        } else {
            self.tables.search(evaluation)
        };
        let findings = search
            .map_err(|error| error.to_string())?
            .answer(&Batch { history, probes: probes.collect() }, control);
        let findings = findings.map_err(|error| error.to_string())?.into_iter();
        Ok(Answer::findings(
            findings.map(|it| (it.score.value(), it.proven, it.nodes, it.variation)),
        ))
    }
}

fn grow_tree(unit: &TreeUnit, control: &Control) -> Result<Answer, String> {
    if unit.version != mcts::VERSION {
        return Err(lacks(&unit.version));
    }
    let mut tree = mcts::Tree::new(unit.position().map_err(|why| why.0)?, unit.seed);
    if !tree.grow(unit.playouts, control) {
        return Err("the search was cancelled".into());
    }
    Ok(Answer::ballots(tree.ballots().into_iter().map(|it| (it.variation, it.visits, it.wins))))
}

fn aim_of(&SearchProbe { depth, alpha, beta, claim, budget, .. }: &SearchProbe) -> Aim {
    match depth {
        0 => Aim::Proof { claim: Score::new(claim), budget },
        _ => Aim::Score { depth, alpha: Score::new(alpha), beta: Score::new(beta) },
    }
}

fn way_of(task: &Task) -> Result<Way, &'static str> {
    Way::try_from(task.way).map_err(|_| "this worker does not know that way")
}

fn for_engine(part: &qfarm_proto::Part) -> Option<Part> {
    let ending = match (part.ending, &part.pawns[..]) {
        (pb::Ending::Legal, &[one, two]) => Ending::Legal(one, two),
        (pb::Ending::Any, []) => Ending::Any,
        (pb::Ending::SecondCut, &[two]) => Ending::SecondCut(two),
        (pb::Ending::OnlyFirstCut, &[one, two]) => Ending::OnlyFirstCut(one, two),
        _ => return None,
    };
    Some(Part { walls: part.walls, ending, required: part.required, forbidden: part.forbidden })
}

fn as_counts(counts: Result<Vec<u128>, CountError>) -> Result<Counts, String> {
    match counts {
        Ok(counts) => Ok(Counts::new(&counts)),
        Err(CountError::Overflow) => Ok(Counts::overflowed()),
        Err(error) => Err(error.to_string()),
    }
}
