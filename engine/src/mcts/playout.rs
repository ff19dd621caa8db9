//! Playing a game out quickly: along shortest routes, and now and then a wall that gains ground.

use fastrand::Rng;
use qfarm_rules::{Move, Player, Position};

use crate::search::foregone;
use crate::terrain::{Layers, Terrain};

/// Of a hundred moves, so many look for a wall if the mover would win the race, and so many if not.
const WALLS_AHEAD: i32 = 20;
const WALLS_BEHIND: i32 = 60;
/// Of so many walls drawn by chance, the one that gains most is played.
const DRAWS: i32 = 3;
/// A game that is still undecided then goes to whoever is ahead.
const LONGEST: u32 = 150;

/// The winner, if the game is over or as good as over.
pub(super) fn verdict(position: &Position, terrain: &Terrain) -> Option<Player> {
    let mover = position.turn();
    if terrain.routes[mover.opponent()].length == 0 {
        return Some(mover.opponent());
    }
    foregone(position, terrain).map(|score| if score > 0 { mover } else { mover.opponent() })
}

pub(super) fn play_out(
    mut position: Position,
    mut terrain: Terrain,
    random: &mut Rng,
    layers: &mut Layers,
) -> Player {
    for _ in 0..LONGEST {
        if let Some(winner) = verdict(&position, &terrain) {
            return winner;
        }
        let mover = position.turn();
        let urge = if terrain.lead(mover) >= 0 { WALLS_AHEAD } else { WALLS_BEHIND };
        let wants_wall = position.walls_in_hand(mover) > 0
            && terrain.routes[mover].length > 1
            && (terrain.routes[mover.opponent()].length == 1 || random.i32(0..100) < urge);
        let wall = wants_wall.then(|| blow(&position, &terrain, random, layers)).flatten();
        let Some((mv, next)) = wall.or_else(|| step(&position, &terrain, random, layers)) else {
            break;
        };
        position.make(mv);
        terrain = next;
    }
    let mover = position.turn();
    if terrain.lead(mover) >= 0 { mover } else { mover.opponent() }
}

fn blow(
    position: &Position,
    terrain: &Terrain,
    random: &mut Rng,
    layers: &mut Layers,
) -> Option<(Move, Terrain)> {
    let mover = position.turn();
    let walls = terrain.spanning(terrain.routes[mover.opponent()].cells);
    let (count, mut best, mut most) = (walls.len().max(1) as u32, None, 0);
    for _ in 0..DRAWS {
        let mv = Move::Wall({ walls }.nth(random.u32(..count) as usize)?);
        if let Some(next) = terrain.after(position, mv, layers)
            && next.ground_gained(terrain, mover) > most
        {
            (best, most) = (Some((mv, next)), next.ground_gained(terrain, mover));
        }
    }
    best
}

fn step(
    position: &Position,
    terrain: &Terrain,
    random: &mut Rng,
    layers: &mut Layers,
) -> Option<(Move, Terrain)> {
    let mover = position.turn();
    let may_jump = position.pawn(mover).direction_to(position.pawn(mover.opponent())).is_some();
    let cells = position.pawn_moves().into_iter();
    cells
        .filter(|to| may_jump || terrain.routes[mover].cells >> to.index() & 1 == 1)
        .filter_map(|to| Some((Move::Pawn(to), terrain.after(position, Move::Pawn(to), layers)?)))
        .min_by_key(|(_, next)| (next.routes[mover].length, random.u8(..)))
}
