//! What makes a drawing playable: an unseen shape for every move, which says what comes of it, and the routes.

use qfarm_rules::{Board, Move, Player, Position, Square};
use qfarm_text::Spelling;

use super::canvas::{Canvas, PAWN_RADIUS, side};

/// The two routes lie so far to either side of the cells' middles, so that both show where they meet.
const ROUTE_SHIFT: i32 = 4;

/// Every cell and every slot for a wall.
pub(crate) fn all_moves(board: Board) -> impl Iterator<Item = Move> {
    let cells = (0..board.height())
        .flat_map(move |rank| (0..board.width()).filter_map(move |file| Square::new(file, rank)));
    cells.map(Move::Pawn).chain(board.wall_slots().into_iter().map(Move::Wall))
}

pub(super) fn draw_targets(canvas: &mut Canvas, position: &Position, spelling: Spelling) {
    for mv in all_moves(position.board()) {
        let consequence = match position.check(mv) {
            Ok(()) => {
                let [one, two] = Player::ALL.map(|player| position.after(mv).distance(player));
                format!(r#"data-distances="{one} {two}""#)
            }
            Err(why) => {
                let why = spelling.translate(&why.to_string());
                debug_assert!(!why.contains(['"', '<', '&']), "nothing here is escaped");
                format!(r#"data-refusal="{why}""#)
            }
        };
        let attributes = format!(r#"data-move="{mv}" {consequence}"#);
        match mv {
            Move::Pawn(_) => canvas.circle(canvas.centre(mv), PAWN_RADIUS, &attributes),
            Move::Wall(wall) => canvas.bar(wall, &attributes),
        }
    }
}

/// Each player's goal, and a shortest route there.
pub(super) fn draw_routes(canvas: &mut Canvas, position: &Position) {
    for (player, shift) in [(Player::One, -ROUTE_SHIFT), (Player::Two, ROUTE_SHIFT)] {
        let class = side(player);
        let board = position.board();
        for file in 0..board.width() {
            canvas.tile(file, board.goal_rank(player), &format!(r#"class="goal {class}""#));
        }
        let cells = [position.pawn(player)].into_iter().chain(position.shortest_route(player));
        let points = cells.map(|cell| canvas.centre(Move::Pawn(cell)));
        let points = points.map(|point| format!("{},{}", point.x + shift, point.y + shift));
        let points = Vec::from_iter(points).join(" ");
        canvas.add(format!(r#"<polyline class="route {class}" points="{points}" fill="none"/>"#));
    }
}
