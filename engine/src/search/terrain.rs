//! The board as the search sees it: open passages, and each pawn's shortest routes.
//!
//! Everything is a bit set of cells, `rank * 9 + file`. A passage has the bit of its southern or
//! western cell, and a wall that of the cell which names it.

use std::ops::{BitAnd, BitOr, Sub};

use qfarm_rules::{ByPlayer, Move, Orientation, Player, Position, Square, Wall};

const FILE_A: u128 = ((1 << 81) - 1) / ((1 << 9) - 1);

/// Room for the cells within 0, 1, 2… steps of a pawn.
pub(super) type Layers = [u128; 128];

#[inline(always)]
fn bit(cell: Square) -> u128 {
    1 << cell.index()
}

fn rectangle(files: u8, ranks: u8) -> u128 {
    ((1 << files) - 1) * (FILE_A >> (9 * (9 - ranks)))
}

/// A set of walls.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Slots {
    horizontal: u128,
    vertical: u128,
}

impl Slots {
    #[inline(always)]
    pub(super) fn of(wall: Wall) -> Slots {
        match wall.orientation() {
            Orientation::Horizontal => Slots { horizontal: bit(wall.square()), vertical: 0 },
            Orientation::Vertical => Slots { horizontal: 0, vertical: bit(wall.square()) },
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.horizontal | self.vertical == 0
    }

    #[inline(always)]
    pub(super) fn contains(self, wall: Wall) -> bool {
        !(self & Slots::of(wall)).is_empty()
    }

    /// These walls, and those that overlap or cross one. File i has no slot, so nothing wraps.
    #[inline(always)]
    pub(super) fn clashes(self) -> Slots {
        let Slots { horizontal, vertical } = self;
        let centres = horizontal | vertical;
        Slots {
            horizontal: centres | horizontal << 1 | horizontal >> 1,
            vertical: centres | vertical << 9 | vertical >> 9,
        }
    }
}

impl Iterator for Slots {
    type Item = Wall;

    #[inline(always)]
    fn next(&mut self) -> Option<Wall> {
        let (bits, orientation) = match self.horizontal {
            0 => (&mut self.vertical, Orientation::Vertical),
            _ => (&mut self.horizontal, Orientation::Horizontal),
        };
        let cell = bits.trailing_zeros() as u8;
        *bits &= bits.wrapping_sub(1);
        Wall::new(cell % 9, cell / 9, orientation)
    }
}

macro_rules! set_operations {
    ($($name:ident $method:ident $operation:expr),*) => {$(
        impl $name for Slots {
            type Output = Slots;

            #[inline(always)]
            fn $method(self, other: Slots) -> Slots {
                Slots {
                    horizontal: $operation(self.horizontal, other.horizontal),
                    vertical: $operation(self.vertical, other.vertical),
                }
            }
        }
    )*};
}

set_operations!(BitAnd bitand u128::bitand, BitOr bitor u128::bitor, Sub sub |a: u128, b: u128| a & !b);

/// All of one pawn's shortest routes, with the other pawn ignored.
#[derive(Clone, Copy, Default)]
pub(super) struct Route {
    /// The cells on any of them.
    pub(super) cells: u128,
    pub(super) length: i32,
    /// At how many of their steps they all pass through one cell.
    pub(super) narrows: i32,
}

#[derive(Clone, Copy)]
pub(super) struct Terrain {
    north: u128,
    east: u128,
    /// The slots that clash with no wall.
    pub(super) free: Slots,
    pub(super) routes: ByPlayer<Route>,
}

impl Terrain {
    pub(super) fn new(position: &Position, layers: &mut Layers) -> Terrain {
        let (width, height) = (position.board().width(), position.board().height());
        let slots = rectangle(width - 1, height - 1);
        let mut terrain = Terrain {
            north: rectangle(width, height - 1),
            east: rectangle(width - 1, height),
            free: Slots { horizontal: slots, vertical: slots },
            routes: ByPlayer::default(),
        };
        position.walls().into_iter().for_each(|wall| terrain.place(Slots::of(wall)));
        for player in Player::ALL {
            terrain.routes[player] =
                terrain.route(position, player, position.pawn(player), layers).unwrap_or_default();
        }
        terrain
    }

