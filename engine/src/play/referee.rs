//! One game between two contestants, of which nothing is believed.

use std::time::Duration;

use qfarm_rules::{ByPlayer, Move, Player, Position};

use super::stopwatch::Stopwatch;
use super::{Clock, Contestant, Fault, Opinion, Turn};
use crate::Control;
use crate::search::History;

/// A move overruns its time if it takes a tenth more, and this.
const GRACE: Duration = Duration::from_millis(5);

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
    /// Both sides found the game lost for that player, who was to move.
    Resignation(Player),
    /// Both sides found the game even, and it is a draw.
    Truce,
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
    /// Those that took clearly longer than its [time for a move](Regulations::move_times).
    pub overruns: u32,
}

/// A game that has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayedGame {
    /// With the opening. All are legal.
    pub moves: Vec<Move>,
    /// For each move after the opening: what its maker said, and the time that it took.
    pub notes: Vec<(Opinion, Duration)>,
    /// How it ended.
    pub ending: Ending,
    /// Of each side.
    pub efforts: ByPlayer<Effort>,
}

/// When the contestants' scores end a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Adjudication {
    /// How far from 0 they must be at least for a resignation, or at most for a truce.
    pub score: i32,
    /// For so many moves running, of each side.
    pub moves: u32,
    /// The game must have so many plies.
    pub plies: usize,
}

/// What a game is played under, beside the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Regulations {
    /// A game that gets so long is a draw.
    pub most_plies: usize,
    /// As they stand after the opening. Whoever runs out has lost.
    pub clocks: ByPlayer<Option<Clock>>,
    /// What each has been told to take for a move. Taking more is counted, and not punished.
    pub move_times: ByPlayer<Option<Duration>>,
    /// For a game that is lost.
    pub resignation: Option<Adjudication>,
    /// For one that is even.
    pub truce: Option<Adjudication>,
}

/// A game under way.
struct Table {
    history: History,
    moves: Vec<Move>,
    notes: Vec<(Opinion, Duration)>,
    efforts: ByPlayer<Effort>,
    clocks: ByPlayer<Option<Clock>>,
}

/// A game with no [`Regulations`] but its `most_plies`.
pub fn referee(
    start: Position,
    opening: &[Move],
    contestants: ByPlayer<Box<dyn Contestant>>,
    most_plies: usize,
    control: &Control,
) -> Option<PlayedGame> {
    Regulations::new(most_plies).referee(start, opening, contestants, control)
}

impl Regulations {
    /// With no clocks and no adjudication.
    pub fn new(most_plies: usize) -> Regulations {
        Regulations {
            most_plies,
            clocks: ByPlayer::default(),
            move_times: ByPlayer::default(),
            resignation: None,
            truce: None,
        }
    }

    /// Plays on from `opening` until the game has ended. `None` if the opening is illegal, or `control`
    /// stops it.
    pub fn referee(
        &self,
        start: Position,
        opening: &[Move],
        mut contestants: ByPlayer<Box<dyn Contestant>>,
        control: &Control,
    ) -> Option<PlayedGame> {
        let mut table = Table {
            history: History::of_game(start, opening).ok()?,
            moves: opening.to_vec(),
            notes: Vec::new(),
            efforts: ByPlayer::default(),
            clocks: self.clocks,
        };
        let ending = Stopwatch::during(|stopwatch| {
            loop {
                if let Some(ending) = self.ending_of(&table) {
                    return Some(ending);
                }
                let mover = table.history.position().turn();
                let contestant = &mut *contestants[mover];
                let played = contestant
                    .prepare(&start, &table.moves, control)
                    .and_then(|()| self.take_turn(&mut table, contestant, stopwatch, control));
                match played {
                    _ if !control.proceed() => return None,
                    Ok(()) => {}
                    Err(fault) => return Some(Ending::Forfeit(mover, fault)),
                }
            }
        })?;
        let Table { moves, notes, efforts, .. } = table;
        Some(PlayedGame { moves, notes, ending, efforts })
    }

    fn ending_of(&self, table: &Table) -> Option<Ending> {
        let position = table.history.position();
        if let Some(winner) = position.winner() {
            Some(Ending::Goal(winner))
        } else if table.moves.len() >= self.most_plies {
            Some(Ending::Cap)
        } else if self
            .resignation
            .is_some_and(|rule| table.agrees(rule, |score| score <= -rule.score))
        {
            Some(Ending::Resignation(position.turn()))
        } else if self
            .truce
            .is_some_and(|rule| table.agrees(rule, |score| score.abs() <= rule.score))
        {
            Some(Ending::Truce)
        } else {
            None
        }
    }

    fn take_turn(
        &self,
        table: &mut Table,
        contestant: &mut dyn Contestant,
        stopwatch: &Stopwatch,
        control: &Control,
    ) -> Result<(), Fault> {
        let mover = table.history.position().turn();
        let started = stopwatch.read();
        let reply =
            contestant.reply(Turn { history: &table.history, clocks: table.clocks }, control);
        let time = stopwatch.read() - started;

        let effort = &mut table.efforts[mover];
        effort.moves += 1;
        effort.time += time;
        effort.longest = effort.longest.max(time);
        let overruns = |allowed: Duration| time.saturating_sub(allowed) > allowed / 10 + GRACE;
        effort.overruns += u32::from(self.move_times[mover].is_some_and(overruns));
        if let Some(clock) = &mut table.clocks[mover] {
            let ran_out = || {
                Fault::Timeout(format!("its clock ran out; it had {} ms", clock.left.as_millis()))
            };
            clock.left =
                clock.left.checked_sub(time).ok_or_else(ran_out)?.saturating_add(clock.increment);
        }

        let (mv, opinion) = reply?;
        table.history.play(mv).map_err(|why| Fault::Illegal(why.to_string()))?;
        table.moves.push(mv);
        table.notes.push((opinion, time));
        Ok(())
    }
}

impl Table {
    /// Whether each of the latest scores `fits`, as the side to move sees it.
    fn agrees(&self, rule: Adjudication, fits: impl Fn(i32) -> bool) -> bool {
        let latest = self.notes.iter().rev().zip([-1, 1].into_iter().cycle());
        let agreeing = latest.take_while(|&((opinion, _), sign)| {
            opinion.score.is_some_and(|score| fits(sign * score.value()))
        });
        self.moves.len() >= rule.plies && agreeing.count() >= 2 * rule.moves.max(1) as usize
    }
}
