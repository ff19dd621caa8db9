//! The moves that a pawn has, or would have after some more walls.

use arrayvec::ArrayVec;
use qfarm_rules::{Direction, Player, Position, Square, WallSet};

use crate::perft::MoveSort;

/// A pawn move, and what it asks of the walls that are placed before it.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub(super) to: Square,
    pub(super) wins: bool,
    sort: MoveSort,
    /// None of these may be placed.
    pub(super) barred_by: WallSet,
    /// One of these must be: it is a side jump, and the way straight on is still open.
    pub(super) needs: Option<WallSet>,
}

impl Way {
    /// Whether a line may end with it, if lines must end with a move of one `sort`.
    #[inline(always)]
    pub(super) fn suits(&self, sort: Option<MoveSort>) -> bool {
        sort.is_none_or(|sort| sort == self.sort || sort == MoveSort::Win && self.wins)
    }

    /// Those of `walls` after any one of which it is legal.
    #[inline(always)]
    pub(super) fn after_one_of(&self, walls: WallSet) -> WallSet {
        (walls - self.barred_by) & self.needs.unwrap_or(walls)
    }
}

/// The ways of `player` among the walls of `position`, with the other pawn on `other`.
#[inline(always)]
pub(super) fn ways(position: &Position, player: Player, other: Square) -> ArrayVec<Way, 6> {
    let (own, goal) = (position.pawn(player), position.board().goal_rank(player));
    let mut ways = ArrayVec::new();
    let mut add = |to: Square, sort, barred_by, needs| {
        ways.push(Way { to, wins: to.rank() == goal, sort, barred_by, needs });
    };
    for ahead in Direction::ALL {
        let Some(next) = position.step(own, ahead) else { continue };
        let approach = WallSet::blocking(own, ahead);
        if next != other {
            add(next, MoveSort::Step, approach, None);
            continue;
        }
        let (straight_on, behind) = (position.step(other, ahead), WallSet::blocking(other, ahead));
        if let Some(to) = straight_on {
            add(to, MoveSort::Jump, approach | behind, None);
        }
        for side in ahead.sideways() {
            if let Some(to) = position.step(other, side) {
                let barred_by = approach | WallSet::blocking(other, side);
                add(to, MoveSort::SideJump, barred_by, straight_on.and(Some(behind)));
            }
        }
    }
    ways
}
