//! One row for each position of some games, as a NumPy array of records. docs/network.md lists the fields.

use std::io::{self, Write};

use qfarm_rules::{Board, Move, Orientation, Player, Position, Wall};

use crate::actions::Actions;

/// Version 1.0 of the format, whose data begin at a multiple of the alignment.
const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
const ALIGNMENT: usize = 64;

/// A game whose moves are legal.
pub struct ScoredLine {
    /// All games of a file have one board.
    pub start: Position,
    /// Each with its score for the mover, unless it was made by chance.
    pub plies: Vec<(Move, Option<i32>)>,
}

/// A whole `.npy` file.
pub fn write(board: Board, games: &[ScoredLine], out: &mut impl Write) -> io::Result<()> {
    out.write_all(&header(board, games.iter().map(|game| game.plies.len()).sum()))?;
    let actions = Actions::of(board);
    for (number, ScoredLine { start, plies }) in (0_u32..).zip(games) {
        let winner = plies.iter().fold(*start, |position, &(mv, _)| position.after(mv)).winner();
        let mut position = *start;
        for (ply, &(mv, score)) in (0_u16..).zip(plies) {
            let mover = position.turn();
            let mut row = [&number.to_le_bytes()[..], &ply.to_le_bytes(), &[mover as u8]].concat();
            row.extend(
                Player::ALL.map(|player| actions.number(Move::Pawn(position.pawn(player))) as u8),
            );
            row.extend(Player::ALL.map(|player| position.walls_in_hand(player)));
            for orientation in [Orientation::Horizontal, Orientation::Vertical] {
                for rank in 0..board.height() - 1 {
                    let is_placed = |file| {
                        Wall::new(file, rank, orientation)
                            .is_some_and(|wall| position.walls().contains(wall))
                    };
                    row.extend((0..board.width() - 1).map(|file| u8::from(is_placed(file))));
                }
            }
            row.push(actions.number(mv) as u8);
            row.extend(score.map_or(f32::NAN, |score| score as f32).to_le_bytes());
            row.extend(
                winner.map_or(0_i8, |winner| if winner == mover { 1 } else { -1 }).to_le_bytes(),
            );
            out.write_all(&row)?;
            position.make(mv);
        }
    }
    Ok(())
}

fn header(board: Board, rows: usize) -> Vec<u8> {
    let slots = format!("({}, {})", board.height() - 1, board.width() - 1);
    let fields = format!(
        "[('game', '<u4'), ('ply', '<u2'), ('turn', '|u1'), ('pawns', '|u1', (2,)), ('walls_in_hand', '|u1', (2,)), \
         ('horizontal', '|b1', {slots}), ('vertical', '|b1', {slots}), ('action', '|u1'), ('score', '<f4'), ('result', '|i1')]"
    );
    let dictionary = format!("{{'descr': {fields}, 'fortran_order': False, 'shape': ({rows},), }}");
    let before = MAGIC.len() + size_of::<u16>();
    let length = (before + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let text = format!("{dictionary:width$}\n", width = length - 1);
    [MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}
