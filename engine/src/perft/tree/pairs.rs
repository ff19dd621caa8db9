//! Counting the pairs and the triples of walls that may be placed one after another.

use arrayvec::ArrayVec;
use fearless_simd::Simd;
use qfarm_rules::WallSet;

use super::cuts::Cuts;
use super::lanes::FILE_A;

/// The pairs of walls that are legal alone, do not clash, and together cut a pawn off.
#[derive(Default)]
pub(super) struct CuttingPairs {
    /// A wall and its partners. Each pair is listed once.
    listed: ArrayVec<(WallSet, WallSet), 128>,
}

impl CuttingPairs {
    /// Lists those of the position that `cuts` describes, which is left with no suspects.
    #[inline(always)]
    pub(super) fn take_from<S: Simd>(&mut self, cuts: &mut Cuts<S>) {
        let mut unlisted = cuts.legal();
        for wall in cuts.take_suspects() {
            let alone = WallSet::of(wall);
            let partners = (cuts.partners(wall) & unlisted) - alone.clashes();
            if !partners.is_empty() {
                self.listed.push((alone, partners));
            }
            unlisted = unlisted - alone;
        }
    }

    /// At least one wall of every pair.
    #[inline(always)]
    pub(super) fn suspects(&self) -> WallSet {
        self.listed.iter().fold(WallSet::EMPTY, |walls, &(wall, _)| walls | wall)
    }

    /// The ways to place one of the legal walls `firsts`, and then one of the legal `seconds`.
    #[inline(always)]
    pub(super) fn legal_orders(&self, firsts: WallSet, seconds: WallSet) -> usize {
        let mut cutting = 0;
        for &(wall, partners) in &self.listed {
            cutting += orders_with(wall, partners, firsts, seconds);
        }
        compatible_orders(firsts, seconds) - cutting
    }

    /// The same in a later position, whose suspects hold a wall of each pair that has changed.
    #[inline(always)]
    pub(super) fn legal_orders_in<S: Simd>(
        &self,
        later: &Cuts<S>,
        firsts: WallSet,
        seconds: WallSet,
    ) -> usize {
        let mut rest = (firsts | seconds) & later.legal();
        let mut orders = 0;
        for wall in later.suspects() & rest {
            let alone = WallSet::of(wall);
            rest = rest - alone;
            let others = rest - alone.clashes() - later.partners(wall);
            orders += orders_with(alone, others, firsts, seconds);
        }
        orders + self.legal_orders(firsts & rest, seconds & rest)
    }
}

/// The ways to place `wall` and one of `others`, with one of `firsts` before one of `seconds`.
#[inline(always)]
fn orders_with(wall: WallSet, others: WallSet, firsts: WallSet, seconds: WallSet) -> usize {
    usize::from(!(wall & firsts).is_empty()) * (others & seconds).len()
        + usize::from(!(wall & seconds).is_empty()) * (others & firsts).len()
}

/// The slots whose neighbour on one side is among `walls`, for each of the three ways to clash.
#[inline(always)]
fn clashing(WallSet { horizontal, vertical }: WallSet) -> [WallSet; 3] {
    [
        WallSet { horizontal: horizontal << 1 & !FILE_A, vertical: vertical << 8 },
        WallSet { horizontal: (horizontal & !FILE_A) >> 1, vertical: vertical >> 8 },
        WallSet { horizontal: vertical, vertical: horizontal },
    ]
}

/// The ways to place one of `firsts` and then one of `seconds` that neither overlaps nor crosses it.
#[inline(always)]
fn compatible_orders(firsts: WallSet, seconds: WallSet) -> usize {
    let [before, after, across] = clashing(firsts);
    let clashes = (before & seconds).len() + (after & seconds).len() + (across & seconds).len();
    firsts.len() * seconds.len() - (firsts & seconds).len() - clashes
}

/// The ways to place three of `walls` that do not clash, the last of which is one of `lasts`.
#[inline(always)]
pub(super) fn compatible_orders_of_three(walls: WallSet, lasts: WallSet) -> usize {
    if !(walls - lasts).is_empty() {
        let mut orders = 0;
        for last in walls & lasts {
            let others = walls - WallSet::of(last).clashes();
            orders += compatible_orders(others, others);
        }
        return orders;
    }
    // No three walls all clash, so a triple that is taken away twice is a wall and two neighbours.
    let [before, after, across] = clashing(walls).map(|clashing| clashing & walls);
    let clashes = before.len() + after.len() + across.len();
    let forks = (before & after).len() + (before & across).len() + (after & across).len();
    let n = walls.len();
    let others = n.saturating_sub(2);
    n * n.saturating_sub(1) * others + 6 * forks - 3 * clashes * others
}
