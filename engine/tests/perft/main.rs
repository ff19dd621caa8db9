//! Perft against the reference counts, and against a plain recursion over the rules.

mod estimate;
mod sets;
mod sorts;
mod split;
mod tree;

use std::collections::HashMap;

use qfarm_rules::{Board, Move, Position};

struct Row {
    name: &'static str,
    position: Position,
    depth: u32,
    nodes: u128,
}

fn reference_rows() -> Vec<Row> {
    let row = |line: &'static str| {
        let fields: Vec<&str> = line.split('\t').collect();
        let mut position =
            Position::start(fields[1].parse().unwrap(), fields[2].parse().unwrap()).unwrap();
        position.play_line(fields[3]).unwrap();
        let (depth, nodes) = (fields[4].parse().unwrap(), fields[5].parse().unwrap());
        Row { name: fields[0], position, depth, nodes }
    };
    let rows: Vec<Row> = include_str!("../common/perft.tsv").lines().skip(1).map(row).collect();
    assert!(rows.len() > 100);
    rows
}

/// `None` where the count is past 128 bits.
fn plain_perft(position: Position, depth: u32) -> Option<u128> {
    let mut lines = HashMap::from([(position, 1_u128)]);
    for _ in 1..depth {
        let mut next = HashMap::new();
        for (position, weight) in lines {
            for mv in position.legal_moves() {
                let total: &mut u128 = next.entry(position.after(mv)).or_default();
                *total = total.checked_add(weight)?;
            }
        }
        lines = next;
    }
    lines.into_iter().try_fold(0_u128, |total, (position, weight)| {
        let moves = if depth == 0 { 1 } else { position.legal_moves().len() as u128 };
        total.checked_add(weight.checked_mul(moves)?)
    })
}

/// A random board, often the standard one, some way into a game in which the pawns run
/// at each other.
fn random_position(random: &mut fastrand::Rng) -> Position {
    let any = Board::new(random.u32(2..=9), random.u32(3..=9)).unwrap();
    let board = if random.u8(..3) == 0 { Board::STANDARD } else { any };
    let mut position = Position::start(board, random.u8(..=20)).unwrap();
    for _ in 0..random.u32(..45) {
        let moves = position.legal_moves();
        let along_route = position.shortest_route(position.turn()).next().map(Move::Pawn);
        let mv = match random.u8(..5) {
            0 => along_route.filter(|&mv| moves.contains(mv)),
            1 => moves.pawn.into_iter().nth(random.usize(..moves.pawn.len())).map(Move::Pawn),
            _ => moves.into_iter().nth(random.usize(..moves.len())),
        };
        match mv.map(|mv| position.after(mv)) {
            Some(next) if next.winner().is_none() => position = next,
            _ => {}
        }
    }
    position
}
