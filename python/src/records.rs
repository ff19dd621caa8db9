//! `qfarm.Game`, and games as text. The class's documentation is its docstrings.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString};
use qfarm_rules::{MAX_PLIES, Notation, Player};
use qfarm_text::decode;
use qfarm_text::records::{Ending, Games, Options, PlainWriter, Record, Tag};

use crate::arguments::{self, Hands, STANDARD_HANDS};
use crate::errors::refusal;
use crate::names::Names;
use crate::position::Position;

const ENDINGS: [Ending; 4] =
    [Ending::Won(Player::One), Ending::Won(Player::Two), Ending::Drawn, Ending::Unknown];

/// A game as a file has it: its moves, and all that is written about them.
///
/// To write one, give the `position` at its end. `result` is "1-0", "0-1", "1/2-1/2" or "*", and by
/// default what the board shows.
#[pyclass(module = "qfarm", frozen)]
pub(crate) struct Game {
    record: Record,
    notation: Notation,
}

fn check_one_line(what: &str, text: &str) -> PyResult<()> {
    match text.contains(char::is_control) {
        true => Err(refusal(format!("{what} must be one line of text, not {text:?}"))),
        false => Ok(()),
    }
}

/// Whether a reader takes it for something else, as it does Result and FEN. It drops what says nothing.
fn is_reserved(tag: &Tag) -> bool {
    let record = Record { tags: vec![tag.clone()], ..Record::new(Default::default(), Vec::new()) };
    let read = read_all(record.to_pgn(), Options::new(record.start, Notation::Modern));
    let is_kept =
        read.iter().flatten().flat_map(|game| &game.tags).any(|kept| kept.name == tag.name);
    !is_kept && !["", "?"].contains(&tag.value.trim())
}

fn tag_of(name: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<Tag> {
    let tag = Tag { name: name.extract()?, value: value.str()?.to_string() };
    if tag.name.is_empty() || !tag.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(refusal(format!(
            "a tag's name has only letters, digits and _, unlike {:?}",
            tag.name
        )));
    }
    check_one_line(&format!("the tag {}", tag.name), &tag.value)?;
    if is_reserved(&tag) {
        return Err(refusal(format!(
            "the tag {} is written from the title, the result or the position",
            tag.name
        )));
    }
    Ok(tag)
}

#[pymethods]
impl Game {
    #[new]
    #[pyo3(signature = (position, *, title = "", tags = None, result = None))]
    fn new(
        position: &Position,
        title: &str,
        tags: Option<&Bound<'_, PyDict>>,
        result: Option<&str>,
    ) -> PyResult<Game> {
        check_one_line("title", title)?;
        let ending = match result {
            None => position.now.winner().map_or(Ending::Unknown, Ending::Won),
            Some(sign) => {
                ENDINGS.into_iter().find(|ending| ending.sign() == sign).ok_or_else(|| {
                    refusal(format!(
                        "result must be \"1-0\", \"0-1\", \"1/2-1/2\" or \"*\", not {sign:?}"
                    ))
                })?
            }
        };
        let tags = tags
            .into_iter()
            .flatten()
            .map(|(name, value)| tag_of(&name, &value))
            .collect::<PyResult<_>>()?;
        let game = position.game();
        if game.moves.len() > MAX_PLIES {
            return Err(refusal(format!("a game may have at most {MAX_PLIES} plies")));
        }
        if let Some(winner) = position.now.winner().filter(|&winner| ending != Ending::Won(winner))
        {
            return Err(refusal(format!(
                "the result cannot be {}: {winner} has won",
                ending.sign()
            )));
        }
        let record = Record {
            title: title.trim().into(),
            tags,
            ending,
            ..Record::new(game.start, game.moves)
        };
        Ok(Game { record, notation: position.names.spelling.notation })
    }

    /// One line, which may be empty.
    #[getter]
    fn title(&self) -> &str {
        &self.record.title
    }

