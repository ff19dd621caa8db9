//! `qfarm.Position`. Its documentation is the class's docstrings.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use qfarm_proto::Game;
use qfarm_rules::{self as rules, Move, MoveSet, Notation, Player};
use qfarm_text::diagram;
use qfarm_web::drawing::Picture;

use crate::arguments::{self, Hands, STANDARD_HANDS};
use crate::arrays::{Element, array};
use crate::counting;
use crate::errors::{IllegalMove, illegal, refusal};
use crate::names::{Names, counted};
use crate::planes::Planes;

/// A game of Quoridor: where it stands, and the moves that led there.
///
/// It begins at the start of `board`, from "2x3" to "9x9", with `walls` in each hand; or at `fen`,
/// which has its own walls but does not say what its board is.
/// Then `moves` are played: a line such as "e2 e8 e3h", or a list. Moves are strings in `notation`:
/// "modern", "barricade", "glendenning", "ishtar" or "qtp". Players are 1 and 2.
///
/// Positions are equal, and hash alike, if the pieces and the turn are, however they came about.
/// A position changes with `push`, so put a `copy()` in a set.
#[pyclass(module = "qfarm")]
#[derive(Clone)]
pub(crate) struct Position {
    pub(crate) now: rules::Position,
    pub(crate) names: &'static Names,
    /// Each move, with the position before it.
    past: Vec<(rules::Position, Move)>,
    /// The legal moves, if they have been listed since the last change. One of them needs no second check.
    listed: Option<MoveSet>,
}

impl Position {
    pub(crate) fn at(py: Python<'_>, now: rules::Position, notation: Notation) -> Position {
        Position {
            now,
            names: Names::of(py, notation, now.board()),
            past: Vec::new(),
            listed: None,
        }
    }

    /// After `moves`, which are legal.
    pub(crate) fn after(
        py: Python<'_>,
        start: rules::Position,
        moves: &[Move],
        notation: Notation,
    ) -> Position {
        let mut position = Position::at(py, start, notation);
        moves.iter().for_each(|&mv| position.make(mv));
        position
    }

    pub(crate) fn make(&mut self, mv: Move) {
        self.past.push((self.now, mv));
        self.now.make(mv);
        self.listed = None;
    }

    pub(crate) fn game(&self) -> Game {
        Game {
            start: self.past.first().map_or(self.now, |&(start, _)| start),
            moves: self.past.iter().map(|&(_, mv)| mv).collect(),
        }
    }

    fn planes(&self) -> Planes {
        Planes::of(self.now.board())
    }

    fn push_all(&mut self, moves: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(line) = moves.cast::<PyString>() {
            let line = self.names.spelling.read_line(&self.now, line.to_str()?).map_err(illegal)?;
            line.into_iter().for_each(|mv| self.make(mv));
            return Ok(());
        }
        let py = moves.py();
        for (ply, mv) in (1..).zip(arguments::each_move(moves)?) {
            self.push(&mv?).map_err(|error| match error.is_instance_of::<IllegalMove>(py) {
                true => illegal(format!("ply {ply}: {}", error.value(py))),
                false => error,
            })?;
        }
        Ok(())
    }
}

