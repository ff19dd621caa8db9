//! A unit is one game of a match, or a few games of self-play.

use prost::Message;
use qfarm_book::BookFile;
use qfarm_engine::play::Level;
use qfarm_proto::pb::{
    Contestant, GameEnd, GameUnit, Method, PlayedGame, ScoredGame, SelfPlayUnit,
};
use qfarm_proto::{Game, Invalid, UnitKey, position_of, printable, words};
use qfarm_rules::{ByPlayer, MAX_PLIES, Move, Player, Position};

use crate::analysis::WIN;
use crate::networks::named_by;
use crate::positions::check_depth;
use crate::{UnitKind, keys};

/// For one side of a game.
pub const MAX_THINKING_THREADS: u32 = 1024;
/// As many as a real team has.
pub const MAX_SIMULATED_WORKERS: u32 = 256;
/// For one move.
pub const MAX_SELF_PLAY_NODES: u64 = 100_000_000;
pub(super) const MOST_GAMES_PER_UNIT: u32 = 16;
const MAX_CONTESTANT_BYTES: usize = 16 << 10;
const MAX_REASON_BYTES: usize = 2048;
/// With the space after it.
const MAX_MOVE_BYTES: usize = 4;
/// Qfarm's own search has none.
const PROTOCOLS: [&str; 5] = ["", "uci", "ugi", "qtp", "titanium"];
/// In the place of a score.
const BY_CHANCE: &str = "_";

/// Whether a contestant is another program.
pub fn is_outside(contestant: &Contestant) -> bool {
    !contestant.protocol.is_empty()
}

/// What stands for a book in a contestant.
pub fn name_of_book(book: &BookFile) -> String {
    format!("{:016x}", book.fingerprint())
}

/// Whether the side to move has lost by a fault.
pub fn is_forfeit(end: GameEnd) -> bool {
    match end {
        GameEnd::Goal | GameEnd::Cap => false,
        GameEnd::Illegal | GameEnd::Crash | GameEnd::Timeout => true,
    }
}

fn check_contestant(contestant: &Contestant) -> Result<(), Invalid> {
    let Contestant { protocol, depth, nodes, time_ms, threads, workers, level, .. } = contestant;
    check_depth(*depth)?;
    let has_limit = *depth > 0 || *nodes > 0 || *time_ms > 0;
    if !PROTOCOLS.contains(&protocol.as_str()) {
        Err(Invalid(format!("there is no protocol {}", printable(protocol))))
    } else if *level > 0 && (has_limit || is_outside(contestant) || Level::new(*level).is_none()) {
        // A worker that knows no levels refuses an engine with no limit, and so never plays in its place.
        Err(Invalid::because("a level is qfarm's, from 1 to 8, and has its own limits"))
    } else if !has_limit && *level == 0 && protocol != "qtp" {
        Err(Invalid::because("an engine needs a depth, a number of nodes or a time"))
    } else if *threads > MAX_THINKING_THREADS
        || *workers > MAX_SIMULATED_WORKERS
        || contestant.encoded_len() > MAX_CONTESTANT_BYTES
    {
        Err(Invalid::because(
            "an engine's threads, its workers or its command are past their limit",
        ))
    } else {
        Ok(())
    }
}

/// The contestants in two fields, if both are there and within every limit.
pub(super) fn both<'c>(
    one: &'c Option<Contestant>,
    other: &'c Option<Contestant>,
) -> Result<[&'c Contestant; 2], Invalid> {
    let (Some(one), Some(other)) = (one, other) else {
        return Err(Invalid::because("a game needs two engines"));
    };
    check_contestant(one)?;
    check_contestant(other)?;
    Ok([one, other])
}

pub(super) fn check_plies(plies: u32) -> Result<(), Invalid> {
    match plies as usize {
        1..=MAX_PLIES => Ok(()),
        _ => Err(Invalid(format!("a game is capped at 1 to {MAX_PLIES} plies, not {plies}"))),
    }
}

