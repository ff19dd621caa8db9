//! Python's arguments as checked values. Each refusal names its argument.

use std::ops::RangeInclusive;
use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyIterator};
use qfarm_rules::{Board, ByPlayer, MAX_DEPTH, MAX_WALLS, Notation, Player, Position};

use crate::errors::refusal;

const MOST_THREADS: i64 = 1024;
const LONGEST_SECONDS: f64 = 365.0 * 86_400.0;
/// Less is surely meant as mebibytes.
const LEAST_MEMORY: i64 = 1 << 20;

/// One number for both players, or one for each.
#[derive(Clone, Copy)]
pub(crate) struct Hands([i64; 2]);

pub(crate) const STANDARD_HANDS: Hands = Hands([10; 2]);

impl FromPyObject<'_, '_> for Hands {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, '_, PyAny>) -> PyResult<Hands> {
        let hands = given.extract().map(|walls| [walls; 2]).or_else(|_| given.extract());
        let refuse =
            |_| PyTypeError::new_err(format!("walls must be a whole number or two, not {given:?}"));
        hands.map(Hands).map_err(refuse)
    }
}

/// One of the arguments that the package's Python hands on in a dict, under the name that its caller used.
pub(crate) fn keyword<'py, T: FromPyObjectOwned<'py>>(
    keywords: &Bound<'py, PyDict>,
    name: &str,
) -> PyResult<T> {
    keywords.as_any().get_item(name)?.extract().map_err(|error: T::Error| {
        let error: PyErr = error.into();
        PyTypeError::new_err(format!("{name}: {}", error.value(keywords.py())))
    })
}

/// Bytes would pass for a list of actions.
pub(crate) fn each_move<'py>(moves: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    if moves.is_instance_of::<PyBytes>() || moves.is_instance_of::<PyByteArray>() {
        return Err(PyTypeError::new_err("moves are strings, not bytes"));
    }
    moves.try_iter()
}

/// `T` must hold all of `range`.
pub(crate) fn within<T: TryFrom<i64>>(
    name: &str,
    value: i64,
    range: RangeInclusive<i64>,
) -> PyResult<T> {
    let wanted = match (range.start(), range.end()) {
        (least, &i64::MAX) => format!("at least {least}"),
        (least, most) => format!("from {least} to {most}"),
    };
    let fitted = T::try_from(value).ok().filter(|_| range.contains(&value));
    fitted.ok_or_else(|| refusal(format!("{name} must be {wanted}, not {value}")))
}

pub(crate) fn depth(value: i64, least: i64) -> PyResult<u32> {
    within("depth", value, least..=MAX_DEPTH.into())
}

pub(crate) fn positive(name: &str, value: Option<i64>) -> PyResult<Option<u64>> {
    value.map(|value| within(name, value, 1..=i64::MAX)).transpose()
}

pub(crate) fn seed(value: i64) -> PyResult<u64> {
    within("seed", value, 0..=i64::MAX)
}

pub(crate) fn threads(value: i64) -> PyResult<usize> {
    within("threads", value, 1..=MOST_THREADS)
}

pub(crate) fn memory(bytes: i64) -> PyResult<u64> {
    within("memory, in bytes,", bytes, LEAST_MEMORY..=i64::MAX)
}

pub(crate) fn time(seconds: Option<f64>) -> PyResult<Option<Duration>> {
    match seconds {
        None => Ok(None),
        Some(seconds @ 0.001..=LONGEST_SECONDS) => Ok(Some(Duration::from_secs_f64(seconds))),
        Some(seconds) => {
            Err(refusal(format!("time must be from 0.001 seconds to a year, not {seconds}")))
        }
    }
}

pub(crate) fn player(name: &str, number: i64) -> PyResult<Player> {
    match number {
        1 => Ok(Player::One),
        2 => Ok(Player::Two),
        _ => Err(refusal(format!("{name} must be 1 or 2, not {number}"))),
    }
}

pub(crate) fn board(text: &str) -> PyResult<Board> {
    text.parse().map_err(refusal)
}

pub(crate) fn notation(name: &str) -> PyResult<Notation> {
    name.parse().map_err(refusal)
}

pub(crate) fn start(size: &str, Hands([first, second]): Hands) -> PyResult<Position> {
    let hand = |walls| within("walls", walls, 0..=MAX_WALLS.into());
    Position::start_with(board(size)?, ByPlayer::new(hand(first)?, hand(second)?)).map_err(refusal)
}
