//! A move generator in Python beside the rules.

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyString;
use qfarm_outside::diff::{Coverage, Generator, Subject, check_generator};
use qfarm_proto::Game;
use qfarm_rules::{MoveName, Notation};

use crate::arguments::{self, within};
use crate::errors::refusal;
use crate::position::Position;

struct Function<'a, 'py> {
    function: &'a Bound<'py, PyAny>,
    notation: Notation,
}

impl Subject for Function<'_, '_> {
    fn notation(&self) -> Notation {
        self.notation
    }

    fn way_to_choose(&self, notation: &str) -> String {
        format!("Position(notation=\"{notation}\")")
    }

    fn command_line(&self, _game: &Game, _depth: u32) -> Option<String> {
        None
    }
}

impl Generator for Function<'_, '_> {
    type Error = PyErr;

    /// An exception says where it was raised.
    fn moves(&self, game: &Game) -> PyResult<Vec<MoveName>> {
        let py = self.function.py();
        let position = self.position(game);
        let spelling = position.names.spelling;
        self.list(position).or_else(|error| {
            if error.is_instance_of::<PyException>(py) {
                let line = spelling.line(game.moves.iter().copied());
                error.add_note(
                    py,
                    format!("The moves were {line:?}, and the FEN {:?}.", game.end().fen()),
                )?;
            }
            Err(error)
        })
    }

    fn proceed(&self) -> PyResult<()> {
        self.function.py().check_signals()
    }
}

impl Function<'_, '_> {
    fn position(&self, game: &Game) -> Position {
        Position::after(self.function.py(), game.start, &game.moves, self.notation)
    }

    fn list(&self, position: Position) -> PyResult<Vec<MoveName>> {
        let names = position.names;
        let moves = self.function.call1((position,))?;
        if moves.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(
                "the generator must return a list of moves, not one string",
            ));
        }
        let read = |given: PyResult<Bound<'_, PyAny>>| {
            let given = given?;
            match given.cast::<PyString>() {
                Ok(text) => MoveName::read(text.to_str()?.trim()).ok_or_else(|| {
                    refusal(format!("the generator gave {given:?}, which is no move"))
                }),
                Err(_) => Ok(self.notation.name_of(names.numbered(&given)?, names.spelling.board)),
            }
        };
        arguments::each_move(&moves)?.map(read).collect()
    }
}

/// For `diff`: how many positions agree, or else the first that does not, with the finding as text and as JSON.
#[pyfunction]
pub(crate) fn find_fault<'py>(
    generator: &Bound<'py, PyAny>,
    position: &Bound<'py, Position>,
    depth: i64,
    games: i64,
    seed: i64,
) -> PyResult<Bound<'py, PyAny>> {
    let py = generator.py();
    let coverage = Coverage {
        depth: arguments::depth(depth, 0)?,
        games: within("games", games, 0..=i64::MAX)?,
        seed: arguments::seed(seed)?,
    };
    let root = position.try_borrow()?.clone();
    let notation = root.names.spelling.notation;
    let generator = Function { function: generator, notation };
    match check_generator(&generator, &root.game(), coverage)? {
        Ok(positions) => Ok(positions.into_pyobject(py)?.into_any()),
        Err(finding) => {
            let json = finding.to_json(&generator).to_string();
            let found = (generator.position(finding.game()), finding.to_text(&generator), json);
            Ok(found.into_pyobject(py)?.into_any())
        }
    }
}
