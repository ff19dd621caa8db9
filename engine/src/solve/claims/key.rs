//! A layout as the number by which a certificate lists it: two bits for each point, with a1's highest.
//!
//! A wall adds its own key to a layout's, so the children of a range of layouts lie in ranges too.

use qfarm_rules::{Board, Orientation, Wall, WallSet};

pub(super) type Key = u128;

#[inline]
pub(super) fn key_of_wall(wall: Wall) -> Key {
    let is_horizontal = wall.orientation() == Orientation::Horizontal;
    1 << (126 - 2 * (wall.index() % 64) + usize::from(is_horizontal))
}

pub(super) fn key_of(walls: WallSet) -> Key {
    walls.into_iter().map(key_of_wall).sum()
}

pub(super) fn walls_of(mut key: Key) -> WallSet {
    let mut walls = WallSet::EMPTY;
    while let Some(bit) = key.checked_ilog2() {
        key ^= 1 << bit;
        let slots = if bit % 2 == 1 { &mut walls.horizontal } else { &mut walls.vertical };
        *slots |= 1 << (63 - bit / 2);
    }
    walls
}

/// Finds a layout's children, each under the lesser key of itself and its mirror image.
pub(super) struct Family {
    board: Board,
    /// If not, no mirror image can follow from the root, and each layout is its own.
    is_symmetric: bool,
    /// By a wall's index, the key of its image.
    images: [Key; 128],
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    pub(super) key: Key,
    pub(super) is_mirrored: bool,
}

impl Family {
    pub(super) fn new(board: Board, base: WallSet) -> Family {
        let is_symmetric = base == base.mirrored(board);
        let mut images = [0; 128];
        for wall in board.wall_slots() {
            let wall_set = WallSet::of(wall);
            images[wall.index()] =
                key_of(if is_symmetric { wall_set.mirrored(board) } else { wall_set });
        }
        Family { board, is_symmetric, images }
    }

    pub(super) fn image(&self, walls: WallSet) -> Key {
        key_of(if self.is_symmetric { walls.mirrored(self.board) } else { walls })
    }

    pub(super) fn open(&self, walls: WallSet) -> WallSet {
        self.board.wall_slots() - walls.clashes()
    }

    /// Of the layout with that `key` and `image`.
    #[inline]
    pub(super) fn child(&self, key: Key, image: Key, wall: Wall) -> Child {
        let plain = key | key_of_wall(wall);
        let mirrored = image | self.images[wall.index()];
        Child { key: plain.min(mirrored), is_mirrored: mirrored < plain }
    }
}
