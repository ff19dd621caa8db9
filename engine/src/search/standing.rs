//! What an analysis knows of one move of its root.

use std::collections::VecDeque;

use qfarm_rules::{Move, Player, Position};

use super::contest::{Entrant, Past};
use super::score::Score;

/// Complexity looks back over this many depths.
const DEPTHS_REMEMBERED: usize = 4;
/// What each further reply that was best at one of them adds, and each wall in either hand.
const PER_RIVAL_REPLY: i32 = 15;
const PER_WALL: i32 = 4;
/// The swing that is assumed of a move which has had fewer than two scores.
const UNKNOWN_SWING: i32 = 100;
/// No swing counts for more.
const GREATEST_SWING: i32 = 1000;

/// A move with its score and its variation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The move.
    pub mv: Move,
    /// For the side that makes it. It is a win or a loss only if that is proven; one that only the
    /// pruned search has seen is ±9,999.
    pub score: Score,
    /// The score is exact: a win or a loss, within its plies if it has any, or with 0 a draw.
    pub proven: bool,
    /// How far the score may still move. 0 only if it is proven.
    pub complexity: u32,
    /// The plies that it was searched to.
    pub depth: u32,
    /// Best play, from the move itself on.
    pub variation: Vec<Move>,
}

#[derive(Clone)]
pub(super) struct Standing {
    pub(super) mv: Move,
    /// The steps that it wins on both routes together, which breaks ties.
    pub(super) ground: i32,
    /// How far a network's policy puts it below its favourite.
    pub(super) gap: Option<i32>,
    /// As the pruned search gave it. Unless `is_scored`, only an upper bound.
    pub(super) score: Score,
    pub(super) is_scored: bool,
    pub(super) proven: bool,
    /// What a solve has found it to be worth, and whether that names it as the move to play.
    pub(super) solved: Option<Score>,
    pub(super) is_chosen: bool,
    pub(super) past: Past,
    /// What the last proof set out to show, and the nodes that it was allowed.
    pub(super) claimed: Score,
    pub(super) failed_budget: u64,
    /// Its latest scores, each with the reply that was best.
    recent: VecDeque<(Score, Option<Move>)>,
    walls_left: i32,
}

impl Standing {
    pub(super) fn new(position: &Position, mv: Move) -> Standing {
        let lead = |at: &Position| {
            at.distance(position.turn().opponent()) as i32 - at.distance(position.turn()) as i32
        };
        let after = position.after(mv);
        Standing {
            mv,
            ground: lead(&after) - lead(position),
            gap: None,
            score: Score::default(),
            is_scored: false,
            proven: false,
            solved: None,
            is_chosen: false,
            past: Past { depth: 0, nodes: 1, variation: vec![mv] },
            claimed: Score::default(),
            failed_budget: 0,
            recent: VecDeque::new(),
            walls_left: Player::ALL.into_iter().map(|it| i32::from(after.walls_in_hand(it))).sum(),
        }
    }

    pub(super) fn update(&mut self, entrant: Entrant) {
        (self.score, self.is_scored) = (entrant.upper, entrant.score().is_some());
        self.past = entrant.past;
        if self.is_scored {
            self.recent.truncate(DEPTHS_REMEMBERED - 1);
            self.recent.push_front((self.score.unproven(), self.past.variation.get(1).copied()));
        }
    }

    pub(super) fn settle(&mut self, score: Score, variation: Vec<Move>) {
        (self.score, self.is_scored, self.proven, self.past.variation) =
            (score, true, true, variation);
        self.past.depth = self.past.depth.max(1);
    }

    /// The score that may be shown.
    pub(super) fn shown(&self) -> Score {
        match self.solved {
            Some(solved) if !self.proven || solved.0.abs() > self.score.0.abs() => solved,
            _ if self.proven => self.score,
            _ => self.score.unproven(),
        }
    }

    /// Whether what is shown is certain.
    pub(super) fn is_exact(&self) -> bool {
        self.proven || self.solved.is_some()
    }

    /// Greater is better. A tie goes to a solve's move, to a score over a bound, and then to the ground
    /// gained and to the policy.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (
            self.shown(),
            self.is_chosen,
            self.is_scored,
            self.score,
            self.ground,
            self.gap.map(|gap| -gap),
        )
    }

    pub(super) fn complexity(&self) -> i32 {
        if self.is_exact() {
            return 0;
        }
        let pairs = self.recent.iter().zip(self.recent.iter().skip(1));
        let swing = pairs.map(|(a, b)| (a.0.0 - b.0.0).abs()).max().unwrap_or(UNKNOWN_SWING);
        let is_new = |&(at, it): &(usize, &(Score, Option<Move>))| {
            self.recent.iter().take(at).all(|other| other.1 != it.1)
        };
        let rivals = self.recent.iter().enumerate().skip(1).filter(is_new).count() as i32;
        1 + swing.min(GREATEST_SWING) + PER_RIVAL_REPLY * rivals + PER_WALL * self.walls_left
    }

    /// By how much its score plus its complexity falls short of `best`. A contender's does not.
    pub(super) fn shortfall(&self, best: &Standing) -> i32 {
        best.shown().0 - self.shown().0 - self.complexity()
    }

    pub(super) fn line(&self) -> Line {
        Line {
            mv: self.mv,
            score: self.shown(),
            proven: self.is_exact(),
            complexity: self.complexity() as u32,
            depth: self.past.depth,
            variation: self.past.variation.clone(),
        }
    }
}
