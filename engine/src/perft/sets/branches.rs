//! The walls that the search for cuts branches on, and their order.

use fearless_simd::Simd;
use qfarm_rules::{Player, WallSet};

use super::reach::narrow;
use super::siege::Siege;
use super::slots::{Singles, Walls};
use super::word::Word;

/// In what order the walls across a route are taken. The counts are the same, and the branches not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// Walls that touch other walls or the rim twice, then once, and then the rest.
    First,
    /// Of those that touch anything, the axis that the first way takes last; then the other axis,
    /// and then the rest.
    Second,
}

/// The walls across the route of `target`, in groups that follow one another. Taking those that
/// touch something first halves the branches.
#[inline(always)]
pub(super) fn groups<W: Word>(target: &Siege<W>, order: Order) -> [Walls<W>; 3] {
    let across = target.across_route();
    let (once, twice) = target.touching();
    let none = target.mainland.filled(0);
    let foremost = match (order, target.player) {
        (Order::First, _) => twice,
        (Order::Second, Player::One) => Walls { horizontal: none, ..once },
        (Order::Second, Player::Two) => Walls { vertical: none, ..once },
    };
    [across & foremost, (across & once) - foremost, across - once]
}

/// Each wall of some [`groups`].
#[derive(Clone)]
pub(super) struct Branches {
    groups: [Singles; 3],
    /// The higher ranks come first, as they are nearer to Player 2.
    descending: bool,
}

impl Branches {
    #[inline(always)]
    pub(super) fn new(groups: [WallSet; 3], target: Player) -> Branches {
        Branches { groups: groups.map(Singles::of), descending: target == Player::Two }
    }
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

/// For plans: narrows the threats to `target` to those on a cut by two to `k` of the `free` walls.
/// Returns the walls that cut it off alone, and the branches for all other cuts.
pub(super) fn branches<S: Simd>(
    simd: S,
    target: &mut Siege,
    free: WallSet,
    k: u32,
) -> (WallSet, Branches) {
    let sealing = target.sealing & free;
    target.threats = (target.threats & free) - sealing;
    narrow(simd, target, k);
    let groups = groups(target, Order::First).map(WallSet::from);
    (sealing.into(), Branches::new(groups, target.player))
}
