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

use arrayvec::ArrayVec;
use qfarm_rules::{Board, Player, Square, WallSet};

use super::slots::{FILE_A, RANK_1, Singles, Walls, by_axis};
use super::word::Word;

/// Every island holds two points or more.
const MOST_ISLANDS: usize = 32;

/// Something that is true of the low halves of some slots, and of the high halves of some.
#[derive(Clone, Copy)]
pub(super) struct Halves<Set> {
    pub(super) low: Set,
    pub(super) high: Set,
}

/// The walls as they bear on one pawn, which still has a route. With lanes, each has its own walls.
#[derive(Clone)]
pub(super) struct Siege<W = u64> {
    pub(super) player: Player,
    /// The halves that end on the mainland's rim.
    pub(super) rim: Halves<WallSet>,
    /// The halves that the route crosses.
    pub(super) route: Halves<Walls<W>>,
    /// The points of the mainland.
    pub(super) mainland: W,
    /// Every wall that may yet be part of a cut. Any other is ignored when it is placed.
    pub(super) threats: Walls<W>,
    /// Every wall that may yet be part of a cut whose loop does not run through the mainland.
    pub(super) rings: Walls<W>,
    /// Among the free slots, the walls that would each cut the pawn off.
    pub(super) sealing: Walls<W>,
    /// The points of each. A lane with fewer islands than another has none in some places.
    islands: ArrayVec<W, { MOST_ISLANDS + 1 }>,
}

/// The group that a new wall would belong to, and the route round it.
struct Junction<W> {
    group: W,
    is_mainland: W,
    route: Halves<Walls<W>>,
}

impl Siege {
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
            Walls { horizontal: file & ahead, vertical: 0 } & slots
        };
        let route =
            Halves { low: ahead_on(Some(pawn.file())), high: ahead_on(pawn.file().checked_sub(1)) };
        let threats = slots.into();
        let mut siege = Siege { player, rim, route, threats, rings: threats, ..Siege::blank(0) };
        siege.sealing = siege.sealing_at(&Junction { group: 0, is_mainland: u64::MAX, route });
        siege.with_all(walls)
    }

    /// The siege with `walls` placed, unless they cut the pawn off.
    #[inline(always)]
    pub(super) fn with_all(&self, walls: WallSet) -> Option<Siege> {
        let mut siege = self.clone();
        for wall in Singles::of(self.threats & walls) {
            if !(siege.sealing & wall).is_empty() {
                return None;
            }
            siege.place(wall.into());
        }
        Some(siege)
    }
}

impl<W: Word> Siege<W> {
    /// Room for [`Siege::set_to`] to write to, given a word with no bit.
    #[inline(always)]
    pub(super) fn blank(zero: W) -> Self {
        let none = Walls::on(zero);
        Siege {
            player: Player::One,
            rim: Halves { low: WallSet::EMPTY, high: WallSet::EMPTY },
            route: Halves { low: none, high: none },
            mainland: zero,
            threats: none,
            rings: none,
            sealing: none,
            islands: ArrayVec::new(),
        }
    }

    /// Becomes `other`, with each of its words passed through `convert`.
    #[inline(always)]
    pub(super) fn set_to<V: Word>(&mut self, other: &Siege<V>, convert: impl Fn(V) -> W) {
        (self.player, self.rim) = (other.player, other.rim);
        self.route.low = by_axis!(|axis| convert(axis.of(other.route.low)));
        self.route.high = by_axis!(|axis| convert(axis.of(other.route.high)));
        self.mainland = convert(other.mainland);
        self.threats = by_axis!(|axis| convert(axis.of(other.threats)));
        self.rings = by_axis!(|axis| convert(axis.of(other.rings)));
        self.sealing = by_axis!(|axis| convert(axis.of(other.sealing)));
        self.islands.clear();
        for &island in &other.islands {
            self.islands.push(convert(island));
        }
    }

    #[inline(always)]
    pub(super) fn islands(&self) -> &[W] {
        &self.islands
    }

    /// The points of all groups.
    #[inline(always)]
    pub(super) fn taken(&self) -> W {
        let mut taken = self.mainland;
        for &island in &self.islands {
            taken = taken | island;
        }
        taken
    }

    /// Every cut holds one of these walls.
    #[inline(always)]
    pub(super) fn across_route(&self) -> Walls<W> {
        (self.route.low | self.route.high) & self.threats
    }

