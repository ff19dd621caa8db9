use prost::Message;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::Tempo;
use qfarm_proto::pb::{
    self, Contestant, GameUnit, MatchOutcome, MatchQuestion, Outcome, Question, SelfPlayOutcome,
    SelfPlayQuestion, SelfPlayUnit, SequentialTest, Unit,
};
use qfarm_proto::{Game, Invalid, Sum, words};
use qfarm_rules::Position;
use xxhash_rust::xxh3::xxh3_64;

use super::is_outside;
use super::unit::{MOST_GAMES_PER_UNIT, both, check_plies, check_self_play};
use crate::networks::named_by;
use crate::{Checking, Circumstances, Networks, OutcomeKind, QuestionKind, Repeats, Terms, keys};

/// Each is played twice.
pub const MAX_OPENINGS: u32 = 10_000;
/// So many fit in a file that can be read again.
pub const MAX_SELF_PLAY_GAMES: u32 = 100_000;
const MAX_QUESTION_BYTES: usize = 2 << 20;
/// A unit of self-play has as many games as make so many nodes a move together.
const NODES_PER_UNIT: u64 = 10_000;

/// The two contestants of a match, if they are within every limit.
pub fn contestants_of(question: &MatchQuestion) -> Result<[&Contestant; 2], Invalid> {
    both(&question.first, &question.second)
}

/// The openings of a match, if it is within every limit, and each is legal and leaves a game to play.
fn openings_of(question: &MatchQuestion) -> Result<Vec<Game>, Invalid> {
    contestants_of(question)?;
    check_plies(question.max_plies)?;
    if !(1..=MAX_OPENINGS as usize).contains(&question.openings.len())
        || question.encoded_len() > MAX_QUESTION_BYTES
    {
        return Err(Invalid(format!("a match has 1 to {MAX_OPENINGS} openings, within 2 MiB")));
    }
    let is_sound = |SequentialTest { elo0, elo1, risk }: SequentialTest| {
        -1000.0 <= elo0 && elo0 < elo1 && elo1 <= 1000.0 && 0.0 < risk && risk < 0.5
    };
    if !question.test.is_none_or(is_sound) {
        return Err(Invalid::because(
            "a test has two rising leads within ±1000 Elo, and a risk above 0 and below 0.5",
        ));
    }
    let playable = |moves: &str| {
        let game = Game::try_from(&opening(question, moves))?;
        if game.end().winner().is_some() {
            Err(Invalid::because("the game is over"))
        } else if game.moves.len() >= question.max_plies as usize {
            Err(Invalid::because("it is as long as a game may be"))
        } else {
            Ok(game)
        }
    };
    let numbered = (1..).zip(&question.openings);
    numbered
        .map(|(number, moves)| {
            playable(moves).map_err(|why| Invalid(format!("opening {number}: {why}")))
        })
        .collect()
}

fn opening(question: &MatchQuestion, moves: &str) -> pb::Game {
    pb::Game { board: question.board.clone(), fen: question.fen.clone(), moves: moves.to_owned() }
}

/// How many games a match has, unless a test ends it sooner.
pub fn game_count(question: &MatchQuestion) -> u32 {
    2 * question.openings.len() as u32
}

/// The game with that number, from 0. The first contestant is Player 1 in the even ones.
pub fn game_unit(question: &MatchQuestion, number: u32) -> Option<GameUnit> {
    let opening = Some(opening(question, question.openings.get(number as usize / 2)?));
    let mut players = [question.first.clone(), question.second.clone()];
    players.rotate_left(number as usize % 2);
    let [player1, player2] = players;
    Some(GameUnit { opening, player1, player2, max_plies: question.max_plies, number })
}

/// The [host](crate::Host) that a match's games demand, if it has an outside engine or a book.
pub fn host_of(question: &MatchQuestion) -> Option<u64> {
    question
        .first
        .iter()
        .chain(&question.second)
        .find(|contestant| is_outside(contestant) || !contestant.book.is_empty())?;
    // The coordinator fills the versions in, and the client must come to the same hash.
    let mut asked = question.clone();
    for contestant in asked.first.iter_mut().chain(&mut asked.second) {
        contestant.version.clear();
    }
    Some(xxh3_64(&asked.encode_to_vec()).max(1))
}

