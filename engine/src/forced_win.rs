//! The logic of every proof: can the attacker force a win within so many plies?
//!
//! Each answer is a number of plies. One within the limit is a win that takes no longer. One past the
//! limit says that no win comes sooner. The game has no rule against repetition, so an answer owes nothing
//! to the path.
//!
//! A [`Node`] brings the table and the order of moves. A solve's are built for speed, and shared by
//! threads. Those of an analysis's exact pass are private to it, so that it can be replayed node for node.

use qfarm_rules::Move;

/// The greatest limit.
pub(crate) const LONGEST: u8 = 200;
/// Past every limit.
pub(crate) const NEVER: u8 = u8::MAX;

/// What is proven of the attacker's shortest win from a position.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    /// It takes no more plies than these, unless they are [`NEVER`].
    pub(crate) within: u8,
    pub(crate) not_before: u8,
}

impl Bounds {
    pub(crate) const NONE: Bounds = Bounds { within: NEVER, not_before: 0 };

    pub(crate) fn is_won(self) -> bool {
        self.within != NEVER
    }
}

/// The budget has run out, or the search is cancelled. It was at this move.
pub(crate) struct Stopped(pub(crate) Option<Move>);

/// What the moves of a position have shown.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    /// With all that was known before.
    pub(crate) bounds: Bounds,
    /// The attacker's quickest move, or the defence that holds out longest.
    pub(crate) best: Option<Move>,
    /// That move gives its player what it wants, so no later one was tried.
    pub(crate) is_decisive: bool,
}

/// A position in which the game goes on, as one kind of proof sees it.
pub(crate) trait Node {
    /// The moves that are still to be tried.
    type Moves;

    /// What the table knows.
    fn bounds(&self) -> Bounds;

    /// The moves to try, and the soonest win by any that is left out. Only the attacker's may be left out,
    /// and only if they are past the limit.
    fn moves(&mut self) -> (Self::Moves, u8);

    fn next(&mut self, moves: &mut Self::Moves) -> Option<Move>;

    /// The answer by way of `mv`, with that ply, unless it is a wall which cuts a pawn off.
    fn try_move(&mut self, mv: Move) -> Result<Option<u8>, Stopped>;

    fn remember(&mut self, verdict: Verdict);
}

/// Whether a move that leads to a win in `found` plies settles whether there is one within `limit`.
pub(crate) fn decides(is_attackers: bool, found: u32, limit: u32) -> bool {
    (found <= limit) == is_attackers
}

/// The answer for `node`, where it `is_attackers` turn or else the defender's.
#[inline(always)]
pub(crate) fn search(mut node: impl Node, is_attackers: bool, limit: u8) -> Result<u8, Stopped> {
    // 1. What is known.
    let mut bounds = node.bounds();
    if bounds.within <= limit {
        return Ok(bounds.within);
    } else if bounds.not_before > limit {
        return Ok(bounds.not_before);
    }

    // 2. The attacker needs one move that is in time, and the defender one that is not.
    let (mut moves, left_out) = node.moves();
    debug_assert!(if is_attackers { left_out > limit } else { left_out == NEVER });
    let mut found = if is_attackers { left_out } else { 0 };
    let mut best = None;
    let mut is_decisive = false;
    while !is_decisive && let Some(mv) = node.next(&mut moves) {
        let Some(plies) = node.try_move(mv).map_err(|_| Stopped(Some(mv)))? else { continue };
        let is_better = if is_attackers { plies < found } else { plies > found };
        if is_better {
            (found, best) = (plies, Some(mv));
        }
        is_decisive = decides(is_attackers, plies.into(), limit.into());
    }

    // 3. What is known now.
    if found <= limit {
        bounds.within = found;
    } else {
        bounds.not_before = found;
    }
    node.remember(Verdict { bounds, best, is_decisive });
    Ok(found)
}
