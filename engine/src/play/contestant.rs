//! One side of one game, and what passes between it and the referee.

use qfarm_rules::{ByPlayer, Move, Position};

use super::{Clock, Limits, Thinker};
use crate::Control;
use crate::search::{History, Score};

/// Why a contestant loses on the spot, each with what happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its move is against the rules, or is no move.
    Illegal(String),
    /// It ended, or broke its protocol.
    Crash(String),
    /// It gave no move in time.
    Timeout(String),
}

/// What a contestant is asked for a move with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Turn<'a> {
    /// The game.
    pub history: &'a History,
    /// Of those who have one.
    pub clocks: ByPlayer<Option<Clock>>,
}

impl Turn<'_> {
    /// With no clocks.
    pub fn new(history: &History) -> Turn<'_> {
        Turn { history, clocks: ByPlayer::default() }
    }

    /// That of the side to move.
    pub fn clock(&self) -> Option<Clock> {
        self.clocks[self.history.position().turn()]
    }
}

/// What a contestant says of its move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opinion {
    /// For itself.
    pub score: Option<Score>,
    /// Of its search.
    pub depth: Option<u32>,
}

/// One side of one game.
pub trait Contestant {
    /// Learns of the game so far. This is not on its clock.
    fn prepare(
        &mut self,
        _start: &Position,
        _moves: &[Move],
        _control: &Control,
    ) -> Result<(), Fault> {
        Ok(())
    }

    /// Its move at the end of that game. Once `control` is cancelled, any result will do.
    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault>;

    /// The same, from a contestant that heeds a clock or has an opinion. This is what a referee calls.
    fn reply(&mut self, turn: Turn<'_>, control: &Control) -> Result<(Move, Opinion), Fault> {
        Ok((self.choose(turn.history, control)?, Opinion::default()))
    }
}

/// It keeps to its limits and to its clock, whichever is the tighter.
impl Contestant for (Thinker, Limits) {
    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        Ok(self.reply(Turn::new(history), control)?.0)
    }

    fn reply(&mut self, turn: Turn<'_>, control: &Control) -> Result<(Move, Opinion), Fault> {
        let (thinker, own) = self;
        let by_clock = turn.clock().map(|clock| clock.limits(turn.history.position()));
        let limits = match by_clock.filter(|by_clock| by_clock.time < own.time) {
            Some(by_clock) => Limits { depth: own.depth, nodes: own.nodes, ..by_clock },
            None => *own,
        };
        let mut opinion = Opinion::default();
        let best = thinker.think(turn.history, (limits, 1), control, |report| {
            opinion.score = report.lines.first().map(|line| line.score);
            opinion.depth = Some(report.depth);
        });
        let best = best.map_err(|why| Fault::Crash(why.to_string()))?;
        Ok((best.ok_or_else(|| Fault::Crash("it found no move".into()))?, opinion))
    }
}
