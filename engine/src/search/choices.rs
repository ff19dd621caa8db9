//! Which moves a node searches, in what order, and how deeply.

use arrayvec::ArrayVec;
use qfarm_rules::{Move, MoveSet, Position};

use crate::grid::{Slots, code};
use crate::terrain::Terrain;

/// From these depths on, a node searches the walls of the corridor, and then all others.
const CORRIDOR_DEPTH: i32 = 3;
const FULL_WIDTH_DEPTH: i32 = 9;
/// A node on the principal variation does so this much sooner.
const PRINCIPAL_BONUS: i32 = 3;
const MOST_MERIT: i32 = 1 << 14;

/// What a move does for the routes. The order is that of the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// A step along a shortest route, or a jump.
    Advance,
    /// A wall across one of the opponent's shortest routes.
    Cut,
    /// Any other step; a wall across a near-shortest route of the opponent; or one that is in the
    /// way of a wall across the mover's own.
    Corridor,
    Far,
}

/// How often each player's moves have lately refuted something.
pub(super) struct Merits([[i16; 256]; 2]);

impl Merits {
    pub(super) const NONE: Merits = Merits([[0; 256]; 2]);

    #[inline(always)]
    fn of(&self, position: &Position, mv: Move) -> i16 {
        self.0[position.turn() as usize][code(mv)]
    }

    /// From `-most` to `most`.
    #[inline(always)]
    pub(super) fn scaled(&self, position: &Position, mv: Move, most: i32) -> i32 {
        i32::from(self.of(position, mv)) * most / MOST_MERIT
    }

    /// Old merit fades as new comes in, so that it stays within bounds.
    #[inline(always)]
    pub(super) fn add(&mut self, position: &Position, mv: Move, bonus: i32) {
        let merit = &mut self.0[position.turn() as usize][code(mv)];
        *merit += (bonus - i32::from(*merit) * bonus.abs() / MOST_MERIT) as i16;
    }
}

/// Whether a move from a table is legal, but for cutting a pawn off.
#[inline(always)]
pub(super) fn playable(position: &Position, terrain: &Terrain, mv: Move) -> bool {
    match mv {
        Move::Pawn(cell) => position.pawn_moves().contains(cell),
        Move::Wall(wall) => {
            position.walls_in_hand(position.turn()) > 0 && terrain.free.contains(wall)
        }
    }
}

/// The moves of a node, made a class at a time. A wall may yet turn out to cut a pawn off.
pub(super) struct Choices {
    /// Tried before all others, and then left out.
    first: Option<Move>,
    first_is_due: bool,
    widest: Class,
    next_class: Option<Class>,
    class: Class,
    moves: ArrayVec<(Move, i16), { MoveSet::MAX_LEN }>,
    /// The walls that no class has had yet.
    walls: Slots,
    merges_idle_walls: bool,
}

impl Choices {
    /// Every move.
    #[inline(always)]
    pub(super) fn all(position: &Position, terrain: &Terrain, first: Option<Move>) -> Choices {
        let walls = if position.walls_in_hand(position.turn()) > 0 {
            terrain.free
        } else {
            Slots::default()
        };
        Choices {
            first: first.filter(|&mv| playable(position, terrain, mv)),
            first_is_due: true,
            widest: Class::Far,
            next_class: Some(Class::Advance),
            class: Class::Advance,
            moves: ArrayVec::new(),
            walls,
            merges_idle_walls: false,
        }
    }

    /// Leaves out the walls that are too far from the routes for a search of `depth`, but for one
    /// as a waiting move: zugzwang is real.
    #[inline(always)]
    pub(super) fn narrow(&mut self, depth: i32, is_principal: bool) {
        self.merges_idle_walls = true;
        self.widest = match depth + if is_principal { PRINCIPAL_BONUS } else { 0 } {
            FULL_WIDTH_DEPTH.. => Class::Far,
            CORRIDOR_DEPTH.. => Class::Corridor,
            _ => Class::Cut,
        };
    }

    #[inline(always)]
    pub(super) fn next(
        &mut self,
        position: &Position,
        terrain: &Terrain,
        merits: &Merits,
    ) -> Option<(Move, Class)> {
        if std::mem::take(&mut self.first_is_due)
            && let Some(first) = self.first
        {
            return Some((first, Class::Advance));
        }
        while self.moves.is_empty() {
            self.class = self.next_class?;
            self.fill(position, terrain, merits);
        }
        let mut best = 0;
        for at in 1..self.moves.len() {
            if self.moves[at].1 > self.moves[best].1 {
                best = at;
            }
        }
        Some((self.moves.swap_remove(best).0, self.class))
    }

    #[inline(always)]
    fn fill(&mut self, position: &Position, terrain: &Terrain, merits: &Merits) {
        let (mover, class) = (position.turn(), self.class);
        let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[mover.opponent()].cells);
        let (walls, next_class) = match class {
            Class::Advance => (Slots::default(), Some(Class::Cut)),
            Class::Cut => (terrain.across(theirs), Some(Class::Corridor)),
            Class::Corridor if self.widest == Class::Cut => (Slots::default(), None),
            Class::Corridor => {
                let threats = terrain.across(own) & terrain.anchored();
                (terrain.across(terrain.spread(theirs)) | threats.clashes(), Some(Class::Far))
            }
            Class::Far => (self.far_walls(position, terrain), None),
        };
        let walls = walls & self.walls;
        (self.walls, self.next_class) = (self.walls - walls, next_class);
        let mut add = |mv: Move| {
            if Some(mv) != self.first {
                self.moves.push((mv, merits.of(position, mv)));
            }
        };
        if matches!(class, Class::Advance | Class::Corridor) {
            for cell in position.pawn_moves() {
                let advances = own >> cell.index() & 1 == 1
                    || position.pawn(mover).direction_to(cell).is_none();
                if advances == (class == Class::Advance) {
                    add(Move::Pawn(cell));
                }
            }
        }
        walls.for_each(|wall| add(Move::Wall(wall)));
    }

    #[inline(always)]
    fn far_walls(&self, position: &Position, terrain: &Terrain) -> Slots {
        if !self.merges_idle_walls || self.walls.is_empty() {
            return self.walls;
        }
        let left_out = match self.widest {
            Class::Far => terrain.idle(position) & self.walls,
            _ => self.walls,
        };
        // A wall that crosses no shortest route is legal, and changes nothing at once.
        let mut harmless = left_out - terrain.across(terrain.routes[position.turn()].cells);
        (self.walls - left_out) | harmless.next().map(Slots::of).unwrap_or_default()
    }
}

/// By how many plies less the move is searched at first, if so many were `tried` before it.
#[inline(always)]
pub(super) fn reduction(
    depth: i32,
    tried: u32,
    class: Class,
    ground: i32,
    is_principal: bool,
) -> i32 {
    if depth < 2 || tried == 0 || class == Class::Advance {
        return 0;
    }
    let late = ((depth as u32).ilog2() * (tried + 1).ilog2()).div_ceil(3) as i32;
    let idle = i32::from(ground <= 0) + i32::from(class == Class::Far);
    (late + idle - i32::from(ground >= 2) - i32::from(is_principal)).clamp(0, depth - 1)
}
