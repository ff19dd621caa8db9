//! Varied and even openings, made by chance and judged by the handwritten evaluation, so that they owe
//! nothing to any network.

use std::io;
use std::ops::RangeInclusive;

use fastrand::Rng;
use hashbrown::HashSet;
use qfarm_rules::{Move, Position};

use crate::search::{History, Search};
use crate::terrain::Terrain;
use crate::{Control, InstructionSet};

/// The plies of an opening, on a board of nine ranks; and of one that is drawn by itself, which must be
/// long enough to be unlike the others by chance.
const PLIES: RangeInclusive<u32> = 4..=10;
const LONE_PLIES: RangeInclusive<u32> = 8..=12;
/// A search of so many nodes must find neither side ahead by more than the score.
const EVEN_NODES: u64 = 2000;
const EVEN_SCORE: i32 = 80;
/// After so many tries it takes one that is uneven, and after twice as many one that it has given.
const PATIENCE: u32 = 50;

/// An endless series of openings from one position. A seed gives the same series on every machine.
pub struct Openings {
    start: Position,
    plies: RangeInclusive<u32>,
    random: Rng,
    search: Search,
    given: HashSet<Position>,
}

impl Openings {
    /// The series of `seed`.
    pub fn new(start: Position, seed: u64) -> io::Result<Openings> {
        let search = Search::new(1 << 18, InstructionSet::best())?;
        Ok(Openings {
            start,
            plies: PLIES,
            random: Rng::with_seed(seed),
            search,
            given: HashSet::new(),
        })
    }

    /// One opening that depends only on `seed`, for whoever cannot go through a series.
    #[doc(hidden)]
    pub fn lone(start: Position, seed: u64) -> io::Result<Vec<Move>> {
        let mut series = Openings { plies: LONE_PLIES, ..Openings::new(start, seed)? };
        Ok(series.next().expect("a series has no end"))
    }

    fn draw(&mut self) -> (Vec<Move>, Position) {
        let (mut moves, mut position) = (Vec::new(), self.start);
        let plies = self.random.u32(self.plies.clone()) * u32::from(position.board().height()) / 9;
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
            let score =
                || self.search.choose(&History::new(end), EVEN_NODES, &Control::new()).score;
            (is_fresh && (tries >= PATIENCE || score().value().abs() <= EVEN_SCORE)).then(|| {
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
