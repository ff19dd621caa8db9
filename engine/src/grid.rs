//! The board as bit sets of cells, `rank * 9 + file`, for the searches. A passage has the bit of its
//! southern or western cell, and a wall that of the cell which names it.

use std::ops::{BitAnd, BitOr, Sub};

use qfarm_rules::{Move, Orientation, Position, Square, Wall};

const FILE_A: u128 = ((1 << 81) - 1) / ((1 << 9) - 1);

#[inline(always)]
pub(crate) fn bit(cell: Square) -> u128 {
    1 << cell.index()
}

pub(crate) const fn rectangle(files: u8, ranks: u8) -> u128 {
    ((1 << files) - 1) * (FILE_A >> (9 * (9 - ranks)))
}

/// A set of walls.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Slots {
    pub(crate) horizontal: u128,
    pub(crate) vertical: u128,
}

impl Slots {
    #[inline(always)]
    pub(crate) fn of(wall: Wall) -> Slots {
        match wall.orientation() {
            Orientation::Horizontal => Slots { horizontal: bit(wall.square()), vertical: 0 },
            Orientation::Vertical => Slots { horizontal: 0, vertical: bit(wall.square()) },
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.horizontal | self.vertical == 0
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        (self.horizontal.count_ones() + self.vertical.count_ones()) as usize
    }

    #[inline(always)]
    pub(crate) fn contains(self, wall: Wall) -> bool {
        !(self & Slots::of(wall)).is_empty()
    }

    /// With the bit of each [`Wall::index`].
    #[inline(always)]
    pub(crate) fn by_index(self) -> u128 {
        // Each rank moves down by its number, which closes the gap of file i.
        let packed = |cells: u128| {
            let halves = (cells as u64 & 0xf_ffff_ffff, (cells >> 36) as u64);
            let packed = |ranks: u64| {
                let pairs = ranks & 0x3fc_00ff | ranks >> 1 & 0x3_fc00_ff00;
                pairs & 0xffff | pairs >> 2 & 0xffff_0000
            };
            u128::from(packed(halves.0) | packed(halves.1) << 32)
        };
        packed(self.horizontal) | packed(self.vertical) << 64
    }

    /// The reverse of [`by_index`](Slots::by_index).
    #[inline(always)]
    pub(crate) fn from_indices(indices: u128) -> Slots {
        let spread = |ranks: u32| {
            let pairs = u64::from(ranks & 0xffff) | u64::from(ranks & 0xffff_0000) << 2;
            u128::from(pairs & 0x3fc_00ff | (pairs & 0x3_fc00_ff00) << 1)
        };
        let cells = |walls: u64| spread(walls as u32) | spread((walls >> 32) as u32) << 36;
        Slots { horizontal: cells(indices as u64), vertical: cells((indices >> 64) as u64) }
    }

    /// These walls, and those that overlap or cross one. File i has no slot, so nothing wraps.
    #[inline(always)]
    pub(crate) fn clashes(self) -> Slots {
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

/// The steps that walls and edges leave open.
#[derive(Clone, Copy)]
pub(crate) struct Passages {
    pub(crate) north: u128,
    pub(crate) east: u128,
    /// The slots that clash with no wall.
    pub(crate) free: Slots,
}

impl Passages {
    pub(crate) fn new(position: &Position) -> Passages {
        let (width, height) = (position.board().width(), position.board().height());
        let slots = rectangle(width - 1, height - 1);
        let mut passages = Passages {
            north: rectangle(width, height - 1),
            east: rectangle(width - 1, height),
            free: Slots { horizontal: slots, vertical: slots },
        };
        position.walls().into_iter().for_each(|wall| passages.place(Slots::of(wall)));
        passages
    }

    #[inline(always)]
    pub(crate) fn place(&mut self, wall: Slots) {
        self.north &= !(wall.horizontal | wall.horizontal << 1);
        self.east &= !(wall.vertical | wall.vertical << 9);
        self.free = self.free - wall.clashes();
    }

    /// `cells`, and all that lies one step from them.
    #[inline(always)]
    pub(crate) fn spread(&self, cells: u128) -> u128 {
        cells
            | (cells & self.north) << 9
            | cells >> 9 & self.north
            | (cells & self.east) << 1
            | cells >> 1 & self.east
    }

    /// The free walls that would close a passage between two of `cells`.
    #[inline(always)]
    pub(crate) fn across(&self, cells: u128) -> Slots {
        let (north, east) = (cells & cells >> 9 & self.north, cells & cells >> 1 & self.east);
        Slots { horizontal: north | north >> 1, vertical: east | east >> 9 } & self.free
    }

    /// Those of [`across`](Passages::across) that leave no such passage open at either end.
    #[inline(always)]
    pub(crate) fn spanning(&self, cells: u128) -> Slots {
        let (north, east) = (cells & cells >> 9 & self.north, cells & cells >> 1 & self.east);
        let beyond = Slots {
            horizontal: north << 1 & !FILE_A | north >> 2 & !(FILE_A << 7),
            vertical: east << 9 | east >> 18,
        };
        self.across(cells) - beyond
    }
}

/// A number below 256 for each move, and 0 for none.
#[inline(always)]
pub(crate) fn code(mv: Move) -> usize {
    match mv {
        Move::Pawn(cell) => (cell.index() + 1) % 128,
        Move::Wall(wall) => wall.index() + 128,
    }
}

#[inline(always)]
pub(crate) fn move_of(code: u8) -> Option<Move> {
    if code < 128 {
        let cell = code.checked_sub(1)?;
        return Square::new(cell % 9, cell / 9).map(Move::Pawn);
    }
    let orientation = if code < 192 { Orientation::Horizontal } else { Orientation::Vertical };
    Wall::new(code & 7, code >> 3 & 7, orientation).map(Move::Wall)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wall_goes_to_its_index_and_back() {
        for wall in Passages::new(&Position::default()).free {
            assert_eq!(Slots::of(wall).by_index(), 1 << wall.index());
            assert!(Slots::from_indices(1 << wall.index()) == Slots::of(wall), "{wall}");
        }
    }
}
