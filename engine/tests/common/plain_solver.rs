//! A deliberately plain solver, which uses nothing but the rules.

use std::collections::HashMap;

use qfarm_rules::Position;

/// Every position that can follow `root`, with the plies to the end unless it is drawn. The side to move
/// wins if they are odd.
pub(crate) fn solve(root: Position) -> Vec<(Position, Option<u32>)> {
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
    positions.into_iter().zip(plies).collect()
}
