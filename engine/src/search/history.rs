//! The part of a game that can still repeat.

use qfarm_rules::{IllegalMove, Move, Position};

/// A position, with the pawn moves that led to it since the last wall.
///
/// No position from before a wall can come again, so two games with equal histories have equal scores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    start: Position,
    steps: Vec<Move>,
    position: Position,
}

impl History {
    /// A position with no past.
    pub fn new(position: Position) -> History {
        History { start: position, steps: Vec::new(), position }
    }

    /// The history at the end of `moves` from `start`, if they are all legal.
    pub fn of_game(start: Position, moves: &[Move]) -> Result<History, IllegalMove> {
        let mut history = History::new(start);
        moves.iter().try_for_each(|&mv| history.play(mv)).map(|()| history)
    }

    /// Plays `mv`, if it is legal.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        self.position.check(mv).map(|()| self.make(mv))
    }

    pub(super) fn make(&mut self, mv: Move) {
        self.position.make(mv);
        match mv {
            Move::Pawn(_) => self.steps.push(mv),
            Move::Wall(_) => *self = History::new(self.position),
        }
    }

    /// The position after the last wall, or else the first one.
    pub fn start(&self) -> &Position {
        &self.start
    }

    /// The pawn moves since the [`start`](History::start).
    pub fn steps(&self) -> &[Move] {
        &self.steps
    }

    /// The position now.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// How often the present position has been before.
    pub fn repetitions(&self) -> usize {
        self.earlier().filter(|earlier| *earlier == self.position).count()
    }

    /// Whether each move has a twin of equal worth, its mirror image: the position is its own, and so
    /// is each that could come again.
    pub fn is_symmetric(&self) -> bool {
        self.earlier().chain([self.position]).all(|position| position == position.mirrored())
    }

    /// Each position before the present one.
    pub(super) fn earlier(&self) -> impl Iterator<Item = Position> {
        self.steps.iter().scan(self.start, |at, &mv| Some(std::mem::replace(at, at.after(mv))))
    }
}
