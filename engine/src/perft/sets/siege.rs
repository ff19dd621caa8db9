//! How near the walls are to cutting one pawn off.
//!
//! Walls that touch form *groups*. The *mainland* is the group that holds the board's rim, without
//! the side on which the pawn's goal lies; the other groups are *islands*. A *route* leads from the
//! pawn out through that side, and crosses no wall. A new wall cuts the pawn off exactly when it
//! closes a loop in one group and, in doing so, crosses the route an odd number of times.
//!
//! Only that parity matters, so a route is just the set of half walls that it crosses. When a wall
//! is placed across it, it is led round the group at one end, which toggles every half wall that
//! leaves that group.

use std::hint::select_unpredictable;

use qfarm_rules::{Board, Player, Square, WallSet};

use super::slots::{Axis, FILE_A, RANK_1, Singles, by_axis, points};

/// Every island holds two points or more.
const MOST_ISLANDS: usize = 32;

/// Something that is true of the low halves of some slots, and of the high halves of some.
#[derive(Clone, Copy)]
pub(super) struct Halves {
    pub(super) low: WallSet,
    pub(super) high: WallSet,
}

/// The walls as they bear on one pawn, which still has a route.
#[derive(Clone)]
pub(super) struct Siege {
    pub(super) player: Player,
    /// The halves that end on the mainland's rim.
    pub(super) rim: Halves,
    /// The halves that the route crosses.
    pub(super) route: Halves,
    /// The points of the mainland.
    pub(super) mainland: u64,
    /// Every wall that may yet be part of a cut. Any other is ignored when it is placed.
    pub(super) threats: WallSet,
    /// Among the free slots, the walls that would each cut the pawn off.
    pub(super) sealing: WallSet,
    island_count: usize,
    islands: [u64; MOST_ISLANDS],
}

/// The group that a new wall would belong to, and the route round it.
struct Junction {
    group: u64,
    is_mainland: bool,
    route: Halves,
}

impl Siege {
    /// Room for [`Siege::place`] to write to.
    pub(super) const BLANK: Siege = {
        let none = Halves { low: WallSet::EMPTY, high: WallSet::EMPTY };
        Siege {
            player: Player::One,
            rim: none,
            route: none,
            mainland: 0,
            threats: WallSet::EMPTY,
            sealing: WallSet::EMPTY,
            island_count: 0,
            islands: [0; MOST_ISLANDS],
        }
    };

    /// `None` if `walls` cut `player` off at `pawn`.
    pub(super) fn new(board: Board, walls: WallSet, player: Player, pawn: Square) -> Option<Siege> {
        let slots = board.wall_slots();
        let behind = u64::MAX.checked_shr(64 - 8 * u32::from(pawn.rank())).unwrap_or(0);
        let (ahead, home_low, home_high) = match player {
            Player::One => (!behind, RANK_1, 0),
            Player::Two => (behind, 0, RANK_1 << (8 * (board.height() - 2))),
        };
        let last_file = FILE_A << (board.width() - 2);
        let rim = Halves {
            low: WallSet { horizontal: FILE_A, vertical: home_low } & slots,
            high: WallSet { horizontal: last_file, vertical: home_high } & slots,
        };
        // With no wall yet, the route goes straight ahead.
        let ahead_on = |file: Option<u8>| {
            let file = file.filter(|&file| file < 8).map_or(0, |file| FILE_A << file);
            WallSet { horizontal: file & ahead, vertical: 0 } & slots
        };
        let route =
            Halves { low: ahead_on(Some(pawn.file())), high: ahead_on(pawn.file().checked_sub(1)) };
        let mut siege = Siege { player, rim, route, threats: slots, ..Siege::BLANK };
        siege.sealing = siege.sealing_at(&Junction { group: 0, is_mainland: true, route });
        siege.with_all(walls)
    }

    /// The siege with `walls` placed, unless they cut the pawn off.
    #[inline(always)]
    pub(super) fn with_all(&self, walls: WallSet) -> Option<Siege> {
        let mut siege = self.clone();
        for wall in Singles::of(walls & self.threats) {
            if siege.is_sealed_by(wall) {
                return None;
            }
            siege.clone().place(wall, &mut siege);
        }
        Some(siege)
    }

    #[inline(always)]
    pub(super) fn islands(&self) -> &[u64] {
        &self.islands[..self.island_count]
    }

    #[inline(always)]
    pub(super) fn is_sealed_by(&self, wall: WallSet) -> bool {
        !(self.sealing & wall).is_empty()
    }

    /// Every cut holds one of these walls.
    #[inline(always)]
    pub(super) fn across_route(&self) -> WallSet {
        (self.route.low | self.route.high) & self.threats
    }

