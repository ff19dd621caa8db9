//! Which walls, and which pairs of walls, would cut a pawn off. No route is searched.
//!
//! Give each pawn a *tether*: any curve from it to the edge behind its goal rank. A closed loop of
//! walls has the pawn on one side and the goal on the other exactly when the tether crosses it an
//! odd number of times. The pawn's three other edges, its *rim*, count as one long wall.
//!
//! Walls that touch form a *group*: the rim with all that is joined to it, or an *island*. The
//! tether is kept clear of every wall on the board, by leading it round the other side of a group
//! when a new wall lands on it. So a loop's parity depends only on the new walls in it, and:
//!
//! - one wall cuts if it touches a group twice, with one crossing in between;
//! - two walls cut if they link the same two groups (a bare point is a group too), one of them
//!   with an odd number of crossings and the other with an even number.
//!
//! Both tests are a few bit operations for all slots together.

use fearless_simd::prelude::*;
use qfarm_rules::{Direction, Move, Orientation, Player, Position, Square, Wall, WallSet};

use super::lanes::{
    FILE_A, LaneMask, Lanes, RANK_1, Touch, by_player, empty, farther, gather, nearer, only,
    spread, unless,
};

/// An island holds at least two of the 64 points. One more place is written before it is counted.
const ISLANDS: usize = 33;

/// The groups and tethers of one position whose game is not over.
pub(super) struct Cuts<S: Simd> {
    rim: Touch<S>,
    /// The points of each island, for each player whose rim it is not joined to.
    islands: [Lanes<S>; ISLANDS],
    island_count: usize,
    tether: Tether<S>,
    loops: Loops<S>,
    /// The slots that clash with no wall.
    free: WallSet,
    /// The free slots that cut no pawn off.
    legal: WallSet,
    /// At least one wall of every pair that is legal alone but cuts together.
    suspects: WallSet,
}

/// The slots whose near half, and whose far half, a tether crosses.
#[derive(Clone, Copy)]
struct Tether<S: Simd> {
    near: Lanes<S>,
    far: Lanes<S>,
}

/// The slots that would close a loop, by which of their halves are part of it.
#[derive(Clone, Copy)]
struct Loops<S: Simd> {
    near: Lanes<S>,
    far: Lanes<S>,
    both: Lanes<S>,
}

/// The slots that touch a group, by the parity of the crossings between it and their centre.
struct Links<S: Simd> {
    even: Lanes<S>,
    odd: Lanes<S>,
}

/// A new wall together with all that it touches.
struct Joined<S: Simd> {
    group: Touch<S>,
    /// Set for each player whose rim is not part of the group.
    afloat: LaneMask<S>,
    /// The tethers, led clear of the new wall.
    tether: Tether<S>,
}

impl<S: Simd> Cuts<S> {
    /// Room for [`Cuts::set_after`] to write to.
    #[inline(always)]
    pub(super) fn blank(simd: S) -> Self {
        let none = Lanes::splat(simd, 0);
        Cuts {
            rim: Touch { near: none, centre: none, far: none },
            islands: [none; ISLANDS],
            island_count: 0,
            tether: Tether { near: none, far: none },
            loops: Loops { near: none, far: none, both: none },
            free: WallSet::EMPTY,
            legal: WallSet::EMPTY,
            suspects: WallSet::EMPTY,
        }
    }

    #[inline(always)]
    pub(super) fn new(simd: S, position: &Position) -> Self {
        let board = position.board();
        let (last_file, last_rank) =
            (FILE_A << (board.width() - 2), RANK_1 << (8 * (board.height() - 2)));
        let mut cuts = Cuts::blank(simd);
        cuts.rim.near = [FILE_A, RANK_1, FILE_A, 0].simd_into(simd);
        cuts.rim.far = [last_file, 0, last_file, last_rank].simd_into(simd);
        cuts.free = board.wall_slots();
        // On the empty board each tether runs straight along its pawn's file.
        for (player, ahead) in [(Player::One, Direction::North), (Player::Two, Direction::South)] {
            let mut from = position.pawn(player);
            while let Some(to) = board.neighbour(from, ahead) {
                cuts.tether.extend(player, from, ahead);
                from = to;
            }
        }
        cuts.take_in(cuts.rim);
        let mut next = Cuts::blank(simd);
        for wall in position.walls() {
            next.set_after_wall(&cuts, wall);
            std::mem::swap(&mut cuts, &mut next);
        }
        cuts
    }

    /// The walls that a player who has one may place.
    #[inline(always)]
    pub(super) fn legal(&self) -> WallSet {
        self.legal
    }

