//! A position in plain text, with Player 1 at the bottom.

use qfarm_rules::{Board, Move, Notation, Orientation, Player, Position, Square};

/// The number that `notation` gives to the cells of a rank.
pub fn rank_label(rank: u8, notation: Notation, board: Board) -> u8 {
    let cell = Square::new(0, rank).expect("a rank of the board has a cell");
    notation.name_of(Move::Pawn(cell), board).number
}

/// Each cell is three characters wide, with a column between files and a line between ranks.
pub fn draw(position: &Position, notation: Notation) -> String {
    let files = usize::from(position.board().width());
    let ranks = usize::from(position.board().height());
    let mut grid = vec![vec![' '; 4 * files - 1]; 2 * ranks - 1];
    for row in grid.iter_mut().step_by(2) {
        row.iter_mut().skip(1).step_by(4).for_each(|cell| *cell = '.');
    }
    for player in Player::ALL {
        let pawn = position.pawn(player);
        grid[2 * usize::from(pawn.rank())][4 * usize::from(pawn.file()) + 1] =
            char::from(b'0' + player.number());
    }
    for wall in position.walls() {
        let row = 2 * usize::from(wall.rank()) + 1;
        let column = 4 * usize::from(wall.file()) + 3;
        match wall.orientation() {
            Orientation::Horizontal => grid[row][column - 3..=column + 3].fill('='),
            Orientation::Vertical => {
                grid[row - 1..=row + 1].iter_mut().for_each(|line| line[column] = '#')
            }
        }
    }

    let edge = format!("  +{}+", "-".repeat(4 * files - 1));
    let mut lines = vec![edge.clone()];
    for (index, row) in grid.iter().enumerate().rev() {
        let number = rank_label(index as u8 / 2, notation, position.board());
        let label = if index % 2 == 0 { number.to_string() } else { " ".into() };
        lines.push(format!("{label} |{}|", String::from_iter(row)));
    }
    lines.push(edge);
    lines.push(('a'..='i').take(files).fold(" ".into(), |names, file| format!("{names}   {file}")));
    lines.join("\n")
}