#[pymethods]
impl Position {
    #[new]
    #[pyo3(
        signature = (moves = None, *, board = "9x9", walls = STANDARD_HANDS, fen = None, notation = "modern"),
        text_signature = "(moves=None, *, board='9x9', walls=10, fen=None, notation='modern')"
    )]
    fn new(
        py: Python<'_>,
        moves: Option<&Bound<'_, PyAny>>,
        board: &str,
        walls: Hands,
        fen: Option<&str>,
        notation: &str,
    ) -> PyResult<Position> {
        let mut start = arguments::start(board, walls)?;
        if let Some(fen) = fen {
            let read = rules::Position::from_fen(start.board(), fen);
            start = read.map_err(|why| refusal(format!("FEN: {why}")))?;
        }
        let mut position = Position::at(py, start, arguments::notation(notation)?);
        moves.map(|moves| position.push_all(moves)).transpose()?;
        Ok(position)
    }

    /// The position of a FEN such as "d4f4e7 / a2a8 / e4 e6 / 7 8 / 2", which is always modern.
    #[staticmethod]
    #[pyo3(signature = (fen, *, board = "9x9", notation = "modern"))]
    fn from_fen(py: Python<'_>, fen: &str, board: &str, notation: &str) -> PyResult<Position> {
        Position::new(py, None, board, STANDARD_HANDS, Some(fen), notation)
    }

    /// Plays a move, given as a string or as the number of its action, or raises IllegalMove.
    #[pyo3(signature = (r#move, /))]
    fn push(&mut self, r#move: &Bound<'_, PyAny>) -> PyResult<()> {
        let is_listed = |mv: &Move| self.listed.is_some_and(|listed| listed.contains(*mv));
        let mv = match self.names.guess(r#move).filter(is_listed) {
            Some(mv) => mv,
            None => self.names.play(&mut { self.now }, r#move)?,
        };
        self.make(mv);
        Ok(())
    }

    /// Takes the last move back, and returns it.
    fn pop(&mut self) -> PyResult<&'static Py<PyString>> {
        let (before, mv) = self
            .past
            .pop()
            .ok_or_else(|| PyIndexError::new_err("there is no move to take back"))?;
        self.now = before;
        self.listed = None;
        Ok(self.names.string(mv))
    }

    /// Every legal move, in the order of their actions. A finished game has none.
    fn legal_moves<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let legal = *self.listed.insert(self.now.legal_moves());
        self.names.list(py, counted(legal.len(), legal))
    }

    /// The numbers of the legal moves, in ascending order.
    fn legal_actions(&self) -> Vec<usize> {
        self.now.legal_moves().into_iter().map(|mv| self.names.actions.number(mv)).collect()
    }

    /// Whether `push` would take the move.
    #[pyo3(signature = (r#move, /))]
    fn is_legal(&self, r#move: &Bound<'_, PyAny>) -> PyResult<bool> {
        match self.names.play(&mut { self.now }, r#move) {
            Err(error) if error.is_instance_of::<IllegalMove>(r#move.py()) => Ok(false),
            played => played.map(|_| true),
        }
    }

    /// The steps on a player's shortest route to the goal, with the other pawn ignored.
    fn distance(&self, player: i64) -> PyResult<u32> {
        Ok(self.now.distance(arguments::player("player", player)?))
    }

    /// The cells of one such route, after the pawn's own.
    fn route(&self, player: i64) -> PyResult<Vec<&'static Py<PyString>>> {
        let route = self.now.shortest_route(arguments::player("player", player)?);
        Ok(route.map(|cell| self.names.string(Move::Pawn(cell))).collect())
    }

    /// The player to move.
    #[getter]
    fn turn(&self) -> u8 {
        self.now.turn().number()
    }

    /// The player whose pawn is home, or None.
    #[getter]
    fn winner(&self) -> Option<u8> {
        self.now.winner().map(Player::number)
    }

    /// The cells of Player 1's pawn and of Player 2's.
    #[getter]
    fn pawns(&self) -> (&'static Py<PyString>, &'static Py<PyString>) {
        Player::ALL.map(|player| self.names.string(Move::Pawn(self.now.pawn(player)))).into()
    }

    /// The walls on the board.
    #[getter]
    fn walls(&self) -> Vec<&'static Py<PyString>> {
        self.now.walls().into_iter().map(|wall| self.names.string(Move::Wall(wall))).collect()
    }

    /// How many walls Player 1 and Player 2 have left.
    #[getter]
    fn walls_in_hand(&self) -> (u8, u8) {
        Player::ALL.map(|player| self.now.walls_in_hand(player)).into()
    }

    /// The moves that have been played.
    #[getter]
    fn moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.names.list(py, self.past.iter().map(|&(_, mv)| mv))
    }

    /// How many those are.
    #[getter]
    fn ply(&self) -> usize {
        self.past.len()
    }

    /// Such as "9x9".
    #[getter]
    fn board(&self) -> String {
        self.now.board().to_string()
    }

    /// The number of files.
    #[getter]
    fn width(&self) -> u8 {
        self.now.board().width()
    }

    /// The number of ranks.
    #[getter]
    fn height(&self) -> u8 {
        self.now.board().height()
    }

    /// That of its moves.
    #[getter]
    fn notation(&self) -> &'static str {
        self.names.spelling.notation.name()
    }

    /// The position as a FEN, which does not say how large its board is.
    fn fen(&self) -> String {
        self.now.fen()
    }

    /// A hash of 128 bits that is the same on every machine and in every release.
    fn stable_hash(&self) -> u128 {
        self.now.stable_hash()
    }

    /// The same game, to be changed apart from this one, and perhaps in another notation.
    #[pyo3(signature = (*, notation = None))]
    fn copy(&self, py: Python<'_>, notation: Option<&str>) -> PyResult<Position> {
        let notation = notation.map_or(Ok(self.names.spelling.notation), arguments::notation)?;
        Ok(Position { names: Names::of(py, notation, self.now.board()), ..self.clone() })
    }

    /// The same game with left and right swapped.
    fn mirrored(&self) -> Position {
        let mirror = |&(before, mv): &(rules::Position, Move)| {
            (before.mirrored(), mv.mirrored(before.board()))
        };
        Position {
            now: self.now.mirrored(),
            names: self.names,
            past: self.past.iter().map(mirror).collect(),
            listed: None,
        }
    }

    /// The number of legal lines of `depth` plies. For counts that take long, see `Farm.perft`.
    #[pyo3(signature = (depth, *, threads = 1))]
    fn perft(this: &Bound<'_, Self>, depth: i64, threads: i64) -> PyResult<u128> {
        let root = this.try_borrow()?.now;
        counting::perft(this.py(), &root, arguments::depth(depth, 0)?, arguments::threads(threads)?)
    }

    /// That number under each legal move.
    #[pyo3(signature = (depth, *, threads = 1))]
    fn divide<'py>(
        this: &Bound<'py, Self>,
        depth: i64,
        threads: i64,
    ) -> PyResult<Bound<'py, PyDict>> {
        let Position { now, names, .. } = *this.try_borrow()?;
        let lines = counting::divide(
            this.py(),
            &now,
            arguments::depth(depth, 1)?,
            arguments::threads(threads)?,
        )?;
        let counts = PyDict::new(this.py());
        lines.into_iter().try_for_each(|(mv, nodes)| counts.set_item(names.string(mv), nodes))?;
        Ok(counts)
    }

    /// How many actions the board has: 209 on 9x9.
    #[getter]
    fn action_count(&self) -> usize {
        self.names.actions.count()
    }

    /// The number of a move of this board, legal or not, as seen from the side of the player `view`.
    #[pyo3(signature = (r#move, /, view = 1))]
    fn action(&self, r#move: &Bound<'_, PyAny>, view: i64) -> PyResult<usize> {
        let text = r#move.cast::<PyString>()?.to_str()?;
        let mv = self.names.spelling.read(text.trim()).map_err(illegal)?;
        Ok(self.planes().number(mv, arguments::player("view", view)?))
    }

    /// The move that has this number.
    #[pyo3(signature = (action, /, view = 1))]
    fn r#move(&self, action: i64, view: i64) -> PyResult<&'static Py<PyString>> {
        let mv = self.planes().r#move(action, arguments::player("view", view)?).map_err(illegal)?;
        Ok(self.names.string(mv))
    }

    /// The position as uint8 of shape (7, height, width), as in `Batch.observations`.
    #[pyo3(signature = (view = 1))]
    fn observation<'py>(&self, py: Python<'py>, view: i64) -> PyResult<Bound<'py, PyAny>> {
        let view = arguments::player("view", view)?;
        let planes = self.planes();
        array(py, Element::Byte, &planes.shape(), |bytes| planes.observe(&self.now, view, bytes))
    }

    /// Whether each action is legal, as bool of shape (action_count,).
    #[pyo3(signature = (view = 1))]
    fn legal_mask<'py>(&self, py: Python<'py>, view: i64) -> PyResult<Bound<'py, PyAny>> {
        let view = arguments::player("view", view)?;
        let fill = |bytes: &mut [u8]| self.planes().mask(self.now.legal_moves(), view, bytes);
        array(py, Element::Bool, &[self.action_count()], fill)
    }

    /// A picture, as the text of an SVG file. Notebooks show it by themselves.
    fn svg(&self) -> String {
        let last_move = self.past.last().map(|&(_, mv)| mv);
        Picture { notation: self.names.spelling.notation, last_move, ..Picture::new(&self.now) }
            .standalone()
    }

    fn _repr_svg_(&self) -> String {
        self.svg()
    }

    fn __str__(&self) -> String {
        diagram::draw(&self.now, self.names.spelling.notation)
    }

    fn __repr__(&self) -> String {
        let notation = match self.names.spelling.notation {
            Notation::Modern => String::new(),
            other => format!(", notation='{other}'"),
        };
        format!("Position(fen='{}', board='{}'{notation})", self.fen(), self.board())
    }

    fn __eq__(&self, other: &Position) -> bool {
        self.now == other.now
    }

    fn __hash__(&self) -> u64 {
        self.now.key()
    }

    fn __copy__(&self) -> Position {
        self.clone()
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Position {
        self.clone()
    }

    fn __getnewargs_ex__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<((Bound<'py, PyList>,), Bound<'py, PyDict>)> {
        let keywords = PyDict::new(py);
        keywords.set_item("board", self.board())?;
        keywords.set_item("fen", self.game().start.fen())?;
        keywords.set_item("notation", self.notation())?;
        Ok(((self.moves(py)?,), keywords))
    }
}
