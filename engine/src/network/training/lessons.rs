//! What a game teaches: for each searched position a chance of winning, and the move that was best.

use qfarm_rules::{Board, Move, Position};

use crate::play::ScoredGame;
use crate::search::{Score, is_foregone};

/// A position's target is its own score, blended with so much of the next position's target.
const HINDSIGHT: f32 = 0.7;
/// A win is this much less certain for each ply that it takes, so that a shorter one scores higher.
const DOUBT_PER_PLY: f32 = 0.0005;
/// Of the positions that are as good as decided, one in so many is kept.
const DECIDED: (f32, u64) = (0.02, 3);

/// A position on 9x9 with what the network should say of it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lesson {
    /// The position.
    pub position: Position,
    /// That the side to move wins, with a draw as a half.
    pub chance: f32,
    /// The move to play, unless all lose.
    pub best: Option<Move>,
}

fn chance_of(score: Score) -> f32 {
    let doubt = |plies: u32| DOUBT_PER_PLY * (plies.min(100) + 1) as f32;
    match score.plies() {
        Some(plies) if score.value() > 0 => 1.0 - doubt(plies),
        Some(plies) => doubt(plies),
        // Rounding it from 64 bits hides where two machines' `exp` differ.
        None => score.chance() as f32,
    }
}

impl Lesson {
    /// The lessons of a game whose moves are legal, last first. Other boards than 9x9 have none.
    pub fn all_of(game: &ScoredGame) -> Vec<Lesson> {
        let positions = game
            .plies
            .iter()
            .scan(game.start, |at, ply| Some((std::mem::replace(at, at.after(ply.mv)), ply)));
        let positions: Vec<_> = positions.filter(|it| it.0.board() == Board::STANDARD).collect();
        let (mut lessons, mut next) = (Vec::new(), None::<f32>);
        for (position, ply) in positions.into_iter().rev() {
            // What follows a move made by chance says nothing of the position before it.
            let Some(score) = ply.score else {
                next = None;
                continue;
            };
            let (own, is_settled) = (chance_of(score), score.plies().is_some());
            let later = next.filter(|_| !is_settled).map_or(own, |next| 1.0 - next);
            let chance = own + HINDSIGHT * (later - own);
            next = Some(chance);
            let is_spare =
                chance.min(1.0 - chance) < DECIDED.0 && !position.key().is_multiple_of(DECIDED.1);
            if !is_spare && !is_foregone(&position) {
                let best = (!is_settled || score.value() > 0).then_some(ply.mv);
                lessons.push(Lesson { position, chance, best });
            }
        }
        lessons
    }
}
