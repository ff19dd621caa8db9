//! Move numbers, which show where a round was lost or written twice.

use qfarm_rules::{Player, Position};

use super::tokens::{Number, Style};
use crate::records::setup::is_start_of_game;

/// What the numbers of a game count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    /// Rounds that Player 1 begins.
    Rounds,
    /// Rounds that the game's first move begins, whoever makes it.
    Pairs,
    Plies,
}

/// A number, and how many plies stood before it.
#[derive(Clone, Copy)]
struct Seen {
    value: usize,
    plies: usize,
}

pub(super) struct Numbering {
    start: Position,
    /// Those that every number so far has kept to. Never none.
    schemes: Vec<Scheme>,
    last: Option<Seen>,
    count: usize,
}

impl Numbering {
    pub(super) fn new(start: Position) -> Numbering {
        let schemes = vec![Scheme::Rounds, Scheme::Pairs, Scheme::Plies];
        Numbering { start, schemes, last: None, count: 0 }
    }

    /// Of the numbers that the game has had.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn last(&self) -> Option<usize> {
        self.last.map(|last| last.value)
    }

    /// Whether the last number has had one move of its two.
    pub(super) fn is_mid_round(&self, plies: usize) -> bool {
        self.last.is_some_and(|last| last.plies + 1 == plies)
            && self.schemes[0] != Scheme::Plies
            && !self.half_moves(self.schemes[0], plies).is_multiple_of(2)
    }

    /// From the beginning of the first round.
    fn half_moves(&self, scheme: Scheme, plies: usize) -> usize {
        plies + usize::from(scheme == Scheme::Rounds && self.start.turn() == Player::Two)
    }

    /// The number of the move that follows so many `plies`.
    fn due(&self, scheme: Scheme, plies: usize) -> usize {
        let last = self.last.unwrap_or(Seen { value: 1, plies: 0 });
        last.value.saturating_add(match scheme {
            Scheme::Plies => plies - last.plies,
            _ => self.half_moves(scheme, plies) / 2 - self.half_moves(scheme, last.plies) / 2,
        })
    }

    fn fits_scheme(&self, scheme: Scheme, number: Number, plies: usize) -> bool {
        let is_in_place = match scheme {
            Scheme::Plies => self.last.is_some_and(|last| last.plies + 1 == plies),
            _ => {
                self.half_moves(scheme, plies).is_multiple_of(2)
                    || number.style == Style::Resumed
                    || self.last() == Some(number.value)
            }
        };
        is_in_place && number.value == self.due(scheme, plies)
    }

    pub(super) fn fits(&self, number: Number, plies: usize) -> bool {
        // In a side line, the plies are not the game's.
        self.last.is_none_or(|last| last.plies <= plies)
            && self.schemes.iter().any(|&scheme| self.fits_scheme(scheme, number, plies))
    }

    /// Whether a bare number among the moves is near enough to be meant as a round's.
    pub(super) fn is_near(&self, number: Number, plies: usize) -> bool {
        self.last.is_some_and(|last| last.plies + 2 == plies)
            && number.value.abs_diff(self.due(self.schemes[0], plies)) <= 1
    }

    /// Takes the number of the move that follows so many `plies`.
    pub(super) fn check(&mut self, number: Number, plies: usize) -> Result<(), String> {
        if let Some(last) = self.last {
            // One number alone may be that of the game in a list.
            if self.count == 1 && last.plies == 0 && last.value > 1 && is_start_of_game(&self.start)
            {
                return Err("round 1 is missing".into());
            }
            let fitting = self.schemes.iter().copied();
            let fitting = fitting.filter(|&scheme| self.fits_scheme(scheme, number, plies));
            let fitting = Vec::from_iter(fitting);
            if fitting.is_empty() {
                return Err(self.fault(last, number.value, plies));
            }
            self.schemes = fitting;
        }
        self.last = Some(Seen { value: number.value, plies });
        self.count += 1;
        Ok(())
    }

    fn fault(&self, last: Seen, value: usize, plies: usize) -> String {
        let scheme = self.schemes[0];
        let noun = if scheme == Scheme::Plies { "move" } else { "round" };
        let next = last.value.saturating_add(1);
        let moves = plies - last.plies;
        if value == last.value {
            format!("{noun} {value} comes twice")
        } else if value < last.value {
            format!("{noun} {value} follows {noun} {}", last.value)
        } else if value > next {
            format!("{noun} {next} is missing")
        } else if moves == 1 {
            let player = if plies.is_multiple_of(2) {
                self.start.turn()
            } else {
                self.start.turn().opponent()
            };
            format!("{player}'s move {} is missing", last.value)
        } else {
            format!("{noun} {} has {moves} moves", last.value)
        }
    }
}
