//! Counting the sets of walls that cut a pawn off.
//!
//! Such a set holds a wall that crosses the pawn's route. Take those walls in any order: the sets
//! fall into classes by the first one that they hold, and each class is the same question with that
//! wall placed and the earlier ones forbidden. Once the pawn is cut off, the remaining walls are any
//! compatible set.
//!
//! A set's *measure* is what it adds to the count: a base, and one for each marked wall that it holds.
//! That is 1 in a plain count, and otherwise how many of its walls may have been the line's last move.
//!
//! Below the first wall, each lane of a vector works on a class of its own.

use fearless_simd::Simd;
use qfarm_rules::WallSet;

use super::branches::{Branches, Order, groups};
use super::compatible::{compatible, marks_in_compatible};
use super::reach::{narrow, narrow_each};
use super::siege::Siege;
use super::slots::{Singles, Walls, by_axis};
use super::word::{Lanes, MOST_LANES, Word};
use crate::Control;

#[derive(Clone, Copy)]
pub(super) struct Counter<'c, S: Simd> {
    pub(super) simd: S,
    pub(super) order: Order,
    /// All walls of one axis, or none.
    pub(super) marked: WallSet,
    /// Once it is cancelled, counts are wrong.
    pub(super) control: &'c Control,
}

/// The compatible sets of `k` of the `free` walls.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) free: WallSet,
    pub(super) k: u32,
    /// What a set measures without its marked walls.
    pub(super) base: u64,
}

/// In each lane, the sets of `free` walls that cut off `target` and not `spared`.
struct Class<'s, W> {
    target: &'s Siege<W>,
    spared: Option<&'s Siege<W>>,
    free: Walls<W>,
    base: W,
}

/// Classes that wait for the lanes to fill: which lane each comes from, the wall that it places,
/// and the slots that are then free.
struct Waiting {
    count: usize,
    parents: [u64; MOST_LANES],
    walls: Walls<[u64; MOST_LANES]>,
    free: Walls<[u64; MOST_LANES]>,
}

impl Waiting {
    const NONE: Waiting = {
        let none = Walls { horizontal: [0; MOST_LANES], vertical: [0; MOST_LANES] };
        Waiting { count: 0, parents: [0; MOST_LANES], walls: none, free: none }
    };

    #[inline(always)]
    fn push(&mut self, parent: usize, wall: WallSet, free: WallSet) {
        let at = self.count % MOST_LANES;
        self.parents[at] = parent as u64;
        (self.walls.horizontal[at], self.walls.vertical[at]) = (wall.horizontal, wall.vertical);
        (self.free.horizontal[at], self.free.vertical[at]) = (free.horizontal, free.vertical);
        self.count += 1;
    }
}

