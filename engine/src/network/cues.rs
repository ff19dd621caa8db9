//! How the policy's outputs make a move's logit: the move's own output, plus that of each cue it fits.

use qfarm_rules::{Move, Orientation, Player, Position, Square, Wall};

use super::detours::{Detours, NO_ROUTE};
use super::peril::SEVERE;
use crate::grid::{Slots, bit};
use crate::terrain::Terrain;

/// A wall's output is numbered like the cell that names it, horizontal walls first.
pub(super) const LANES_PER_ORIENTATION: usize = 72;
pub(super) const WALL_LANES: usize = 2 * LANES_PER_ORIENTATION;
/// Of 32 lanes each.
pub(super) const WALL_VECTORS: usize = WALL_LANES.div_ceil(32);
pub(super) const FIRST_STEP: usize = WALL_LANES + 16;
/// The cues of a pawn move: onto one of the mover's shortest routes, and next to the other pawn.
const STEP_CUES: [usize; 2] = [FIRST_STEP + 12, FIRST_STEP + 13];
pub(super) const FIRST_SHAPE_OUTPUTS: usize = FIRST_STEP + 16;
/// The cues of a wall by its detour: for the opponent, for the mover, and as the worst for the opponent.
const BLOW_CUES: usize = FIRST_SHAPE_OUTPUTS;
const HARM_CUES: usize = BLOW_CUES + 7;
const WORST_BLOW_CUE: usize = HARM_CUES + 5;
const PARRY_CUES: usize = WORST_BLOW_CUE + 1;
pub(super) const OUTPUTS: usize = PARRY_CUES + 3;

/// The output of each of the [`wall_cues`].
pub(super) const WALL_CUES: [usize; 18] = {
    let (mut outputs, mut cue) = ([0; 18], 0);
    while cue < outputs.len() {
        outputs[cue] = if cue < 15 { WALL_LANES + cue } else { PARRY_CUES + cue - 15 };
        cue += 1;
    }
    outputs
};

/// The walls that would give the mover a detour of two steps or more, a severe one, and its worst.
#[derive(Clone, Copy)]
pub(super) struct Threats([u128; 3]);

/// Calls `each` with a wall's lane and the output of a cue, for all that walls fit by their detours.
#[inline(always)]
pub(super) fn detour_cues(
    mover: Player,
    detours: &Detours,
    mut each: impl FnMut(usize, usize),
) -> Threats {
    // A wall that leaves no route comes round to 0.
    let size = |detour: u8| usize::from(detour.wrapping_add(1));
    let worst = |player: Player| size(detours.peril(player).worst(0).0.max(1));
    let (worst_blow, worst_harm) = (worst(mover.opponent()), worst(mover));
    for (wall, detour) in detours.against(mover.opponent()) {
        each(lane_of(wall), BLOW_CUES + [0, 1, 2, 3, 4, 4, 5, 5, 6][size(detour).min(8)]);
        if size(detour) == worst_blow {
            each(lane_of(wall), WORST_BLOW_CUE);
        }
    }
    let mut threats = [0; 3];
    for (wall, detour) in detours.against(mover) {
        each(lane_of(wall), HARM_CUES + size(detour).min(4));
        let fits =
            [size(detour) >= size(2), size(detour) >= size(SEVERE), size(detour) == worst_harm];
        for (threats, fits) in threats.iter_mut().zip(fits) {
            *threats |= u128::from(fits) << wall;
        }
    }
    Threats(threats)
}

const _: () = assert!(NO_ROUTE.wrapping_add(1) == 0);

/// The free slots that fit each cue.
#[inline(always)]
pub(super) fn wall_cues(
    position: &Position,
    terrain: &Terrain,
    Threats(threats): Threats,
) -> [Slots; WALL_CUES.len()] {
    let (mover, opponent) = (position.turn(), position.turn().opponent());
    let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[opponent].cells);
    let (anchored, closing) = (terrain.anchored(), terrain.closing());
    let (cuts, blows) = (terrain.across(theirs), terrain.spanning(theirs));
    let own_blows = terrain.spanning(own);
    let near_them = terrain.spread(bit(position.pawn(opponent)));
    let parries = |threats: Slots| threats.clashes() & terrain.free;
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
        parries(own_blows & anchored),
        parries(own_blows & closing),
        terrain.across(terrain.spread(own)),
        terrain.across(terrain.spread(bit(position.pawn(mover)))),
        parries(Slots::from_indices(threats[0])),
        parries(Slots::from_indices(threats[1])),
        parries(Slots::from_indices(threats[2])),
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

/// The bits of `slots` for the lanes of each vector.
#[inline(always)]
pub(super) fn lanes_of(slots: Slots) -> [u32; WALL_VECTORS] {
    let low = slots.horizontal | slots.vertical << LANES_PER_ORIENTATION;
    let high = slots.vertical >> (128 - LANES_PER_ORIENTATION);
    [low as u32, (low >> 32) as u32, (low >> 64) as u32, (low >> 96) as u32, high as u32]
}

/// The reverse of [`lanes_of`].
#[inline(always)]
pub(super) fn slots_of(lanes: [u32; WALL_VECTORS]) -> Slots {
    let low = (0..4).fold(0, |low, at| low | u128::from(lanes[at]) << (32 * at));
    Slots {
        horizontal: low % (1 << LANES_PER_ORIENTATION),
        vertical: low >> LANES_PER_ORIENTATION
            | u128::from(lanes[4]) << (128 - LANES_PER_ORIENTATION),
    }
}

/// By [`Wall::index`], the move and its lane.
pub(super) static WALLS: [(Move, u8); 128] = {
    let (mut walls, mut index) = ([(Move::Wall(wall_of(0).unwrap()), 0); 128], 0);
    while index < 128 {
        walls[index] = (Move::Wall(wall_of(lane_of(index)).unwrap()), lane_of(index) as u8);
        index += 1;
    }
    walls
};

/// Of a [`Wall::index`].
#[inline(always)]
const fn lane_of(wall: usize) -> usize {
    wall + wall / 8
}

#[inline(always)]
pub(super) const fn wall_of(lane: usize) -> Option<Wall> {
    let (orientation, cell) = match lane.checked_sub(LANES_PER_ORIENTATION) {
        None => (Orientation::Horizontal, lane as u8),
        Some(cell) => (Orientation::Vertical, cell as u8),
    };
    Wall::new(cell % 9, cell / 9, orientation)
}
