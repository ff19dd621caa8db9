//! Counting the sets of walls that cut a pawn off.
//!
//! Such a set holds a wall that crosses the pawn's route. Take those walls in any order: the sets
//! fall into classes by the first one that they hold, and each class is the same question with that
//! wall placed and the earlier ones forbidden. Once the pawn is cut off, the remaining walls are any
//! compatible set.

use fearless_simd::Simd;
use qfarm_rules::{Player, WallSet};

use super::compatible::compatible;
use super::reach::{threats, threats_in_pairs};
use super::siege::Siege;
use super::slots::Singles;
use crate::Control;

/// In what order the walls across a route are taken. The counts are the same, and the branches not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// Walls that touch other walls or the rim come first, which halves the branches.
    TouchingFirst,
    /// Vertical walls, and then horizontal ones.
    ByAxis,
}

#[derive(Clone, Copy)]
pub(super) struct Counter<'c, S: Simd> {
    pub(super) simd: S,
    pub(super) order: Order,
    /// Once it is cancelled, counts are wrong.
    pub(super) control: &'c Control,
}

/// The walls that a search branches on, in order.
#[derive(Clone)]
pub(super) struct Branches {
    groups: [Singles; 3],
    /// The higher ranks come first, as they are nearer to Player 2.
    descending: bool,
}

impl Iterator for Branches {
    type Item = WallSet;

    #[inline(always)]
    fn next(&mut self) -> Option<WallSet> {
        let descending = self.descending;
        self.groups
            .iter_mut()
            .find_map(|group| if descending { group.next_back() } else { group.next() })
    }
}

/// Narrows the threats to `target` to those on a cut by two to `k` of the `free` walls. Returns the
/// walls that cut it off alone, and the branches for all other cuts.
#[inline(always)]
pub(super) fn branches<S: Simd>(
    simd: S,
    target: &mut Siege,
    free: WallSet,
    k: u32,
    order: Order,
) -> (WallSet, Branches) {
    let sealing = target.sealing & free;
    target.threats = (target.threats & free) - sealing;
    target.keep_threats(threats(simd, target, k));
    let across = target.across_route();
    let groups = match order {
        Order::TouchingFirst => {
            let (once, twice) = target.touching();
            [across & twice, (across & once) - twice, across - once]
        }
        Order::ByAxis => {
            [WallSet { horizontal: 0, ..across }, WallSet { vertical: 0, ..across }, WallSet::EMPTY]
        }
    };
    (
        sealing,
        Branches { groups: groups.map(Singles::of), descending: target.player == Player::Two },
    )
}

impl<S: Simd> Counter<'_, S> {
    /// The compatible `k`-sets of `free` walls that do not cut off `spared`. `None` is a pawn that
    /// is out of danger.
    #[inline(always)]
    pub(super) fn sparing(self, spared: Option<&mut Siege>, free: WallSet, k: u32) -> u128 {
        match spared {
            Some(spared) => compatible(free, k) - self.cutting(spared, None, free, k),
            None => compatible(free, k),
        }
    }

    /// The compatible `k`-sets of `free` walls that cut off `target` and not `spared`. Both sieges
    /// are left narrowed to these walls and this `k`.
    #[inline(always)]
    pub(super) fn cutting(
        self,
        target: &mut Siege,
        spared: Option<&mut Siege>,
        free: WallSet,
        k: u32,
    ) -> u128 {
        let free = free - spared.as_ref().map_or(WallSet::EMPTY, |spared| spared.sealing);
        match k {
            0 => 0,
            1 => (target.sealing & free).len() as u128,
            2 => self.pairs(target, spared.as_deref(), free) as u128,
            _ => self.branch(target, spared, free, k),
        }
    }

    /// The last wall needs no branch: it is any that seals the pawn in after the other.
    #[inline(never)]
    fn pairs(self, target: &mut Siege, spared: Option<&Siege>, mut free: WallSet) -> usize {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let sealing = target.sealing & free;
                target.threats = (target.threats & free) - sealing;
                target.threats = threats_in_pairs(self.simd, target);
                let mut sets = 0;
                for first in Singles::of(sealing) {
                    free = free - first;
                    sets += (free - barred_after(spared, first)).len();
                }
                for first in Singles::of(target.across_route()) {
                    free = free - first;
                    let seconds = target.sealing_after(first) & free;
                    sets += (seconds - barred_after(spared, first)).len();
                }
                sets
            },
        )
    }

    #[inline(never)]
    fn branch(
        self,
        target: &mut Siege,
        mut spared: Option<&mut Siege>,
        mut free: WallSet,
        k: u32,
    ) -> u128 {
        // Recursion cannot be inlined, so each level turns the vector instructions on anew.
        self.simd.vectorize(
            #[inline(always)]
            || {
                if k > 3 && !self.control.proceed() {
                    return 0;
                }
                if let Some(spared) = &mut spared {
                    spared.threats = spared.threats & free;
                    spared.keep_threats(threats(self.simd, spared, k));
                }
                let spared = spared.as_deref().filter(|spared| !spared.threats.is_empty());
                let (sealing, branches) = branches(self.simd, target, free, k, self.order);

                let mut sets = 0;
                let (mut next_target, mut next_spared) = (Siege::BLANK, Siege::BLANK);
                for first in Singles::of(sealing) {
                    free = free - first;
                    let spared = placed(spared, first, &mut next_spared);
                    sets += self.sparing(spared, free - first.clashes(), k - 1);
                }
                for first in branches {
                    free = free - first;
                    target.place(first, &mut next_target);
                    let spared = placed(spared, first, &mut next_spared);
                    sets += self.cutting(&mut next_target, spared, free - first.clashes(), k - 1);
                }
                sets
            },
        )
    }
}

#[inline(always)]
fn placed<'s>(siege: Option<&Siege>, wall: WallSet, after: &'s mut Siege) -> Option<&'s mut Siege> {
    siege?.place(wall, after);
    Some(after)
}

/// The walls that clash with `first`, or that would cut off `spared` together with it.
#[inline(always)]
fn barred_after(spared: Option<&Siege>, first: WallSet) -> WallSet {
    match spared {
        Some(spared) => first.clashes() | spared.sealing_after(first),
        None => first.clashes(),
    }
}
