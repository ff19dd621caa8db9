//! The search against plain minimax and against exhaustive solutions, and one test for each lesson
//! that other engines have learnt; and what is built on it: the network, MCTS and matches.

mod exactness;
mod lessons;
mod levels;
mod matches;
mod mcts;
mod network;
mod plain;
#[path = "../common/plain_solver.rs"]
mod plain_solver;
mod teams;

use qfarm_engine::search::{Analysis, History, Options, Report, Search};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, Move, Position};

fn search() -> Search {
    Search::new(16 << 20, InstructionSet::best()).unwrap()
}

fn options(depth: u32, lines: usize) -> Options {
    let mut options = Options::default();
    (options.depth, options.lines) = (depth, lines);
    options
}

/// The report of each depth.
fn reports(search: &Search, history: &History, options: Options) -> Vec<Report> {
    let (mut analysis, mut reports) =
        (Analysis::new(history.clone(), options).unwrap(), Vec::new());
    search.run(&mut analysis, 1, &Control::new(), |report| reports.push(report.clone()));
    for line in reports.iter().flat_map(|report| &report.lines) {
        let mut position = *history.position();
        assert_eq!(line.variation[0], line.mv);
        assert!(line.variation.iter().all(|&mv| position.play(mv).is_ok()), "{line:?}");
        assert_eq!(line.proven, line.complexity == 0, "{line:?}");
        assert!(line.proven || line.score.plies().is_none(), "{line:?}");
    }
    reports
}

fn analyse(history: &History, options: Options) -> Report {
    reports(&search(), history, options).pop().unwrap()
}

fn game(board: &str, fen: &str, moves: &str) -> History {
    let board = board.parse().unwrap();
    let start = if fen.is_empty() {
        Position::start(board, 10).unwrap()
    } else {
        Position::from_fen(board, fen).unwrap()
    };
    let mut history = History::new(start);
    moves.split_whitespace().for_each(|mv| history.play(mv.parse().unwrap()).unwrap());
    history
}

/// Up to `plies` random moves, most of them steps, into a game that is not over.
fn random_game(board: Board, walls: u8, plies: u32, random: &mut fastrand::Rng) -> History {
    let mut history = History::new(Position::start(board, walls).unwrap());
    for _ in 0..random.u32(..=plies) {
        let moves: Vec<Move> = history.position().legal_moves().into_iter().collect();
        let steps = history.position().pawn_moves().len();
        let choices = if random.u8(..3) > 0 { steps } else { moves.len() };
        let mv = moves[random.usize(..choices)];
        if history.position().after(mv).winner().is_none() {
            history.play(mv).unwrap();
        }
    }
    history
}