    /// At least one wall of every pair that is legal alone but cuts together. Once they have been
    /// taken, it is one of every pair that has begun or ceased to.
    #[inline(always)]
    pub(super) fn suspects(&self) -> WallSet {
        self.suspects
    }

    /// Removes the suspects, and returns those that are legal.
    #[inline(always)]
    pub(super) fn take_suspects(&mut self) -> WallSet {
        std::mem::take(&mut self.suspects) & self.legal
    }

    /// Every set of walls that cuts a pawn off holds one of these.
    #[inline(always)]
    pub(super) fn across_tethers(&self) -> WallSet {
        gather(self.tether.near | self.tether.far)
    }

    /// The legal walls once the mover in `position` has gone to `to`.
    #[inline(always)]
    pub(super) fn legal_after_pawn(&self, position: &Position, to: Square) -> WallSet {
        self.free - self.loops.cutting(self.tether.follow(position, position.turn(), to))
    }

    /// Becomes what `parent`, which describes `position`, is after `mv`.
    #[inline(always)]
    pub(super) fn set_after(&mut self, parent: &Self, position: &Position, mv: Move) {
        match mv {
            Move::Wall(wall) => self.set_after_wall(parent, wall),
            Move::Pawn(to) => self.set_after_pawn(parent, position, position.turn(), to),
        }
    }

    #[inline(always)]
    pub(super) fn set_after_pawn(
        &mut self,
        parent: &Self,
        position: &Position,
        mover: Player,
        to: Square,
    ) {
        self.island_count = parent.island_count;
        self.islands[..parent.island_count].copy_from_slice(parent.islands());
        (self.rim, self.loops, self.free) = (parent.rim, parent.loops, parent.free);
        self.tether = parent.tether.follow(position, mover, to);
        self.legal = self.free - self.loops.cutting(self.tether);
        // A pair that has begun to cut has a wall on the stretch that the pawn covered.
        let covered =
            (self.tether.near ^ parent.tether.near) | (self.tether.far ^ parent.tether.far);
        self.suspects = parent.suspects | gather(covered);
    }

    #[inline(always)]
    pub(super) fn set_after_wall(&mut self, parent: &Self, wall: Wall) {
        let Joined { group, afloat, tether } = parent.join(wall);
        let mut count = 0;
        for &island in parent.islands() {
            self.islands[count] = island;
            count += usize::from(empty(island & group.centre).all_true());
        }
        self.islands[count] = unless(!afloat, group.centre);
        self.island_count = count + usize::from(afloat.any_true());
        self.rim = parent.rim | group.unless(afloat);
        (self.tether, self.loops, self.suspects) = (tether, parent.loops, parent.suspects);
        self.free = parent.free - WallSet::of(wall).clashes();
        self.take_in(group);
    }

    /// Updates all that follows from `group` having grown.
    #[inline(always)]
    fn take_in(&mut self, group: Touch<S>) {
        self.loops.add(group);
        self.legal = self.free - self.loops.cutting(self.tether);
        self.suspects |= self.odd_links_with_even_twin(group);
    }

    /// The legal walls that link `group` by an odd link to something that an even link reaches too.
    #[inline(always)]
    fn odd_links_with_even_twin(&self, group: Touch<S>) -> WallSet {
        let legal = spread(group.centre.token(), self.legal);
        let Links { even, odd } = self.tether.links(group);
        let (even, odd) = (even & legal, odd & legal);

        // The points that one wall reaches from the group, by either parity.
        let (near_odd, far_odd) = (odd ^ self.tether.near, odd ^ self.tether.far);
        let linked = even | odd;
        let reach_odd = by_player(odd | nearer(linked & near_odd) | farther(linked & far_odd));
        let reach_even = by_player(even | nearer(linked & !near_odd) | farther(linked & !far_odd));
        let mut twice = reach_odd & reach_even;
        for &island in self.islands() {
            twice |= unless(empty(island & reach_odd) | empty(island & reach_even), island);
        }
        let to_points =
            linked & (twice & odd | farther(twice) & near_odd | nearer(twice) & far_odd);

        // The rim's edges are no points, so it is tested by its slots.
        let rim = self.tether.links(self.rim);
        let even_to_rim = by_player(even & rim.even | odd & rim.odd);
        let to_rim = unless(empty(even_to_rim), even & rim.odd | odd & rim.even);
        gather(to_points | to_rim)
    }

    /// Drops the suspects that are in no cutting pair, to spare the positions below.
    #[inline(always)]
    pub(super) fn acquit(&mut self) {
        let mut unexamined = self.legal;
        for wall in self.take_suspects() {
            let alone = WallSet::of(wall);
            if !((self.partners(wall) & unexamined) - alone.clashes()).is_empty() {
                self.suspects |= alone;
            }
            unexamined = unexamined - alone;
        }
    }

