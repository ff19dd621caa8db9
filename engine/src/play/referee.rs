//! One game between two contestants, of which nothing is believed.

use std::time::{Duration, Instant};

use qfarm_rules::{ByPlayer, Move, Player, Position};

use super::{Limits, Thinker};
use crate::Control;
use crate::search::History;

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
}

impl Contestant for (Thinker, Limits) {
    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        let best = self.0.think(history, (self.1, 1), control, |_| {});
        let best = best.map_err(|why| Fault::Crash(why.to_string()))?;
        best.ok_or_else(|| Fault::Crash("it found no move".into()))
    }
}

/// How a game ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// That player reached the goal.
    Goal(Player),
    /// It reached the most plies, and is a draw.
    Cap,
    /// That player lost by a fault.
    Forfeit(Player, Fault),
}

/// How long a contestant thought.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effort {
    /// The moves that it was asked for.
    pub moves: u32,
    /// For all of them.
    pub time: Duration,
    /// For the slowest.
    pub longest: Duration,
}

/// A game that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayedGame {
    /// With the opening. All are legal.
    pub moves: Vec<Move>,
    /// How it ended.
    pub ending: Ending,
    /// Of each side.
    pub efforts: ByPlayer<Effort>,
}

/// Plays on from `opening` until the game has ended or has `most_plies`. `None` if the opening is
/// illegal, or `control` stops it.
pub fn referee(
    start: Position,
    opening: &[Move],
    mut contestants: ByPlayer<Box<dyn Contestant>>,
    most_plies: usize,
    control: &Control,
) -> Option<PlayedGame> {
    let (mut history, mut moves) = (History::of_game(start, opening).ok()?, opening.to_vec());
    let mut efforts = ByPlayer::<Effort>::default();
    let ending = loop {
        let mover = history.position().turn();
        match history.position().winner() {
            Some(winner) => break Ending::Goal(winner),
            None if moves.len() >= most_plies => break Ending::Cap,
            None => {}
        }
        let (contestant, effort) = (&mut contestants[mover], &mut efforts[mover]);
        let played = contestant.prepare(&start, &moves, control).and_then(|()| {
            let started = Instant::now();
            let choice = contestant.choose(&history, control);
            let time = started.elapsed();
            *effort = Effort {
                moves: effort.moves + 1,
                time: effort.time + time,
                longest: effort.longest.max(time),
            };
            let mv = choice?;
            history.play(mv).map(|()| mv).map_err(|why| Fault::Illegal(why.to_string()))
        });
        match played {
            _ if !control.proceed() => return None,
            Ok(mv) => moves.push(mv),
            Err(fault) => break Ending::Forfeit(mover, fault),
        }
    };
    Some(PlayedGame { moves, ending, efforts })
}
