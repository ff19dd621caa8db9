//! Whole games in one drawing, for a page to step through.
//!
//! The ground and the walls of the start are drawn once. Each game is a `g` with its index in
//! `data-game`, and holds layers that are to be seen from the ply in `data-from` up to, but not at, that in
//! `data-until`. All are hidden until the page shows them. A ply adds at most three small layers.

use std::ops::Range;

use qfarm_rules::{ByPlayer, Move, Notation, Player, Position};

use super::canvas::Canvas;

/// One move of a game.
#[derive(Clone, Copy)]
pub struct Ply {
    /// It must be legal.
    pub played: Move,
    /// A move that would have been better, to be outlined.
    pub better: Option<Move>,
}

/// An `svg` for HTML, of games that all begin at `start`.
pub(crate) fn replay<'a>(start: &Position, games: impl Iterator<Item = &'a [Ply]>) -> String {
    let mut canvas = Canvas::new(start.board());
    canvas.ground(Notation::Modern);
    start.walls().into_iter().for_each(|wall| canvas.wall(wall));
    for (index, plies) in games.enumerate() {
        canvas.group(&format!(r#"data-game="{index}""#), |canvas| draw_game(canvas, start, plies));
    }
    let view = canvas.close_view();
    canvas.finish(&format!(r#"{view} aria-label="The board""#))
}

fn draw_game(canvas: &mut Canvas, start: &Position, plies: &[Ply]) {
    let end = plies.len() + 1;
    let mut position = *start;
    // A pawn is drawn once it is known how long it has stood on its cell.
    let mut arrivals = ByPlayer::new(0, 0);
    for (number, ply) in (1..).zip(plies) {
        let mover = position.turn();
        match ply.played {
            Move::Pawn(_) => {
                draw_pawn(canvas, &position, mover, arrivals[mover]..number);
                arrivals[mover] = number;
            }
            Move::Wall(wall) => {
                layer(canvas, number..number + 1, |canvas| canvas.last_wall(wall, mover));
                layer(canvas, number + 1..end, |canvas| canvas.wall(wall));
            }
        }
        debug_assert!(position.check(ply.played).is_ok());
        position.make(ply.played);
    }
    for player in Player::ALL {
        draw_pawn(canvas, &position, player, arrivals[player]..end);
    }
    for (number, ply) in (1..).zip(plies) {
        if let Some(better) = ply.better {
            layer(canvas, number..number + 1, |canvas| canvas.hint(better));
        }
    }
}

fn draw_pawn(canvas: &mut Canvas, position: &Position, player: Player, plies: Range<usize>) {
    let name = player.number().to_string();
    layer(canvas, plies, |canvas| canvas.pawn(player, position.pawn(player), &name, false));
}

fn layer(canvas: &mut Canvas, plies: Range<usize>, draw: impl FnOnce(&mut Canvas)) {
    let Range { start, end } = plies;
    canvas.group(&format!(r#"data-from="{start}" data-until="{end}" display="none""#), draw);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ply_shows_two_pawns_and_the_walls_placed_so_far() {
        let start = Position::default();
        let moves = { start }.play_line("e2 e8 e3v d6h e3 a1h").unwrap();
        let plies = Vec::from_iter(moves.iter().map(|&played| Ply { played, better: None }));
        let svg = replay(&start, [&plies[..], &[]].into_iter());
        assert_eq!(svg.matches("\"cell\"").count(), 81);

        let first_game = svg.split("data-game").nth(1).unwrap();
        for (ply, walls) in [0, 0, 0, 1, 2, 2, 3].into_iter().enumerate() {
            let is_seen = |layer: &&str| {
                let fields: Vec<&str> = layer.split('"').collect();
                (fields[1].parse().unwrap()..fields[3].parse().unwrap()).contains(&ply)
            };
            let seen: String = first_game.split("data-from").skip(1).filter(is_seen).collect();
            assert_eq!([seen.matches("pawn").count(), seen.matches("wall").count()], [2, walls]);
        }
    }
}
