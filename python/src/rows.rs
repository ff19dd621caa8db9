//! The rows of `qfarm selfplay` as what a learner takes: observations, masks and actions.

use pyo3::prelude::*;
use qfarm_rules::{Board, ByPlayer, Move, Player, Position, WallSet};

use crate::arguments;
use crate::arrays::{Element, array, column};
use crate::errors::refusal;
use crate::planes::Planes;

/// Of a row: the turn, the action, both pawns and both hands. A byte for each wall follows.
const HEAD: usize = 6;

struct Row {
    position: Position,
    played: Move,
    view: Player,
}

fn read_row(board: Board, planes: Planes, bytes: &[u8], is_relative: bool) -> Result<Row, String> {
    let (&[turn, action, first_pawn, second_pawn, first_hand, second_hand], flags) =
        bytes.split_first_chunk::<HEAD>().expect("a row has its head");
    let pawn = |cell: u8| match planes.actions.get(cell.into()) {
        Some(Move::Pawn(cell)) => Ok(cell),
        Some(Move::Wall(_)) | None => Err(format!("{board} has no cell {cell}")),
    };
    let walls = board.wall_slots().into_iter().zip(flags).filter(|&(_, &flag)| flag != 0);
    let walls = walls.fold(WallSet::EMPTY, |walls, (wall, _)| walls | WallSet::of(wall));
    let turn = *Player::ALL.get(usize::from(turn)).ok_or("the turn is neither 0 nor 1")?;
    let pawns = ByPlayer::new(pawn(first_pawn)?, pawn(second_pawn)?);
    let position = Position::new(board, walls, pawns, ByPlayer::new(first_hand, second_hand), turn);
    let position = position.map_err(|why| why.to_string())?;
    let played = planes.r#move(action.into(), Player::One)?;
    position.check(played).map_err(|why| why.to_string())?;
    Ok(Row { position, played, view: if is_relative { turn } else { Player::One } })
}

/// For `read_rows`.
#[pyfunction]
pub(crate) fn expand_rows<'py>(
    py: Python<'py>,
    board: &str,
    packed: &[u8],
    first_row: usize,
    relative: bool,
) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let board = arguments::board(board)?;
    let planes = Planes::of(board);
    let read = |(bytes, number)| {
        read_row(board, planes, bytes, relative).map_err(|why| format!("row {number}: {why}"))
    };
    let rows = py.detach(|| {
        packed
            .chunks_exact(HEAD + board.wall_slots().len())
            .zip(first_row..)
            .map(read)
            .collect::<Result<Vec<Row>, _>>()
    });
    let rows = rows.map_err(refusal)?;

    let observations =
        array(py, Element::Byte, &[&[rows.len()][..], &planes.shape()].concat(), |bytes| {
            for (row, bytes) in rows.iter().zip(bytes.chunks_exact_mut(planes.bytes())) {
                planes.observe(&row.position, row.view, bytes);
            }
        })?;
    let masks = array(py, Element::Bool, &[rows.len(), planes.actions.count()], |bytes| {
        for (row, bytes) in rows.iter().zip(bytes.chunks_exact_mut(planes.actions.count())) {
            planes.mask(row.position.legal_moves(), row.view, bytes);
        }
    })?;
    let actions = rows.iter().map(|row| (planes.number(row.played, row.view) as i64).to_ne_bytes());
    Ok((observations, masks, column(py, Element::Integer, actions)?))
}
