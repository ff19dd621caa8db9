//! Routes to the goal, by flooding bit sets of cells. Pawns do not block routes.

use crate::{Board, Orientation, Player, Position, Square, SquareSet, Wall, WallSet};

/// File a of every rank.
const FILE_A: u128 = ((1 << 81) - 1) / ((1 << 9) - 1);

/// Finding a route, which clears the walls that do not cross it, costs about as much as trying so many.
const FEW_SUSPECTS: usize = 3;

/// The steps that walls and edges leave open, each recorded at its southern or western cell.
#[derive(Clone, Copy)]
struct Passages {
    north: u128,
    east: u128,
}

impl Passages {
    fn new(board: Board, walls: WallSet) -> Passages {
        let (horizontal, vertical) = (cells_of(walls.horizontal), cells_of(walls.vertical));
        let (width, height) = (board.width(), board.height());
        Passages {
            north: rectangle(width, height - 1) & !(horizontal | horizontal << 1),
            east: rectangle(width - 1, height) & !(vertical | vertical << 9),
        }
    }

    /// Those that `wall` leaves.
    fn without(self, wall: Wall) -> Passages {
        let cell = wall.square().bit();
        match wall.orientation() {
            Orientation::Horizontal => Passages { north: self.north & !(cell | cell << 1), ..self },
            Orientation::Vertical => Passages { east: self.east & !(cell | cell << 9), ..self },
        }
    }

    /// The cells of one shortest route from the cell `from` to `goal`, with both ends.
    fn route(&self, from: u128, goal: u128) -> u128 {
        // A step changes the distance by at most 1, so its remainder by 3 tells which way is nearer.
        let mut by_remainder = [0; 3];
        let mut reached = 0;
        let mut steps = 0;
        for cells in self.flood(goal).take_while(|cells| cells & from == 0) {
            by_remainder[steps % 3] |= cells & !reached;
            reached = cells;
            steps += 1;
        }
        let mut at = from;
        let mut route = from;
        for left in (0..steps).rev() {
            let choices = self.spread(at) & by_remainder[left % 3];
            at = choices & choices.wrapping_neg();
            route |= at;
        }
        route
    }

    /// The walls that would cross a shortest `route`, on which open neighbours are always one step apart.
    fn walls_across(&self, route: u128) -> WallSet {
        let north = route & route >> 9 & self.north;
        let east = route & route >> 1 & self.east;
        WallSet { horizontal: slots_of(north | north >> 1), vertical: slots_of(east | east >> 9) }
    }

    /// `cells` and all that lies one step from them.
    fn spread(&self, cells: u128) -> u128 {
        cells
            | (cells & self.north) << 9
            | cells >> 9 & self.north
            | (cells & self.east) << 1
            | cells >> 1 & self.east
    }

    /// The cells within 0, 1, 2… steps of `start`, for as long as they grow.
    fn flood(&self, start: u128) -> impl Iterator<Item = u128> {
        std::iter::successors(Some(start), |&cells| {
            Some(self.spread(cells)).filter(|&wider| wider != cells)
        })
    }
}

fn rectangle(files: u8, ranks: u8) -> u128 {
    ((1 << files) - 1) * (FILE_A >> (9 * (9 - ranks)))
}

/// Moves each wall's bit from ranks of eight to the cell that names it, in ranks of nine.
fn cells_of(slots: u64) -> u128 {
    (0..8).fold(0, |cells, rank| cells | u128::from(slots >> (8 * rank) & 0xff) << (9 * rank))
}

/// The reverse. The last file and rank name no wall.
fn slots_of(cells: u128) -> u64 {
    (0..8).fold(0, |slots, rank| slots | u64::from((cells >> (9 * rank)) as u8) << (8 * rank))
}

fn goal(board: Board, player: Player) -> u128 {
    rectangle(board.width(), 1) << (9 * board.goal_rank(player))
}

/// Whether `player` can walk from `from` to the goal rank.
pub(crate) fn has_route(board: Board, walls: WallSet, from: Square, player: Player) -> bool {
    // With no horizontal wall across the pawn's file it can walk straight home.
    let across_file = u64::from((0b11_u16 << from.file() >> 1) as u8) * 0x0101_0101_0101_0101;
    walls.horizontal & across_file == 0 || {
        let goal = goal(board, player);
        Passages::new(board, walls).flood(from.bit()).any(|cells| cells & goal != 0)
    }
}

impl Position {
    /// Those of the `suspects` that would leave a pawn with no route.
    pub(crate) fn walls_cutting_off(&self, suspects: WallSet) -> WallSet {
        let passages = Passages::new(self.board(), self.walls());
        let mut cutting = WallSet::EMPTY;
        for player in Player::ALL {
            let pawn = self.pawn(player).bit();
            let goal = goal(self.board(), player);
            let in_the_way = match suspects.len() {
                ..=FEW_SUSPECTS => suspects,
                _ => suspects & passages.walls_across(passages.route(pawn, goal)),
            };
            for wall in in_the_way {
                if !passages.without(wall).flood(pawn).any(|cells| cells & goal != 0) {
                    cutting |= WallSet::of(wall);
                }
            }
        }
        cutting
    }

    /// The number of steps on `player`'s shortest route, with the other pawn ignored.
    pub fn distance(&self, player: Player) -> u32 {
        let pawn = self.pawn(player).bit();
        let passages = Passages::new(self.board(), self.walls());
        let short_of_pawn = |cells: &u128| cells & pawn == 0;
        passages.flood(goal(self.board(), player)).take_while(short_of_pawn).count() as u32
    }

    /// One of `player`'s shortest routes: the cells after the pawn's own, up to the goal rank.
    ///
    /// ```
    /// use qfarm_rules::{Board, Player, Position};
    ///
    /// //  3   .   .   .
    /// //     -------
    /// //  2   .   .   .
    /// //
    /// //  1   .   1   .
    /// //      a   b   c
    /// let position = Position::from_fen(Board::new(3, 3)?, "a2 / / b1 a3 / 0 0 / 1")?;
    /// let route: Vec<_> = position.shortest_route(Player::One).collect();
    /// assert_eq!(format!("{route:?}"), "[c1, c2, c3]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn shortest_route(&self, player: Player) -> impl Iterator<Item = Square> + use<> {
        let passages = Passages::new(self.board(), self.walls());
        let mut at = self.pawn(player);
        let mut within = [0; 81];
        let mut steps = 0;
        for cells in passages.flood(goal(self.board(), player)) {
            if cells & at.bit() != 0 {
                break;
            }
            within[steps] = cells;
            steps += 1;
        }
        (0..steps).rev().map_while(move |left| {
            at = SquareSet(passages.spread(at.bit()) & within[left]).into_iter().next()?;
            Some(at)
        })
    }
}
