//! Varied and even openings, made by chance and judged by the handwritten evaluation, so that they owe
//! nothing to any network.

use std::io;

use fastrand::Rng;
use hashbrown::HashSet;
use qfarm_rules::{Move, Position};

use crate::search::{History, Search};
use crate::terrain::Terrain;
use crate::{Control, InstructionSet};

/// An opening has at least and at most so many plies, on a board of nine ranks.
const PLIES: (u32, u32) = (4, 10);
/// A search of so many nodes must find neither side ahead by more than this.
const EVEN: (u64, i32) = (2000, 80);
/// After so many tries it takes one that is uneven, and after twice as many one that it has given.
const PATIENCE: u32 = 50;

/// An endless series of openings from one position. A seed gives the same series on every machine.
pub struct Openings {
    start: Position,
    random: Rng,
    search: Search,
    given: HashSet<Position>,
}

impl Openings {
    /// The series of `seed`.
    pub fn new(start: Position, seed: u64) -> io::Result<Openings> {
        let search = Search::new(1 << 18, InstructionSet::best())?;
        Ok(Openings { start, random: Rng::with_seed(seed), search, given: HashSet::new() })
    }

    fn draw(&mut self) -> (Vec<Move>, Position) {
        let (mut moves, mut position) = (Vec::new(), self.start);
        let plies = self.random.u32(PLIES.0..=PLIES.1) * u32::from(position.board().height()) / 9;
        while moves.len() < plies as usize
            && let Some(mv) = plausible_move(&position, &mut self.random)
            && position.after(mv).winner().is_none()
        {
            position.make(mv);
            moves.push(mv);
        }
        (moves, position)
    }
}

impl Iterator for Openings {
    type Item = Vec<Move>;

    fn next(&mut self) -> Option<Vec<Move>> {
        (0..).find_map(|tries| {
            let (moves, end) = self.draw();
            let is_fresh = tries >= 2 * PATIENCE || !self.given.contains(&end.canonical());
            let score = || self.search.choose(&History::new(end), EVEN.0, &Control::new()).score;
            (is_fresh && (tries >= PATIENCE || score().value().abs() <= EVEN.1)).then(|| {
                self.given.insert(end.canonical());
                moves
            })
        })
    }
}

/// A legal move that a beginner might make: most often a step forward, or a wall near a route.
pub(super) fn plausible_move(position: &Position, random: &mut Rng) -> Option<Move> {
    let (terrain, mover) = (Terrain::new(position, &mut [0; _]), position.turn());
    let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[mover.opponent()].cells);
    let kind = random.u8(..100);
    let is_of_kind = |&mv: &Move| match (mv, kind) {
        (Move::Pawn(to), ..60) => own >> to.index() & 1 == 1,
        (Move::Pawn(_), 60..65) => true,
        (Move::Wall(wall), 65..80) => terrain.across(theirs).contains(wall),
        (Move::Wall(wall), 80..92) => terrain.across(terrain.spread(own | theirs)).contains(wall),
        (Move::Wall(_), 92..) => true,
        _ => false,
    };
    let legal = position.legal_moves();
    let mut moves: Vec<Move> = legal.into_iter().filter(is_of_kind).collect();
    if moves.is_empty() {
        moves.extend(legal);
    }
    (!moves.is_empty()).then(|| moves[random.u32(..moves.len() as u32) as usize])
}
