//! A seeded suite: for each situation, the shortest line to it in some thousands of odd games.

use std::collections::BTreeMap;

use fastrand::Rng;
use qfarm_rules::{Move, Player, Position};
use qfarm_text::suite::Row;

use super::situations;
use crate::odd_games::odd_game;

const GAMES: usize = 4000;
/// One row in so many goes a ply deeper, where moves transpose and tables come into play.
const DEEPER_ROWS: usize = 10;
/// With no walls left, a row can afford this depth.
const RACE_DEPTH: u32 = 8;

/// Rows in order of name, with no counts yet.
pub fn generate(start: Position, seed: u64) -> Vec<Row> {
    let mut random = Rng::with_seed(seed);
    let mut lines = BTreeMap::<String, Vec<Move>>::new();
    for _ in 0..GAMES {
        let game = odd_game(start, &mut random);
        let mut position = start;
        for (plies, &mv) in (1..).zip(&game) {
            position.make(mv);
            for name in situations::of(&position) {
                let known = lines.entry(name).or_insert_with(|| game[..plies].to_vec());
                if known.len() > plies {
                    *known = game[..plies].to_vec();
                }
            }
        }
    }
    let mut rows = Vec::new();
    for (at, (name, moves)) in lines.into_iter().enumerate() {
        let mut row = Row { line: at + 2, name, start, moves, depth: 2, nodes: 0 };
        let is_race = Player::ALL.iter().all(|&player| row.position().walls_in_hand(player) == 0);
        row.depth = if is_race { RACE_DEPTH } else { 2 + u32::from(at % DEEPER_ROWS == 0) };
        rows.push(row);
    }
    rows
}
