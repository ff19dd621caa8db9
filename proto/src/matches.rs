//! Checked views of the messages of matches.

use std::fmt;

use prost::Message;
use qfarm_rules::{ByPlayer, MAX_PLIES, Player};
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::{check_depth, game_of, key_of};
use crate::pb::{
    self, Contestant, GameEnd, GameUnit, MatchOutcome, MatchQuestion, PlayedGame, SequentialTest,
    Unit, unit,
};
use crate::{Game, Invalid, printable};

/// Each is played twice.
pub const MAX_OPENINGS: u32 = 10_000;
/// For one side of a game.
pub const MAX_THINKING_THREADS: u32 = 1024;
const MAX_QUESTION_BYTES: usize = 2 << 20;
const PROTOCOLS: [&str; 4] = ["", "uci", "qtp", "titanium"];

impl Contestant {
    /// Whether it is another program.
    pub fn is_outside(&self) -> bool {
        !self.protocol.is_empty()
    }

    fn check(&self) -> Result<(), Invalid> {
        check_depth(self.depth)?;
        if !PROTOCOLS.contains(&self.protocol.as_str()) {
            Err(Invalid(format!("there is no protocol {}", printable(&self.protocol))))
        } else if (self.depth, self.nodes, self.time_ms) == (0, 0, 0) && self.protocol != "qtp" {
            Err(Invalid::because("an engine needs a depth, a number of nodes or a time"))
        } else if self.threads > MAX_THINKING_THREADS || self.encoded_len() > 16 << 10 {
            Err(Invalid::because("an engine's threads or its command are past their limit"))
        } else {
            Ok(())
        }
    }
}

/// Such as `qfarm (mcts)`, or an outside engine's command.
impl fmt::Display for Contestant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&match self.version.as_str() {
            _ if self.is_outside() => self.command.clone(),
            _ if self.mcts => "qfarm (mcts)".into(),
            "" => "qfarm".into(),
            version => format!("qfarm ({version})"),
        }))
    }
}

fn both(pair: [&Option<Contestant>; 2]) -> Result<[&Contestant; 2], Invalid> {
    let [Some(one), Some(other)] = pair else {
        return Err(Invalid::because("a game needs two engines"));
    };
    one.check().and(other.check()).map(|()| [one, other])
}

fn check_plies(plies: u32) -> Result<(), Invalid> {
    match plies as usize {
        1..=MAX_PLIES => Ok(()),
        _ => Err(Invalid(format!("a game is capped at 1 to {MAX_PLIES} plies, not {plies}"))),
    }
}

impl MatchQuestion {
    /// The two contestants, if they are within every limit.
    pub fn contestants(&self) -> Result<[&Contestant; 2], Invalid> {
        both([&self.first, &self.second])
    }

    /// Checks that it is within every limit, and that each opening is legal and leaves a game to play.
    pub fn check(&self) -> Result<(), Invalid> {
        self.contestants().and(check_plies(self.max_plies))?;
        if !(1..=MAX_OPENINGS as usize).contains(&self.openings.len())
            || self.encoded_len() > MAX_QUESTION_BYTES
        {
            return Err(Invalid(format!("a match has 1 to {MAX_OPENINGS} openings, within 2 MiB")));
        }
        let is_sound = |SequentialTest { elo0, elo1, risk }: SequentialTest| {
            -1000.0 <= elo0 && elo0 < elo1 && elo1 <= 1000.0 && 0.0 < risk && risk < 0.5
        };
        if !self.test.is_none_or(is_sound) {
            return Err(Invalid::because(
                "a test has two rising leads within ±1000 Elo, and a risk above 0 and below 0.5",
            ));
        }
        (1..).zip(&self.openings).try_for_each(|(number, moves)| {
            let refuse = |why: &dyn fmt::Display| Invalid(format!("opening {number}: {why}"));
            match Game::try_from(&self.opening(moves)).map_err(|why| refuse(&why))? {
                game if game.end().winner().is_some() => Err(refuse(&"the game is over")),
                game if game.moves.len() >= self.max_plies as usize => {
                    Err(refuse(&"it is as long as a game may be"))
                }
                _ => Ok(()),
            }
        })
    }

