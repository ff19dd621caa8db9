//! The scores of a node's moves, put together.

use arrayvec::ArrayVec;
use qfarm_rules::Move;

use super::score::INFINITE;
use super::table::Bound;

/// No position of the line has been repeated.
pub(super) const INDEPENDENT: u32 = u32::MAX;

/// A score, and the index of the earliest position whose repetition it rests on.
pub(super) type Verdict = (i32, u32);

/// What the moves of a node have come to so far.
pub(super) struct Tally {
    pub(super) alpha: i32,
    beta: i32,
    pub(super) best: i32,
    pub(super) best_move: Option<Move>,
    pub(super) bound: Bound,
    /// All that have a score, but for a refutation.
    pub(super) tried: ArrayVec<Move, 160>,
    pub(super) rests_on: u32,
}

impl Tally {
    #[inline(always)]
    pub(super) fn new(alpha: i32, beta: i32) -> Tally {
        Tally {
            alpha,
            beta,
            best: -INFINITE,
            best_move: None,
            bound: Bound::Upper,
            tried: ArrayVec::new(),
            rests_on: INDEPENDENT,
        }
    }

    /// Takes the verdict on the position after `mv`, and says whether that raises alpha.
    #[inline(always)]
    pub(super) fn absorb(&mut self, mv: Move, (reply, rests_on): Verdict) -> bool {
        let score = -reply;
        let raises = score > self.alpha;
        self.best = self.best.max(score);
        self.rests_on = self.rests_on.min(rests_on);
        if raises {
            self.alpha = score;
            self.best_move = Some(mv);
            self.bound = Bound::Exact;
        }
        if score >= self.beta {
            // The other moves do not matter to a refutation.
            self.bound = Bound::Lower;
            self.rests_on = rests_on;
        } else {
            self.tried.push(mv);
        }
        raises
    }

    #[inline(always)]
    pub(super) fn is_refuted(&self) -> bool {
        self.bound == Bound::Lower
    }
}
