//! The scores with which a line ends: those of races, and of quiescence.

use fearless_simd::Simd;
use qfarm_rules::Move;

use super::MAX_VARIATION;
use super::guide::Guide;
use super::negamax::Negamax;
use super::race::{CLEAR_LEAD, is_race};
use super::score::WIN;
use crate::terrain::Terrain;

/// Quiescence expects no wall to win more than this.
const GREATEST_BLOW: i32 = 500;

impl<S: Simd, G: Guide> Negamax<'_, S, G> {
    /// The score of a race: exact on the principal variation and near the root, and elsewhere only
    /// if it is not close. A close one is searched like any position.
    #[inline(always)]
    pub(super) fn race(&mut self, terrain: &Terrain, is_principal: bool, ply: i32) -> Option<i32> {
        let (is_race, is_near_root) = (is_race(&self.position), ply <= 1);
        if ply > 0
            && !(is_race && is_near_root && is_principal)
            && let Some(score) = G::foregone(&self.position, terrain)
        {
            return Some(score - score.signum() * ply);
        }
        if !is_race {
            return None;
        }
        let mover = self.position.turn();
        let half_steps_ahead = 2 * terrain.lead(mover) + 1;
        // A race's table takes as long as hundreds of nodes, and each place for a last wall needs one.
        let is_close = half_steps_ahead.abs() < CLEAR_LEAD;
        let score = if is_principal || ply == 1 && is_close && !self.is_late() {
            let race = self.scratch.races.of(&self.position);
            let score = race.score(&self.position);
            let plies = score.plies().map_or(2, |plies| MAX_VARIATION.min(plies as usize));
            self.scratch.variations[ply as usize].extend(race.line(self.position, plies));
            score.0
        } else if half_steps_ahead >= CLEAR_LEAD {
            WIN + 1 - 2 * terrain.routes[mover].length
        } else if half_steps_ahead <= -CLEAR_LEAD {
            2 * terrain.routes[mover.opponent()].length - WIN
        } else {
            return None;
        };
        Some(score - score.signum() * ply)
    }

    /// The evaluation, unless one of up to `plies` walls that lengthen the opponent's route does
    /// better. With `plies` below 0 it is the evaluation alone.
    #[inline(always)]
    pub(super) fn quiesce(
        &mut self,
        terrain: &Terrain,
        plies: i32,
        alpha: i32,
        beta: i32,
        ply: i32,
    ) -> i32 {
        let (position, mover) = (&self.position, self.position.turn());
        let goal = position.board().goal_rank(mover);
        if plies >= 0
            && terrain.routes[mover].length == 1
            && position.pawn_moves().into_iter().any(|cell| cell.rank() == goal)
        {
            return WIN - ply - 1;
        }
        let standing = self.guide.evaluate(position, terrain).score;
        if G::QUIET_PLIES == 0
            || standing >= beta
            || plies <= 0
            || position.walls_in_hand(mover) == 0
        {
            return standing;
        }
        if standing + GREATEST_BLOW <= alpha {
            return standing + GREATEST_BLOW;
        }
        self.try_blows(terrain, plies, standing, alpha, beta, ply)
    }

    #[inline(never)]
    fn try_blows(
        &mut self,
        terrain: &Terrain,
        plies: i32,
        standing: i32,
        alpha: i32,
        beta: i32,
        ply: i32,
    ) -> i32 {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let (mover, mut best) = (self.position.turn(), standing);
                let theirs = terrain.routes[mover.opponent()];
                for mv in (terrain.across(theirs.cells) & terrain.anchored()).map(Move::Wall) {
                    let Some(next) = terrain.after(&self.position, mv, &mut self.scratch.layers)
                    else {
                        continue;
                    };
                    if next.routes[mover.opponent()].length > theirs.length {
                        let undo = self.position.make(mv);
                        self.enter();
                        best = best.max(-self.quiesce(
                            &next,
                            plies - 1,
                            -beta,
                            -alpha.max(best),
                            ply + 1,
                        ));
                        self.position.unmake(undo);
                        if best >= beta {
                            break;
                        }
                    }
                }
                best
            },
        )
    }
}
