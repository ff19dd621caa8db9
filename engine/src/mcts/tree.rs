//! One tree, grown by PUCT. It uses no function beyond a square root, so a seed gives the same tree on
//! every machine.

use std::ops::Range;

use fastrand::Rng;
use qfarm_rules::{Move, Position};

use super::playout::{play_out, verdict};
use super::poll::Ballot;
use crate::Control;
use crate::search::moves_among;
use crate::terrain::{Layers, Terrain};

/// How much a move's share of the weights counts beside its wins, in hundredths.
const EXPLORATION: i32 = 200;
/// An untried move is taken to win so many hundredths less often than its position.
const PESSIMISM: i32 = 15;
/// A leaf gets its likely moves at the first of these visits, and all moves at the second, since some
/// positions are won only by a waiting move.
const RIPE: u32 = 4;
const WIDE: u32 = 128;
/// The weights of moves: a step or jump for each step that it gains, a wall likewise, a wall near a route
/// that gains nothing, and a step that gains nothing. Other walls weigh 1.
const ADVANCE: i32 = 400;
const BLOW: i32 = 50;
const QUIET_WALL: i32 = 15;
const SIDESTEP: i32 = 20;
/// Some 40 MiB. A full tree goes on with the leaves that it has.
const MOST_NODES: usize = 2 << 20;
/// A variation ends at a move with fewer visits.
const TRUSTED_VISITS: u32 = 16;
const LONGEST_VARIATION: usize = 24;

#[derive(Clone, Copy)]
struct Node {
    mv: Move,
    children: u8,
    first_child: u32,
    prior: f32,
    visits: u32,
    /// For the side that made the move.
    wins: u32,
}

impl Node {
    fn new(mv: Move) -> Node {
        Node { mv, children: 0, first_child: 0, prior: 1.0, visits: 0, wins: 0 }
    }

    fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + usize::from(self.children)
    }
}

/// The search of one position on one thread.
pub struct Tree {
    root: (Position, Terrain),
    /// The first is the root, whose move means nothing.
    nodes: Vec<Node>,
    random: Rng,
    layers: Layers,
}

impl Tree {
    /// A tree with no playouts.
    pub fn new(position: Position, seed: u64) -> Tree {
        let mut layers = [0; _];
        let (terrain, mv) = (Terrain::new(&position, &mut layers), position.pawn(position.turn()));
        let root = Node::new(Move::Pawn(mv));
        let random = Rng::with_seed(seed);
        let mut tree = Tree { root: (position, terrain), nodes: vec![root], random, layers };
        tree.expand(0, &position, &terrain);
        tree
    }

    /// The same, with no first move but the legal ones among `only`, if there are any.
    pub(crate) fn among(position: Position, seed: u64, only: &[Move]) -> Tree {
        let mut tree = Tree::new(position, seed);
        let wanted = Vec::from_iter(moves_among(&position, only));
        if wanted.len() < position.legal_moves().len() {
            tree.nodes.truncate(1);
            let prior = 1.0 / wanted.len() as f32;
            tree.nodes.extend(wanted.iter().map(|&mv| Node { prior, ..Node::new(mv) }));
            tree.nodes[0].children = wanted.len() as u8;
        }
        tree
    }

    /// Adds so many playouts, and says whether it got to the end of them. A tree holds 2³² − 1.
    pub fn grow(&mut self, playouts: u32, control: &Control) -> bool {
        let mut path = Vec::new();
        (0..playouts).all(|done| {
            let goes_on = self.nodes[0].visits < u32::MAX && (done % 64 != 0 || control.proceed());
            goes_on.then(|| self.descend(&mut path)).is_some()
        })
    }

    /// What it has found of each move that it has tried.
    pub fn ballots(&self) -> Vec<Ballot> {
        let favourite = |node: &&Node| {
            let replies = self.nodes[node.children()].iter();
            replies.max_by_key(|it| it.visits).filter(|it| it.visits >= TRUSTED_VISITS)
        };
        let ballot = |node| {
            let line = std::iter::successors(Some(node), favourite).take(LONGEST_VARIATION);
            let variation = line.map(|it| it.mv).collect();
            Ballot { variation, visits: node.visits.into(), wins: node.wins.into() }
        };
        self.nodes[self.nodes[0].children()].iter().filter(|it| it.visits > 0).map(ballot).collect()
    }

