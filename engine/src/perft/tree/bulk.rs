//! The last two plies, counted without making the moves.

use fearless_simd::Simd;
use qfarm_rules::{Direction, Move, Position, WallSet};

use super::cuts::{Cuts, walls_around};
use super::lanes::FILE_A;

/// The walls that the player to move may place.
#[inline(always)]
pub(super) fn wall_moves<S: Simd>(position: &Position, cuts: &Cuts<S>) -> WallSet {
    if position.walls_in_hand(position.turn()) > 0 { cuts.legal() } else { WallSet::EMPTY }
}

/// Perft 2 of a position whose game is not over.
#[inline(never)]
pub(super) fn two_plies<S: Simd>(simd: S, position: &Position, cuts: &Cuts<S>) -> usize {
    simd.vectorize(
        #[inline(always)]
        || moves_and_replies(position, cuts),
    )
}

#[inline(always)]
fn moves_and_replies<S: Simd>(position: &Position, cuts: &Cuts<S>) -> usize {
    let (mover, other) = (position.turn(), position.turn().opponent());
    let (own_pawn, other_pawn) = (position.pawn(mover), position.pawn(other));
    let walls = wall_moves(position, cuts);
    let other_has_walls = position.walls_in_hand(other) > 0;

    let gap =
        own_pawn.file().abs_diff(other_pawn.file()) + own_pawn.rank().abs_diff(other_pawn.rank());
    let (steps, steps_after_walls) = plain_steps(position, walls);

    let pawn_first = if gap > 2 && !cuts.has_loop_beside(own_pawn) {
        // The replies are the same wherever the pawn goes, unless it goes home.
        let goal = position.board().goal_rank(mover);
        let mut onward = 0;
        for direction in Direction::ALL {
            onward +=
                usize::from(position.step(own_pawn, direction).is_some_and(|to| to.rank() != goal));
        }
        onward * (steps + if other_has_walls { cuts.legal().len() } else { 0 })
    } else {
        let mut nodes = 0;
        for to in position.pawn_moves() {
            let next = position.after(Move::Pawn(to));
            if next.winner().is_none() {
                nodes += if gap > 2 { steps } else { next.pawn_moves().len() };
                nodes +=
                    if other_has_walls { cuts.legal_after_pawn(position, to).len() } else { 0 };
            }
        }
        nodes
    };
    let wall_then_pawn = if gap > 1 { steps_after_walls } else { jumps_after(position, walls) };
    let wall_then_wall = if other_has_walls && !walls.is_empty() {
        2 * (compatible_pairs(walls) - cuts.cutting_pairs())
    } else {
        0
    };
    pawn_first + wall_then_pawn + wall_then_wall
}

/// The waiting pawn's steps if no pawn were in its way: now, and summed over each of `walls`.
#[inline(always)]
fn plain_steps(position: &Position, walls: WallSet) -> (usize, usize) {
    let pawn = position.pawn(position.turn().opponent());
    let (mut steps, mut blocking) = (0, WallSet::EMPTY);
    for direction in Direction::ALL {
        if position.step(pawn, direction).is_some() {
            steps += 1;
            blocking |= WallSet::blocking(pawn, direction);
        }
    }
    // No wall blocks two steps of one pawn.
    (steps, steps * walls.len() - (walls & blocking).len())
}

/// The waiting pawn's moves, summed over each of `walls`, when the pawns are neighbours.
#[inline(always)]
fn jumps_after(position: &Position, walls: WallSet) -> usize {
    let mover = position.turn();
    let close = walls_around(position.pawn(mover)) | walls_around(position.pawn(mover.opponent()));
    let distant = walls - close;
    let mut nodes = 0;
    for wall in walls & close {
        nodes += position.after(Move::Wall(wall)).pawn_moves().len();
    }
    if let Some(any) = distant.into_iter().next() {
        nodes += distant.len() * position.after(Move::Wall(any)).pawn_moves().len();
    }
    nodes
}

/// The unordered pairs of `walls` that neither overlap nor cross.
#[inline(always)]
fn compatible_pairs(walls: WallSet) -> usize {
    let WallSet { horizontal, vertical } = walls;
    let clashing = (horizontal & vertical).count_ones()
        + (horizontal & horizontal << 1 & !FILE_A).count_ones()
        + (vertical & vertical << 8).count_ones();
    walls.len() * (walls.len() - 1) / 2 - clashing as usize
}
