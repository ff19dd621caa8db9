//! Adding up what several trees have found.

use std::cmp::Reverse;

use qfarm_rules::{Move, Position};

use crate::network::SCORE_PER_LOGIT;
use crate::search::{Line, Score};

/// A move with a smaller share of the best one's visits is no contender.
const CONTENDING_SHARE: u64 = 4;

/// What one tree has found of one move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ballot {
    /// The move, and the most visited play after it.
    pub variation: Vec<Move>,
    /// The playouts that began with the move.
    pub visits: u64,
    /// Those of them that its side won.
    pub wins: u64,
}

/// The ballots of some trees of one position. Their order makes no difference.
#[derive(Clone, Debug)]
pub struct Poll {
    position: Position,
    /// Each move's sum, with the variation of its largest ballot; and that ballot's visits.
    sums: Vec<(Ballot, u64)>,
}

impl Poll {
    /// With no ballots.
    pub fn new(position: Position) -> Poll {
        Poll { position, sums: Vec::new() }
    }

    /// Adds `ballots`, whose variations are legal.
    pub fn count(&mut self, ballots: impl IntoIterator<Item = Ballot>) {
        for ballot in ballots.into_iter().filter(|it| !it.variation.is_empty()) {
            let visits = ballot.visits;
            match self.sums.iter_mut().find(|it| it.0.variation[0] == ballot.variation[0]) {
                Some((sum, largest)) => {
                    (sum.visits, sum.wins) = (sum.visits + visits, sum.wins + ballot.wins);
                    if (visits, &ballot.variation) > (*largest, &sum.variation) {
                        (*largest, sum.variation) = (visits, ballot.variation);
                    }
                }
                None => self.sums.push((ballot, visits)),
            }
        }
        self.sums.sort_by_key(|(it, _)| Reverse((it.visits, it.wins, it.variation[0])));
    }

    /// The playouts of all ballots.
    pub fn playouts(&self) -> u64 {
        self.sums.iter().map(|it| it.0.visits).sum()
    }

    /// The moves that have at least a quarter of the visits of the first. Mirror images count once.
    pub fn contenders(&self) -> usize {
        let Some((best, _)) = self.sums.first() else { return 0 };
        let is_symmetric = self.position == self.position.mirrored();
        let twin = is_symmetric.then(|| best.variation[0].mirrored(self.position.board()));
        let rivals = self.sums[1..].iter().filter(|it| Some(it.0.variation[0]) != twin);
        1 + rivals.filter(|it| it.0.visits * CONTENDING_SHARE >= best.visits).count()
    }

    /// The most visited moves. A score is on the network's scale, where 200 is odds of e to 1; a
    /// complexity is twice its standard error; and a depth is the length of the variation.
    pub fn lines(&self, most: usize) -> Vec<Line> {
        let line = |(Ballot { variation, visits, wins }, _): &(Ballot, u64)| {
            let [wins, losses] = [*wins, visits.saturating_sub(*wins)].map(|it| it as f64 + 1.0);
            let scaled = |logit: f64| (logit * f64::from(SCORE_PER_LOGIT)).round() as i32;
            let (mv, error) = (variation[0], (1.0 / wins + 1.0 / losses).sqrt());
            let proven = self.position.after(mv).winner().is_some();
            Line {
                mv,
                score: if proven {
                    Score::win_in(1)
                } else {
                    Score::new(scaled((wins / losses).ln()))
                },
                proven,
                complexity: if proven { 0 } else { scaled(2.0 * error).max(1) as u32 },
                depth: variation.len() as u32,
                variation: variation.clone(),
            }
        };
        self.sums.iter().take(most).map(line).collect()
    }
}
