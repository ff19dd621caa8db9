//! The handwritten evaluation as the search's guide.

use qfarm_rules::{Move, Player, Position};

use super::choices::{Choices, Class, Merits, reduction};
use super::guide::{Candidate, Guide, Hints, Outlook};
use super::score::UNPROVEN;
use crate::network::Judgement;
use crate::terrain::Terrain;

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
/// A node this far above beta for each ply that is left, with few left, is not searched.
const FUTILE_MARGIN: i32 = 130;
const FUTILE_DEPTH: i32 = 4;

pub(super) struct Routes;

impl Guide for Routes {
    type Choices = Choices;
    type Rank = Class;

    const QUIET_PLIES: i32 = 2;

    #[inline(always)]
    fn evaluate(&mut self, position: &Position, terrain: &Terrain) -> Judgement {
        Judgement { score: evaluate(position, terrain), doubt: 0 }
    }

    #[inline(always)]
    fn prefetch(&self, _: u64) {}

    #[inline(always)]
    fn foregone(_: &Position, _: &Terrain) -> Option<i32> {
        None
    }

    #[inline(always)]
    fn futile_margin(&self, depth: i32, _: i32) -> Option<i32> {
        (depth <= FUTILE_DEPTH).then_some(FUTILE_MARGIN * depth)
    }

    #[inline(always)]
    fn hopeless_margin(&self, _: i32, _: i32) -> Option<i32> {
        None
    }

    #[inline(always)]
    fn choices(
        &self,
        position: &Position,
        terrain: &Terrain,
        hints: Hints,
        outlook: Option<Outlook>,
    ) -> Choices {
        let mut choices = Choices::all(position, terrain, hints.first);
        if let Some(Outlook { depth, is_principal }) = outlook {
            choices.narrow(depth, is_principal);
        }
        choices
    }

    #[inline(always)]
    fn next(
        &mut self,
        choices: &mut Choices,
        (position, terrain): (&Position, &Terrain),
        merits: &Merits,
        _: bool,
    ) -> Option<(Move, Class)> {
        choices.next(position, terrain, merits)
    }

    #[inline(always)]
    fn reduction(&mut self, outlook: Outlook, candidate: &Candidate<'_, Class>) -> i32 {
        let &Candidate { rank, tried, ground, .. } = candidate;
        reduction(outlook.depth, tried, rank, ground, outlook.is_principal)
    }

    #[inline(always)]
    fn is_obvious(class: Class) -> bool {
        class == Class::Advance
    }
}

/// Hundredths of a step for the side to move, in a game that is not over.
#[inline(always)]
fn evaluate(position: &Position, terrain: &Terrain) -> i32 {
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
