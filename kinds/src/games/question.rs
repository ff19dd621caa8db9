//! The question of a match, and its outcome.

use prost::Message;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{
    Adjudication, Contestant, MatchOutcome, MatchQuestion, Outcome, Question, SequentialTest,
    Tempo, Unit,
};
use qfarm_proto::{Game, Invalid, Sum, words};
use xxhash_rust::xxh3::xxh3_64;

use super::contestant::{both, check_contestant};
use super::schedule::opening;
use super::unit::check_plies;
use super::{contestants_in, game_count, game_unit, is_outside};
use crate::networks::named_by;
use crate::{Checking, Circumstances, Networks, OutcomeKind, QuestionKind, Repeats, Terms, keys};

/// So many can be listed. Each is played twice.
pub const MAX_OPENINGS: u32 = 10_000;
/// With those whose openings the workers draw.
pub const MAX_GAMES: u32 = 2_000_000;
/// In one tournament.
pub const MAX_CONTESTANTS: usize = 32;
const MAX_QUESTION_BYTES: usize = 2 << 20;
const MAX_ADJUDICATED: u32 = 100_000;

fn check_contestants(question: &MatchQuestion) -> Result<(), Invalid> {
    both(&question.first, &question.second)?;
    if contestants_in(question).count() > MAX_CONTESTANTS {
        return Err(Invalid(format!("a tournament has at most {MAX_CONTESTANTS} engines")));
    }
    if !question.others.is_empty() && question.test.is_some() {
        return Err(Invalid::because("a sequential test is between two engines"));
    }
    question.others.iter().try_for_each(check_contestant)
}

fn check_length(question: &MatchQuestion) -> Result<(), Invalid> {
    let is_in_range = |&Adjudication { score, moves, plies }: &Adjudication| {
        moves > 0 && score.max(moves).max(plies) <= MAX_ADJUDICATED
    };
    if !question.resignation.iter().chain(&question.truce).all(is_in_range) {
        return Err(Invalid(format!(
            "an adjudication takes a move or more, and numbers up to {MAX_ADJUDICATED}"
        )));
    }
    if game_count(question) > MAX_GAMES {
        return Err(Invalid(format!("a match has at most {MAX_GAMES} games in all")));
    }
    Ok(())
}

/// The listed openings of a match, if it is within every limit, and each is legal and leaves a game to play.
fn openings_of(question: &MatchQuestion) -> Result<Vec<Game>, Invalid> {
    check_contestants(question)?;
    check_length(question)?;
    check_plies(question.max_plies)?;
    if !(1..=MAX_OPENINGS as usize).contains(&question.openings.len())
        || question.encoded_len() > MAX_QUESTION_BYTES
    {
        return Err(Invalid(format!("a match has 1 to {MAX_OPENINGS} openings, within 2 MiB")));
    }
    let is_sound = |SequentialTest { elo0, elo1, risk, .. }: SequentialTest| {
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
    if let Some(drawn) = &question.drawn {
        playable(&drawn.after).map_err(|why| Invalid(format!("the drawn openings: {why}")))?;
    }
    let numbered = (1..).zip(&question.openings);
    numbered
        .map(|(number, moves)| {
            playable(moves).map_err(|why| Invalid(format!("opening {number}: {why}")))
        })
        .collect()
}

/// The [host](crate::Host) that a match's games demand, if it has an outside engine or a book.
pub fn host_of(question: &MatchQuestion) -> Option<u64> {
    contestants_in(question)
        .find(|contestant| is_outside(contestant) || !contestant.book.is_empty())?;
    // The coordinator fills these in, and the client must come to the same hash.
    let mut asked = question.clone();
    for contestant in asked.first.iter_mut().chain(&mut asked.second).chain(&mut asked.others) {
        contestant.version.clear();
    }
    asked.test = asked.test.map(|test| SequentialTest { is_exact: false, ..test });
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
    let [first, second] = both(&question.first, &question.second)?;
    Ok(MatchQuestion {
        first: Some(settled(first)?),
        second: Some(settled(second)?),
        others: question.others.iter().map(settled).collect::<Result<_, _>>()?,
        drawn: question.drawn.clone(),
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
        let settled = settle_match(self, circumstances.networks)?;
        let Some(test) = self.test else { return Ok(vec![settled.into()]) };
        // A test that an earlier release has finished, by the normal approximation, keeps its verdict.
        let with = |is_exact| MatchQuestion {
            test: Some(SequentialTest { is_exact, ..test }),
            ..settled.clone()
        };
        Ok(vec![with(true).into(), with(false).into()])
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
        named_by(contestants_in(self).map(|contestant| &contestant.version))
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
        let brief = |score: &MatchOutcome| MatchOutcome { forfeits: Vec::new(), ..score.clone() };
        MatchOutcome { pairings: self.pairings.iter().map(brief).collect(), ..brief(self) }.into()
    }
}