    /// The walls that would touch a group at one point or more, and those at two or more.
    #[inline(always)]
    pub(super) fn touching(&self) -> (Walls<W>, Walls<W>) {
        let points = self.taken();
        let low = by_axis!(|axis| axis.up(points) | points.filled(axis.of(self.rim.low)));
        let high = by_axis!(|axis| axis.down(points) | points.filled(axis.of(self.rim.high)));
        let centre = Walls::on(points);
        (low | centre | high, low & high | centre & (low | high))
    }

    /// Narrows the threats, and forgets the islands that none of them touches.
    #[inline(always)]
    pub(super) fn keep_threats(&mut self, threats: Walls<W>) {
        self.threats = threats;
        let touched = threats.points();
        let mut count = 0;
        for at in 0..self.islands.len() {
            let island = self.islands[at];
            self.islands[count] = island & (island & touched).any();
            count += usize::from(!(island & touched).is_zero());
        }
        self.islands.truncate(count);
    }

    /// Places `wall`, which must not seal the pawn in.
    #[inline(always)]
    pub(super) fn place(&mut self, wall: Walls<W>) {
        let junction = self.junction(wall);
        self.sealing = self.sealing_at(&junction);
        self.route = junction.route;
        self.mainland = self.mainland | junction.group & junction.is_mainland;
        self.threats = self.threats - wall.clashes();
        // The new island takes the first place that is vacant in its lane.
        let mut unplaced = junction.group & !junction.is_mainland;
        for island in &mut self.islands {
            let apart = *island & !junction.group;
            *island = apart | unplaced & !apart.any();
            unplaced = unplaced & apart.any();
        }
        if !unplaced.is_zero() {
            self.islands.push(unplaced);
        }
    }

    /// What [`Siege::sealing`] would be with `wall` placed.
    #[inline(always)]
    pub(super) fn sealing_after(&self, wall: Walls<W>) -> Walls<W> {
        self.sealing_at(&self.junction(wall))
    }

    #[inline(always)]
    fn junction(&self, wall: Walls<W>) -> Junction<W> {
        let mut low = by_axis!(|axis| axis.down(axis.of(wall))).centres();
        let mut centre = wall.centres();
        let mut high = by_axis!(|axis| axis.up(axis.of(wall))).centres();
        for &island in self.islands() {
            low = low | island & (low & island).any();
            centre = centre | island & (centre & island).any();
            high = high | island & (high & island).any();
        }
        let joined = low | centre | high;
        let low_landed = ((wall & self.rim.low).centres() | low & self.mainland).any();
        let high_landed = ((wall & self.rim.high).centres() | high & self.mainland).any();
        let is_mainland = low_landed | high_landed | (centre & self.mainland).any();

        // The route may pass the ends beyond its crossings, or the rest of the new group. It cannot
        // pass the mainland, and otherwise takes the shorter way.
        let low_crossed = (wall & self.route.low).centres().any();
        let high_crossed = (wall & self.route.high).centres().any();
        let ends = low & low_crossed | high & high_crossed;
        let pass_rest = low_landed & low_crossed
            | high_landed & high_crossed
            | !is_mainland & (ends.size() << 1).exceeds(joined.size());
        let passed = ends ^ (joined & pass_rest);
        Junction {
            group: joined | self.mainland & is_mainland,
            is_mainland,
            route: Halves {
                low: by_axis!(|axis| axis.of(self.route.low) ^ passed ^ axis.up(passed)),
                high: by_axis!(|axis| axis.of(self.route.high) ^ passed ^ axis.down(passed)),
            },
        }
    }

    /// A wall newly seals if two of its points are in the group, with one crossing between them.
    #[inline(always)]
    fn sealing_at(&self, &Junction { group, is_mainland, route }: &Junction<W>) -> Walls<W> {
        let closing = by_axis!(|axis| {
            let low = axis.up(group) | is_mainland & axis.of::<u64>(self.rim.low);
            let high = axis.down(group) | is_mainland & axis.of::<u64>(self.rim.high);
            let (low_crossed, high_crossed) = (axis.of(route.low), axis.of(route.high));
            group & (low & low_crossed | high & high_crossed)
                | low & high & (low_crossed ^ high_crossed)
        });
        self.sealing | closing & self.threats
    }
}
