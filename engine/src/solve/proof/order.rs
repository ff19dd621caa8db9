//! The order in which moves are tried: by the ground that they gain, and then by their past success.

use qfarm_rules::{Move, MoveSet, Position};

use super::routes::Routes;
use crate::grid::code;

/// By [`code`], how well each of one player's moves has done.
pub(super) type Successes = [u32; 256];

/// The most success that counts, so that it never outweighs a step of ground.
pub(super) const MOST_SUCCESS: u32 = (1 << 16) - 1;

/// Moves that are still to be tried. Some walls among them may cut a pawn off.
pub(super) struct Order {
    /// The ground gained, the success and the code, in that order of weight.
    keys: [u32; MoveSet::MAX_LEN],
    len: usize,
}

impl Order {
    /// `routes` are those of `position`, and `spare` is room for others.
    #[inline(always)]
    pub(super) fn new(
        position: &Position,
        [routes, spare]: [&mut Routes; 2],
        with_walls: bool,
        successes: &Successes,
    ) -> Order {
        let mut order = Order { keys: [0; MoveSet::MAX_LEN], len: 0 };
        let mut add = |mv: Move, ground: i32| {
            let ground = (ground.clamp(-127, 127) + 128) as u32;
            order.keys[order.len] = ground << 24 | successes[code(mv)] << 8 | code(mv) as u32;
            order.len += 1;
        };
        let (mover, other) = (position.turn(), position.turn().opponent());
        let (from, theirs) = (position.pawn(mover), position.pawn(other));
        let own = routes.distance(mover, from) as i32;
        for to in position.pawn_moves() {
            add(Move::Pawn(to), own - routes.distance(mover, to) as i32);
        }
        if with_walls {
            let (lead, cuts) =
                (routes.distance(other, theirs) as i32 - own, routes.cuts(position, other));
            for wall in cuts {
                if spare.follow(routes, wall, &position.after(Move::Wall(wall))) {
                    let [theirs, own] =
                        [spare.distance(other, theirs), spare.distance(mover, from)];
                    add(Move::Wall(wall), theirs as i32 - own as i32 - lead);
                }
            }
            (routes.passages.free - cuts).for_each(|wall| add(Move::Wall(wall), 0));
        }
        order
    }

    /// The legal moves of `position`, most promising first.
    pub(super) fn of(position: &Position) -> Vec<Move> {
        let (mut routes, legal) = (Routes::new(position), position.legal_moves());
        let mut spare = routes.clone();
        let order =
            Order::new(position, [&mut routes, &mut spare], !legal.walls.is_empty(), &[0; 256]);
        order.filter(|&mv| legal.contains(mv)).collect()
    }
}

impl Iterator for Order {
    type Item = Move;

    #[inline(always)]
    fn next(&mut self) -> Option<Move> {
        let keys = &mut self.keys[..self.len];
        let best = keys.iter().copied().max()?;
        let at = keys.iter().position(|&key| key == best)?;
        self.len -= 1;
        keys[at] = keys[self.len];
        crate::grid::move_of(best as u8)
    }
}
