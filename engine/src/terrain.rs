//! The board as the search sees it: open passages, and each pawn's shortest routes.

use std::ops::Deref;

use qfarm_rules::{ByPlayer, Move, Player, Position, Square};

use crate::chequers::{Exits, joined, rank_from};
use crate::grid::{Passages, Slots, bit};

/// Room for the cells that a pawn can be on after 0, 1, 2… steps, which have one colour each.
pub(crate) type Layers = [u64; 128];

/// All of one pawn's shortest routes, with the other pawn ignored.
#[derive(Clone, Copy, Default)]
pub(crate) struct Route {
    /// The cells on any of them.
    pub(crate) cells: u128,
    pub(crate) length: i32,
    /// At how many of their steps they all pass through one cell.
    pub(crate) narrows: i32,
}

#[derive(Clone, Copy)]
pub(crate) struct Terrain {
    passages: Passages,
    /// The same, for floods.
    pub(crate) exits: Exits,
    pub(crate) routes: ByPlayer<Route>,
}

impl Deref for Terrain {
    type Target = Passages;

    #[inline(always)]
    fn deref(&self) -> &Passages {
        &self.passages
    }
}

impl Terrain {
    pub(crate) fn new(position: &Position, layers: &mut Layers) -> Terrain {
        let passages = Passages::new(position);
        let mut terrain =
            Terrain { passages, exits: Exits::new(&passages), routes: ByPlayer::default() };
        for player in Player::ALL {
            terrain.routes[player] =
                terrain.route(position, player, position.pawn(player), layers).unwrap_or_default();
        }
        terrain
    }

    /// The terrain after `mv` from `position`, unless that is a wall which cuts a pawn off. Only the
    /// routes that the move can change are found again.
    #[inline(always)]
    pub(crate) fn after(
        &self,
        position: &Position,
        mv: Move,
        layers: &mut Layers,
    ) -> Option<Terrain> {
        let (mut next, mover) = (*self, position.turn());
        match mv {
            Move::Pawn(to) => next.routes[mover] = self.route(position, mover, to, layers)?,
            Move::Wall(wall) => {
                next.exits.place(wall.index());
                let wall = Slots::of(wall);
                next.passages.place(wall);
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

    /// Floods out from the pawn, and then back from the goal through the layers of that flood.
    #[inline(always)]
    fn route(
        &self,
        position: &Position,
        player: Player,
        from: Square,
        layers: &mut Layers,
    ) -> Option<Route> {
        // The cells are numbered so that the pawn's is even.
        let offset = from.index() % 2;
        let exits = [self.exits, self.exits.renumbered()][offset];
        let goals = rank_from(9 * usize::from(position.board().goal_rank(player)) + offset);
        let layers = layers.as_chunks_mut::<2>().0;
        let (mut even, mut rounds) = (1 << from.index().div_ceil(2), 0);
        let odd = loop {
            let odd = exits.step_from_even(even);
            if even & goals[0] | odd & goals[1] != 0 {
                break odd;
            }
            layers[rounds % 64] = [even, odd];
            let wider = exits.step_from_odd(odd);
            if wider == even {
                return None;
            }
            (even, rounds) = (wider, rounds + 1);
        };
        let ends_odd = even & goals[0] == 0;
        let last = if ends_odd { odd & goals[1] } else { 0 };
        let mut front = even & (goals[0] | exits.step_from_odd(last));
        let is_narrow = |front: u64| i32::from(front & front.wrapping_sub(1) == 0);
        let (mut evens, mut odds) = (front, last);
        let mut narrows = i32::from(ends_odd) * is_narrow(last);
        for &[even, odd] in layers[..rounds % 64].iter().rev() {
            let between = exits.step_from_even(front) & odd;
            narrows += is_narrow(front) + is_narrow(between);
            front = exits.step_from_odd(between) & even;
            (evens, odds) = (evens | front, odds | between);
        }
        let length = 2 * rounds as i32 + i32::from(ends_odd);
        Some(Route { cells: joined(evens, odds) >> offset, length, narrows })
    }

    /// The points between cells that no wall touches: all four passages round them are open.
    #[inline(always)]
    fn bare_points(&self) -> u128 {
        self.north & self.north >> 1 & self.east & self.east >> 9
    }

    /// The free walls that would touch something at two of their three points. Only they can close a loop.
    #[inline(always)]
    pub(crate) fn closing(&self) -> Slots {
        let bare = self.bare_points();
        let twice = |one: u128, other: u128| !(one | other) | !(bare | one & other);
        Slots { horizontal: twice(bare << 1, bare >> 1), vertical: twice(bare << 9, bare >> 9) }
            & self.free
    }

    /// The free walls that would touch a wall or the edge. Any other is soon walked round.
    #[inline(always)]
    pub(crate) fn anchored(&self) -> Slots {
        let bare = self.bare_points();
        let loose = Slots {
            horizontal: bare & bare << 1 & bare >> 1,
            vertical: bare & bare << 9 & bare >> 9,
        };
        self.free - loose
    }

    /// The free walls that lie wholly where neither pawn can ever go.
    pub(crate) fn idle(&self, position: &Position) -> Slots {
        let mut region = bit(position.pawn(Player::One)) | bit(position.pawn(Player::Two));
        while region != self.spread(region) {
            region = self.spread(region);
        }
        self.free - self.across(region)
    }

    /// The steps that the move from `before` to here has won for `mover`, on both routes together.
    #[inline(always)]
    pub(crate) fn ground_gained(&self, before: &Terrain, mover: Player) -> i32 {
        self.lead(mover) - before.lead(mover)
    }

    /// By how many steps `player`'s route is the shorter.
    #[inline(always)]
    pub(crate) fn lead(&self, player: Player) -> i32 {
        self.routes[player.opponent()].length - self.routes[player].length
    }
}