    /// The walls that would touch a group at one point or more, and those at two or more.
    #[inline(always)]
    pub(super) fn touching(&self) -> (WallSet, WallSet) {
        let centre = self.islands().iter().fold(self.mainland, |taken, island| taken | island);
        let low = by_axis(|axis| axis.up(centre)) | self.rim.low;
        let high = by_axis(|axis| axis.down(centre)) | self.rim.high;
        let centre = by_axis(|_| centre);
        (low | centre | high, low & high | centre & (low | high))
    }

    /// Narrows the threats, and forgets the islands that none of them touches.
    #[inline(always)]
    pub(super) fn keep_threats(&mut self, threats: WallSet) {
        self.threats = threats;
        let (touched, count) = (points(threats), self.island_count);
        self.island_count = 0;
        for at in 0..count {
            let island = self.islands[at % MOST_ISLANDS];
            self.push_if(island & touched != 0, island);
        }
    }

    /// Without a branch, as none could be predicted.
    #[inline(always)]
    fn push_if(&mut self, wanted: bool, island: u64) {
        self.islands[self.island_count % MOST_ISLANDS] = island;
        self.island_count += usize::from(wanted);
    }

    /// Makes `after` this siege with `wall` placed, which must not seal the pawn in.
    #[inline(always)]
    pub(super) fn place(&self, wall: WallSet, after: &mut Siege) {
        let junction = self.junction(wall);
        (after.player, after.rim) = (self.player, self.rim);
        after.route = junction.route;
        after.mainland = if junction.is_mainland { junction.group } else { self.mainland };
        after.threats = self.threats - wall.clashes();
        after.sealing = self.sealing_at(&junction);
        after.island_count = 0;
        for &island in self.islands() {
            after.push_if(island & junction.group == 0, island);
        }
        after.push_if(!junction.is_mainland, junction.group);
    }

    /// What [`Siege::sealing`] would be with `wall` placed.
    #[inline(always)]
    pub(super) fn sealing_after(&self, wall: WallSet) -> WallSet {
        self.sealing_at(&self.junction(wall))
    }

    #[inline(always)]
    fn junction(&self, wall: WallSet) -> Junction {
        let is = |set: WallSet| !(set & wall).is_empty();
        let (h, v) = (Axis::Horizontal, Axis::Vertical);
        let mut low = h.down(wall.horizontal) | v.down(wall.vertical);
        let mut centre = wall.horizontal | wall.vertical;
        let mut high = h.up(wall.horizontal) | v.up(wall.vertical);
        for &island in self.islands() {
            let grow = |points: u64| select_unpredictable(points & island != 0, island, points);
            (low, centre, high) = (grow(low), grow(centre), grow(high));
        }
        let joined = low | centre | high;
        let low_landed = is(self.rim.low) | (low & self.mainland != 0);
        let high_landed = is(self.rim.high) | (high & self.mainland != 0);
        let is_mainland = low_landed | high_landed | (centre & self.mainland != 0);

        // The route may pass the ends beyond its crossings, or the rest of the new group. It cannot
        // pass the mainland, and otherwise takes the shorter way.
        let (low_crossed, high_crossed) = (is(self.route.low), is(self.route.high));
        let only_if = |wanted: bool, points: u64| select_unpredictable(wanted, points, 0);
        let ends = only_if(low_crossed, low) | only_if(high_crossed, high);
        let pass_rest = (low_landed & low_crossed)
            | (high_landed & high_crossed)
            | (!is_mainland & (ends.count_ones() * 2 > joined.count_ones()));
        let passed = ends ^ only_if(pass_rest, joined);
        Junction {
            group: joined | only_if(is_mainland, self.mainland),
            is_mainland,
            route: Halves {
                low: by_axis(|axis| axis.of(self.route.low) ^ passed ^ axis.up(passed)),
                high: by_axis(|axis| axis.of(self.route.high) ^ passed ^ axis.down(passed)),
            },
        }
    }

    /// A wall newly seals if two of its points are in the group, with one crossing between them.
    #[inline(always)]
    fn sealing_at(&self, &Junction { group, is_mainland, route }: &Junction) -> WallSet {
        let rim = select_unpredictable(is_mainland, u64::MAX, 0);
        let closing = by_axis(|axis| {
            let low = axis.up(group) | axis.of(self.rim.low) & rim;
            let high = axis.down(group) | axis.of(self.rim.high) & rim;
            let (low_crossed, high_crossed) = (axis.of(route.low), axis.of(route.high));
            group & (low & low_crossed | high & high_crossed)
                | low & high & (low_crossed ^ high_crossed)
        });
        self.sealing | closing & self.threats
    }
}
