//! The questions that an analysis asks, and that any thread or machine can answer.

use qfarm_rules::Move;

use super::history::History;
use super::score::Score;

/// Questions about some moves of one position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Batch {
    /// The position, and what may be repeated from it.
    pub history: History,
    /// Each is about a legal move.
    pub probes: Vec<Probe>,
}

/// A question about one move. Its scores are for the side that makes the move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Probe {
    /// The move.
    pub mv: Move,
    /// What is asked.
    pub aim: Aim,
}

/// What a [`Probe`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Aim {
    /// The move's score. One of `alpha` or less is an upper bound, and one of `beta` or more a lower.
    Score {
        /// In plies, with the move itself.
        depth: u32,
        /// The lower end of the window.
        alpha: Score,
        /// The upper end.
        beta: Score,
    },
    /// A proof of the win or loss that a pruned search has seen.
    Proof {
        /// That search's score.
        claim: Score,
        /// The most nodes to spend.
        budget: u64,
    },
}

/// The answer to a [`Probe`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(hidden)]
pub struct Finding {
    /// The score, or its bound; for a proof that failed, the claim.
    pub score: Score,
    /// It is exact whatever the depth.
    pub proven: bool,
    /// The positions that were entered.
    pub nodes: u64,
    /// The move, and the best play that was found after it.
    pub variation: Vec<Move>,
}

impl Batch {
    /// If all its probes are proofs, their findings when none is tried.
    pub(super) fn as_unproven(&self) -> Option<Vec<Finding>> {
        let fail = |&Probe { mv, aim }: &Probe| match aim {
            Aim::Proof { claim, .. } => {
                Some(Finding { score: claim, variation: vec![mv], ..Finding::default() })
            }
            Aim::Score { .. } => None,
        };
        self.probes.iter().map(fail).collect()
    }
}

impl Finding {
    /// A team may leave probes out, which are then asked again. Such a finding has no variation.
    pub fn is_skipped(&self) -> bool {
        self.variation.is_empty()
    }
}
