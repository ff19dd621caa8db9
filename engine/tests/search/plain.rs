//! References that use nothing of the search but its evaluation.

use std::collections::HashMap;

use qfarm_engine::search::{History, evaluate};
use qfarm_rules::{Move, Position};

const WIN: i32 = 30_000;

/// For the side to move. `line` holds every earlier position, and repeating one is a draw.
fn minimax(position: Position, depth: u32, ply: i32, line: &mut Vec<Position>) -> i32 {
    if position.winner().is_some() {
        return ply - WIN;
    }
    if line.contains(&position) {
        return 0;
    }
    if depth == 0 {
        return evaluate(&position).value();
    }
    line.push(position);
    let moves = position.legal_moves().into_iter();
    let best = moves.map(|mv| -minimax(position.after(mv), depth - 1, ply + 1, line)).max();
    line.pop();
    best.unwrap()
}

pub(crate) fn score_of(history: &History, mv: Move, depth: u32) -> i32 {
    let mut line = vec![*history.start()];
    history.steps().iter().for_each(|&step| line.push(line.last().unwrap().after(step)));
    -minimax(history.position().after(mv), depth - 1, 1, &mut line)
}

/// For every position that can follow `root` and that somebody wins: the plies to the end. The side
/// to move wins if they are odd.
pub(crate) fn solve(root: Position) -> HashMap<Position, u32> {
    let (mut positions, mut index) = (vec![root], HashMap::from([(root, 0)]));
    let mut children: Vec<Vec<usize>> = Vec::new();
    while let Some(&position) = positions.get(children.len()) {
        let child = |mv| {
            *index.entry(position.after(mv)).or_insert_with(|| {
                positions.push(position.after(mv));
                positions.len() - 1
            })
        };
        children.push(position.legal_moves().into_iter().map(child).collect());
    }
    let mut plies: Vec<Option<u32>> = positions.iter().map(|it| it.winner().map(|_| 0)).collect();
    for round in 1_u32.. {
        let is_won = |child: &usize| plies[*child].is_some_and(|it| it % 2 == 1);
        let is_lost = |child: &usize| plies[*child].is_some_and(|it| it % 2 == 0);
        let is_decided = |at: &usize| match round % 2 {
            1 => children[*at].iter().any(is_lost),
            _ => children[*at].iter().all(is_won),
        };
        let decided: Vec<usize> =
            (0..plies.len()).filter(|&at| plies[at].is_none()).filter(is_decided).collect();
        if decided.is_empty() {
            break;
        }
        decided.into_iter().for_each(|at| plies[at] = Some(round));
    }
    positions
        .into_iter()
        .zip(plies)
        .filter_map(|(position, plies)| Some((position, plies?)))
        .collect()
}
