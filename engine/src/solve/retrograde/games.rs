//! The pawn moves of 256 games at once, one to a bit. A game is a layout and a split.
//!
//! The attacker runs north. Its wins are the least fixed point of two rules: it wins on its turn if
//! some move wins, and on the defender's if no move escapes. A *row* is the states with the attacker on
//! one cell. The defender's moves stay within a row, so rows are settled one by one, from the goal
//! back, and again whenever a row that they read has changed.

use fearless_simd::prelude::*;
use qfarm_rules::Board;

use super::lanes::{Lanes, any};
use super::states::Cells;

/// Directions are numbered so that `d ^ 1` is the opposite of `d`, and `d ^ 2` and `d ^ 3` its sides.
const NORTH: usize = 0;
const SOUTH: usize = 1;
const EAST: usize = 2;
const WEST: usize = 3;
/// More than any board's cells, and a power of two, which spares bounds checks.
const CELLS: usize = 128;

pub(super) struct Games<S: Simd> {
    simd: S,
    width: usize,
    cells: usize,
    /// Beyond the edge, a cell's neighbour is itself.
    neighbours: [[u8; 4]; CELLS],
    /// The two orders in which rows are settled: both from the goal back, with the files either way.
    orders: [Vec<u8>; 2],
    /// By cell and direction, where a wall or the edge is in the way.
    closed: Vec<[Lanes<S>; 4]>,
    /// For the attacker and the defender, by cell: where it has a route.
    routes: [Vec<Lanes<S>>; 2],
    /// By state, where the attacker wins on its own turn. It starts as the wins by a wall.
    pub(super) attacking: Vec<Lanes<S>>,
    /// By state, where the attacker wins on the defender's turn.
    pub(super) defending: Vec<Lanes<S>>,
    /// By state, where the defender escapes by a wall.
    pub(super) escapes: Vec<Lanes<S>>,
    /// From one row of escapes to the next. Where there are none, all rows share one, which spares the cache.
    escapes_per_row: usize,
}

