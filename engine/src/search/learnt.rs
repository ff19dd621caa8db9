//! The network as the search's guide. The less likely its policy finds a move, the later and the less
//! deeply that is searched.

use qfarm_rules::{Move, Position};

use super::choices::{Merits, playable};
use super::guide::{Candidate, Guide, Hints, Outlook};
use super::margins::Margins;
use super::memo::Memo;
use super::race::foregone;
use super::score::{DECISIVE, UNPROVEN};
use crate::InstructionSet;
use crate::grid::Slots;
use crate::network::{Gaps, Inference, Judgement, Network, POLICY_ONE};
use crate::terrain::Terrain;

/// A reach that no lack of merit brings down to any gap.
const EVERY_GAP: i32 = 1 << 16;

/// One thread's guide.
pub(super) struct Learnt {
    inference: Inference,
    memo: Memo,
    margins: Margins,
}

impl Learnt {
    /// For a search whose table has `memory` bytes.
    pub(super) fn new(network: &Network, memory: usize, instructions: InstructionSet) -> Learnt {
        Learnt {
            inference: Inference::new(network.clone(), instructions),
            memo: Memo::new(memory),
            margins: Margins::of(network),
        }
    }

    /// Lists the moves within reach, but for the first, with their gaps as the search sees them.
    #[inline(always)]
    fn list_likely(
        &mut self,
        ranking: &mut Ranking,
        position: &Position,
        terrain: &Terrain,
        merits: &Merits,
    ) {
        let (margins, hints, reach) = (&self.margins, ranking.hints, ranking.reach);
        let widest = (reach + margins.stretch).min(i16::MAX.into()) as i16;
        self.inference.rank(position, terrain, widest, &mut ranking.gaps);
        let (gaps, mut kept) = (&mut ranking.gaps, 0);
        for at in 0..gaps.len() {
            let (mv, gap) = gaps[at];
            let credit = merits.scaled(position, mv, margins.merit)
                + margins.killer * i32::from(hints.killer == Some(mv))
                + margins.counter * i32::from(hints.counter == Some(mv));
            let is_near =
                i32::from(gap) <= reach + credit.max(-margins.stretch).min(margins.stretch);
            let credit = credit + margins.wall * i32::from(matches!(mv, Move::Wall(_)));
            gaps[kept] = (mv, gap.saturating_sub(credit as i16));
            // Without a branch, which would be hard to foresee.
            kept += usize::from(
                (is_near | advances(position, terrain, mv)) & (Some(mv) != hints.first),
            );
        }
        gaps.truncate(kept);
        for &(mv, _) in gaps.iter() {
            self.memo.prefetch(position.after(mv).key());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    First,
    Likely,
    /// Where all likely moves lose, every wall across the opponent's routes.
    Desperate,
    Over,
}

pub(super) struct Ranking {
    hints: Hints,
    /// The one that is next to be made.
    stage: Stage,
    reach: i32,
    gaps: Gaps,
    offered: Slots,
}

impl Ranking {
    #[inline(always)]
    fn take_best(&mut self) -> Option<(Move, i32)> {
        // As one number each, so that the least is found without a branch.
        let ranks = self.gaps.iter().zip(0..).map(|(&(_, gap), at)| i32::from(gap) << 8 | at);
        let (mv, gap) = self.gaps.swap_remove(ranks.min()? as u8 as usize);
        if let Move::Wall(wall) = mv {
            self.offered = self.offered | Slots::of(wall);
        }
        Some((mv, gap.into()))
    }
}

impl Guide for Learnt {
    type Choices = Ranking;
    type Rank = i32;

    const QUIET_PLIES: i32 = 0;

    #[inline(always)]
    fn evaluate(&mut self, position: &Position, terrain: &Terrain) -> Judgement {
        self.memo.recall(position.key(), || {
            let Judgement { score, doubt } = self.inference.judge(position, terrain);
            Judgement { score: score.clamp(1 - UNPROVEN, UNPROVEN - 1), doubt }
        })
    }

    #[inline(always)]
    fn prefetch(&self, key: u64) {
        self.memo.prefetch(key);
    }

    #[inline(always)]
    fn foregone(position: &Position, terrain: &Terrain) -> Option<i32> {
        foregone(position, terrain)
    }

    #[inline(always)]
    fn futile_margin(&self, depth: i32, doubt: i32) -> Option<i32> {
        self.margins.futile.at(depth, doubt)
    }

    #[inline(always)]
    fn hopeless_margin(&self, depth: i32, doubt: i32) -> Option<i32> {
        self.margins.hopeless.at(depth, doubt)
    }

    #[inline(always)]
    fn choices(
        &self,
        position: &Position,
        terrain: &Terrain,
        hints: Hints,
        outlook: Option<Outlook>,
    ) -> Ranking {
        let reach = outlook.map_or(EVERY_GAP, |outlook| self.margins.reach(outlook));
        let first = hints.first.filter(|&mv| playable(position, terrain, mv));
        let hints = Hints { first, ..hints };
        Ranking { hints, stage: Stage::First, reach, gaps: Gaps::new(), offered: Slots::default() }
    }

    #[inline(always)]
    fn next(
        &mut self,
        ranking: &mut Ranking,
        (position, terrain): (&Position, &Terrain),
        merits: &Merits,
        is_lost: bool,
    ) -> Option<(Move, i32)> {
        let (mover, first, reach) = (position.turn(), ranking.hints.first, ranking.reach);
        while ranking.gaps.is_empty() {
            ranking.stage = match ranking.stage {
                Stage::First => {
                    ranking.gaps.extend(first.map(|mv| (mv, 0)));
                    Stage::Likely
                }
                Stage::Likely => {
                    self.list_likely(ranking, position, terrain, merits);
                    Stage::Desperate
                }
                Stage::Desperate if is_lost && position.walls_in_hand(mover) > 0 => {
                    let gap = reach.min(i16::MAX.into()) as i16;
                    let blows = terrain.spanning(terrain.routes[mover.opponent()].cells);
                    ranking
                        .gaps
                        .extend((blows - ranking.offered).map(|wall| (Move::Wall(wall), gap)));
                    Stage::Over
                }
                Stage::Desperate | Stage::Over => return None,
            };
        }
        ranking.take_best()
    }

    #[inline(always)]
    fn reduction(&mut self, outlook: Outlook, candidate: &Candidate<'_, i32>) -> i32 {
        let &Candidate { rank: mut gap, tried, ground, position, terrain, alpha } = candidate;
        // The search of the move would evaluate its position next, and then finds that in the memo.
        if self.margins.shortfall > 0
            && outlook.depth > 1
            && tried > 0
            && let Some(alpha) = alpha.filter(|alpha| alpha.abs() < DECISIVE)
            && terrain.routes[position.turn().opponent()].length > 0
            && foregone(position, terrain).is_none()
        {
            let reply = self.evaluate(position, terrain);
            gap += self.margins.shortfall_of(reply, alpha);
        }
        self.margins.reduction(outlook, tried, gap, ground)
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
