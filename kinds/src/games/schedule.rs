//! Who plays whom in each game of a match, and from which opening.

use qfarm_engine::play::mixed;
use qfarm_proto::pb::{self, Contestant, GameUnit, MatchQuestion};

/// All of them, in order.
pub fn contestants_in(question: &MatchQuestion) -> impl Iterator<Item = &Contestant> + Clone {
    question.first.iter().chain(&question.second).chain(&question.others)
}

/// Who meets whom, by their places among the contestants.
pub fn pairings_of(question: &MatchQuestion) -> Vec<[usize; 2]> {
    let count = 2 + question.others.len();
    let firsts = if question.is_gauntlet { 0..1 } else { 0..count };
    firsts.flat_map(|first| (first + 1..count).map(move |second| [first, second])).collect()
}

/// How many games a match has, unless a test ends it sooner.
pub fn game_count(question: &MatchQuestion) -> u32 {
    let drawn = question.drawn.as_ref().map_or(0, |drawn| drawn.count);
    let openings = (question.openings.len() as u32).saturating_add(drawn);
    openings.saturating_mul(2 * pairings_of(question).len() as u32)
}

/// Where a game stands in its match.
#[derive(Clone, Copy)]
pub struct Fixture {
    /// Its place among the pairings.
    pub pairing: usize,
    /// Its number among the games of that pairing. The pairing's first is Player 1 in the even ones.
    pub number: u32,
    /// The places of Player 1 and of Player 2 among the contestants.
    pub players: [usize; 2],
}

impl Fixture {
    /// Of the game with that number in the whole match, from 0.
    pub fn of(question: &MatchQuestion, game: u32) -> Fixture {
        let pairings = pairings_of(question);
        let (pair, count) = (game / 2, pairings.len() as u32);
        let pairing = (pair % count) as usize;
        let mut players = pairings[pairing];
        players.rotate_left(game as usize % 2);
        Fixture { pairing, number: pair / count * 2 + game % 2, players }
    }
}

/// The game with that number, from 0. It is the same unit as in a match of its two players alone.
pub fn game_unit(question: &MatchQuestion, game: u32) -> Option<GameUnit> {
    let Fixture { number, players, .. } = Fixture::of(question, game);
    let (moves, opening_seed) = match question.openings.get(number as usize / 2) {
        Some(moves) => (moves, 0),
        None => {
            let drawn = question.drawn.as_ref().filter(|_| game < game_count(question))?;
            (&drawn.after, mixed([drawn.seed, (number / 2).into()]).max(1))
        }
    };
    let [player1, player2] = players.map(|place| contestants_in(question).nth(place).cloned());
    let &MatchQuestion { max_plies, resignation, truce, speed, .. } = question;
    let opening = Some(opening(question, moves));
    Some(GameUnit {
        opening,
        player1,
        player2,
        max_plies,
        number,
        resignation,
        truce,
        speed,
        opening_seed,
    })
}

pub(super) fn opening(question: &MatchQuestion, moves: &str) -> pb::Game {
    pb::Game { board: question.board.clone(), fen: question.fen.clone(), moves: moves.to_owned() }
}
