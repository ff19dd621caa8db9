//! A position as a picture, with Player 1 at the bottom.

use qfarm_rules::{Move, Notation, Orientation, Player, Position};

use crate::diagram::rank_label;

/// In pixels: from one cell to the next, the groove between two, and the margin for the labels.
const PITCH: i32 = 50;
const GROOVE: i32 = 10;
const MARGIN: i32 = 36;
const LAST_MOVE: &str = "#d9480f";

pub(crate) fn draw(position: &Position, notation: Notation, last: Option<Move>) -> String {
    let board = position.board();
    let (files, ranks) = (i32::from(board.width()), i32::from(board.height()));
    let (width, height) = (files * PITCH + 2 * MARGIN, ranks * PITCH + 2 * MARGIN + 24);
    // The top left corner of a cell's pitch.
    let corner = |file: u8, rank: u8| {
        (MARGIN + i32::from(file) * PITCH, MARGIN + (ranks - 1 - i32::from(rank)) * PITCH)
    };
    let rectangle = |(x, y): (i32, i32), (w, h): (i32, i32), fill: &str| {
        format!(r#"<rect x="{x}" y="{y}" width="{w}" height="{h}" rx="3" fill="{fill}"/>"#)
    };
    let text = |(x, y): (i32, i32), fill: &str, text: &str| {
        format!(r#"<text x="{x}" y="{}" fill="{fill}">{text}</text>"#, y + 5)
    };

    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14" text-anchor="middle">"#
        ),
        format!("<title>{}</title>", position.fen()),
        rectangle((0, 0), (width, height), "#fdfaf3"),
    ];
    for (file, rank) in
        (0..board.width()).flat_map(|it| (0..board.height()).map(move |at| (it, at)))
    {
        let ((x, y), side) = (corner(file, rank), PITCH - GROOVE);
        parts.push(rectangle((x + GROOVE / 2, y + GROOVE / 2), (side, side), "#e6d9bd"));
        if file == 0 {
            let label = rank_label(rank, notation, board).to_string();
            parts.push(text((x - 12, y + PITCH / 2), "#555", &label));
        }
        if rank == 0 {
            let label = char::from(b'a' + file).to_string();
            parts.push(text((x + PITCH / 2, y + PITCH + 10), "#555", &label));
        }
    }
    for wall in position.walls() {
        let ((x, y), length) = (corner(wall.file(), wall.rank() + 1), 2 * PITCH - GROOVE);
        let fill = if last == Some(Move::Wall(wall)) { LAST_MOVE } else { "#5c3d1e" };
        let (along, across) = (GROOVE / 2, PITCH - GROOVE / 2);
        parts.push(match wall.orientation() {
            Orientation::Horizontal => rectangle((x + along, y + across), (length, GROOVE), fill),
            Orientation::Vertical => rectangle((x + across, y + along), (GROOVE, length), fill),
        });
    }
    for player in Player::ALL {
        let (pawn, is_first) = (position.pawn(player), player == Player::One);
        let (x, y) = corner(pawn.file(), pawn.rank());
        let (x, y) = (x + PITCH / 2, y + PITCH / 2);
        let (fill, ink) = if is_first { ("#fff", "#222") } else { ("#222", "#fff") };
        let stroke = if last == Some(Move::Pawn(pawn)) { LAST_MOVE } else { "#222" };
        parts.push(format!(
            r#"<circle cx="{x}" cy="{y}" r="15" fill="{fill}" stroke="{stroke}" stroke-width="3"/>"#
        ));
        parts.push(text((x, y), ink, &player.number().to_string()));
        let state = match position.winner() {
            Some(winner) if winner == player => ", won",
            None if position.turn() == player => ", to move",
            _ => "",
        };
        let walls = crate::output::count_of(position.walls_in_hand(player).into(), "wall");
        let y = if is_first { height - 20 } else { 18 };
        parts.push(text((width / 2, y), "#222", &format!("P{}: {walls}{state}", player.number())));
    }
    parts.join("\n") + "\n</svg>"
}
