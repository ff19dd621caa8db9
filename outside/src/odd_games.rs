//! Random games in which the pawns meet among walls, so that rare rules come into play.

use fastrand::Rng;
use qfarm_rules::{Move, Player, Position, Square};

const LONGEST_GAME: usize = 60;

/// The moves of one.
pub(crate) fn odd_game(start: Position, random: &mut Rng) -> Vec<Move> {
    let style = Style::new(&start, random);
    let mut position = start;
    let mut moves = Vec::new();
    while position.winner().is_none() && moves.len() < LONGEST_GAME {
        let mv = style.choose(&position, random);
        position.make(mv);
        moves.push(mv);
    }
    moves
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
