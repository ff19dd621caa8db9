//! Where the pawns can go, and how many walls are placed on the way, without saying which walls.

use std::ops::{Range, RangeInclusive};

use hashbrown::HashMap;
use qfarm_rules::{ByPlayer, Direction, Player, Position, Square, WallSet};

use super::part::Part;
use crate::perft::MoveSort;

/// All that matters of a line so far, apart from which walls it has placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stop {
    pub(super) pawns: ByPlayer<Square>,
    /// No more than the player has moves left, so that lines merge sooner.
    hands: ByPlayer<u8>,
    pub(super) placed: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Wall,
    Step(Direction),
    /// Towards the other pawn, and on from its cell.
    Jump(Direction, Direction),
}

/// A move, from a stop of the ply before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub(super) from: u32,
    pub(super) action: Action,
}

/// What a pawn move asks of the walls placed before it. Each set is the walls that block one edge.
#[derive(Clone, Copy, Default)]
pub(super) struct Conditions {
    /// None of these is placed.
    pub(super) open: [WallSet; 2],
    /// One of these is placed.
    pub(super) blocked: Option<WallSet>,
}

pub(super) struct Ply {
    pub(super) stops: Vec<Stop>,
    arrivals: Vec<Arrival>,
    /// Where each stop's arrivals start, and where the last one's end.
    bounds: Vec<u32>,
}

/// The stops of every ply, from the root's to the last.
pub(super) struct Walks {
    pub(super) root: Position,
    /// The slots that clash with no wall of the root.
    pub(super) free: WallSet,
    /// Only the lines that place all of these matter.
    pub(super) required: WallSet,
    /// Only the lines that end with such a move matter.
    pub(super) last_move: Option<MoveSort>,
    pub(super) plies: Vec<Ply>,
    depth: u32,
    /// Lines that place another number of walls are left out.
    walls: RangeInclusive<u8>,
}

impl Stop {
    pub(super) fn can_place(&self, player: Player) -> bool {
        self.hands[player] > 0
    }

    /// The most walls that a line through it can end with.
    pub(super) fn most_walls(&self) -> u8 {
        self.placed + self.hands[Player::One] + self.hands[Player::Two]
    }

    /// By walls placed, then Player 2's cell, then Player 1's: the ends of a part lie together.
    fn key(&self) -> u64 {
        let [one, two] = Player::ALL.map(|player| self.pawns[player].index() as u8);
        let [hand_one, hand_two] = Player::ALL.map(|player| self.hands[player]);
        u64::from_be_bytes([0, 0, 0, self.placed, two, one, hand_one, hand_two])
    }
}

impl Ply {
    pub(super) fn arrivals(&self, stop: usize) -> &[Arrival] {
        &self.arrivals[self.bounds[stop] as usize..self.bounds[stop + 1] as usize]
    }

    /// The stops at which the lines of `part` end, if this is their last ply.
    pub(super) fn ends_of(&self, part: &Part) -> Range<usize> {
        let cells = part.ending.cells();
        let order = |stop: &Stop| {
            let by_cell =
                |player| stop.pawns[player].cmp(&cells[player].unwrap_or(stop.pawns[player]));
            stop.placed.cmp(&part.walls).then(by_cell(Player::Two)).then(by_cell(Player::One))
        };
        self.stops.partition_point(|stop| order(stop).is_lt())
            ..self.stops.partition_point(|stop| order(stop).is_le())
    }
}

impl Walks {
    /// Only the root's ply, so far, of the lines of `depth` plies that place so many `walls`.
    pub(super) fn start(root: &Position, depth: u32, walls: RangeInclusive<u8>) -> Walks {
        let players = ByPlayer::new(Player::One, Player::Two);
        let stop = Stop {
            pawns: players.map(|player| root.pawn(player)),
            hands: players.map(|player| root.walls_in_hand(player)),
            placed: 0,
        };
        let ply = Ply { stops: vec![stop], arrivals: Vec::new(), bounds: vec![0, 0] };
        let free = root.board().wall_slots() - root.walls().clashes();
        Walks {
            root: *root,
            free,
            required: WallSet::EMPTY,
            last_move: None,
            plies: vec![ply],
            depth,
            walls,
        }
    }

