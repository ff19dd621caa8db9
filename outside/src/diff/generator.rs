//! A function that lists a position's moves, beside the rules.

use std::collections::HashSet;

use fastrand::Rng;
use qfarm_proto::Game;
use qfarm_rules::{Move, MoveName, Position};
use qfarm_text::Spelling;
use qfarm_text::divide::Divide;

use super::compare::{Comparison, Moves, compare};
use super::dialect::Dialect;
use super::finding::{Fault, Finding, Subject};
use crate::odd_games::odd_game;

/// A function that lists moves.
pub trait Generator: Subject {
    /// What ends a check at once.
    type Error;

    /// Those at the end of `game`, which is not over.
    fn moves(&self, game: &Game) -> Result<Vec<MoveName>, Self::Error>;
    /// Is called often, also while no new position turns up.
    fn proceed(&self) -> Result<(), Self::Error>;
}

/// Which positions are tried.
#[derive(Clone, Copy)]
pub struct Coverage {
    /// All within so many plies.
    pub depth: u32,
    /// Those of so many random games.
    pub games: u64,
    /// Of those games.
    pub seed: u64,
}

/// Why a check has ended early.
enum Stop<E> {
    Raised(E),
    Wrong(Vec<Move>, Moves),
}

struct Check<'a, G> {
    root: &'a Game,
    generator: &'a G,
    agreed: HashSet<Position>,
}

/// How many positions after `root` agree, or the first that does not, by a line as short as can be found.
pub fn check_generator<G: Generator>(
    generator: &G,
    root: &Game,
    coverage: Coverage,
) -> Result<Result<usize, Finding>, G::Error> {
    let mut check = Check { root, generator, agreed: HashSet::new() };
    match check.cover(coverage) {
        Ok(()) => Ok(Ok(check.agreed.len())),
        Err(Stop::Raised(error)) => Err(error),
        Err(Stop::Wrong(line, wrong)) => check.finding(line, wrong).map(Err),
    }
}

impl<E, G: Generator<Error = E>> Check<'_, G> {
    fn cover(&mut self, Coverage { depth, games, seed }: Coverage) -> Result<(), Stop<E>> {
        self.try_all(depth)?;
        let mut random = Rng::with_seed(seed);
        for _ in 0..games {
            let line = odd_game(self.root.end(), &mut random);
            (1..=line.len()).try_for_each(|plies| self.try_line(&line[..plies]))?;
        }
        Ok(())
    }

    fn game(&self, line: &[Move]) -> Game {
        Game { start: self.root.start, moves: [&self.root.moves, line].concat() }
    }

    /// Ply by ply, so that the line to a fault is a shortest one.
    fn try_all(&mut self, depth: u32) -> Result<(), Stop<E>> {
        self.try_line(&[])?;
        let mut lines = vec![Vec::new()];
        for _ in 0..depth {
            for line in std::mem::take(&mut lines) {
                for mv in self.game(&line).end().legal_moves() {
                    let longer = [&line[..], &[mv]].concat();
                    let known = self.agreed.len();
                    self.try_line(&longer)?;
                    lines.extend((self.agreed.len() > known).then_some(longer));
                }
            }
        }
        Ok(())
    }

    fn try_line(&mut self, line: &[Move]) -> Result<(), Stop<E>> {
        self.generator.proceed().map_err(Stop::Raised)?;
        let game = self.game(line);
        let position = game.end();
        if position.winner().is_some() || self.agreed.contains(&position) {
            return Ok(());
        }
        let names = self.generator.moves(&game).map_err(Stop::Raised)?;
        let mut theirs = Divide::default();
        theirs.total = Some(names.len() as i128);
        theirs.lines = names.into_iter().map(|name| (name, 1)).collect();
        let ours = Vec::from_iter(position.legal_moves().into_iter().map(|mv| (mv, 1)));
        match compare(&theirs, &ours, 1, Spelling::new(self.generator.notation(), &position)) {
            Comparison::Moves(wrong) => Err(Stop::Wrong(line.to_vec(), wrong)),
            Comparison::Equal => {
                self.agreed.insert(position);
                Ok(())
            }
            Comparison::Lines(_) | Comparison::Total(_) | Comparison::Unlisted(_) => {
                unreachable!("each move is listed, and counts 1")
            }
        }
    }

    fn finding(&mut self, mut line: Vec<Move>, mut wrong: Moves) -> Result<Finding, E> {
        let start = Game { start: self.root.start, moves: Vec::new() };
        if line.is_empty() && self.root.moves.is_empty() {
            let names = HashSet::from_iter(self.generator.moves(&start)?);
            let dialects = Dialect::fitting(&names, &start.start, self.generator.notation());
            if let Some(&dialect) = dialects
                .first()
                .filter(|dialect| !dialect.is(self.generator.notation(), &start.start))
            {
                return Ok(Finding {
                    depth: 1,
                    fault: Fault::Dialect(dialect, start.start),
                    game: start,
                });
            }
        }
        loop {
            match shorter_lines(self.root.end(), &line)
                .try_for_each(|shorter| self.try_line(&shorter))
            {
                Ok(()) => {
                    return Ok(Finding {
                        game: self.game(&line),
                        depth: 1,
                        fault: Fault::Moves(wrong),
                    });
                }
                Err(Stop::Raised(error)) => return Err(error),
                Err(Stop::Wrong(shorter, still_wrong)) => (line, wrong) = (shorter, still_wrong),
            }
        }
    }
}

/// The legal lines in which each player makes one move fewer, or two running.
fn shorter_lines(root: Position, line: &[Move]) -> impl Iterator<Item = Vec<Move>> + use<> {
    // Each player's own moves keep their order, and the two are dealt out in turn again.
    let own = |first: usize| Vec::from_iter(line.iter().copied().skip(first).step_by(2));
    let (first, second) = (own(0), own(1));
    let mut lines = Vec::new();
    for length in [1, 2] {
        let cuts = |moves: &[Move]| {
            let starts = 0..(moves.len() + 1).saturating_sub(length);
            Vec::from_iter(starts.map(|at| [&moves[..at], &moves[at + length..]].concat()))
        };
        for first in cuts(&first) {
            for second in cuts(&second) {
                let deal = |ply: usize| [&first, &second][ply % 2][ply / 2];
                lines.push(Vec::from_iter((0..first.len() + second.len()).map(deal)));
            }
        }
    }
    lines.into_iter().filter(move |line| {
        let mut position = root;
        line.iter().all(|&mv| position.play(mv).is_ok())
    })
}
