//! A seeded suite: for each situation, the shortest line to it in some thousands of odd games.

use std::collections::BTreeMap;

use fastrand::Rng;
use qfarm_rules::{Move, Player, Position, Square};
use qfarm_text::suite::Row;

use super::situations;

const GAMES: usize = 4000;
const LONGEST_GAME: usize = 60;
/// One row in so many goes a ply deeper, where moves transpose and tables come into play.
const DEEPER_ROWS: usize = 10;
/// With no walls left, a row can afford this depth.
const RACE_DEPTH: u32 = 8;

/// Rows in order of name, with no counts yet.
pub(super) fn rows(start: Position, seed: u64) -> Vec<Row> {
    let (mut random, mut lines) = (Rng::with_seed(seed), BTreeMap::<String, Vec<Move>>::new());
    for _ in 0..GAMES {
        let (style, mut position, mut moves) = (Style::new(&start, &mut random), start, Vec::new());
        while position.winner().is_none() && moves.len() < LONGEST_GAME {
            moves.push(style.choose(&position, &mut random));
            position.make(moves[moves.len() - 1]);
            for name in situations::of(&position) {
                let known = lines.entry(name).or_insert_with(|| moves.clone());
                if known.len() > moves.len() {
                    known.clone_from(&moves);
                }
            }
        }
    }
    let row = |(at, (name, moves)): (usize, (String, Vec<Move>))| {
        let mut row = Row { line: at + 2, name, start, moves, depth: 2, nodes: 0 };
        let is_race = Player::ALL.iter().all(|&it| row.position().walls_in_hand(it) == 0);
        row.depth = if is_race { RACE_DEPTH } else { 2 + u32::from(at % DEEPER_ROWS == 0) };
        row
    };
    lines.into_iter().enumerate().map(row).collect()
}

/// How one game is played.
struct Style {
    /// Where both pawns head, to meet there and then move about.
    target: (u8, u8),
    /// In a hundred moves.
    walls: u8,
    strays: u8,
}

impl Style {
    fn new(start: &Position, random: &mut Rng) -> Style {
        // Half of the targets are on an edge or next to it.
        let mut place = |size: u8| match random.u8(..8) {
            0 => 0,
            1 => 1,
            2 => size - 2,
            3 => size - 1,
            _ => random.u8(..size),
        };
        let target = (place(start.board().width()), place(start.board().height()));
        Style { target, walls: [0, 10, 25, 50, 90][random.usize(..5)], strays: random.u8(..40) }
    }

    fn choose(&self, position: &Position, random: &mut Rng) -> Move {
        let distance = |at: Square, (file, rank): (u8, u8)| {
            at.file().abs_diff(file) + at.rank().abs_diff(rank)
        };
        let near = position.pawn(Player::ALL[random.usize(..2)]);
        let walls = position.wall_moves().into_iter();
        let walls =
            walls.map(|it| (distance(it.square(), (near.file(), near.rank())), Move::Wall(it)));
        let steps =
            position.pawn_moves().into_iter().map(|to| (distance(to, self.target), Move::Pawn(to)));
        let (choices, noise): (Vec<_>, u8) = match random.u8(..100) {
            dice if dice < self.walls && !position.wall_moves().is_empty() => (walls.collect(), 5),
            _ => (steps.collect(), if random.u8(..100) < self.strays { 9 } else { 2 }),
        };
        let cost = |&(distance, _): &(u8, Move)| distance + random.u8(..noise);
        let costs: Vec<u8> = choices.iter().map(cost).collect();
        let best = (0..choices.len()).min_by_key(|&at| costs[at]).unwrap_or(0);
        choices[best].1
    }
}
