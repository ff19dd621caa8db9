//! An engine for 9x9 that shares no code with qfarm, and has one bug of the caller's choice.
//!
//! `planted_engine BUG DEPTH [MOVE…]` prints a divide. With the bug `none` it is right.

use std::collections::HashMap;

type Cell = (i32, i32);

const STEPS: [Cell; 4] = [(0, 1), (0, -1), (1, 0), (-1, 0)];
const GOALS: [i32; 2] = [8, 0];

#[derive(Clone, Copy)]
enum Move {
    Pawn(Cell),
    /// With whether it is vertical.
    Wall(Cell, bool),
}

#[derive(Clone)]
struct Game {
    pawns: [Cell; 2],
    hands: [u8; 2],
    turn: usize,
    /// The horizontal and the vertical walls, by rank and file.
    walls: [u64; 2],
}

impl Game {
    fn has_wall(&self, (x, y): Cell, is_vertical: bool) -> bool {
        (0..8).contains(&x)
            && (0..8).contains(&y)
            && self.walls[usize::from(is_vertical)] >> (8 * y + x) & 1 == 1
    }

    fn has_wall_within_two(&self, (x, y): Cell) -> bool {
        let files = 0b11111 << x >> 2 & 0xff;
        let walls = self.walls[0] | self.walls[1];
        ((y - 2).max(0)..=(y + 2).min(7)).any(|rank| walls >> (8 * rank) & files != 0)
    }

    fn is_open(&self, (x, y): Cell, (dx, dy): Cell) -> bool {
        let (low_x, low_y) = (x + dx.min(0), y + dy.min(0));
        let other_half = if dx == 0 { (low_x - 1, low_y) } else { (low_x, low_y - 1) };
        is_on_board((x + dx, y + dy))
            && !self.has_wall((low_x, low_y), dx != 0)
            && !self.has_wall(other_half, dx != 0)
    }

    fn has_route(&self, player: usize) -> bool {
        let (mut seen, mut stack) = ([false; 81], vec![self.pawns[player]]);
        while let Some((x, y)) = stack.pop() {
            if y == GOALS[player] {
                return true;
            }
            if !std::mem::replace(&mut seen[(9 * y + x) as usize], true) {
                // The last to be pushed leads towards the goal.
                let steps = [STEPS[2], STEPS[3], STEPS[1 - player], STEPS[player]];
                let open = steps.into_iter().filter(|&step| self.is_open((x, y), step));
                stack.extend(open.map(|(dx, dy)| (x + dx, y + dy)));
            }
        }
        false
    }

    fn after(&self, mv: Move) -> Game {
        let mut next = Game { turn: 1 - self.turn, ..self.clone() };
        match mv {
            Move::Pawn(to) => next.pawns[self.turn] = to,
            Move::Wall((x, y), is_vertical) => {
                next.walls[usize::from(is_vertical)] |= 1 << (8 * y + x);
                next.hands[self.turn] -= 1;
            }
        }
        next
    }

    fn pawn_moves(&self, bug: &str) -> Vec<Cell> {
        let from = self.pawns[self.turn];
        let other = self.pawns[1 - self.turn];
        let mut moves = Vec::new();
        let add = |(x, y): Cell, (dx, dy): Cell| (x + dx, y + dy);
        for step in STEPS {
            let to = add(from, step);
            if to != other {
                let slips = bug == "sideways-through-wall" && step.1 == 0 && is_on_board(to);
                moves.extend((slips || self.is_open(from, step)).then_some(to));
            } else if self.is_open(from, step) || bug == "jump-through-wall" {
                let is_straight = self.is_open(other, step);
                moves.extend(is_straight.then_some(add(other, step)));
                let is_at_edge = !is_on_board(add(other, step));
                if (!is_straight || bug == "sideways-jump")
                    && !(is_at_edge && bug == "no-jump-at-edge")
                {
                    let sides = [(step.1, step.0), (-step.1, -step.0)].into_iter();
                    moves.extend(
                        sides
                            .filter(|&side| self.is_open(other, side))
                            .map(|side| add(other, side)),
                    );
                }
            }
        }
        moves
    }