    /// The terrain after `mv` from `position`, unless that is a wall which cuts a pawn off. Only the
    /// routes that the move can change are found again.
    #[inline(always)]
    pub(super) fn after(
        &self,
        position: &Position,
        mv: Move,
        layers: &mut Layers,
    ) -> Option<Terrain> {
        let (mut next, mover) = (*self, position.turn());
        match mv {
            Move::Pawn(to) => next.routes[mover] = self.route(position, mover, to, layers)?,
            Move::Wall(wall) => {
                let wall = Slots::of(wall);
                next.place(wall);
                for player in [mover.opponent(), mover] {
                    if !(self.across(self.routes[player].cells) & wall).is_empty() {
                        next.routes[player] =
                            next.route(position, player, position.pawn(player), layers)?;
                    }
                }
            }
        }
        Some(next)
    }

    #[inline(always)]
    fn place(&mut self, wall: Slots) {
        self.north &= !(wall.horizontal | wall.horizontal << 1);
        self.east &= !(wall.vertical | wall.vertical << 9);
        self.free = self.free - wall.clashes();
    }

    /// `cells`, and all that lies one step from them.
    #[inline(always)]
    pub(super) fn spread(&self, cells: u128) -> u128 {
        cells
            | (cells & self.north) << 9
            | cells >> 9 & self.north
            | (cells & self.east) << 1
            | cells >> 1 & self.east
    }

    /// Floods out from the pawn, and then back from the goal through the layers of that flood.
    #[inline(always)]
    fn route(
        &self,
        position: &Position,
        player: Player,
        from: Square,
        layers: &mut Layers,
    ) -> Option<Route> {
        let goal = 0x1ff << (9 * position.board().goal_rank(player));
        let (mut reached, mut length) = (bit(from), 0);
        while reached & goal == 0 {
            layers[length % 128] = reached;
            let wider = self.spread(reached);
            if wider == reached {
                return None;
            }
            (reached, length) = (wider, length + 1);
        }
        let mut front = reached & goal;
        let mut route = Route { cells: front, length: length as i32, narrows: 0 };
        for &layer in layers[..length % 128].iter().rev() {
            route.narrows += i32::from(front & front.wrapping_sub(1) == 0);
            front = self.spread(front) & layer;
            route.cells |= front;
        }
        Some(route)
    }

    /// The free walls that would close a passage between two of `cells`.
    #[inline(always)]
    pub(super) fn across(&self, cells: u128) -> Slots {
        let (north, east) = (cells & cells >> 9 & self.north, cells & cells >> 1 & self.east);
        Slots { horizontal: north | north >> 1, vertical: east | east >> 9 } & self.free
    }

    /// The free walls that would touch a wall or the edge. Any other is soon walked round.
    #[inline(always)]
    pub(super) fn anchored(&self) -> Slots {
        // A point is bare if all four passages round it are open.
        let bare = self.north & self.north >> 1 & self.east & self.east >> 9;
        let loose = Slots {
            horizontal: bare & bare << 1 & bare >> 1,
            vertical: bare & bare << 9 & bare >> 9,
        };
        self.free - loose
    }

    /// The free walls that lie wholly where neither pawn can ever go.
    pub(super) fn idle(&self, position: &Position) -> Slots {
        let mut region = bit(position.pawn(Player::One)) | bit(position.pawn(Player::Two));
        while region != self.spread(region) {
            region = self.spread(region);
        }
        self.free - self.across(region)
    }

    /// The steps that the move from `before` to here has won for `mover`, on both routes together.
    #[inline(always)]
    pub(super) fn ground_gained(&self, before: &Terrain, mover: Player) -> i32 {
        self.lead(mover) - before.lead(mover)
    }

    /// By how many steps `player`'s route is the shorter.
    #[inline(always)]
    pub(super) fn lead(&self, player: Player) -> i32 {
        self.routes[player.opponent()].length - self.routes[player].length
    }
}
