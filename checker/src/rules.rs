//! The rules of Quoridor. Player 1 runs north to the last rank, and Player 2 south to the first.

use std::fmt;

/// A set of cells, with bit `rank * width + file` for each.
pub(crate) type Cells = u128;
/// A set of walls, with two bits for each point at which four cells meet.
pub(crate) type Layout = u128;

pub(crate) fn one(cell: usize) -> Cells {
    1 << cell
}

pub(crate) fn each(mut cells: Cells) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let cell = (cells != 0).then_some(cells.trailing_zeros() as usize)?;
        cells ^= one(cell);
        Some(cell)
    })
}

/// It is named by the cell to the south-west of its centre.
#[derive(Clone, Copy)]
pub(crate) struct Wall {
    file: usize,
    rank: usize,
    is_horizontal: bool,
}

impl Wall {
    pub(crate) fn bit(self) -> Layout {
        1 << (126 - 2 * (8 * self.rank + self.file) + usize::from(self.is_horizontal))
    }

    /// Whether it neither crosses nor overlaps a wall of `layout`.
    pub(crate) fn fits(self, layout: Layout) -> bool {
        let crossing = Wall { is_horizontal: !self.is_horizontal, ..self };
        let centre = if self.is_horizontal { self.file } else { self.rank };
        let shifted = |to: usize| match self.is_horizontal {
            true => Wall { file: to, ..self },
            false => Wall { rank: to, ..self },
        };
        let overlapping = (centre.saturating_sub(1)..(centre + 2).min(8)).map(shifted);
        overlapping.chain([crossing]).all(|wall| layout & wall.bit() == 0)
    }
}

/// The size of a board, from 2x3 to 9x9.
#[derive(Clone, Copy, Debug)]
pub struct Board {
    /// Its files.
    pub width: usize,
    /// Its ranks.
    pub height: usize,
}

impl Board {
    pub(crate) fn cells(self) -> usize {
        self.width * self.height
    }

    pub(crate) fn goal(self, player: usize) -> Cells {
        (one(self.width) - 1) << [self.cells() - self.width, 0][player]
    }

    pub(crate) fn slots(self) -> impl Iterator<Item = Wall> {
        let points = (0..self.height - 1)
            .flat_map(move |rank| (0..self.width - 1).map(move |file| (file, rank)));
        points.flat_map(|(file, rank)| {
            [true, false].map(|is_horizontal| Wall { file, rank, is_horizontal })
        })
    }

    fn walls(self, layout: Layout) -> impl Iterator<Item = Wall> {
        self.slots().filter(move |wall| layout & wall.bit() != 0)
    }

    /// Whether all its walls are on the board, and none clashes with another.
    pub(crate) fn holds(self, layout: Layout) -> bool {
        let fitting = self.walls(layout).filter(|wall| wall.fits(layout ^ wall.bit()));
        fitting.count() == layout.count_ones() as usize
    }

    pub(crate) fn mirrored_wall(self, wall: Wall) -> Layout {
        Wall { file: self.width - 2 - wall.file, ..wall }.bit()
    }

    pub(crate) fn mirrored_layout(self, layout: Layout) -> Layout {
        self.walls(layout).map(|wall| self.mirrored_wall(wall)).sum()
    }

    pub(crate) fn mirrored_cell(self, cell: usize) -> usize {
        cell - cell % self.width + (self.width - 1 - cell % self.width)
    }
}

/// All that decides the game from here on. Arrays have Player 1's first.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// Its size.
    pub board: Board,
    /// The walls that each player has yet to place.
    pub hands: [u8; 2],
    pub(crate) layout: Layout,
    pub(crate) pawns: [usize; 2],
    pub(crate) turn: usize,
}

impl Position {
    pub(crate) fn is_start(&self) -> bool {
        let Board { width, height } = self.board;
        let pawns = [width / 2, (height - 1) * width + width / 2];
        self.layout == 0 && self.pawns == pawns && self.turn == 0
    }

    /// The same game with the board turned half round, and the players swapped.
    pub(crate) fn turned(&self) -> Position {
        let Position { board, hands, layout, pawns, turn } = *self;
        let turned = |wall: Wall| Wall { rank: board.height - 2 - wall.rank, ..wall };
        Position {
            board,
            hands: [hands[1], hands[0]],
            layout: board.walls(layout).map(|wall| board.mirrored_wall(turned(wall))).sum(),
            pawns: [pawns[1], pawns[0]].map(|cell| board.cells() - 1 - cell),
            turn: 1 - turn,
        }
    }
}

/// As a FEN: horizontal walls, vertical walls, pawns, hands, and the player to move.
impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { board, hands: [first, second], layout, pawns, turn } = *self;
        let name =
            |file: usize, rank: usize| format!("{}{}", (b'a' + file as u8) as char, rank + 1);
        for is_horizontal in [true, false] {
            let walls = board.walls(layout).filter(|wall| wall.is_horizontal == is_horizontal);
            write!(f, "{} / ", String::from_iter(walls.map(|wall| name(wall.file, wall.rank))))?;
        }
        let pawns = pawns.map(|cell| name(cell % board.width, cell / board.width));
        write!(f, "{} / {first} {second} / {}", pawns.join(" "), turn + 1)
    }
}

/// The steps that the walls and the edges leave open.
#[derive(Clone, Copy)]
pub(crate) struct Maze {
    board: Board,
    /// The cells from which a pawn can step north, and those from which it can step east.
    north: Cells,
    east: Cells,
}

impl Maze {
    pub(crate) fn new(board: Board, layout: Layout) -> Maze {
        let north = one(board.cells() - board.width) - 1;
        let east = (0..board.cells()).filter(|cell| (cell + 1) % board.width != 0).map(one).sum();
        board.walls(layout).fold(Maze { board, north, east }, Maze::with)
    }

    pub(crate) fn with(mut self, wall: Wall) -> Maze {
        let cell = wall.rank * self.board.width + wall.file;
        match wall.is_horizontal {
            true => self.north &= !(one(cell) | one(cell + 1)),
            false => self.east &= !(one(cell) | one(cell + self.board.width)),
        }
        self
    }

    /// The cells that are one step from any of `cells`.
    pub(crate) fn steps(&self, cells: Cells) -> Cells {
        let Maze { board: Board { width, .. }, north, east } = *self;
        (cells & north) << width
            | (cells >> width) & north
            | (cells & east) << 1
            | (cells >> 1) & east
    }

    /// Where a pawn can land that steps `from` one cell towards the pawn on `over`: straight on, or else
    /// to either side.
    pub(crate) fn jumps(&self, from: usize, over: usize) -> Cells {
        let onward = self.steps(one(over)) & !one(from);
        let straight = (2 * over).checked_sub(from).map_or(0, one) & onward;
        if straight != 0 { straight } else { onward }
    }

    /// For each player, the cells from which it has a route to its goal.
    pub(crate) fn routes(&self) -> [Cells; 2] {
        [0, 1].map(|player| {
            let mut reached = self.board.goal(player);
            while self.steps(reached) & !reached != 0 {
                reached |= self.steps(reached);
            }
            reached
        })
    }
}
