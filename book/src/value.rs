//! What a move is worth, given its own search and the position after it.

use qfarm_engine::search::Score;

use crate::finding::{Certainty, Estimate};

/// No score that is not proven lies further from 0.
pub(crate) const UNPROVEN: i16 = 9_999;
/// One search outranks another once its effort is more than so much greater.
const EFFORT_SLACK: u8 = 2;

/// A score for the side to move, and whether it is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value {
    pub(crate) score: i16,
    /// It is a win, a loss or a draw.
    pub is_proven: bool,
}

impl Value {
    pub(crate) const DRAW: Value = Value { score: 0, is_proven: true };

    pub(crate) fn unproven(score: i16) -> Value {
        Value { score: score.clamp(-UNPROVEN, UNPROVEN), is_proven: false }
    }

    /// As an analysis would show it.
    pub fn score(self) -> Score {
        Score::new(self.score.into())
    }

    /// As the other player sees it one ply earlier.
    pub(crate) fn earlier(self) -> Value {
        Value { score: self.score().earlier().value() as i16, ..self }
    }

    pub(crate) fn is_win(self) -> bool {
        self.is_proven && self.score > 0
    }

    /// Whether two proofs have the same result, and this one takes fewer plies.
    pub(crate) fn is_shorter_than(self, other: Value) -> bool {
        self.score.signum() == other.score.signum() && self.score.abs() > other.score.abs()
    }

    /// That of a position whose listed moves have `values`.
    pub(crate) fn best_of(values: impl Iterator<Item = Value>, has_unlisted: bool) -> Value {
        let mut are_all_proven = !has_unlisted;
        let best = values.inspect(|value| are_all_proven &= value.is_proven).max();
        let best = best.unwrap_or_default();
        if best.is_win() || are_all_proven { best } else { Value::unproven(best.score) }
    }
}

pub(crate) fn far_exceeds(effort: u8, other: u8) -> bool {
    effort > other.saturating_add(EFFORT_SLACK)
}

/// What the position after a move passes up.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    pub(crate) value: Value,
    /// Of its own search.
    pub(crate) effort: u8,
    /// The positions from it down.
    pub(crate) size: u32,
    /// Every move that it lists loses, and no search says so of the others.
    pub(crate) may_have_defence: bool,
}

impl Report {
    /// `rest` is the most that its `unlisted` moves are worth, if that is known.
    pub(crate) fn new(
        value: Value,
        effort: u8,
        size: u32,
        unlisted: u8,
        rest: Option<i16>,
    ) -> Report {
        let may_have_defence =
            value.score <= -UNPROVEN && unlisted > 0 && rest.is_none_or(|rest| rest > -UNPROVEN);
        Report { value, effort, size, may_have_defence }
    }
}

/// The position after a move has the last word, unless the move's `own` search took far more nodes than
/// all that is below it. A proof outranks both.
pub(crate) fn worth(own: Estimate, child: Option<Report>) -> Value {
    let Some(child) = child else { return own.value() };
    let later = child.value.earlier();
    let is_outranked = far_exceeds(own.effort, child.effort + child.size.max(1).ilog2() as u8);
    match own.certainty {
        Certainty::Proven if later.is_proven && later.is_shorter_than(own.value()) => later,
        Certainty::Proven => own.value(),
        _ if later.is_proven || !is_outranked => later,
        Certainty::Searched => own.value(),
        Certainty::Ceiling => Value::unproven(own.score.min(later.score)),
    }
}
