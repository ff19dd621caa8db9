//! What a playable drawing has besides: the goals, the routes, and an unseen shape for every move.

use qfarm_rules::{Board, Move, Player, Position, Square};

use super::canvas::{Canvas, PAWN_RADIUS, side};

/// The two routes lie so far to either side of the cells' middles, so that both show where they meet.
const ROUTE_SHIFT: i32 = 4;

/// Every cell and every slot for a wall.
pub(crate) fn all_moves(board: Board) -> impl Iterator<Item = Move> {
    let cells = (0..board.height())
        .flat_map(move |rank| (0..board.width()).filter_map(move |file| Square::new(file, rank)));
    cells.map(Move::Pawn).chain(board.wall_slots().into_iter().map(Move::Wall))
}

pub(super) fn draw_targets(canvas: &mut Canvas, board: Board) {
    for mv in all_moves(board) {
        let attributes = format!(r#"data-move="{mv}""#);
        match mv {
            Move::Pawn(_) => canvas.circle(canvas.centre(mv), PAWN_RADIUS, &attributes),
            Move::Wall(wall) => canvas.bar(wall, &attributes),
        }
    }
}

pub(super) fn draw_goals(canvas: &mut Canvas, board: Board) {
    for player in Player::ALL {
        let class = format!(r#"class="goal {}""#, side(player));
        (0..board.width()).for_each(|file| canvas.tile(file, board.goal_rank(player), &class));
    }
}

/// A shortest one of each player.
pub(super) fn draw_routes(canvas: &mut Canvas, position: &Position) {
    for (player, shift) in [(Player::One, -ROUTE_SHIFT), (Player::Two, ROUTE_SHIFT)] {
        let cells = [position.pawn(player)].into_iter().chain(position.shortest_route(player));
        let points = cells.map(|cell| canvas.centre(Move::Pawn(cell)));
        let points = points.map(|point| format!("{},{}", point.x + shift, point.y + shift));
        let points = Vec::from_iter(points).join(" ");
        let class = side(player);
        canvas.add(format!(r#"<polyline class="route {class}" points="{points}" fill="none"/>"#));
    }
}
