//! How the policy's outputs make a move's logit: the move's own output, plus that of each cue it fits.

use qfarm_rules::{Orientation, Position, Square, Wall};

use crate::grid::{Slots, bit};
use crate::terrain::Terrain;

/// A wall's output is numbered like the cell that names it, horizontal walls first.
pub(super) const LANES_PER_ORIENTATION: usize = 72;
pub(super) const WALL_LANES: usize = 2 * LANES_PER_ORIENTATION;
pub(super) const FIRST_CUE: usize = WALL_LANES;
pub(super) const CUES: usize = 15;
pub(super) const FIRST_STEP: usize = FIRST_CUE + 16;
/// The cues of a pawn move: onto one of the mover's shortest routes, and next to the other pawn.
const STEP_CUES: [usize; 2] = [FIRST_STEP + 12, FIRST_STEP + 13];
pub(super) const OUTPUTS: usize = FIRST_STEP + 16;

/// The free slots that fit each cue.
#[inline(always)]
pub(super) fn wall_cues(position: &Position, terrain: &Terrain) -> [Slots; CUES] {
    let (mover, opponent) = (position.turn(), position.turn().opponent());
    let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[opponent].cells);
    let (anchored, closing) = (terrain.anchored(), terrain.closing());
    let (cuts, blows) = (terrain.across(theirs), terrain.spanning(theirs));
    let own_blows = terrain.spanning(own);
    let near_them = terrain.spread(bit(position.pawn(opponent)));
    [
        cuts,
        blows,
        blows & anchored,
        blows & closing,
        terrain.across(theirs & near_them),
        terrain.across(terrain.spread(theirs)),
        terrain.across(terrain.spread(near_them)),
        anchored,
        closing,
        terrain.across(own),
        own_blows,
        (own_blows & anchored).clashes() & terrain.free,
        (own_blows & closing).clashes() & terrain.free,
        terrain.across(terrain.spread(own)),
        terrain.across(terrain.spread(bit(position.pawn(mover)))),
    ]
}

/// The outputs of the cues that a pawn move fits.
#[inline(always)]
pub(super) fn step_cues(
    position: &Position,
    terrain: &Terrain,
    to: Square,
) -> impl Iterator<Item = usize> {
    let near_them = terrain.spread(bit(position.pawn(position.turn().opponent())));
    let cells = [terrain.routes[position.turn()].cells, near_them];
    (0..2).filter(move |&cue| cells[cue] & bit(to) != 0).map(|cue| STEP_CUES[cue])
}

/// The bits of `slots` for the sixteen lanes of a `chunk`.
#[inline(always)]
pub(super) fn lanes(slots: Slots, chunk: usize) -> u16 {
    match chunk {
        0..8 => {
            ((slots.horizontal | slots.vertical << LANES_PER_ORIENTATION) >> (16 * chunk)) as u16
        }
        _ => (slots.vertical >> (128 - LANES_PER_ORIENTATION)) as u16,
    }
}

#[inline(always)]
pub(super) fn wall_of(lane: usize) -> Option<Wall> {
    let (orientation, cell) = match lane.checked_sub(LANES_PER_ORIENTATION) {
        None => (Orientation::Horizontal, lane as u8),
        Some(cell) => (Orientation::Vertical, cell as u8),
    };
    Wall::new(cell % 9, cell / 9, orientation)
}