    /// Adds plies while it takes no more than `memory` bytes. Returns whether it has them all.
    pub(super) fn extend(&mut self, memory: usize) -> bool {
        while self.depth() < self.depth && self.bytes() <= memory {
            self.plies.push(self.next_ply());
        }
        self.depth() == self.depth
    }

    /// How many plies it has after the root's.
    pub(super) fn depth(&self) -> u32 {
        self.plies.len() as u32 - 1
    }

    pub(super) fn last(&self) -> &Ply {
        &self.plies[self.plies.len() - 1]
    }

    /// With what a plan keeps for each stop.
    pub(super) fn bytes(&self) -> usize {
        self.plies.iter().map(|ply| ply.stops.len() * 32 + ply.arrivals.len() * 8).sum()
    }

    pub(super) fn mover(&self, ply: usize) -> Player {
        if ply.is_multiple_of(2) { self.root.turn() } else { self.root.turn().opponent() }
    }

    fn next_ply(&self) -> Ply {
        let (mover, before) = (self.mover(self.plies.len() - 1), &self.last().stops);
        let plies_left = (self.depth - self.depth() - 1) as u8;
        let mut index = HashMap::with_capacity(2 * before.len());
        let (mut stops, mut moves) = (Vec::new(), Vec::with_capacity(5 * before.len()));
        for (from, stop) in (0..).zip(before) {
            self.for_each_move(stop, mover, |action, mut to| {
                to.hands[mover] = to.hands[mover].min(plies_left / 2);
                to.hands[mover.opponent()] = to.hands[mover.opponent()].min(plies_left.div_ceil(2));
                if to.placed <= *self.walls.end()
                    && to.most_walls() >= *self.walls.start()
                    && (plies_left > 0 || self.may_end_with(action, mover, &to))
                {
                    let found = *index.entry(to.key()).or_insert_with(|| {
                        stops.push((to.key(), stops.len(), to));
                        stops.len() - 1
                    });
                    moves.push((found, Arrival { from, action }));
                }
            });
        }

        // A counting sort of the moves, by the stop that they lead to.
        stops.sort_unstable_by_key(|&(key, ..)| key);
        let mut cursors = vec![0; stops.len()];
        moves.iter().for_each(|&(found, _)| cursors[found] += 1);
        let mut bounds = vec![0];
        for &(_, found, _) in &stops {
            cursors[found] += bounds[bounds.len() - 1];
            bounds.push(cursors[found]);
        }
        let mut arrivals = vec![Arrival { from: 0, action: Action::Wall }; moves.len()];
        for (found, arrival) in moves {
            cursors[found] -= 1;
            arrivals[cursors[found] as usize] = arrival;
        }
        Ply { stops: stops.into_iter().map(|(.., stop)| stop).collect(), arrivals, bounds }
    }

    fn may_end_with(&self, action: Action, mover: Player, to: &Stop) -> bool {
        let Some(sort) = self.last_move else { return true };
        match (sort, action) {
            (MoveSort::HorizontalWall | MoveSort::VerticalWall, _) => action == Action::Wall,
            (MoveSort::Win, _) => to.pawns[mover].rank() == self.root.board().goal_rank(mover),
            (MoveSort::Step, _) => matches!(action, Action::Step(_)),
            (MoveSort::Jump, Action::Jump(ahead, onward)) => onward == ahead,
            (MoveSort::SideJump, Action::Jump(ahead, onward)) => onward != ahead,
            (MoveSort::Jump | MoveSort::SideJump, Action::Wall | Action::Step(_)) => false,
        }
    }

    /// The walls that a line must end with one of, or none if it need not end with a wall.
    pub(super) fn marked(&self) -> WallSet {
        self.last_move.map_or(WallSet::EMPTY, MoveSort::walls)
    }

