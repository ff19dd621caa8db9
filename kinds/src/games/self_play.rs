//! Self-play: its question, its units, and its games with their scores.

use qfarm_engine::play::{self, ScoredMove};
use qfarm_engine::search::Score;
use qfarm_proto::pb::{
    Method, Outcome, Question, ScoredGame, SelfPlayOutcome, SelfPlayQuestion, SelfPlayUnit, Unit,
};
use qfarm_proto::{Game, Invalid, Sum, UnitKey, position_of, printable, words};
use qfarm_rules::{Board, Move, Position};

use crate::analysis::WIN;
use crate::networks::named_by;
use crate::{Circumstances, Networks, OutcomeKind, QuestionKind, Terms, UnitKind, keys};

/// So many fit in a file that can be read again.
pub const MAX_SELF_PLAY_GAMES: u32 = 100_000;
/// For one move.
pub const MAX_SELF_PLAY_NODES: u64 = 100_000_000;
pub(super) const MOST_GAMES_PER_UNIT: u32 = 16;
/// A unit has as many games as make so many nodes a move together.
const NODES_PER_UNIT: u64 = 10_000;
/// In the place of a score.
const BY_CHANCE: &str = "_";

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
        board: question.board.clone(),
        fen: question.fen.clone(),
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
    let start = position_of(&question.board, &question.fen)?;
    if start.winner().is_some() {
        return Err(Invalid::because("the game is over"));
    }
    let version = networks.choose(&question.version, &start)?.version();
    let ScoredGame { board, fen, .. } = scored_game(start, &[]);
    Ok(SelfPlayQuestion { version, board, fen, ..*question })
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
        board: if start.board() == Board::STANDARD {
            String::new()
        } else {
            start.board().to_string()
        },
        fen: if start == Position::default() { String::new() } else { start.fen() },
        moves: words(plies.iter().map(|&(mv, _)| mv)),
        scores: words(plies.iter().map(|&(_, score)| spelt(score))),
    }
}

/// A game of self-play and the score of each move, if all are legal and in range.
pub fn scores_of(scored: &ScoredGame) -> Result<(Game, Vec<Option<i32>>), Invalid> {
    let start = position_of(&scored.board, &scored.fen)?;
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

/// The same as the engine takes it.
pub fn game_to_study(scored: &ScoredGame) -> Result<play::ScoredGame, Invalid> {
    let (Game { start, moves }, scores) = scores_of(scored)?;
    let ply = |(mv, score): (Move, Option<i32>)| ScoredMove { mv, score: score.map(Score::new) };
    Ok(play::ScoredGame { start, plies: moves.into_iter().zip(scores).map(ply).collect() })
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
