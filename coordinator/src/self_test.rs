//! The questions that a worker must answer before it gets work.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use qfarm_engine::network::Network;
use qfarm_engine::search::{Aim, Batch, Evaluation, History, Probe, Score, Search};
use qfarm_engine::solve::{Inquiry, Prover, Retrograde, Value};
use qfarm_engine::{Control, InstructionSet, mcts};
use qfarm_proto::pb::{
    Answer, Bounds, Counts, Ending, JoinRequest, Method, Task, TreeUnit, Unit, Values, Way, answer,
    unit,
};
use qfarm_proto::{Invalid, Part, words};
use qfarm_rules::{Board, Move, Player, Position, RULES_VERSION, WallSet};

use crate::error::Error;
use crate::kinds::{analysis, solving};

/// Board, FEN and depth: jumps straight and sideways, walls that nearly seal a pawn in, a win, the
/// last wall, and enough depth to use the table.
const CASES: [(&str, &str, u32); 3] = [
    ("9x9", "a5c5e5h5 / d4a8 / e4 e5 / 6 6 / 1", 2),
    ("5x5", "a2c3 / d1 / c4 c3 / 1 2 / 2", 3),
    ("3x4", " /  / b2 b3 / 2 1 / 1", 4),
];

const PROOF_PLIES: u32 = 9;
const PLAYOUTS: u32 = 32;
/// Games are made of these methods, and have no test of their own.
const SEARCHES: [Method; 3] = [Method::Alphabeta, Method::Network, Method::Mcts];
const GAMES: [Method; 3] = [Method::SelfPlay, Method::Match, Method::Outside];

/// Each case with its count, by a plain recursion that shares only the rules with any method.
static EXPECTED: LazyLock<Vec<(Position, u32, u128)>> = LazyLock::new(|| {
    let case = |(board, fen, depth): (&str, &str, u32)| {
        let position = Position::from_fen(board.parse::<Board>().ok()?, fen).ok()?;
        Some((position, depth, plain_perft(&position, depth)))
    };
    CASES.into_iter().filter_map(case).collect()
});

fn cold(unit: Unit) -> Task {
    Task { unit: Some(unit), cold: true, ..Task::default() }
}

/// A search has no plain answer, so a worker's must be the coordinator's, node for node.
fn search(position: Position, evaluation: Evaluation) -> Option<(Task, Answer)> {
    let aim = Aim::Score { depth: 4, alpha: Score::MIN, beta: Score::MAX };
    let probes = position.legal_moves().into_iter().last().map(|mv| Probe { mv, aim });
    let batch = Batch { history: History::new(position), probes: probes.into_iter().collect() };
    let task = cold(analysis::unit_of(&batch, true, &evaluation));
    let search = Search::repeatable(InstructionSet::best()).ok()?.with(evaluation);
    Some((task, analysis::answer_of(search.answer(&batch, &Control::new()).ok()?)))
}

static SEARCH: LazyLock<Option<(Task, Answer)>> =
    LazyLock::new(|| search(EXPECTED.get(1)?.0, Evaluation::Routes));
static NETWORK: LazyLock<Option<(Task, Answer)>> =
    LazyLock::new(|| search(EXPECTED.first()?.0, Evaluation::Network(Network::built_in())));

/// Likewise a tree, playout for playout.
static TREE: LazyLock<Option<(Task, Answer)>> = LazyLock::new(|| {
    let (position, seed, version) = (EXPECTED.get(1)?.0, 0, mcts::VERSION.into());
    let mut tree = mcts::Tree::new(position, seed);
    tree.grow(PLAYOUTS, &Control::new());
    let (board, fen) = (position.board().to_string(), position.fen());
    let unit = unit::Kind::Tree(TreeUnit { board, fen, seed, playouts: PLAYOUTS, version });
    let ballots = tree.ballots().into_iter().map(|it| (it.variation, it.visits, it.wins));
    Some((cold(Unit { kind: Some(unit) }), Answer::ballots(ballots)))
});

/// Each method of solving must give the coordinator's answer too, on the smallest case.
static SOLVES: LazyLock<Option<[(Task, Answer); 2]>> = LazyLock::new(|| {
    let (position, instructions) = (EXPECTED.last()?.0, InstructionSet::best());
    let solution = Retrograde::new(instructions).solve(&position, &Control::new(), |_| {}).ok()?;
    let valued = |wanted| words(solution.moves.iter().filter(|it| it.1 == wanted).map(|it| it.0));
    let [wins, draws, losses] = [Value::Win, Value::Draw, Value::Loss].map(valued);
    let values = Values { wins, draws, losses, ..Values::default() };

    let (attacker, moves) = (position.turn(), position.legal_moves().into_iter().collect());
    let inquiry = Inquiry {
        position,
        attacker,
        plies: PROOF_PLIES,
        moves,
        budget: 1 << 20,
        is_second_way: false,
    };
    let reply = Prover::new(1 << 20, instructions).ok()?.answer(&inquiry, &Control::new()).ok()?;
    let bounds = Bounds { plies: reply.plies, ..Bounds::default() };
    Some([
        (cold(solving::retrograde_unit(&position, false)), values.into()),
        (cold(solving::proof_unit(&inquiry)), bounds.into()),
    ])
});

