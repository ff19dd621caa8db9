//! References that use nothing but the rules.

use std::collections::HashMap;

use qfarm_book::Finding;
use qfarm_rules::Position;

/// All wins count as this.
pub(crate) const DECIDED: i32 = 9_999;

/// Starts from all draws, and looks one ply further until nothing changes.
fn iterate(moves: &HashMap<Position, Vec<(Position, i32)>>) -> HashMap<Position, i32> {
    let mut values: HashMap<Position, i32> = moves.keys().map(|&position| (position, 0)).collect();
    loop {
        let worth = |(after, own): &(Position, i32)| values.get(after).map_or(*own, |value| -value);
        let best = |(&position, moves): (&Position, &Vec<_>)| {
            (position, moves.iter().map(worth).max().unwrap())
        };
        let next = moves.iter().map(best).collect();
        if next == values {
            return values;
        }
        values = next;
    }
}

/// 1, 0 or -1 for the side to move, in every unfinished position that can follow `root`.
pub(crate) fn solve(root: Position) -> HashMap<Position, i32> {
    let mut moves = HashMap::new();
    let mut due = vec![root];
    while let Some(position) = due.pop() {
        if position.winner().is_none() && !moves.contains_key(&position) {
            let after = Vec::from_iter(
                position.legal_moves().into_iter().map(|mv| (position.after(mv), 1)),
            );
            due.extend(after.iter().map(|&(after, _)| after));
            moves.insert(position, after);
        }
    }
    iterate(&moves)
}

/// The score of each canonical position: by the moves that were scored, and all that lead to another.
pub(crate) fn negamax(findings: &[Finding]) -> HashMap<Position, i32> {
    let mut moves: HashMap<Position, Vec<(Position, i32)>> = HashMap::new();
    for Finding { position, moves: scored, .. } in findings {
        let scored = scored.iter().map(|&(mv, own)| {
            (position.after(mv).canonical(), own.value().score().value().min(DECIDED))
        });
        moves.entry(position.canonical()).or_default().extend(scored);
    }
    for position in Vec::from_iter(moves.keys().copied()) {
        let after = position.legal_moves().into_iter().map(|mv| position.after(mv).canonical());
        let known =
            Vec::from_iter(after.filter(|after| moves.contains_key(after)).map(|after| (after, 0)));
        moves.get_mut(&position).unwrap().extend(known);
    }
    iterate(&moves)
}
