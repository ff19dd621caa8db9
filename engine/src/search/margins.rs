//! How much of the tree a network's search leaves out. docs/network.md tells how these are tuned.
//!
//! A move's **gap** is how far its logit is below the greatest, in 64ths.

use super::guide::Outlook;
use crate::network::{Judgement, Network, Shape};

/// How far a node's score must be outside its window for it not to be searched.
#[derive(Clone, Copy)]
pub(super) struct Slack {
    /// With more plies left than this, no score is far enough.
    deepest: i32,
    /// In points, and so many more for each ply that is left.
    points: i32,
    points_per_ply: i32,
    /// The same in 64ths of the network's doubt.
    doubts: i32,
    doubts_per_ply: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Margins {
    /// Above beta, and below alpha.
    pub(super) futile: Slack,
    pub(super) hopeless: Slack,
    /// A node searches the moves within this gap, and so much more for each ply and on the main line.
    reach: i32,
    reach_per_ply: i32,
    principal_reach: i32,
    /// A gap counts as narrower for the greatest merit, for the last refutation at that ply, and for the
    /// last one of the move before.
    pub(super) merit: i32,
    pub(super) killer: i32,
    pub(super) counter: i32,
    /// Those change the reach too, by at most so much.
    pub(super) stretch: i32,
    /// A wall comes as early as a step whose gap is so much narrower.
    pub(super) wall: i32,
    /// A move loses a ply for each so much of its gap.
    gap_per_ply: i32,
    /// For that, its gap counts as wider for being late in a deep node, and as narrower for each step
    /// that it gains and for being on the main line.
    lateness: i32,
    ground: i32,
    principal: i32,
    /// It also counts as wider by so much for each doubt by which the move's score is below alpha.
    pub(super) shortfall: i32,
}

/// For a shortfall, a doubt is so many points greater; and it counts from and up to so many 64ths of one.
const LEAST_DOUBT: i32 = 128;
const LEAST_SHORTFALL: i32 = -136;
const MOST_SHORTFALL: i32 = 170;

const NO_SLACK: Slack =
    Slack { deepest: 0, points: 0, points_per_ply: 0, doubts: 0, doubts_per_ply: 0 };

/// Stored findings rest on these, so they never change.
const FIRST: Margins = Margins {
    futile: Slack { deepest: 8, points: 35, points_per_ply: 25, ..NO_SLACK },
    hopeless: NO_SLACK,
    reach: 105,
    reach_per_ply: 65,
    principal_reach: 160,
    merit: 220,
    killer: 0,
    counter: 0,
    stretch: 0,
    wall: 0,
    gap_per_ply: 80,
    lateness: 16,
    ground: 28,
    principal: 64,
    shortfall: 0,
};

const SECOND: Margins = Margins {
    futile: Slack { deepest: 30, points: 16, points_per_ply: 18, doubts: 21, doubts_per_ply: 11 },
    hopeless: Slack { deepest: 30, points: 33, points_per_ply: 33, doubts: 27, doubts_per_ply: 16 },
    reach: 78,
    reach_per_ply: 38,
    principal_reach: 116,
    merit: 220,
    killer: 66,
    counter: 80,
    stretch: 100,
    wall: 40,
    gap_per_ply: 94,
    lateness: 14,
    ground: 26,
    principal: 45,
    shortfall: 44,
};

impl Slack {
    /// In points.
    #[inline(always)]
    pub(super) fn at(&self, depth: i32, doubt: i32) -> Option<i32> {
        let doubts = self.doubts + self.doubts_per_ply * depth;
        (depth <= self.deepest)
            .then(|| self.points + self.points_per_ply * depth + doubt * doubts / 64)
    }
}

impl Margins {
    pub(super) fn of(network: &Network) -> Margins {
        match network.shape() {
            Shape::First => FIRST,
            Shape::Second => SECOND,
        }
    }

    #[inline(always)]
    pub(super) fn reach(&self, Outlook { depth, is_principal }: Outlook) -> i32 {
        self.reach + self.reach_per_ply * depth + self.principal_reach * i32::from(is_principal)
    }

    /// What is added to the gap of a move, if the position after it is judged so for the opponent.
    #[inline(always)]
    pub(super) fn shortfall_of(&self, reply: Judgement, alpha: i32) -> i32 {
        let doubts = 64 * (alpha + reply.score) / (reply.doubt + LEAST_DOUBT);
        self.shortfall * doubts.clamp(LEAST_SHORTFALL, MOST_SHORTFALL) / 64
    }

    #[inline(always)]
    pub(super) fn reduction(
        &self,
        Outlook { depth, is_principal }: Outlook,
        tried: u32,
        gap: i32,
        ground: i32,
    ) -> i32 {
        if depth < 2 || tried == 0 {
            return 0;
        }
        let late =
            self.lateness * (log2_in_quarters(depth as u32) * log2_in_quarters(tried + 1)) / 16;
        let gap = gap + late
            - self.ground * ground.clamp(0, 4)
            - self.principal * i32::from(is_principal);
        (gap / self.gap_per_ply).clamp(0, depth - 1)
    }
}

#[inline(always)]
fn log2_in_quarters(number: u32) -> i32 {
    let whole = number.ilog2();
    (4 * whole + (number << 2 >> whole) % 4) as i32
}