impl<S: Simd> Counter<'_, S> {
    /// The measure of all sets of a choice.
    #[inline(always)]
    pub(super) fn all(&self, Choice { free, k, base }: Choice) -> u128 {
        let marks =
            if self.marked.is_empty() { 0 } else { marks_in_compatible(self.marked, free, k) };
        u128::from(base) * compatible(free, k) + marks
    }

    /// The measure of those that cut off `target` and not `spared`, which is `None` if it is out of
    /// danger. Both are left narrowed to this choice.
    #[inline(always)]
    pub(super) fn cutting(
        &self,
        target: &mut Siege,
        mut spared: Option<&mut Siege>,
        Choice { free, k, base }: Choice,
    ) -> u128 {
        let free = free - spared.as_ref().map_or(WallSet::EMPTY, |spared| spared.sealing.into());
        if k <= 1 {
            let free = (target.sealing & free).into();
            return if k == 0 { 0 } else { self.all(Choice { free, k, base }) };
        }
        target.threats = (target.threats & free) - target.sealing;
        narrow(self.simd, target, k);
        if k == 2 {
            let class = Class { target, spared: spared.as_deref(), free: free.into(), base };
            return self.pairs(&class).into();
        }
        if (target.threats | target.sealing & free).is_empty() {
            return 0;
        }
        if let Some(spared) = &mut spared {
            spared.threats = spared.threats & free;
            narrow(self.simd, spared, k);
        }
        let spared = spared.as_deref().filter(|spared| !spared.threats.is_empty());
        self.enter_lanes(&Class { target, spared, free: free.into(), base }, k)
    }

    #[inline(never)]
    fn enter_lanes(&self, class: &Class<'_, u64>, k: u32) -> u128 {
        self.simd.vectorize(
            #[inline(always)]
            || {
                let first = Lanes::load(self.simd, &[u64::MAX, 0, 0, 0, 0, 0, 0, 0]);
                let in_first = inlined(
                    #[inline(always)]
                    |bits: u64| first & bits,
                );
                let mut target = Siege::blank(in_first(0));
                let mut spared = Siege::blank(in_first(0));
                target.set_to(class.target, in_first);
                if let Some(alone) = class.spared {
                    spared.set_to(alone, in_first);
                }
                let class = Class {
                    target: &target,
                    spared: class.spared.and(Some(&spared)),
                    free: by_axis!(|axis| in_first(axis.of(class.free))),
                    base: in_first(class.base),
                };
                self.branch(&class, k)
            },
        )
    }

    /// For a `k` of three or more, and a target that is narrowed.
    #[inline(always)]
    fn branch(&self, class: &Class<'_, Lanes<S>>, k: u32) -> u128 {
        let &Class { target, spared, free, base } = class;
        let mut waiting = Waiting::NONE;
        let sealing = target.sealing & free;
        let mut sets = 0;
        if !sealing.is_empty() {
            sets = self.sealed(class, k);
        }
        let (free, groups) = (free - sealing, groups(target, self.order));
        let mut busy = target.across_route().centres().in_use();
        while busy != 0 {
            let lane = busy.trailing_zeros() as usize;
            busy &= busy - 1;
            let mut free = in_lane(&free, lane);
            let groups = groups.each_ref().map(|group| in_lane(group, lane));
            for first in Branches::new(groups, target.player) {
                free = free - first;
                waiting.push(lane, first, free);
                if waiting.count == Lanes::<S>::COUNT {
                    sets += self.descend(target, spared, base, &mut waiting, k - 1);
                }
            }
        }
        if waiting.count > 0 {
            sets += self.descend(target, spared, base, &mut waiting, k - 1);
        }
        sets
    }

    /// The sets that hold a wall that cuts the target off alone.
    #[inline(always)]
    fn sealed(&self, class: &Class<'_, Lanes<S>>, k: u32) -> u128 {
        let mut waiting = Waiting::NONE;
        let sealing = class.target.sealing & class.free;
        let (mut all, mut cutting_both) = (0, 0);
        let mut busy = sealing.centres().in_use();
        while busy != 0 {
            let lane = busy.trailing_zeros() as usize;
            busy &= busy - 1;
            let mut free = in_lane(&class.free, lane);
            for first in Singles::of(in_lane(&sealing, lane)) {
                free = free - first;
                let base = class.base.lane(lane) + (first & self.marked).len() as u64;
                all += self.all(Choice { free: free - first.clashes(), k: k - 1, base });
                let Some(spared) = class.spared else { continue };
                waiting.push(lane, first, free);
                if waiting.count == Lanes::<S>::COUNT {
                    cutting_both += self.descend(spared, None, class.base, &mut waiting, k - 1);
                }
            }
        }
        if let Some(spared) = class.spared.filter(|_| waiting.count > 0) {
            cutting_both += self.descend(spared, None, class.base, &mut waiting, k - 1);
        }
        all - cutting_both
    }

    /// Counts the classes that are `waiting`, which have `k` walls to go, and leaves none.
    #[inline(never)]
    fn descend(
        &self,
        parent_target: &Siege<Lanes<S>>,
        parent_spared: Option<&Siege<Lanes<S>>>,
        base: Lanes<S>,
        waiting: &mut Waiting,
        k: u32,
    ) -> u128 {
        // Recursion cannot be inlined, so each level turns the vector instructions on anew.
        self.simd.vectorize(
            #[inline(always)]
            || {
                let simd = self.simd;
                let count = Lanes::splat(simd, std::mem::take(&mut waiting.count) as u64);
                if k > 3 && !self.control.proceed() {
                    return 0;
                }
                let is_used = count.exceeds(Lanes::load(simd, &[0, 1, 2, 3, 4, 5, 6, 7]));
                let parents = Lanes::load(simd, &waiting.parents).as_shuffle();
                let of_parent = inlined(
                    #[inline(always)]
                    |lanes: Lanes<S>| lanes.shuffled(parents),
                );
                let wall = by_axis!(|axis| Lanes::load(simd, &axis.of(waiting.walls)) & is_used);
                let free = by_axis!(|axis| Lanes::load(simd, &axis.of(waiting.free)) & is_used);
                let mut free = free - wall.clashes();
                let base = of_parent(base) + ((wall & self.marked).centres().any() & 1);

                let mut spared = Siege::blank(is_used.filled(0));
                if let Some(parent) = parent_spared {
                    spared.set_to(parent, of_parent);
                    spared.place(wall);
                    free = free - spared.sealing;
                }
                let spared = parent_spared.and(Some(&spared));
                let mut target = Siege::blank(is_used.filled(0));
                target.set_to(parent_target, of_parent);
                target.place(wall);
                target.threats = (target.threats & free) - target.sealing;
                if k == 2 {
                    narrow_each(&mut target, 2);
                    return self.pairs(&Class { target: &target, spared, free, base }).into();
                }
                narrow_each(&mut target, k);
                self.branch(&Class { target: &target, spared, free, base }, k)
            },
        )
    }

    /// The last wall needs no branch: it is any that seals the pawn in after the other.
    #[inline(always)]
    fn pairs<W: Word>(&self, class: &Class<'_, W>) -> u64 {
        let &Class { target, spared, mut free, base } = class;
        let (mut sets, mut marks) = (base.filled(0), base.filled(0));
        let mut firsts = target.sealing & free | target.across_route();
        while !firsts.is_empty() {
            let first = firsts.first();
            (firsts, free) = (firsts - first, free - first);
            let is_sealing = (first & target.sealing).centres().any();
            let sealing = target.sealing_after(first) | Walls::on(is_sealing);
            let mut seconds = sealing & (free - first.clashes());
            if let Some(spared) = spared {
                seconds = seconds - spared.sealing_after(first);
            }
            sets = sets + seconds.size();
            if !self.marked.is_empty() {
                let is_marked = (first & self.marked).centres().any();
                marks = marks + (seconds & self.marked).size() + (seconds.size() & is_marked);
            }
        }
        sets.dot(base) + marks.dot(base.filled(1))
    }
}

#[inline(always)]
fn in_lane<S: Simd>(walls: &Walls<Lanes<S>>, lane: usize) -> WallSet {
    WallSet { horizontal: walls.horizontal.lane(lane), vertical: walls.vertical.lane(lane) }
}

/// A closure can only be marked as an argument.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}
