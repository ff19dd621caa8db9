//! `qfarm.Batch`. Its documentation is the class's docstrings.

use fastrand::Rng;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use qfarm_rules::{self as rules, Move, MoveSet, Notation, Player};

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
/// both sides. `seed` is for `random_actions`.
#[pyclass(module = "qfarm")]
pub(crate) struct Batch {
    slots: Vec<Slot>,
    start: Slot,
    planes: Planes,
    max_plies: u32,
    is_relative: bool,
    random: Rng,
}

impl Batch {
    fn view(&self, slot: &Slot) -> Player {
        if self.is_relative { slot.position.turn() } else { Player::One }
    }

    fn index(&self, index: i64) -> PyResult<usize> {
        let size = self.slots.len();
        let from_start = if index < 0 { index + size as i64 } else { index };
        let found = usize::try_from(from_start).ok().filter(|&at| at < size);
        found.ok_or_else(|| PyIndexError::new_err(format!("a batch of {size} has no game {index}")))
    }

    fn legal_move(&self, slot: &Slot, action: i64) -> Result<Move, String> {
        let mv = self.planes.r#move(action, self.view(slot))?;
        if !slot.legal.contains(mv) {
            slot.position.check(mv).map_err(|why| format!("action {action}: {why}"))?;
        }
        Ok(mv)
    }

    /// Either all are played, or none.
    fn play(&mut self, actions: &[i64]) -> Result<Vec<Effect>, String> {
        let mut moves = Vec::with_capacity(actions.len());
        for (game, (slot, &action)) in self.slots.iter().zip(actions).enumerate() {
            moves.push(self.legal_move(slot, action).map_err(|why| format!("game {game}: {why}"))?);
        }
        let play = |(slot, mv): (&mut Slot, Move)| {
            slot.position.make(mv);
            slot.plies += 1;
            let effect = match slot.position.winner() {
                Some(winner) => Effect::Won(winner),
                None if slot.plies >= self.max_plies => Effect::Truncated,
                None => Effect::GoesOn,
            };
            match effect {
                Effect::GoesOn => slot.legal = slot.position.legal_moves(),
                Effect::Won(_) | Effect::Truncated => *slot = self.start,
            }
            effect
        };
        Ok(self.slots.iter_mut().zip(moves).map(play).collect())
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
        seed: u64,
    ) -> PyResult<Batch> {
        let start = Slot::new(arguments::start(board, walls)?);
        Ok(Batch {
            slots: vec![start; within("size", size, 1..=MOST_GAMES)?],
            start,
            planes: Planes::of(start.position.board()),
            max_plies: within("max_plies", max_plies, 1..=u32::MAX.into())?,
            is_relative: relative,
            random: Rng::with_seed(seed),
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
    fn observations<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        let shape = [&[self.slots.len()][..], &self.planes.shape()].concat();
        array(py, Element::Byte, &shape, |bytes| {
            for (slot, planes) in self.slots.iter().zip(bytes.chunks_exact_mut(self.planes.bytes()))
            {
                self.planes.observe(&slot.position, self.view(slot), planes);
            }
        })
    }

    /// Whether each action is legal, as bool of shape (size, action_count).
    fn legal_mask<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        array(py, Element::Bool, &[self.slots.len(), self.action_count()], |bytes| {
            for (slot, mask) in self.slots.iter().zip(bytes.chunks_exact_mut(self.action_count())) {
                self.planes.mask(slot.legal, self.view(slot), mask);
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
            (self.planes.number(mv, self.view(slot)) as i64).to_ne_bytes()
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
    }

    /// A copy of one game's position, without its moves.
    fn __getitem__(&self, py: Python<'_>, index: i64) -> PyResult<Position> {
        Ok(Position::at(py, self.slots[self.index(index)?].position, Notation::Modern))
    }

    /// Has one game go on from a position.
    fn __setitem__(&mut self, index: i64, position: &Position) -> PyResult<()> {
        let [own, given] = [self.start.position.board(), position.now.board()];
        if own != given {
            return Err(refusal(format!("the batch is on {own}, and the position on {given}")));
        }
        if let Some(winner) = position.now.winner() {
            return Err(refusal(format!("the game is over: {winner} has won")));
        }
        let index = self.index(index)?;
        self.slots[index] = Slot::new(position.now);
        Ok(())
    }
}