/// The opening and the players of a game, if all is legal and within every limit.
pub(super) fn pairing_of(unit: &GameUnit) -> Result<(Game, ByPlayer<&Contestant>), Invalid> {
    let [one, two] = both(&unit.player1, &unit.player2)?;
    check_plies(unit.max_plies)?;
    Ok((Game::of_field(&unit.opening)?, ByPlayer::new(one, two)))
}

/// The whole game and its winner, if it is legal, follows the opening, and has ended as it says.
pub fn result_of(unit: &GameUnit, played: &PlayedGame) -> Result<(Game, Option<Player>), Invalid> {
    let (opening, _) = pairing_of(unit)?;
    let mut position = opening.start;
    let moves = position.play_line(&played.moves).map_err(Invalid::because)?;
    let plies_left = (unit.max_plies as usize).checked_sub(moves.len());
    let winner = match (GameEnd::try_from(played.end), position.winner(), plies_left) {
        (Ok(GameEnd::Goal), Some(winner), Some(_)) => Some(winner),
        (Ok(GameEnd::Cap), None, Some(0)) => None,
        (Ok(end), None, Some(1..)) if is_forfeit(end) => Some(position.turn().opponent()),
        _ => return Err(Invalid::because("the game has not ended as it says")),
    };
    let fits = moves.starts_with(&opening.moves)
        && played.moves.len() <= MAX_MOVE_BYTES * moves.len()
        && played.reason.len() <= MAX_REASON_BYTES
        && played.efforts.len() == Player::ALL.len();
    if !fits {
        return Err(Invalid::because("the game is out of range"));
    }
    Ok((Game { start: opening.start, moves }, winner))
}

impl UnitKind for GameUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'g', None, self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Match
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn networks(&self) -> Vec<&str> {
        named_by(self.player1.iter().chain(&self.player2).map(|contestant| &contestant.version))
    }
}

pub(super) fn check_self_play(games: u32, most_games: u32, nodes: u64) -> Result<(), Invalid> {
    if !(1..=most_games).contains(&games) {
        Err(Invalid(format!("self-play has 1 to {most_games} games, not {games}")))
    } else if !(1..=MAX_SELF_PLAY_NODES).contains(&nodes) {
        Err(Invalid(format!("a move has 1 to {MAX_SELF_PLAY_NODES} nodes, not {nodes}")))
    } else {
        Ok(())
    }
}

/// A game of self-play, from each move with its score.
pub fn scored_game(start: Position, plies: &[(Move, Option<i32>)]) -> ScoredGame {
    let spelt = |score: Option<i32>| score.map_or(BY_CHANCE.into(), |score| score.to_string());
    ScoredGame {
        fen: if start == Position::default() { String::new() } else { start.fen() },
        moves: words(plies.iter().map(|&(mv, _)| mv)),
        scores: words(plies.iter().map(|&(_, score)| spelt(score))),
    }
}

/// A game of self-play and the score of each move, if all are legal and in range.
pub fn scores_of(scored: &ScoredGame) -> Result<(Game, Vec<Option<i32>>), Invalid> {
    let start = position_of("", &scored.fen)?;
    let moves = { start }.play_line(&scored.moves).map_err(Invalid::because)?;
    let score = |(ply, word): (u32, &str)| match word.parse() {
        Ok(score) if (-WIN..=WIN).contains(&score) => Ok(Some(score)),
        _ if word == BY_CHANCE => Ok(None),
        _ => Err(Invalid(format!("ply {ply}: {} is not a score", printable(word)))),
    };
    let scores: Vec<_> =
        (1..).zip(scored.scores.split_whitespace()).map(score).collect::<Result<_, _>>()?;
    if scores.len() != moves.len() {
        return Err(Invalid(format!("{} scores for {} moves", scores.len(), moves.len())));
    }
    Ok((Game { start, moves }, scores))
}

impl UnitKind for SelfPlayUnit {
    /// The units of one question are neighbours on disk, in order.
    fn key(&self) -> UnitKey {
        let series = keys::hashed(b'y', None, &SelfPlayUnit { first: 0, games: 0, ..self.clone() });
        [&series[..], &self.first.to_be_bytes(), &self.games.to_be_bytes()].concat().into()
    }

    fn algorithm(&self) -> Method {
        Method::SelfPlay
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }
}
