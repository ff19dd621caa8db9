//! Checked views of the messages of self-play.

use std::fmt;

use qfarm_rules::{Move, Position};

use crate::analysis::{MOST_NODES, WIN, key_of, position_of};
use crate::pb::{ScoredGame, ScoredGames, SelfPlayQuestion, SelfPlayUnit, Unit, unit};
use crate::{Game, Invalid, printable, words};

/// So many fit in a file that can be read again.
pub const MAX_SELF_PLAY_GAMES: u32 = 100_000;
/// For one move.
pub const MAX_SELF_PLAY_NODES: u64 = 100_000_000;
/// A unit has as many games as make so many nodes a move together, up to a limit.
const UNIT: (u64, u32) = (10_000, 16);
const BY_CHANCE: &str = "_";

fn check(games: u32, most_games: u32, nodes: u64) -> Result<(), Invalid> {
    if !(1..=most_games).contains(&games) {
        return Err(Invalid(format!("self-play has 1 to {most_games} games, not {games}")));
    } else if !(1..=MAX_SELF_PLAY_NODES).contains(&nodes) {
        return Err(Invalid(format!("a move has 1 to {MAX_SELF_PLAY_NODES} nodes, not {nodes}")));
    }
    Ok(())
}

impl SelfPlayQuestion {
    /// Checks that it is within every limit.
    pub fn check(&self) -> Result<(), Invalid> {
        check(self.games, MAX_SELF_PLAY_GAMES, self.nodes)
    }

    fn games_per_unit(&self) -> u32 {
        ((UNIT.0 / self.nodes.max(1)) as u32).clamp(1, UNIT.1)
    }

    /// How many units it has.
    pub fn unit_count(&self) -> u32 {
        self.games.div_ceil(self.games_per_unit())
    }

    /// The unit with that number, if there is one.
    pub fn unit(&self, index: u32) -> Option<Unit> {
        let first = (index < self.unit_count()).then(|| index * self.games_per_unit())?;
        let (games, version) =
            (self.games_per_unit().min(self.games - first), self.version.clone());
        let unit = SelfPlayUnit { first, games, nodes: self.nodes, seed: self.seed, version };
        Some(Unit { kind: Some(unit::Kind::SelfPlay(unit)) })
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        self.check().map(|()| key_of(b'y', None, self))
    }
}

impl SelfPlayUnit {
    /// Checks that it is within every limit.
    pub fn check(&self) -> Result<(), Invalid> {
        check(self.games, UNIT.1, self.nodes)
    }

    pub(crate) fn check_games(
        &self,
        ScoredGames { games, nodes }: &ScoredGames,
    ) -> Result<(), Invalid> {
        let is_short = |it: &ScoredGame| it.fen.len() + it.moves.len() + it.scores.len() <= 4096;
        if games.len() != self.games as usize || *nodes > MOST_NODES || !games.iter().all(is_short)
        {
            return Err(Invalid::because("the games are out of range"));
        }
        games.iter().try_for_each(|game| game.checked().map(drop))
    }

    /// The units of one question are neighbours on disk, in order.
    pub(crate) fn key(&self) -> Vec<u8> {
        let all = SelfPlayUnit { first: 0, games: 0, ..self.clone() };
        [&key_of(b'y', None, &all)[..], &self.first.to_be_bytes(), &self.games.to_be_bytes()]
            .concat()
    }
}

impl ScoredGame {
    /// From each move with its score.
    pub fn new(start: Position, plies: &[(Move, Option<i32>)]) -> ScoredGame {
        let score = |it: &(Move, Option<i32>)| it.1.map_or(BY_CHANCE.into(), |it| it.to_string());
        ScoredGame {
            fen: if start == Position::default() { String::new() } else { start.fen() },
            moves: words(plies.iter().map(|it| it.0)),
            scores: words(plies.iter().map(score)),
        }
    }

    /// The game and the score of each move, if all are legal and in range.
    pub fn checked(&self) -> Result<(Game, Vec<Option<i32>>), Invalid> {
        let start = position_of("", &self.fen)?;
        let moves = { start }.play_line(&self.moves).map_err(Invalid::because)?;
        let score = |(ply, word): (u32, &str)| match word.parse() {
            Ok(score) if (-WIN..=WIN).contains(&score) => Ok(Some(score)),
            _ if word == BY_CHANCE => Ok(None),
            _ => Err(Invalid(format!("ply {ply}: {} is not a score", printable(word)))),
        };
        let scores: Vec<_> =
            (1..).zip(self.scores.split_whitespace()).map(score).collect::<Result<_, _>>()?;
        if scores.len() != moves.len() {
            return Err(Invalid(format!("{} scores for {} moves", scores.len(), moves.len())));
        }
        Ok((Game { start, moves }, scores))
    }
}

/// Such as `self-play of 1000 games at 500 nodes a move, with seed 1`.
impl fmt::Display for SelfPlayQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SelfPlayQuestion { games, nodes, seed, .. } = self;
        write!(f, "self-play of {games} games at {nodes} nodes a move, with seed {seed}")
    }
}

/// Such as `16 games of self-play from number 32, with seed 1`.
impl fmt::Display for SelfPlayUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SelfPlayUnit { games, first, seed, .. } = self;
        write!(f, "{games} games of self-play from number {first}, with seed {seed}")
    }
}