    /// Every move that the walls placed so far might allow.
    fn for_each_move(&self, stop: &Stop, mover: Player, mut visit: impl FnMut(Action, Stop)) {
        let root = &self.root;
        let is_home = |player| stop.pawns[player].rank() == root.board().goal_rank(player);
        if Player::ALL.into_iter().any(is_home) {
            return;
        }
        let centres = (self.free.horizontal | self.free.vertical).count_ones();
        if stop.can_place(mover) && u32::from(stop.placed) < centres {
            let mut to = *stop;
            (to.hands[mover], to.placed) = (to.hands[mover] - 1, to.placed + 1);
            visit(Action::Wall, to);
        }
        let mut land = |action: Action, cell: Square| {
            let mut to = *stop;
            to.pawns[mover] = cell;
            visit(action, to);
        };
        let other = stop.pawns[mover.opponent()];
        for ahead in Direction::ALL {
            match root.step(stop.pawns[mover], ahead) {
                None => {}
                Some(cell) if cell != other => land(Action::Step(ahead), cell),
                Some(_) => {
                    let may_turn = root.step(other, ahead).is_none()
                        || stop.placed > 0 && !self.blockers(other, ahead).is_empty();
                    let turns = ahead.sideways().into_iter().filter(|_| may_turn);
                    for onward in turns.chain([ahead]) {
                        if let Some(cell) = root.step(other, onward) {
                            land(Action::Jump(ahead, onward), cell);
                        }
                    }
                }
            }
        }
    }

    /// What a term that comes to `stop` names there, unless it leaves no room for the required walls.
    /// Once no more can be placed they are named too, so that more terms merge.
    #[inline]
    pub(super) fn named_at(&self, stop: &Stop, named: WallSet) -> Option<WallSet> {
        if self.required.is_empty() {
            return Some(named);
        }
        let all = named | self.required;
        let is_final = stop.most_walls() == stop.placed;
        (all.len() <= stop.most_walls().into()).then_some(if is_final { all } else { named })
    }

    /// How many walls a term at `stop` may name, beside the required ones.
    pub(super) fn most_named(&self, stop: &Stop) -> u8 {
        stop.placed.min(stop.most_walls().saturating_sub(self.required.len() as u8))
    }

    fn blockers(&self, cell: Square, direction: Direction) -> WallSet {
        WallSet::blocking(cell, direction) & self.free
    }

    /// The stop that `arrival` at `ply` comes from, and what it asks of the walls placed by then.
    pub(super) fn departure(&self, ply: usize, arrival: Arrival) -> (&Stop, Conditions) {
        let (stop, mover) =
            (&self.plies[ply - 1].stops[arrival.from as usize], self.mover(ply - 1));
        let (own, other) = (stop.pawns[mover], stop.pawns[mover.opponent()]);
        let conditions = match arrival.action {
            Action::Wall => Conditions::default(),
            Action::Step(ahead) => {
                Conditions { open: [self.blockers(own, ahead), WallSet::EMPTY], blocked: None }
            }
            Action::Jump(ahead, onward) => Conditions {
                open: [self.blockers(own, ahead), self.blockers(other, onward)],
                blocked: (onward != ahead && self.root.step(other, ahead).is_some())
                    .then(|| self.blockers(other, ahead)),
            },
        };
        (stop, conditions)
    }
}

/// The stops from which some chosen ends can be reached.
pub(super) struct Ancestors(Vec<Vec<bool>>);

impl Ancestors {
    pub(super) fn of_none(walks: &Walks) -> Ancestors {
        Ancestors(walks.plies.iter().map(|ply| vec![false; ply.stops.len()]).collect())
    }

    pub(super) fn contains(&self, ply: usize, stop: usize) -> bool {
        self.0[ply][stop]
    }

    /// Chooses the ends of `part`, and calls `added` with each ply and stop that is new.
    pub(super) fn add(&mut self, walks: &Walks, part: &Part, mut added: impl FnMut(usize, usize)) {
        let last = walks.plies.len() - 1;
        let mut open: Vec<_> = walks.last().ends_of(part).map(|stop| (last, stop)).collect();
        while let Some((ply, stop)) = open.pop() {
            if !std::mem::replace(&mut self.0[ply][stop], true) {
                added(ply, stop);
                let arrivals = walks.plies[ply].arrivals(stop).iter();
                open.extend(arrivals.map(|arrival| (ply - 1, arrival.from as usize)));
            }
        }
    }
}