    fn descend(&mut self, path: &mut Vec<usize>) {
        let ((mut position, mut terrain), mut at) = (self.root, 0);
        path.clear();
        path.push(at);
        while let Some(child) = self.select(at)
            && let Some(next) = terrain.after(&position, self.nodes[child].mv, &mut self.layers)
        {
            position.make(self.nodes[child].mv);
            (at, terrain) = (child, next);
            path.push(at);
            if self.nodes[at].visits == WIDE && self.nodes[at].children > 0 {
                self.expand(at, &position, &terrain);
            }
        }
        let winner = verdict(&position, &terrain).unwrap_or_else(|| {
            if self.nodes[at].visits + 1 >= RIPE {
                self.expand(at, &position, &terrain);
            }
            play_out(position, terrain, &mut self.random, &mut self.layers)
        });
        let mut has_won = winner != position.turn();
        for &at in path.iter().rev() {
            let node = &mut self.nodes[at];
            (node.visits, node.wins) = (node.visits + 1, node.wins + u32::from(has_won));
            has_won = !has_won;
        }
    }

    fn select(&self, at: usize) -> Option<usize> {
        let parent = &self.nodes[at];
        let visits = parent.visits as f32 + 1.0;
        let curiosity = EXPLORATION as f32 / 100.0 * visits.sqrt();
        let untried = 1.0 - (parent.wins as f32 + 0.5) / visits - PESSIMISM as f32 / 100.0;
        let (mut best, mut most) = (None, f32::MIN);
        for (at, node) in parent.children().zip(&self.nodes[parent.children()]) {
            let worth =
                (node.wins as f32 + untried + curiosity * node.prior) / (node.visits as f32 + 1.0);
            if worth > most {
                (best, most) = (Some(at), worth);
            }
        }
        best
    }

    /// Gives a node its moves. Those that it had keep what is known of them.
    fn expand(&mut self, at: usize, position: &Position, terrain: &Terrain) {
        if position.winner().is_some() || self.nodes.len() >= MOST_NODES - 256 {
            return;
        }
        let (mover, first) = (position.turn(), self.nodes.len());
        let (own, theirs) = (terrain.routes[mover].cells, terrain.routes[mover.opponent()].cells);
        let shields = (terrain.spanning(own) & terrain.anchored()).clashes() & terrain.free;
        let likely = terrain.across(theirs)
            | terrain.across(terrain.spread(theirs)) & terrain.anchored()
            | shields;
        let known = self.nodes[at].children();
        let walls = if at == 0 || !known.is_empty() { terrain.free } else { likely };
        let walls = walls.take_while(|_| position.walls_in_hand(mover) > 0).map(Move::Wall);
        for mv in position.pawn_moves().into_iter().map(Move::Pawn).chain(walls) {
            let Some(next) = terrain.after(position, mv, &mut self.layers) else { continue };
            let weight = match (mv, next.ground_gained(terrain, mover)) {
                // No weight is too great for a move that ends the game.
                (Move::Pawn(_), _) if next.routes[mover].length == 0 => 1000 * ADVANCE,
                (Move::Pawn(_), ground @ 1..) => ADVANCE * ground,
                (Move::Pawn(_), _) => SIDESTEP,
                (Move::Wall(_), ground @ 1..) => BLOW * ground,
                (Move::Wall(wall), 0) if likely.contains(wall) => QUIET_WALL,
                (Move::Wall(_), _) => 1,
            };
            let node = self.nodes[known.clone()].iter().find(|it| it.mv == mv).copied();
            self.nodes.push(Node { prior: weight as f32, ..node.unwrap_or(Node::new(mv)) });
        }
        let total: f32 = self.nodes[first..].iter().map(|it| it.prior).sum();
        self.nodes[first..].iter_mut().for_each(|it| it.prior /= total);
        let children = (self.nodes.len() - first) as u8;
        (self.nodes[at].first_child, self.nodes[at].children) = (first as u32, children);
    }
}
