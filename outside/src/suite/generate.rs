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
pub fn generate(start: Position, seed: u64) -> Vec<Row> {
    let mut random = Rng::with_seed(seed);
    let mut lines = BTreeMap::<String, Vec<Move>>::new();
    for _ in 0..GAMES {
        let style = Style::new(&start, &mut random);
        let mut position = start;
        let mut moves = Vec::new();
        while position.winner().is_none() && moves.len() < LONGEST_GAME {
            let mv = style.choose(&position, &mut random);
            position.make(mv);
            moves.push(mv);
            for name in situations::of(&position) {
                let known = lines.entry(name).or_insert_with(|| moves.clone());
                if known.len() > moves.len() {
                    known.clone_from(&moves);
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

/// How one game is played.
struct Style {
    /// Where both pawns head, to meet there and then move about.
    target: Square,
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
        let file = place(start.board().width());
        let rank = place(start.board().height());
        let target = Square::new(file, rank).expect("it is on the board");
        Style { target, walls: [0, 10, 25, 50, 90][random.usize(..5)], strays: random.u8(..40) }
    }

    fn choose(&self, position: &Position, random: &mut Rng) -> Move {
        let distance = |from: Square, to: Square| {
            from.file().abs_diff(to.file()) + from.rank().abs_diff(to.rank())
        };
        let near = position.pawn(Player::ALL[random.usize(..2)]);
        let walls = position.wall_moves().into_iter();
        let walls = walls.map(|wall| (distance(wall.square(), near), Move::Wall(wall)));
        let steps =
            position.pawn_moves().into_iter().map(|to| (distance(to, self.target), Move::Pawn(to)));
        let (choices, noise): (Vec<_>, u8) = match random.u8(..100) {
            dice if dice < self.walls && !position.wall_moves().is_empty() => (walls.collect(), 5),
            _ => (steps.collect(), if random.u8(..100) < self.strays { 9 } else { 2 }),
        };
        let costs = choices.into_iter().map(|(distance, mv)| (distance + random.u8(..noise), mv));
        let (_, best) = costs.min_by_key(|&(cost, _)| cost).expect("a game under way has a move");
        best
    }
}
