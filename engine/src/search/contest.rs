//! The moves of one position, searched in waves of probes that may run at the same time.
//!
//! It is the principal-variation search with its order loosened. The favourites get their scores
//! first; the rest are then only tested against the worst score that still counts; and any that passes
//! gets a score of its own. Each wave depends on all findings of the one before, and on nothing else.

use std::cmp::Reverse;

use qfarm_rules::Move;

use super::probe::Finding;
use super::score::Score;

/// Half the width of the first window round a score that is expected. It widens fourfold each time.
const ASPIRATION: i32 = 30;
const WINDOWS: u32 = 3;

/// What an earlier probe of a move cost and found.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Past {
    pub(super) depth: u32,
    pub(super) nodes: u64,
    /// From the move itself on.
    pub(super) variation: Vec<Move>,
}

#[derive(Clone, Debug)]
pub(super) struct Entrant {
    pub(super) mv: Move,
    /// It gets a score, and not only a test.
    pub(super) is_favourite: bool,
    /// Of two equal scores, that with the greater edge wins.
    pub(super) edge: i32,
    /// By how many plies less it is tested at first.
    pub(super) reduction: u32,
    pub(super) expected: Option<Score>,
    pub(super) past: Past,
    pub(super) lower: Score,
    pub(super) upper: Score,
    pub(super) windows: u32,
    /// It has passed a test.
    pub(super) has_surprised: bool,
}

impl Entrant {
    pub(super) fn new(mv: Move, past: Past) -> Entrant {
        Entrant {
            mv,
            is_favourite: false,
            edge: 0,
            reduction: 0,
            expected: None,
            past,
            lower: Score::MIN,
            upper: Score::MAX,
            windows: 0,
            has_surprised: false,
        }
    }

    pub(super) fn score(&self) -> Option<Score> {
        (self.lower == self.upper).then_some(self.lower)
    }

    /// The window round the expected score, as wide as earlier failures have made it.
    fn aspiration(&self, alpha: Score, beta: Score) -> (Score, Score) {
        let Some(expected) =
            self.expected.filter(|it| it.plies().is_none() && self.windows < WINDOWS)
        else {
            return (alpha, beta);
        };
        let width = ASPIRATION << (2 * self.windows);
        (
            alpha.max(Score(expected.0 - width)).min(Score(beta.0 - 1)),
            beta.min(Score(expected.0 + width)).max(Score(alpha.0 + 1)),
        )
    }
}

/// A probe that a contest wants.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial {
    pub(super) entrant: usize,
    pub(super) depth: u32,
    pub(super) alpha: Score,
    pub(super) beta: Score,
}

pub(super) struct Contest {
    pub(super) entrants: Vec<Entrant>,
    pub(super) depth: u32,
    pub(super) alpha: Score,
    pub(super) beta: Score,
    /// So many of the best moves get a score.
    pub(super) places: usize,
}

impl Contest {
    /// Empty once the contest is decided.
    pub(super) fn next_wave(&self) -> Vec<Trial> {
        if self.entrants.iter().any(|entrant| entrant.lower >= self.beta) {
            return Vec::new();
        }
        let open = || self.entrants.iter().enumerate().filter(|(_, it)| it.score().is_none());
        let scoring = |entrant: usize, alpha: Score| {
            let (alpha, beta) = self.entrants[entrant].aspiration(alpha, self.beta);
            Trial { entrant, depth: self.depth, alpha, beta }
        };
        let favourites = open().filter(|(_, it)| it.is_favourite && it.upper > self.alpha);
        let wave: Vec<Trial> = favourites.map(|(at, _)| scoring(at, self.alpha)).collect();
        if !wave.is_empty() {
            return wave;
        }

        let mut scores: Vec<_> =
            self.entrants.iter().filter_map(|it| Some((it.score()?, it.edge))).collect();
        scores.sort_unstable_by_key(|&score| Reverse(score));
        let bar = |entrant: &Entrant| match scores.get(self.places - 1) {
            Some(&(score, edge)) => self.alpha.max(Score(score.0 - i32::from(entrant.edge > edge))),
            None => self.alpha,
        };
        let mut risers: Vec<_> = open().filter(|(_, it)| it.lower > bar(it)).collect();
        risers.sort_by_key(|(_, it)| Reverse((it.lower, it.edge)));
        if !risers.is_empty() {
            return risers
                .into_iter()
                .take(self.places)
                .map(|(at, it)| scoring(at, bar(it)))
                .collect();
        }
        let testing = |(entrant, it): (usize, &Entrant)| Trial {
            entrant,
            depth: self.depth - it.reduction,
            alpha: bar(it),
            beta: Score(bar(it).0 + 1),
        };
        open().filter(|(_, it)| it.upper > bar(it)).map(testing).collect()
    }

    pub(super) fn absorb(&mut self, trial: Trial, finding: Finding) {
        let (entrant, score) = (&mut self.entrants[trial.entrant], finding.score);
        // A search may contradict an earlier one. The later stands.
        (entrant.lower, entrant.upper) = match score {
            _ if score <= trial.alpha => (Score::MIN, score),
            _ if trial.depth < self.depth => (Score::MIN, Score::MAX),
            _ if score >= trial.beta => (score, Score::MAX),
            _ => (score, score),
        };
        if score > trial.alpha {
            (entrant.reduction, entrant.has_surprised) = (0, !entrant.is_favourite);
        }
        entrant.windows += u32::from(trial.beta.0 - trial.alpha.0 > 1);
        entrant.expected = entrant.expected.map(|_| score);
        let Finding { nodes, variation, .. } = finding;
        entrant.past = Past { depth: trial.depth, nodes, variation };
    }

    /// The score of a decided contest, or its bound, and the entrant that has it.
    pub(super) fn best(&self) -> Option<(Score, &Entrant)> {
        let refutation =
            self.entrants.iter().rev().filter(|it| it.lower >= self.beta).max_by_key(|it| it.lower);
        let best = || {
            self.entrants
                .iter()
                .rev()
                .max_by_key(|it| (it.upper, it.score().is_some()))
                .map(|it| (it.upper, it))
        };
        refutation.map(|it| (it.lower, it)).or_else(best)
    }
}
