//! Moves as Python's strings and numbers.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyString};
use qfarm_rules::{Board, Move, Notation, Player, Position};
use qfarm_text::Spelling;
use qfarm_text::actions::Actions;

use crate::errors::illegal;
use crate::planes::Planes;

/// One more than the most files or ranks.
const SIDES: usize = 10;

/// The string of each move of one board in one notation. They are made once, so a list of moves allocates
/// only itself.
pub(crate) struct Names {
    pub(crate) spelling: Spelling,
    pub(crate) actions: Actions,
    strings: Vec<Py<PyString>>,
}

impl Names {
    pub(crate) fn of(py: Python<'_>, notation: Notation, board: Board) -> &'static Names {
        static ALL: [[[PyOnceLock<Names>; SIDES]; SIDES]; Notation::ALL.len()] =
            [const { [const { [const { PyOnceLock::new() }; SIDES] }; SIDES] };
                Notation::ALL.len()];
        let cell = &ALL[notation as usize][usize::from(board.width())][usize::from(board.height())];
        cell.get_or_init(py, || {
            let spelling = Spelling { notation, board };
            let actions = Actions::of(board);
            let moves = (0..).map_while(|number| actions.get(number));
            let strings =
                moves.map(|mv| PyString::intern(py, &spelling.write(mv)).unbind()).collect();
            Names { spelling, actions, strings }
        })
    }

    /// Of a move on the board.
    pub(crate) fn string(&self, mv: Move) -> &Py<PyString> {
        &self.strings[self.actions.number(mv)]
    }

    pub(crate) fn list<'py>(
        &self,
        py: Python<'py>,
        moves: impl ExactSizeIterator<Item = Move>,
    ) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, moves.map(|mv| self.string(mv)))
    }

    /// The move that `given` plainly names, if that is quick to tell.
    pub(crate) fn guess(&self, given: &Bound<'_, PyAny>) -> Option<Move> {
        let text = given
            .cast_exact::<PyString>()
            .ok()
            .filter(|_| self.spelling.notation == Notation::Modern)?;
        text.to_str().ok()?.parse().ok()
    }

    /// Plays the move that a string or a number names.
    pub(crate) fn play(&self, position: &mut Position, given: &Bound<'_, PyAny>) -> PyResult<Move> {
        if let Ok(text) = given.cast::<PyString>() {
            return self.spelling.play(position, text.to_str()?.trim()).map_err(illegal);
        }
        let mv = self.numbered(given)?;
        position.play(mv).map_err(|why| illegal(self.spelling.translate(&why.to_string())))?;
        Ok(mv)
    }

    /// The move that is meant by what is no string.
    pub(crate) fn numbered(&self, given: &Bound<'_, PyAny>) -> PyResult<Move> {
        let action = given.extract().map_err(|_| {
            PyTypeError::new_err(format!(
                "a move is a string like 'e2' or the number of an action, not {given:?}"
            ))
        })?;
        Planes::of(self.spelling.board).r#move(action, Player::One).map_err(illegal)
    }
}

/// The moves of an iterator whose length is known, as a list wants them.
pub(crate) fn counted(
    len: usize,
    moves: impl IntoIterator<Item = Move>,
) -> impl ExactSizeIterator<Item = Move> {
    let mut moves = moves.into_iter();
    (0..len).map(move |_| moves.next().expect("there are so many"))
}