impl<S: Simd> Games<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, board: Board, has_walls: bool) -> Games<S> {
        let (width, height) = (usize::from(board.width()), usize::from(board.height()));
        let (cells, none) = (width * height, Lanes::splat(simd, 0));
        let neighbours = std::array::from_fn(|cell| {
            let (file, rank) = (cell % width, cell / width);
            let north = cell + width * usize::from(rank + 1 < height);
            let south = cell - width * usize::from(rank > 0);
            let east = cell + usize::from(file + 1 < width);
            [north, south, east, cell - usize::from(file > 0)].map(|cell| cell as u8)
        });
        let backwards = (0..cells - width).rev();
        let turned = backwards.clone().map(|cell| cell - cell % width + (width - 1 - cell % width));
        // The last row's states read a rank past its end, behind the closed edge.
        let states = cells * cells + width;
        let mut games = Games {
            simd,
            width,
            cells,
            neighbours,
            orders: [backwards.map(|it| it as u8).collect(), turned.map(|it| it as u8).collect()],
            closed: vec![[!none; 4]; CELLS],
            routes: [vec![none; CELLS], vec![none; CELLS]],
            attacking: vec![none; states],
            defending: vec![none; states],
            escapes: vec![none; if has_walls { states } else { cells }],
            escapes_per_row: if has_walls { cells } else { 0 },
        };
        games.defending[(cells - width) * cells..].fill(!none);
        games
    }

    #[inline(always)]
    pub(super) fn state(&self, [attacker, defender]: Cells) -> usize {
        usize::from(attacker) * self.cells + usize::from(defender)
    }

    /// How many states at the end of a table have the attacker at its goal, or lie past the board.
    pub(super) fn finished_states(&self) -> usize {
        self.width * self.cells + self.width
    }

    /// Where neither pawn is cut off.
    #[inline(always)]
    pub(super) fn legal(&self, [attacker, defender]: Cells) -> Lanes<S> {
        self.routes[0][usize::from(attacker)] & self.routes[1][usize::from(defender)]
    }

    #[inline(always)]
    fn neighbour(&self, cell: usize, direction: usize) -> usize {
        usize::from(self.neighbours[cell % CELLS][direction])
    }

    /// Takes the games' walls: by slot, the lanes that have a horizontal and a vertical one there.
    #[inline(always)]
    pub(super) fn set_walls(&mut self, horizontal: &[[u64; 4]; 64], vertical: &[[u64; 4]; 64]) {
        let (width, height) = (self.width, self.cells / self.width);
        for cell in 0..self.cells {
            for direction in 0..4 {
                let is_edge = self.neighbour(cell, direction) == cell;
                self.closed[cell][direction] =
                    Lanes::splat(self.simd, if is_edge { !0 } else { 0 });
            }
        }
        for rank in 0..height - 1 {
            for file in 0..width - 1 {
                let (cell, slot) = (rank * width + file, rank * 8 + file);
                let walls = [(horizontal, NORTH, width, 1), (vertical, EAST, 1, width)];
                for (slots, direction, across, along) in walls {
                    let wall = Lanes::load_array_ref(self.simd, &slots[slot]);
                    for cell in [cell, cell + along] {
                        self.closed[cell][direction] |= wall;
                        self.closed[cell + across][direction ^ 1] |= wall;
                    }
                }
            }
        }
        self.flood(0, self.cells - width);
        self.flood(1, 0);
    }

    /// Finds the cells that have a route to the rank which starts at `goal`.
    #[inline(always)]
    fn flood(&mut self, player: usize, goal: usize) {
        let none = Lanes::splat(self.simd, 0);
        self.routes[player][..self.cells].fill(none);
        self.routes[player][goal..goal + self.width].fill(!none);
        for sweep in 0.. {
            let mut changed = none;
            for &cell in &self.orders[sweep % 2] {
                let cell = usize::from(cell);
                let cell = if goal == 0 { self.cells - 1 - cell } else { cell };
                let before = self.routes[player][cell];
                let mut reached = before;
                for direction in 0..4 {
                    let next = self.routes[player][self.neighbour(cell, direction)];
                    reached |= next & !self.closed[cell][direction];
                }
                self.routes[player][cell] = reached;
                changed |= reached ^ before;
            }
            if !any(changed) {
                break;
            }
        }
    }

    /// Adds all that follows by pawn moves to the wins and escapes by walls.
    #[inline(always)]
    pub(super) fn settle(&mut self) {
        let (none, playing) = (Lanes::splat(self.simd, 0), self.cells - self.width);
        self.defending[..playing * self.cells].fill(none);
        // A step onto the other pawn gains nothing for either side. Jumps are added apart.
        for both in (0..self.cells).map(|cell| cell * self.cells + cell) {
            self.attacking[both] = !none;
            self.defending[both] = none;
        }
        let mut stale = (1_u128 << playing) - 1;
        for sweep in 0.. {
            for at in 0..playing {
                let row = usize::from(self.orders[sweep % 2][at]);
                if stale >> row & 1 == 1 {
                    stale ^= 1 << row;
                    if self.attack(row) || sweep == 0 {
                        stale |= self.defend(row) & ((1 << playing) - 1);
                    }
                }
            }
            if stale == 0 {
                break;
            }
        }
    }

    /// Adds to `wins` and `escapes` what has been settled in some `lanes`, where it is legal.
    #[inline(always)]
    pub(super) fn add_to(&self, lanes: Lanes<S>, wins: &mut [Lanes<S>], escapes: &mut [Lanes<S>]) {
        let playing = self.cells - self.width;
        for row in 0..playing {
            let lanes = lanes & self.routes[0][row];
            let first = row * self.cells + self.width;
            let routes = &self.routes[1][self.width..][..playing];
            let defending = &self.defending[first..][..playing];
            let attacking = &self.attacking[first..][..playing];
            let wins = &mut wins[first..][..playing];
            let escapes = &mut escapes[first..][..playing];
            for at in 0..playing {
                wins[at] |= defending[at] & routes[at] & lanes;
                escapes[at] |= !attacking[at] & routes[at] & lanes;
            }
        }
    }

    /// Adds to a row the attacker's winning pawn moves, and says whether any is new.
    #[inline(always)]
    fn attack(&mut self, row: usize) -> bool {
        let (width, cells) = (self.width, self.cells);
        let (closed, playing) = (self.closed[row], cells - width);
        let steps = self.neighbours[row % CELLS].map(|to| usize::from(to) * cells + width);
        let [north, south, east, west] = steps.map(|first| &self.defending[first..][..playing]);
        let mut changed = Lanes::splat(self.simd, 0);
        for (at, won) in self.attacking[row * cells + width..][..playing].iter_mut().enumerate() {
            let by_step = north[at] & !closed[NORTH]
                | south[at] & !closed[SOUTH]
                | east[at] & !closed[EAST]
                | west[at] & !closed[WEST];
            changed |= by_step & !*won;
            *won |= by_step;
        }
        for direction in 0..4 {
            let other = self.neighbour(row, direction);
            if other != row && other >= width {
                let mut landings = self.closed[other];
                for (way, landing) in landings.iter_mut().enumerate() {
                    *landing = self.defending[self.neighbour(other, way) * cells + other];
                }
                let by_jump = self.jumps(other, direction, landings);
                changed |= by_jump & !self.attacking[row * cells + other];
                self.attacking[row * cells + other] |= by_jump;
            }
        }
        any(changed)
    }

    /// Where a pawn that comes in `direction` to the pawn on `other` can jump to one of `landings`.
    #[inline(always)]
    fn jumps(&self, other: usize, direction: usize, landings: [Lanes<S>; 4]) -> Lanes<S> {
        let (closed, left, right) = (&self.closed[other], direction ^ 2, direction ^ 3);
        let sideways = landings[left] & !closed[left] | landings[right] & !closed[right];
        (landings[direction] & !closed[direction] | sideways & closed[direction])
            & !closed[direction ^ 1]
    }

    /// Finds in a row where the defender has no escape. Returns the rows that read what has changed.
    #[inline(always)]
    fn defend(&mut self, row: usize) -> u128 {
        let (width, cells) = (self.width, self.cells);
        let (first, playing) = (row * cells, cells - width);
        let first_escape = row * self.escapes_per_row;
        let adjacent = self.neighbours[row % CELLS].map(usize::from);

        // For this pass, a jump that escapes counts as a wall that does.
        let mut landings = self.closed[row];
        let (mut by_walls, mut before) = (landings, landings);
        for (way, &cell) in adjacent.iter().enumerate() {
            landings[way] = !self.attacking[first + cell];
            (by_walls[way], before[way]) =
                (self.escapes[first_escape + cell], self.defending[first + cell]);
        }
        for (way, &cell) in adjacent.iter().enumerate() {
            self.escapes[first_escape + cell] = by_walls[way] | self.jumps(row, way ^ 1, landings);
        }
        self.escapes[first_escape + row] = Lanes::splat(self.simd, !0);

        let steps = [2 * width, 0, width + 1, width - 1];
        let [north, south, east, west] = steps.map(|to| &self.attacking[first + to..][..playing]);
        let escapes = &self.escapes[first_escape + width..][..playing];
        let closed = &self.closed[width..][..playing];
        let mut changed = Lanes::splat(self.simd, 0);
        for (at, lost) in self.defending[first + width..][..playing].iter_mut().enumerate() {
            let closed = &closed[at];
            let is_lost = (north[at] | closed[NORTH])
                & (south[at] | closed[SOUTH])
                & (east[at] | closed[EAST])
                & (west[at] | closed[WEST])
                & !escapes[at];
            changed |= is_lost ^ *lost;
            *lost = is_lost;
        }

        let (has_changed, mut readers) = (any(changed), 0);
        for (way, &cell) in adjacent.iter().enumerate() {
            self.escapes[first_escape + cell] = by_walls[way];
            readers |= u128::from(has_changed) << cell;
            if any(self.defending[first + cell] ^ before[way]) {
                self.neighbours[cell % CELLS].iter().for_each(|jumper| readers |= 1 << jumper);
            }
        }
        self.escapes[first_escape + row] = Lanes::splat(self.simd, 0);
        readers & !(1 << row)
    }
}
