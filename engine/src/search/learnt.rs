//! The network as the search's guide. The less likely its policy finds a move, the later and the less
//! deeply that is searched.

use qfarm_rules::{Move, Position};

use super::choices::{Merits, playable};
use super::guide::{Guide, Outlook};
use super::race::foregone;
use super::score::UNPROVEN;
use crate::grid::Slots;
use crate::network::{Gaps, Inference, POLICY_ONE};
use crate::terrain::Terrain;

// A move's gap is how far its logit is below the greatest, in 64ths. These are all in that unit.
/// A node searches the moves within this gap, and so much more for each ply and on the main line.
const REACH: i32 = 105;
const REACH_PER_PLY: i32 = 65;
const PRINCIPAL_REACH: i32 = 160;
/// A move loses a ply for each so much of its gap.
const GAP_PER_PLY: i32 = 80;
/// Its gap counts as wider for being late in a deep node, and as narrower for each step that it gains,
/// for being on the main line, and for the greatest merit.
const LATENESS: i32 = 16;
const GROUND: i32 = 28;
const PRINCIPAL: i32 = 64;
const MERIT: i32 = 220;

/// A node this far above beta, and so much more for each ply that is left, is not searched.
const FUTILE_MARGIN: i32 = 35;
const FUTILE_MARGIN_PER_PLY: i32 = 25;
const FUTILE_DEPTH: i32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    First,
    Likely,
    /// Where all likely moves lose, every wall across the opponent's routes.
    Desperate,
    Over,
}

pub(super) struct Ranking {
    first: Option<Move>,
    /// The one that is next to be made.
    stage: Stage,
    reach: i32,
    gaps: Gaps,
    offered: Slots,
}

impl Ranking {
    #[inline(always)]
    fn take_best(&mut self) -> Option<(Move, i32)> {
        let mut best = 0;
        for at in 1..self.gaps.len() {
            if self.gaps[at].1 < self.gaps[best].1 {
                best = at;
            }
        }
        let (mv, gap) = self.gaps.swap_pop(best)?;
        if let Move::Wall(wall) = mv {
            self.offered = self.offered | Slots::of(wall);
        }
        Some((mv, gap.into()))
    }
}

impl Guide for Inference {
    type Choices = Ranking;
    type Rank = i32;

    const QUIET_PLIES: i32 = 0;

    #[inline(always)]
    fn evaluate(&mut self, position: &Position, terrain: &Terrain) -> i32 {
        self.score(position, terrain).clamp(1 - UNPROVEN, UNPROVEN - 1)
    }

    #[inline(always)]
    fn foregone(position: &Position, terrain: &Terrain) -> Option<i32> {
        foregone(position, terrain)
    }

    #[inline(always)]
    fn futile_margin(depth: i32) -> Option<i32> {
        (depth <= FUTILE_DEPTH).then_some(FUTILE_MARGIN + FUTILE_MARGIN_PER_PLY * depth)
    }

    #[inline(always)]
    fn choices(
        position: &Position,
        terrain: &Terrain,
        first: Option<Move>,
        outlook: Option<Outlook>,
    ) -> Ranking {
        let reach = outlook.map_or(i16::MAX.into(), |Outlook { depth, is_principal }| {
            REACH + REACH_PER_PLY * depth + PRINCIPAL_REACH * i32::from(is_principal)
        });
        let first = first.filter(|&mv| playable(position, terrain, mv));
        Ranking { first, stage: Stage::First, reach, gaps: Gaps::new(), offered: Slots::default() }
    }

    #[inline(always)]
    fn next(
        &mut self,
        ranking: &mut Ranking,
        (position, terrain): (&Position, &Terrain),
        merits: &Merits,
        is_lost: bool,
    ) -> Option<(Move, i32)> {
        let (mover, first, reach) = (position.turn(), ranking.first, ranking.reach);
        while ranking.gaps.is_empty() {
            ranking.stage = match ranking.stage {
                Stage::First => {
                    ranking.gaps.extend(first.map(|mv| (mv, 0)));
                    Stage::Likely
                }
                Stage::Likely => {
                    self.rank(position, terrain, reach as i16, &mut ranking.gaps);
                    ranking.gaps.retain(|(mv, gap)| {
                        let is_near = i32::from(*gap) <= reach || advances(position, terrain, *mv);
                        *gap = gap.saturating_sub(merits.scaled(position, *mv, MERIT) as i16);
                        is_near && Some(*mv) != first
                    });
                    Stage::Desperate
                }
                Stage::Desperate if is_lost && position.walls_in_hand(mover) > 0 => {
                    let blows = terrain.spanning(terrain.routes[mover.opponent()].cells);
                    ranking.gaps.extend(
                        (blows - ranking.offered).map(|wall| (Move::Wall(wall), reach as i16)),
                    );
                    Stage::Over
                }
                Stage::Desperate | Stage::Over => return None,
            };
        }
        ranking.take_best()
    }

    #[inline(always)]
    fn reduction(
        Outlook { depth, is_principal }: Outlook,
        tried: u32,
        gap: i32,
        ground: i32,
    ) -> i32 {
        if depth < 2 || tried == 0 {
            return 0;
        }
        let late = LATENESS * (log2_in_quarters(depth as u32) * log2_in_quarters(tried + 1)) / 16;
        let gap = gap + late - GROUND * ground.clamp(0, 4) - PRINCIPAL * i32::from(is_principal);
        (gap / GAP_PER_PLY).clamp(0, depth - 1)
    }

    #[inline(always)]
    fn is_obvious(gap: i32) -> bool {
        gap < POLICY_ONE / 2
    }
}

/// A pawn always has a move that steps along a shortest route or jumps, unless the other pawn is in its
/// way. Then all its moves count.
#[inline(always)]
fn advances(position: &Position, terrain: &Terrain, mv: Move) -> bool {
    let (mover, Move::Pawn(to)) = (position.turn(), mv) else { return false };
    let (cells, other) = (terrain.routes[mover].cells, position.pawn(mover.opponent()));
    cells >> to.index() & 1 == 1 || position.pawn(mover).direction_to(other).is_some()
}

#[inline(always)]
fn log2_in_quarters(number: u32) -> i32 {
    let whole = number.ilog2();
    (4 * whole + (number << 2 >> whole) % 4) as i32
}
