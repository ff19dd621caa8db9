//! `qfarm.Batch`. Its documentation is the class's docstrings.

use fastrand::Rng;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};
use qfarm_rules::{self as rules, ByPlayer, Move, MoveSet, Notation, Player};

use crate::arguments::{self, Hands, STANDARD_HANDS, within};
use crate::arrays::{Element, array, column, integers};
use crate::errors::{illegal, refusal};
use crate::planes::Planes;
use crate::position::Position;

const MOST_GAMES: i64 = 1 << 22;

type Array<'py> = Bound<'py, PyAny>;

/// A game under way.
#[derive(Clone, Copy)]
struct Slot {
    position: rules::Position,
    /// Found once, for the mask and for the check of the action.
    legal: MoveSet,
    plies: u32,
}

impl Slot {
    fn new(position: rules::Position) -> Slot {
        debug_assert!(position.winner().is_none());
        Slot { position, legal: position.legal_moves(), plies: 0 }
    }
}

/// What one move has done to a game.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    GoesOn,
    Won(Player),
    Truncated,
}

/// `size` games that are stepped together, with NumPy arrays in and out.
///
/// A game that is won, or reaches `max_plies`, starts again at once. With `relative`, each game's
/// observation, mask and actions are as its player to move sees them, so that one policy can play
/// both sides. `seed` is for `random_actions`. A batch is for one thread at a time.
#[pyclass(module = "qfarm")]
pub(crate) struct Batch {
    slots: Vec<Slot>,
    start: Slot,
    planes: Planes,
    /// The move of each action, in each player's view.
    moves: ByPlayer<Vec<Move>>,
    max_plies: u32,
    is_relative: bool,
    random: Rng,
    /// The games that the last step ended, each with its final position.
    endings: Vec<(usize, rules::Position)>,
}

impl Batch {
    fn view(&self, position: &rules::Position) -> Player {
        if self.is_relative { position.turn() } else { Player::One }
    }

    fn index(&self, index: i64) -> PyResult<usize> {
        let size = self.slots.len();
        let from_start = if index < 0 { index + size as i64 } else { index };
        let found = usize::try_from(from_start).ok().filter(|&at| at < size);
        found.ok_or_else(|| PyIndexError::new_err(format!("a batch of {size} has no game {index}")))
    }

    fn set(&mut self, index: i64, position: rules::Position, plies: u32) -> PyResult<()> {
        let [own, given] = [self.start.position.board(), position.board()];
        if own != given {
            return Err(refusal(format!("the batch is on {own}, and the position on {given}")));
        }
        if let Some(winner) = position.winner() {
            return Err(refusal(format!("the game is over: {winner} has won")));
        }
        let index = self.index(index)?;
        self.slots[index] = Slot { plies, ..Slot::new(position) };
        Ok(())
    }

    fn legal_move(&self, slot: &Slot, action: i64) -> Option<Move> {
        let mv = *self.moves[self.view(&slot.position)].get(usize::try_from(action).ok()?)?;
        slot.legal.contains(mv).then_some(mv)
    }

    #[cold]
    fn why_not(&self, game: usize, action: i64) -> String {
        let slot = &self.slots[game];
        match self
            .planes
            .r#move(action, self.view(&slot.position))
            .map(|mv| slot.position.check(mv))
        {
            Ok(checked) => {
                format!("game {game}: action {action}: {}", checked.expect_err("it is not legal"))
            }
            Err(why) => format!("game {game}: {why}"),
        }
    }

