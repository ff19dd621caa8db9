//! References that use nothing of the search but its evaluation.

use std::collections::HashMap;

use qfarm_engine::search::{History, Score, evaluate};
use qfarm_rules::{Move, Position};

const WIN: i32 = 30_000;

type Leaf<'a> = &'a dyn Fn(&Position) -> Score;

/// For the side to move. `line` holds every earlier position, and repeating one is a draw.
fn minimax(position: Position, depth: u32, ply: i32, line: &mut Vec<Position>, leaf: Leaf) -> i32 {
    if position.winner().is_some() {
        return ply - WIN;
    }
    if line.contains(&position) {
        return 0;
    }
    if depth == 0 {
        return leaf(&position).value();
    }
    line.push(position);
    let moves = position.legal_moves().into_iter();
    let best = moves.map(|mv| -minimax(position.after(mv), depth - 1, ply + 1, line, leaf)).max();
    line.pop();
    best.unwrap()
}

pub(crate) fn score_of(history: &History, mv: Move, depth: u32) -> i32 {
    score_by(&evaluate, history, mv, depth)
}

pub(crate) fn score_by(leaf: Leaf, history: &History, mv: Move, depth: u32) -> i32 {
    let mut line = vec![*history.start()];
    history.steps().iter().for_each(|&step| line.push(line.last().unwrap().after(step)));
    -minimax(history.position().after(mv), depth - 1, 1, &mut line, leaf)
}

/// The plies to the end, of each position that can follow `root` and that somebody wins.
pub(crate) fn solve(root: Position) -> HashMap<Position, u32> {
    let all = crate::plain_solver::solve(root).into_iter();
    all.filter_map(|(position, plies)| Some((position, plies?))).collect()
}