    fn allows(&self, (x, y): Cell, is_vertical: bool, bug: &str) -> bool {
        let (dx, dy) = if is_vertical { (0, 1) } else { (1, 0) };
        let overlaps =
            [-1, 0, 1].iter().any(|at| self.has_wall((x + at * dx, y + at * dy), is_vertical));
        let crosses = self.has_wall((x, y), !is_vertical) && bug != "crossing";
        let is_lone = !self.has_wall_within_two((x, y));
        let is_inner = x.min(y) > 0 && x.max(y) < 7;
        let is_refused = bug == "must-touch" && is_lone && is_inner && self.walls != [0, 0];
        let next = self.after(Move::Wall((x, y), is_vertical));
        // A wall that touches no other cuts nothing off.
        let is_unchecked = is_lone || bug == "no-route-check-at-edge" && x == 7 && !is_vertical;
        !overlaps
            && !crosses
            && !is_refused
            && (is_unchecked || next.has_route(0) && next.has_route(1))
    }

    fn is_over(&self) -> bool {
        (0..2).any(|player| self.pawns[player].1 == GOALS[player])
    }

    fn moves(&self, bug: &str) -> Vec<Move> {
        if self.is_over() && bug != "play-after-win" {
            return Vec::new();
        }
        let mut moves: Vec<Move> = self.pawn_moves(bug).into_iter().map(Move::Pawn).collect();
        match (bug, self.turn, self.pawns[0]) {
            ("duplicate", 1, (3, 0)) => moves.push(moves[0]),
            // Each leaves the total as it should be.
            ("cancelling", 1, (3, 0)) => moves.truncate(2),
            ("cancelling", 1, (5, 0)) => moves.push(Move::Pawn((4, 6))),
            ("swapped", 1, (3, 0)) => moves[0] = Move::Pawn((4, 6)),
            _ => {}
        }
        let slots = (0..128)
            .map(|at| ((at % 8, at / 8 % 8), at >= 64))
            .filter(|_| self.hands[self.turn] > 0);
        moves.extend(
            slots
                .filter(|&(at, way)| self.allows(at, way, bug))
                .map(|(at, way)| Move::Wall(at, way)),
        );
        moves
    }
}

fn is_on_board((x, y): Cell) -> bool {
    (0..9).contains(&x) && (0..9).contains(&y)
}

/// The stale table's key leaves out where the first pawn is.
fn perft(
    game: &Game,
    depth: u32,
    bug: &str,
    table: &mut HashMap<([u64; 2], Cell, u32), u64>,
) -> u64 {
    if depth == 0 || game.is_over() && bug == "finished-counts-one" {
        return 1;
    }
    let key = (game.walls, game.pawns[1], depth);
    if let Some(&nodes) = table.get(&key).filter(|_| bug == "stale-table" && game.turn == 0) {
        return nodes;
    }
    let nodes =
        game.moves(bug).into_iter().map(|mv| perft(&game.after(mv), depth - 1, bug, table)).sum();
    table.extend((bug == "stale-table").then_some((key, nodes)));
    nodes
}

/// The number that a rank of cells or of walls is written with.
fn number(rank: i32, is_wall: bool, bug: &str) -> i32 {
    match bug {
        "glendenning" => 9 - i32::from(is_wall) - rank,
        "ishtar" if is_wall => rank + 2,
        "from-zero" => rank,
        _ => rank + 1,
    }
}

fn name(mv: Move, bug: &str) -> String {
    let file = |x: i32| char::from(b'a' + x as u8);
    match mv {
        Move::Pawn((x, y)) => format!("{}{}", file(x), number(y, false, bug)),
        Move::Wall((x, y), is_vertical) => {
            let letter = if is_vertical != (bug == "letters-swapped") { 'v' } else { 'h' };
            format!("{}{}{letter}", file(x), number(y, true, bug))
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [bug, depth, line @ ..] = &arguments[..] else { panic!("usage: BUG DEPTH [MOVE…]") };
    let depth: u32 = depth.parse().expect("a depth");
    let mut game = Game { pawns: [(4, 0), (4, 8)], hands: [10, 10], turn: 0, walls: [0, 0] };
    for word in line {
        let mv = game.moves("none").into_iter().find(|&mv| name(mv, bug) == *word);
        let Some(mv) = mv else { std::process::exit(1) };
        game = game.after(mv);
    }
    let mut total = u64::from(bug == "total");
    let mut table = HashMap::new();
    for mv in game.moves(bug) {
        let nodes = perft(&game.after(mv), depth - 1, bug, &mut table);
        total += nodes;
        println!("{}: {nodes}", name(mv, bug));
    }
    println!("\nNodes searched: {total}");
}