    /// Either all are played, or none.
    fn play(&mut self, actions: &[i64]) -> Result<Vec<Effect>, String> {
        let mut moves = Vec::with_capacity(actions.len());
        for (game, (slot, &action)) in self.slots.iter().zip(actions).enumerate() {
            moves.push(self.legal_move(slot, action).ok_or_else(|| self.why_not(game, action))?);
        }
        self.endings.clear();
        let play = |(game, (slot, mv)): (usize, (&mut Slot, Move))| {
            slot.position.make(mv);
            slot.plies += 1;
            let effect = match slot.position.winner() {
                Some(winner) => Effect::Won(winner),
                None if slot.plies >= self.max_plies => Effect::Truncated,
                None => Effect::GoesOn,
            };
            match effect {
                Effect::GoesOn => slot.legal = slot.position.legal_moves(),
                Effect::Won(_) | Effect::Truncated => {
                    self.endings.push((game, slot.position));
                    *slot = self.start;
                }
            }
            effect
        };
        Ok(self.slots.iter_mut().zip(moves).enumerate().map(play).collect())
    }
}

#[pymethods]
impl Batch {
    #[new]
    #[pyo3(
        signature = (size, *, board = "9x9", walls = STANDARD_HANDS, max_plies = 400, relative = false, seed = 0),
        text_signature = "(size, *, board='9x9', walls=10, max_plies=400, relative=False, seed=0)"
    )]
    fn new(
        size: i64,
        board: &str,
        walls: Hands,
        max_plies: i64,
        relative: bool,
        seed: i64,
    ) -> PyResult<Batch> {
        let start = Slot::new(arguments::start(board, walls)?);
        let planes = Planes::of(start.position.board());
        let moves_in = |view| (0..).map_while(|action| planes.r#move(action, view).ok()).collect();
        Ok(Batch {
            slots: vec![start; within("size", size, 1..=MOST_GAMES)?],
            start,
            planes,
            moves: ByPlayer::new(moves_in(Player::One), moves_in(Player::Two)),
            max_plies: within("max_plies", max_plies, 1..=u32::MAX.into())?,
            is_relative: relative,
            random: Rng::with_seed(arguments::seed(seed)?),
            endings: Vec::new(),
        })
    }

    fn __len__(&self) -> usize {
        self.slots.len()
    }

    /// How many actions the board has: 209 on 9x9.
    #[getter]
    fn action_count(&self) -> usize {
        self.planes.actions.count()
    }

    /// uint8 of shape (size, 7, height, width).
    ///
    /// The planes are: Player 1's pawn, Player 2's, the horizontal walls, the vertical ones, the walls
    /// in Player 1's hand, those in Player 2's, and whether Player 2 is to move. With `relative`, the
    /// player to move takes the place of Player 1.
    ///
    /// With `before_restart`, a game that the last step has ended shows its final position.
    #[pyo3(signature = (*, before_restart = false))]
    fn observations<'py>(&self, py: Python<'py>, before_restart: bool) -> PyResult<Array<'py>> {
        let shape = [&[self.slots.len()][..], &self.planes.shape()].concat();
        array(py, Element::Byte, &shape, |bytes| {
            for (slot, planes) in self.slots.iter().zip(bytes.chunks_exact_mut(self.planes.bytes()))
            {
                self.planes.observe(&slot.position, self.view(&slot.position), planes);
            }
            for (game, end) in self.endings.iter().filter(|_| before_restart) {
                let planes = &mut bytes[game * self.planes.bytes()..][..self.planes.bytes()];
                planes.fill(0);
                self.planes.observe(end, self.view(end), planes);
            }
        })
    }

    /// Whether each action is legal, as bool of shape (size, action_count).
    fn legal_mask<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array(py, Element::Bool, &[self.slots.len(), self.action_count()], |bytes| {
            for (slot, mask) in self.slots.iter().zip(bytes.chunks_exact_mut(self.action_count())) {
                self.planes.mask(slot.legal, self.view(&slot.position), mask);
            }
        })
    }

    /// The player to move in each game, 1 or 2, as uint8.
    fn turns<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        column(py, Element::Byte, self.slots.iter().map(|slot| [slot.position.turn().number()]))
    }

    /// A legal action for each game, all equally likely, as int64.
    fn random_actions<'py>(&mut self, py: Python<'py>) -> PyResult<Array<'py>> {
        let mut random = self.random.fork();
        let choose = |slot: &Slot| {
            let mv = slot.legal.into_iter().nth(random.u32(..slot.legal.len() as u32) as usize);
            let mv = mv.expect("a game under way has a move");
            (self.planes.number(mv, self.view(&slot.position)) as i64).to_ne_bytes()
        };
        column(py, Element::Integer, self.slots.iter().map(choose))
    }

    /// Plays one action in each game. If one is illegal it raises IllegalMove, and plays none.
    ///
    /// It returns (rewards, terminated, truncated). `rewards` is float32 of shape (size, 2), with 1
    /// for the winner of a game that has just been won and -1 for the loser, Player 1 first. The others
    /// are bool of shape (size,): the games that were won, and those that reached `max_plies`.
    fn step<'py>(
        &mut self,
        actions: &Bound<'py, PyAny>,
    ) -> PyResult<(Array<'py>, Array<'py>, Array<'py>)> {
        let py = actions.py();
        let actions = integers("actions", actions, self.slots.len())?;
        let effects = py.detach(|| self.play(&actions)).map_err(illegal)?;
        let rewards = array(py, Element::Float, &[effects.len(), Player::ALL.len()], |bytes| {
            for (effect, rewards) in effects.iter().zip(bytes.as_chunks_mut().0.chunks_exact_mut(2))
            {
                if let Effect::Won(winner) = *effect {
                    rewards[winner as usize] = 1_f32.to_ne_bytes();
                    rewards[winner.opponent() as usize] = (-1_f32).to_ne_bytes();
                }
            }
        })?;
        let flags = |holds: fn(Effect) -> bool| {
            column(py, Element::Bool, effects.iter().map(move |&effect| [u8::from(holds(effect))]))
        };
        Ok((
            rewards,
            flags(|effect| matches!(effect, Effect::Won(_)))?,
            flags(|effect| effect == Effect::Truncated)?,
        ))
    }

    /// Starts every game again.
    fn reset(&mut self) {
        self.slots.fill(self.start);
        self.endings.clear();
    }

    /// A copy of one game's position, without its moves.
    fn __getitem__(&self, py: Python<'_>, index: i64) -> PyResult<Position> {
        Ok(Position::at(py, self.slots[self.index(index)?].position, Notation::Modern))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let positions =
            self.slots.iter().map(|slot| Position::at(py, slot.position, Notation::Modern));
        PyList::new(py, positions)?.try_iter()
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<((usize,), Bound<'py, PyDict>)> {
        let start = self.start.position;
        let keywords = PyDict::new(py);
        keywords.set_item("board", start.board().to_string())?;
        keywords
            .set_item("walls", Player::ALL.map(|player| u32::from(start.walls_in_hand(player))))?;
        keywords.set_item("max_plies", self.max_plies)?;
        keywords.set_item("relative", self.is_relative)?;
        Ok(((self.slots.len(),), keywords))
    }

    /// The state of chance, and each game's FEN and plies.
    fn __getstate__(&self) -> (u64, Vec<(String, u32)>) {
        (
            self.random.get_seed(),
            self.slots.iter().map(|slot| (slot.position.fen(), slot.plies)).collect(),
        )
    }

    #[pyo3(signature = (state, /))]
    fn __setstate__(&mut self, state: (u64, Vec<(String, u32)>)) -> PyResult<()> {
        let (seed, games) = state;
        self.random = Rng::with_seed(seed);
        for (game, (fen, plies)) in (0..).zip(games) {
            let position =
                rules::Position::from_fen(self.start.position.board(), &fen).map_err(refusal)?;
            self.set(game, position, plies.min(self.max_plies - 1))?;
        }
        Ok(())
    }

    /// Has one game go on from a position.
    fn __setitem__(&mut self, index: i64, position: &Position) -> PyResult<()> {
        self.set(index, position.now, 0)
    }
}