fn plain_perft(position: &Position, depth: u32) -> u128 {
    let moves = position.legal_moves();
    match depth {
        1 => moves.len() as u128,
        _ => moves.into_iter().map(|mv| plain_perft(&position.after(mv), depth - 1)).sum(),
    }
}

/// The part of perft 3 that moves no pawn, and its count.
fn only_walls(position: Position) -> (Unit, u128) {
    let after_walls =
        |at: Position| at.wall_moves().into_iter().map(move |it| at.after(Move::Wall(it)));
    let lines = after_walls(position).flat_map(after_walls).map(|at| at.wall_moves().len() as u128);
    let part = Part {
        walls: 3,
        ending: Ending::Legal,
        pawns: Player::ALL.map(|player| position.pawn(player)).into(),
        required: WallSet::EMPTY,
        forbidden: WallSet::EMPTY,
    };
    (Unit::parts(&position, 3, [part].into_iter()), lines.sum())
}

/// The tasks for a worker that offers `methods`, each with its right answer.
pub(crate) fn tasks(methods: impl Iterator<Item = Method>) -> Vec<(Task, Answer)> {
    let mut tasks = Vec::new();
    for method in methods.filter(|&method| method != Method::Auto).take(16) {
        let only = match method {
            Method::Alphabeta => Some(SEARCH.clone()),
            Method::Network => Some(NETWORK.clone()),
            Method::Mcts => Some(TREE.clone()),
            _ if GAMES.contains(&method) => Some(None),
            Method::Retrograde => Some(SOLVES.clone().map(|[task, _]| task)),
            Method::Proof => Some(SOLVES.clone().map(|[_, task]| task)),
            _ => None,
        };
        if let Some(task) = only {
            tasks.extend(task);
            continue;
        }
        let whole = |&(position, depth, nodes): &(Position, u32, u128)| {
            (Unit::count(method, depth, &[position]), nodes)
        };
        let part =
            EXPECTED.last().filter(|_| method == Method::Sets).map(|case| only_walls(case.0));
        for (unit, nodes) in EXPECTED.iter().map(whole).chain(part) {
            for way in [Way::First, Way::Second] {
                let task = Task {
                    unit: Some(unit.clone()),
                    way: way.into(),
                    cold: true,
                    ..Task::default()
                };
                tasks.push((task, Counts::new(&[nodes]).into()));
            }
        }
    }
    tasks
}

/// A worker that has another version of a search keeps its other methods.
pub(crate) fn check(request: &mut JoinRequest) -> Result<(), Error> {
    if request.rules_version != RULES_VERSION {
        return Err(Error::NotNow(format!(
            "the worker plays by version {} of the rules, and the coordinator by version \
             {RULES_VERSION}: run the same release on both",
            request.rules_version
        )));
    }
    let tasks = tasks(request.methods());
    if tasks.is_empty() && request.hosts == 0 {
        return Err(
            Invalid::because("the worker offers no method that the coordinator knows").into()
        );
    }
    for (index, (task, expected)) in tasks.into_iter().enumerate() {
        let given = request.self_test.get(index);
        let is_search =
            matches!(expected.kind, Some(answer::Kind::Findings(_) | answer::Kind::Ballots(_)));
        if let Some(unit) =
            task.unit.as_ref().filter(|_| is_search && given == Some(&Answer::default()))
        {
            let lacking = if unit.networks().is_empty() { unit.method() } else { Method::Network };
            request.methods.retain(|&method| method != i32::from(lacking));
        } else if given.map(essence) != Some(essence(&expected)) {
            let unit = task.unit.unwrap_or_default();
            return Err(Error::NotNow(format!("the worker failed its self-test, at {unit}")));
        }
    }
    if !SEARCHES.iter().all(|&search| request.methods.contains(&search.into())) {
        request
            .methods
            .retain(|&method| !GAMES.map(i32::from).contains(&method) || request.hosts != 0);
    }
    Ok(())
}

/// Without what a later release of a method of solving may do differently.
fn essence(answer: &Answer) -> Answer {
    let sorted = |moves: &str| words(moves.split(' ').collect::<BTreeSet<_>>());
    match &answer.kind {
        Some(answer::Kind::Values(Values { wins, draws, losses, .. })) => {
            let [wins, draws, losses] = [wins, draws, losses].map(|moves| sorted(moves));
            Values { wins, draws, losses, ..Values::default() }.into()
        }
        Some(answer::Kind::Bounds(bounds)) => {
            let plies = bounds.plies.iter().map(|&plies| (plies <= PROOF_PLIES).into()).collect();
            Bounds { plies, ..Bounds::default() }.into()
        }
        _ => answer.clone(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_case_is_a_valid_position_with_moves() {
        assert_eq!(super::EXPECTED.iter().filter(|case| case.2 > 100).count(), super::CASES.len());
    }
}
