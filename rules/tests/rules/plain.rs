//! Quoridor written to be obviously right: arrays, and a search for every wall.

use std::collections::{BTreeSet, VecDeque};

type Cell = (i32, i32);

const STEPS: [Cell; 4] = [(0, 1), (0, -1), (1, 0), (-1, 0)];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Game {
    width: i32,
    height: i32,
    /// By file and rank: `b'h'`, `b'v'`, or 0 for no wall.
    centres: [[u8; 8]; 8],
    pawns: [Cell; 2],
    hands: [i32; 2],
    turn: usize,
}

fn name((file, rank): Cell) -> String {
    format!("{}{}", (b'a' + file as u8) as char, rank + 1)
}

impl Game {
    pub(crate) fn new(width: i32, height: i32, walls: i32) -> Game {
        let pawns = [(width / 2, 0), (width / 2, height - 1)];
        Game { width, height, centres: [[0; 8]; 8], pawns, hands: [walls; 2], turn: 0 }
    }

    fn wall_at(&self, file: i32, rank: i32) -> u8 {
        let inside = (0..8).contains(&file) && (0..8).contains(&rank);
        if inside { self.centres[file as usize][rank as usize] } else { 0 }
    }

    fn step(&self, from: Cell, by: Cell) -> Option<Cell> {
        let to = (from.0 + by.0, from.1 + by.1);
        let (file, rank) = (from.0.min(to.0), from.1.min(to.1));
        let blocked = if by.0 == 0 {
            self.wall_at(file, rank) == b'h' || self.wall_at(file - 1, rank) == b'h'
        } else {
            self.wall_at(file, rank) == b'v' || self.wall_at(file, rank - 1) == b'v'
        };
        let inside = (0..self.width).contains(&to.0) && (0..self.height).contains(&to.1);
        (inside && !blocked).then_some(to)
    }

    pub(crate) fn distance(&self, player: usize) -> Option<u32> {
        let goal = if player == 0 { self.height - 1 } else { 0 };
        let mut seen = [[false; 9]; 9];
        let mut queue = VecDeque::from([(self.pawns[player], 0)]);
        while let Some((cell, steps)) = queue.pop_front() {
            if cell.1 == goal {
                return Some(steps);
            }
            for next in STEPS.iter().filter_map(|&by| self.step(cell, by)) {
                if !std::mem::replace(&mut seen[next.0 as usize][next.1 as usize], true) {
                    queue.push_back((next, steps + 1));
                }
            }
        }
        None
    }

    pub(crate) fn moves(&self) -> BTreeSet<String> {
        let mut moves = BTreeSet::new();
        if self.pawns[0].1 == self.height - 1 || self.pawns[1].1 == 0 {
            return moves;
        }
        for by in STEPS {
            let Some(next) = self.step(self.pawns[self.turn], by) else { continue };
            if next != self.pawns[1 - self.turn] {
                moves.insert(name(next));
            } else if let Some(behind) = self.step(next, by) {
                moves.insert(name(behind));
            } else {
                let sides = [(by.1, by.0), (-by.1, -by.0)];
                moves.extend(sides.iter().filter_map(|&side| self.step(next, side)).map(name));
            }
        }
        for file in 0..self.width - 1 {
            for rank in 0..self.height - 1 {
                for (letter, (x, y)) in [(b'h', (1, 0)), (b'v', (0, 1))] {
                    let fits = self.wall_at(file, rank) == 0
                        && self.wall_at(file + x, rank + y) != letter
                        && self.wall_at(file - x, rank - y) != letter;
                    if fits && self.hands[self.turn] > 0 {
                        let wall = format!("{}{}", name((file, rank)), letter as char);
                        let after = self.after(&wall);
                        if after.distance(0).is_some() && after.distance(1).is_some() {
                            moves.insert(wall);
                        }
                    }
                }
            }
        }
        moves
    }

    pub(crate) fn after(&self, mv: &str) -> Game {
        let mut game = self.clone();
        let bytes = mv.as_bytes();
        let (file, rank) = (bytes[0] - b'a', bytes[1] - b'1');
        if let Some(&letter) = bytes.get(2) {
            game.centres[file as usize][rank as usize] = letter;
            game.hands[self.turn] -= 1;
        } else {
            game.pawns[self.turn] = (file.into(), rank.into());
        }
        game.turn = 1 - self.turn;
        game
    }

    pub(crate) fn fen(&self) -> String {
        let walls = |letter| -> String {
            let cells = (0..64).map(|index| (index % 8, index / 8));
            cells.filter(|&(file, rank)| self.wall_at(file, rank) == letter).map(name).collect()
        };
        let ([one, two], [left, right]) = (self.pawns.map(name), self.hands);
        let turn = self.turn + 1;
        format!("{} / {} / {one} {two} / {left} {right} / {turn}", walls(b'h'), walls(b'v'))
    }
}