    /// Facts such as who played it.
    #[getter]
    fn tags<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let tags = PyDict::new(py);
        self.record.tags.iter().try_for_each(|tag| tags.set_item(&tag.name, &tag.value))?;
        Ok(tags)
    }

    /// "1-0", "0-1", "1/2-1/2" or "*".
    #[getter]
    fn result(&self) -> &'static str {
        self.record.ending.sign()
    }

    /// Those of its main line.
    #[getter]
    fn moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        Names::of(py, self.notation, self.record.start.board())
            .list(py, self.record.line.moves.iter().copied())
    }

    /// Its comments, marks and side lines. Each is a dict with "ply", the number of moves before it, and
    /// "comment", "mark", or "moves" and "notes".
    #[getter]
    fn notes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("json")?
            .call_method1("loads", (self.record.to_json(self.notation)["notes"].to_string(),))
    }

    /// The position after so many plies, or after all.
    #[pyo3(signature = (ply = None))]
    fn position(&self, py: Python<'_>, ply: Option<i64>) -> PyResult<Position> {
        let moves = &self.record.line.moves;
        let ply = ply
            .map_or(Ok(moves.len()), |ply| arguments::within("ply", ply, 0..=moves.len() as i64))?;
        Ok(Position::after(py, self.record.start, &moves[..ply], self.notation))
    }

    /// As PGN, which keeps all of it.
    fn __str__(&self) -> String {
        self.record.to_pgn()
    }

    fn __repr__(&self) -> String {
        let Record { title, start, line, ending, .. } = &self.record;
        format!(
            "<Game {title:?} on {}: {} plies, {}>",
            start.board(),
            line.moves.len(),
            ending.sign()
        )
    }

    fn __eq__(&self, other: &Game) -> bool {
        self.record == other.record
    }

    /// The reverse of `__reduce__`.
    #[staticmethod]
    fn _restore(pgn: String, notation: &str) -> PyResult<Game> {
        let records =
            read_all(pgn, Options::new(Default::default(), Notation::Modern)).map_err(refusal)?;
        let record = records.into_iter().next().ok_or_else(|| refusal("there is no game in it"))?;
        Ok(Game { record, notation: arguments::notation(notation)? })
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (String, &'static str))> {
        Ok((
            py.get_type::<Game>().getattr("_restore")?,
            (self.record.to_pgn(), self.notation.name()),
        ))
    }
}

fn read_all(text: String, options: Options) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    Games::parse(text, options)?.for_each(|record| records.push(record));
    Ok(records)
}

/// The games of a text, or of the bytes of a file: moves as people write them, PGN, SGF, JSON, QF codes
/// or a sheet. `board`, `walls` and `notation` hold where the text does not say otherwise. A fault raises
/// ValueError, with its line.
#[pyfunction]
#[pyo3(
    signature = (text, *, board = "9x9", walls = STANDARD_HANDS, notation = "modern"),
    text_signature = "(text, *, board='9x9', walls=10, notation='modern')"
)]
pub(crate) fn parse_games(
    text: &Bound<'_, PyAny>,
    board: &str,
    walls: Hands,
    notation: &str,
) -> PyResult<Vec<Game>> {
    let options = Options::new(arguments::start(board, walls)?, arguments::notation(notation)?);
    let bytes = match text.cast::<PyBytes>() {
        Ok(bytes) => bytes.as_bytes(),
        Err(_) => text.cast::<PyString>()?.to_str()?.as_bytes(),
    };
    let records = text.py().detach(|| read_all(decode(bytes), options)).map_err(refusal)?;
    Ok(records.into_iter().map(|record| Game { record, notation: options.notation }).collect())
}

enum Format {
    Pgn,
    Json,
    Qf,
    Lines(PlainWriter),
}

impl Format {
    fn write(&mut self, record: &Record) -> Result<String, String> {
        match self {
            Format::Pgn => Ok(record.to_pgn() + "\n"),
            Format::Json => Ok(record.to_json(Notation::Modern).to_string()),
            Format::Qf => record.to_qf(),
            Format::Lines(writer) => Ok(writer.write(record, None)),
        }
    }
}

/// Games as the text of a file. `to` is "pgn" or "json", which keep everything, or else "qf" or a
/// notation. All but PGN have a game on each line.
#[pyfunction]
#[pyo3(signature = (games, to = "pgn"))]
pub(crate) fn format_games(games: &Bound<'_, PyAny>, to: &str) -> PyResult<String> {
    let unknown =
        |_| refusal(format!("to must be \"pgn\", \"json\", \"qf\" or a notation, not {to:?}"));
    let mut format = match to {
        "pgn" => Format::Pgn,
        "json" => Format::Json,
        "qf" => Format::Qf,
        notation => Format::Lines(PlainWriter::new(notation.parse().map_err(unknown)?)),
    };
    let mut text = String::new();
    for (number, game) in (1..).zip(games.try_iter()?) {
        games.py().check_signals()?;
        let game = game?.cast_into::<Game>()?;
        text += &format
            .write(&game.get().record)
            .map_err(|why| refusal(format!("game {number}: {why}")))?;
        text.push('\n');
    }
    Ok(text)
}
