//! The worth of a position without a search. The search knows only [`evaluate`].

use qfarm_rules::{Player, Position};

use super::score::UNPROVEN;
use super::terrain::Terrain;

const STEP: i32 = 100;
const TEMPO: i32 = STEP / 2;
/// The first wall in hand is worth the most.
const WALLS: [i32; 21] = {
    let (mut worth, mut walls) = ([0; 21], 1);
    while walls < worth.len() {
        worth[walls] = worth[walls - 1] + 100 + 220 / (walls as i32 + 1);
        walls += 1;
    }
    worth
};
/// For each step of a route that has no equal beside it, and each of up to three enemy walls.
const NARROW: i32 = 3;
/// For being ahead of a player with no wall left: nothing but a jump can turn that race.
const OUT_OF_REACH: i32 = 8 * STEP;

/// Hundredths of a step for the side to move, in a game that is not over.
#[inline(always)]
pub(super) fn evaluate(position: &Position, terrain: &Terrain) -> i32 {
    let mover = position.turn();
    let assets = |player: Player| {
        let (route, threats) = (terrain.routes[player], position.walls_in_hand(player.opponent()));
        let half_steps_ahead = 2 * terrain.lead(player) + if player == mover { 1 } else { -1 };
        let safe = if threats == 0 { half_steps_ahead.clamp(0, 3) * OUT_OF_REACH / 3 } else { 0 };
        WALLS[usize::from(position.walls_in_hand(player)) % WALLS.len()] + safe
            - STEP * route.length
            - NARROW * route.narrows * i32::from(threats.min(3))
    };
    (TEMPO + assets(mover) - assets(mover.opponent())).clamp(1 - UNPROVEN, UNPROVEN - 1)
}
