//! For one layout of walls, the cells within 0, 1, 2… steps of each goal. These masks tell whether a wall
//! is legal, how soon a pawn can be home, and which walls are in its way.

use qfarm_rules::{ByPlayer, Player, Position, Square, Wall, WallSet};

use crate::grid::{Passages, Slots, bit, rectangle};

/// More than any board's cells, and a power of two, which spares bounds checks.
const RINGS: usize = 128;

/// They are worked out as far as they are asked for.
#[derive(Clone)]
struct Rings {
    within: [u128; RINGS],
    known: usize,
}

#[derive(Clone)]
pub(super) struct Routes {
    pub(super) passages: Passages,
    /// The mirror image of the walls.
    pub(super) image: WallSet,
    rings: ByPlayer<Rings>,
}

impl Routes {
    pub(super) fn new(position: &Position) -> Routes {
        let board = position.board();
        let rings = ByPlayer::new(Player::One, Player::Two).map(|player| Rings {
            within: [rectangle(board.width(), 1) << (9 * board.goal_rank(player)); RINGS],
            known: 1,
        });
        Routes { passages: Passages::new(position), image: position.walls().mirrored(board), rings }
    }

    /// Becomes `before` with `wall`, which `position` has. Says whether both pawns still have a route.
    #[inline(always)]
    pub(super) fn follow(&mut self, before: &Routes, wall: Wall, position: &Position) -> bool {
        self.passages = before.passages;
        self.passages.place(Slots::of(wall));
        self.image = position.walls().mirrored(position.board());
        let mut is_legal = true;
        for player in Player::ALL {
            self.rings[player].known = 1;
            is_legal = is_legal && self.steps(player, position.pawn(player)).is_some();
        }
        is_legal
    }

    /// The cells within `steps` of the goal. Those within one step less must have been asked for.
    #[inline(always)]
    fn within(&mut self, player: Player, steps: usize) -> u128 {
        let rings = &mut self.rings[player];
        if steps == rings.known {
            rings.within[steps % RINGS] = self.passages.spread(rings.within[(steps - 1) % RINGS]);
            rings.known += 1;
        }
        rings.within[steps % RINGS]
    }

    #[inline(always)]
    fn steps(&mut self, player: Player, cell: Square) -> Option<usize> {
        let (cell, mut nearer, mut steps) = (bit(cell), 0, 0);
        loop {
            let cells = self.within(player, steps);
            if cells & cell != 0 {
                return Some(steps);
            } else if cells == nearer {
                return None;
            }
            (nearer, steps) = (cells, steps + 1);
        }
    }

    /// The steps from a cell that has a route, with the pawns ignored.
    #[inline(always)]
    pub(super) fn distance(&mut self, player: Player, cell: Square) -> usize {
        self.steps(player, cell).unwrap_or(0)
    }

    /// The player's distance, and whether the other pawn is too far behind ever to be met on the way:
    /// by one step if the player is to move, and otherwise by two.
    #[inline(always)]
    pub(super) fn lead(
        &mut self,
        position: &Position,
        player: Player,
        is_to_move: bool,
    ) -> (usize, bool) {
        let steps = self.distance(player, position.pawn(player));
        let near = self.within(player, steps + usize::from(!is_to_move));
        (steps, near & bit(position.pawn(player.opponent())) == 0)
    }

    /// The free walls that lie across some shortest route of the player's.
    #[inline(always)]
    pub(super) fn cuts(&mut self, position: &Position, player: Player) -> Slots {
        let mut front = bit(position.pawn(player));
        let mut cells = front;
        for steps in (0..self.distance(player, position.pawn(player))).rev() {
            front = self.passages.spread(front) & self.rings[player].within[steps % RINGS];
            cells |= front;
        }
        self.passages.across(cells)
    }
}