pub(super) fn settle_match(
    question: &MatchQuestion,
    networks: &Networks,
) -> Result<MatchQuestion, Invalid> {
    let openings = openings_of(question)?;
    let start = openings[0].start;
    let settled = |contestant: &Contestant| -> Result<Contestant, Invalid> {
        let version = if is_outside(contestant) {
            contestant.version.clone()
        } else if contestant.mcts && contestant.version.is_empty() {
            Evaluation::Routes.version()
        } else {
            networks.choose(&contestant.version, &start)?.version()
        };
        Ok(Contestant { version, ..contestant.clone() })
    };
    let [first, second] = contestants_of(question)?;
    Ok(MatchQuestion {
        first: Some(settled(first)?),
        second: Some(settled(second)?),
        board: start.board().to_string(),
        fen: start.fen(),
        openings: openings.iter().map(|opening| words(&opening.moves)).collect(),
        ..*question
    })
}

impl QuestionKind for MatchQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        openings_of(self)?;
        Ok(keys::hashed(b'g', None, self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        if circumstances.verify {
            return Err(Invalid::because(
                "a match cannot be verified: its games differ from run to run",
            ));
        }
        Ok(vec![settle_match(self, circumstances.networks)?.into()])
    }

    fn terms(&self) -> Terms {
        Terms {
            time_limit: None,
            checking: Checking::Impossible("is a match, whose games nobody can replay"),
            repeats: Repeats::ByItsAnswers,
            // Even a game by nodes has a time-out.
            tempo: Tempo::Clocked,
        }
    }

    fn networks(&self) -> Vec<&str> {
        named_by(self.first.iter().chain(&self.second).map(|contestant| &contestant.version))
    }

    fn abridged(&self) -> Question {
        MatchQuestion { openings: vec![String::new(); self.openings.len()], ..self.clone() }.into()
    }

    fn listed_unit(&self, index: u32) -> Option<Unit> {
        game_unit(self, index).map(Into::into)
    }
}

/// How many games a score counts.
pub fn games_played(score: &MatchOutcome) -> u32 {
    score.wins.saturating_add(score.draws).saturating_add(score.losses)
}

/// How many openings gave 0, ½, 1, 1½ and 2 points.
pub fn pair_counts(score: &MatchOutcome) -> [u32; 5] {
    std::array::from_fn(|halves| score.pairs.get(halves).copied().unwrap_or(0))
}

impl OutcomeKind for MatchOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        MatchOutcome { forfeits: Vec::new(), ..self.clone() }.into()
    }
}

fn games_per_unit(question: &SelfPlayQuestion) -> u32 {
    ((NODES_PER_UNIT / question.nodes.max(1)) as u32).clamp(1, MOST_GAMES_PER_UNIT)
}

/// How many units hold the games of a run of self-play.
pub fn self_play_unit_count(question: &SelfPlayQuestion) -> u32 {
    question.games.div_ceil(games_per_unit(question))
}

pub(super) fn self_play_unit(question: &SelfPlayQuestion, index: u32) -> Option<SelfPlayUnit> {
    let size = games_per_unit(question);
    let first = (index < self_play_unit_count(question)).then(|| index * size)?;
    Some(SelfPlayUnit {
        first,
        games: size.min(question.games - first),
        nodes: question.nodes,
        seed: question.seed,
        version: question.version.clone(),
    })
}

/// Whether `unit` is one of the question's.
pub(super) fn has_unit(question: &SelfPlayQuestion, unit: &SelfPlayUnit) -> bool {
    self_play_unit(question, unit.first / games_per_unit(question)).as_ref() == Some(unit)
}

pub(super) fn settle_self_play(
    question: &SelfPlayQuestion,
    networks: &Networks,
) -> Result<SelfPlayQuestion, Invalid> {
    check_self_play(question.games, MAX_SELF_PLAY_GAMES, question.nodes)?;
    let version = networks.choose(&question.version, &Position::default())?.version();
    Ok(SelfPlayQuestion { version, ..*question })
}

impl QuestionKind for SelfPlayQuestion {
    fn key(&self) -> Result<Vec<u8>, Invalid> {
        check_self_play(self.games, MAX_SELF_PLAY_GAMES, self.nodes)?;
        Ok(keys::hashed(b'y', None, self))
    }

    fn settle(&self, circumstances: &Circumstances<'_>) -> Result<Vec<Question>, Invalid> {
        Ok(vec![settle_self_play(self, circumstances.networks)?.into()])
    }

    fn terms(&self) -> Terms {
        Terms::EXACT
    }

    fn networks(&self) -> Vec<&str> {
        named_by([&self.version])
    }

    fn abridged(&self) -> Question {
        self.clone().into()
    }

    fn listed_unit(&self, index: u32) -> Option<Unit> {
        self_play_unit(self, index).map(Into::into)
    }
}

impl OutcomeKind for SelfPlayOutcome {
    fn agrees_with(&self, other: &Outcome) -> bool {
        other.arm() == Some(self)
    }

    fn abridged(&self) -> Outcome {
        (*self).into()
    }
}