    fn opening(&self, moves: &str) -> pb::Game {
        pb::Game { board: self.board.clone(), fen: self.fen.clone(), moves: moves.to_owned() }
    }

    /// How many games it has, unless a test ends it sooner.
    pub fn games(&self) -> u32 {
        2 * self.openings.len() as u32
    }

    /// The game with that number, from 0. The first contestant is Player 1 in the even ones.
    pub fn game(&self, number: u32) -> Option<GameUnit> {
        let opening = Some(self.opening(self.openings.get(number as usize / 2)?));
        let mut players = [self.first.clone(), self.second.clone()];
        players.rotate_left(number as usize % 2);
        let [player1, player2] = players;
        Some(GameUnit { opening, player1, player2, max_plies: self.max_plies, number })
    }

    /// What a worker must name to get its games, if it has an outside engine.
    pub fn host(&self) -> Option<u64> {
        self.first.iter().chain(&self.second).find(|it| it.is_outside())?;
        // The coordinator fills the versions in.
        let mut asked = self.clone();
        asked.first.iter_mut().chain(&mut asked.second).for_each(|it| it.version.clear());
        Some(xxh3_64(&asked.encode_to_vec()).max(1))
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        self.check().map(|()| key_of(b'g', None, self))
    }
}

impl GameUnit {
    /// The opening and the players, if all is legal and within every limit.
    pub fn checked(&self) -> Result<(Game, ByPlayer<&Contestant>), Invalid> {
        let [one, two] = both([&self.player1, &self.player2])?;
        check_plies(self.max_plies)?;
        Ok((game_of(self.opening.as_ref())?, ByPlayer::new(one, two)))
    }

    /// The whole game and its winner, if it is legal, follows the opening, and has ended as it says.
    pub fn result(&self, played: &PlayedGame) -> Result<(Game, Option<Player>), Invalid> {
        let (Game { start, moves: opening }, _) = self.checked()?;
        let mut position = start;
        let moves = position.play_line(&played.moves).map_err(Invalid::because)?;
        let room = (self.max_plies as usize).checked_sub(moves.len());
        let winner = match (GameEnd::try_from(played.end), position.winner(), room) {
            (Ok(GameEnd::Goal), Some(winner), Some(_)) => Some(winner),
            (Ok(GameEnd::Cap), None, Some(0)) => None,
            (Ok(end), None, Some(1..)) if end.is_forfeit() => Some(position.turn().opponent()),
            _ => return Err(Invalid::because("the game has not ended as it says")),
        };
        let fits = moves.starts_with(&opening)
            && played.moves.len() <= 4 * moves.len()
            && played.reason.len() <= 2048
            && played.efforts.len() == 2;
        let result = fits.then_some((Game { start, moves }, winner));
        result.ok_or_else(|| Invalid::because("the game is out of range"))
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        key_of(b'g', None, self)
    }
}

impl From<GameUnit> for Unit {
    fn from(game: GameUnit) -> Unit {
        Unit { kind: Some(unit::Kind::Game(game)) }
    }
}

impl GameEnd {
    /// Whether the side to move has lost by a fault.
    pub fn is_forfeit(self) -> bool {
        !matches!(self, GameEnd::Goal | GameEnd::Cap)
    }
}

impl MatchOutcome {
    /// How many games it counts.
    pub fn games(&self) -> u32 {
        self.wins.saturating_add(self.draws).saturating_add(self.losses)
    }

    /// How many openings gave 0, ½, 1, 1½ and 2 points.
    pub fn pair_counts(&self) -> [u32; 5] {
        std::array::from_fn(|halves| self.pairs.get(halves).copied().unwrap_or(0))
    }
}

/// Such as `+12 =1 -7`.
impl fmt::Display for MatchOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} ={} -{}", self.wins, self.draws, self.losses)
    }
}

/// Such as `match of 200 games, qfarm against ./engine`.
impl fmt::Display for MatchQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = [&self.first, &self.second].map(|it| it.clone().unwrap_or_default());
        let most = if self.test.is_some() { "up to " } else { "" };
        write!(f, "match of {most}{} games, {first} against {second}", self.games())
    }
}

/// Such as `game 7 of a match`.
impl fmt::Display for GameUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "game {} of a match", u64::from(self.number) + 1)
    }
}