    /// Of the legal walls that do not clash with `wall`, those that would cut a pawn off after it.
    #[inline(always)]
    pub(super) fn partners(&self, wall: Wall) -> WallSet {
        let Joined { group, tether, .. } = self.join(wall);
        let Links { even, odd } = tether.links(group);
        gather(even & odd)
    }

    /// Joins `wall`, which must be legal, to the groups at its three points.
    #[inline(always)]
    fn join(&self, wall: Wall) -> Joined<S> {
        let slot = Lanes::load_array_ref(self.rim.near.token(), &SLOTS[wall.index()]);
        let misses = |slots: Lanes<S>| empty(by_player(slots & slot));

        let (mut near, mut centre, mut far) =
            (by_player(nearer(slot)), by_player(slot), by_player(farther(slot)));
        let points = (near, centre, far);
        for &island in self.islands() {
            near |= unless(empty(island & points.0), island);
            centre |= unless(empty(island & points.1), island);
            far |= unless(empty(island & points.2), island);
        }
        let (near_afloat, far_afloat) = (misses(self.rim.near), misses(self.rim.far));
        let afloat = near_afloat & far_afloat & misses(self.rim.centre);

        // Where the tether crosses a half, lead it round the group at that end instead.
        let (near_clear, far_clear) = (misses(self.tether.near), misses(self.tether.far));
        let detour = Touch::of(unless(near_clear, near) | unless(far_clear, far))
            | self.rim.unless((near_clear | near_afloat) & (far_clear | far_afloat));
        Joined {
            group: Touch::of(near | centre | far) | self.rim.unless(afloat),
            afloat,
            tether: Tether {
                near: self.tether.near ^ detour.near ^ detour.centre,
                far: self.tether.far ^ detour.far ^ detour.centre,
            },
        }
    }

    #[inline(always)]
    fn islands(&self) -> &[Lanes<S>] {
        &self.islands[..self.island_count]
    }
}

impl<S: Simd> Tether<S> {
    /// The tethers once `mover` in `position` has stepped or jumped to `to`.
    #[inline(always)]
    fn follow(mut self, position: &Position, mover: Player, to: Square) -> Self {
        let (from, other) = (position.pawn(mover), position.pawn(mover.opponent()));
        if let Some(direction) = from.direction_to(to) {
            self.extend(mover, from, direction);
        } else if let (Some(up), Some(down)) = (from.direction_to(other), other.direction_to(to)) {
            self.extend(mover, from, up);
            self.extend(mover, other, down);
        }
        self
    }

    /// Adds the step from `from` in `direction` to `player`'s tether.
    #[inline(always)]
    fn extend(&mut self, player: Player, from: Square, direction: Direction) {
        // A step crosses the near half of the slot on its north or east side, and the far half of
        // the slot on its other side.
        let (lying, near_side) = match direction {
            Direction::North | Direction::South => (Orientation::Horizontal, Direction::East),
            Direction::East | Direction::West => (Orientation::Vertical, Direction::North),
        };
        let centres = |direction| {
            let walls = WallSet::blocking(from, direction);
            walls.horizontal | walls.vertical
        };
        let (crossed, near_side) = (centres(direction), centres(near_side));
        let simd = self.near.token();
        self.near ^= only(simd, player, lying, crossed & near_side);
        self.far ^= only(simd, player, lying, crossed & !near_side);
    }

    #[inline(always)]
    fn links(self, group: Touch<S>) -> Links<S> {
        Links {
            even: group.centre | group.near & !self.near | group.far & !self.far,
            odd: group.near & self.near | group.far & self.far,
        }
    }
}

impl<S: Simd> Loops<S> {
    #[inline(always)]
    fn add(&mut self, group: Touch<S>) {
        self.near |= group.near & group.centre;
        self.far |= group.far & group.centre;
        self.both |= group.near & group.far;
    }

    /// The slots whose loop a tether crosses once.
    #[inline(always)]
    fn cutting(self, tether: Tether<S>) -> WallSet {
        let Tether { near, far } = tether;
        gather(self.near & near | self.far & far | self.both & (near ^ far))
    }
}

/// Each wall's bit, in the lanes of its orientation.
static SLOTS: [[u64; 4]; 128] = {
    let mut slots = [[0; 4]; 128];
    let mut bit = 0;
    while bit < 64 {
        slots[bit] = [1 << bit, 0, 1 << bit, 0];
        slots[bit + 64] = [0, 1 << bit, 0, 1 << bit];
        bit += 1;
    }
    slots
};
