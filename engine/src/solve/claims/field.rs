//! The pawn moves of one layout, with cells numbered `rank * width + file` as tables and certificates have them.

use qfarm_rules::{Board, ByPlayer, Orientation, Player, Square, WallSet};

pub(in crate::solve) type Cells = u128;

/// More than any board has.
pub(in crate::solve) const MOST_CELLS: usize = 81;
/// North, south, east and west: `d ^ 1` is the opposite of `d`, and `d ^ 2` and `d ^ 3` are its sides.
pub(super) const DIRECTIONS: usize = 4;

pub(super) fn cell_of(board: Board, square: Square) -> usize {
    usize::from(square.rank() * board.width() + square.file())
}

pub(super) fn each(mut cells: Cells) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let cell = cells.trailing_zeros() as usize;
        cells &= cells.checked_sub(1)?;
        Some(cell)
    })
}

#[derive(Clone, Copy)]
pub(in crate::solve) struct Field {
    pub(super) width: usize,
    pub(super) cells: usize,
    file_a: Cells,
    /// By direction, the cells from which a step that way is open.
    open: [Cells; DIRECTIONS],
}

impl Field {
    pub(super) fn empty(board: Board) -> Field {
        let width = usize::from(board.width());
        let cells = width * usize::from(board.height());
        let all: Cells = (1 << cells) - 1;
        let file_a = (0..cells).step_by(width).map(|cell| 1 << cell).sum::<Cells>();
        let open =
            [all >> width, all >> width << width, all & !(file_a << (width - 1)), all & !file_a];
        Field { width, cells, file_a, open }
    }

    pub(super) fn with(mut self, walls: WallSet) -> Field {
        let width = self.width;
        for wall in walls {
            let cell = usize::from(wall.rank()) * width + usize::from(wall.file());
            let (direction, along, across) = match wall.orientation() {
                Orientation::Horizontal => (0, 1, width),
                Orientation::Vertical => (2, width, 1),
            };
            let stopped: Cells = (1 | 1 << along) << cell;
            self.open[direction] &= !stopped;
            self.open[direction ^ 1] &= !(stopped << across);
        }
        self
    }

    pub(super) fn goal(&self, player: Player) -> Cells {
        let rank = (1 << self.width) - 1;
        if player == Player::One { rank << (self.cells - self.width) } else { rank }
    }

    #[inline]
    pub(super) fn step(&self, cell: usize, direction: usize) -> Option<usize> {
        let offset = if direction < 2 { self.width } else { 1 };
        let is_open = self.open[direction] >> cell & 1 == 1;
        is_open.then(|| if direction.is_multiple_of(2) { cell + offset } else { cell - offset })
    }

    /// The cells that lie one step from some of `cells`.
    #[inline]
    pub(super) fn around(&self, cells: Cells) -> Cells {
        let [north, south, east, west] = self.open.map(|open| open & cells);
        north << self.width | south >> self.width | east << 1 | west >> 1
    }

    /// Where a pawn lands that comes in `direction` to the pawn on `other`.
    #[inline]
    pub(super) fn landings(&self, other: usize, direction: usize) -> Cells {
        let to = |direction| self.step(other, direction).map_or(0, |cell| 1 << cell);
        match to(direction) {
            0 => to(direction ^ 2) | to(direction ^ 3),
            straight => straight,
        }
    }

    #[inline]
    pub(super) fn moves(&self, from: usize, other: usize) -> Cells {
        let steps = self.around(1 << from);
        if steps >> other & 1 == 0 {
            return steps;
        }
        let towards =
            (0..DIRECTIONS).filter(|&direction| self.step(from, direction) == Some(other));
        towards.fold(steps ^ 1 << other, |moves, direction| moves | self.landings(other, direction))
    }

    /// For each player, the cells that have a route to its goal.
    pub(super) fn routes(&self) -> ByPlayer<Cells> {
        ByPlayer::new(Player::One, Player::Two).map(|player| {
            let mut reached = self.goal(player);
            while let next = reached | self.around(reached)
                && next != reached
            {
                reached = next;
            }
            reached
        })
    }

    pub(super) fn mirrored_cell(&self, cell: usize) -> usize {
        cell + self.width - 1 - 2 * (cell % self.width)
    }

    pub(super) fn mirrored(&self, cells: Cells) -> Cells {
        let moved = |file: usize| (cells >> file & self.file_a) << (self.width - 1 - file);
        (0..self.width).fold(0, |image, file| image | moved(file))
    }
}
