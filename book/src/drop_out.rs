//! Which searches a book needs most: those at the end of the lines that give least away.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashSet;
use qfarm_rules::{Move, Player, Position};

use crate::graph::Book;
use crate::node::Id;
use crate::value::far_exceeds;

/// In points of score. A higher one makes the book broader and shallower.
const PRICE_OF_PLY: u32 = 6;
/// The side that plays from the book will not give anything away, so its losses count so many times.
/// Its other moves are looked at only because they may yet turn out best.
const WEIGHT_OF_OWN_LOSS: u32 = 8;
/// Finding the best lines takes a visit to all that are better. So that this costs each search little,
/// it yields a search for each so many visits.
const VISITS_PER_WANT: usize = 64;

/// What a book is to grow towards.
pub struct Aim {
    /// Lines start at these.
    pub roots: Vec<Position>,
    /// The side whose repertoire it is. With none, each side has half of the searches.
    pub side: Option<Player>,
    /// Of each search.
    pub effort: u8,
}

/// A search that the book needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Want {
    /// It is canonical.
    pub position: Position,
    /// What it lacks.
    pub need: Need,
}

/// What a position lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// It is not in the book.
    Entry,
    /// Its search was far smaller than the aim's.
    Effort,
    /// The best of the moves that it does not list.
    Moves,
}

/// Where a line ends.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Node(Id),
    /// The edge with that number.
    Leaf(Id, u8),
    Unlisted(Id),
}

impl Book {
    /// The most pressing searches, but for those of positions that are `taken`. There are at `least` so
    /// many, unless the book is complete under its roots.
    pub fn wants(
        &self,
        aim: &Aim,
        least: usize,
        is_taken: impl Fn(&Position) -> bool,
    ) -> Vec<Want> {
        let mut wants = self.missing_roots(aim);
        wants.retain(|want| !is_taken(&want.position));
        let sides = Player::ALL.into_iter().filter(|&side| aim.side.is_none_or(|own| own == side));
        let lists = Vec::from_iter(sides.map(|side| self.wants_of(side, aim, least, &is_taken)));
        let ranks = lists.iter().map(Vec::len).max().unwrap_or(0);
        let mut seen = HashSet::new();
        let by_rank =
            (0..ranks).flat_map(|rank| lists.iter().filter_map(move |list| list.get(rank)));
        wants.extend(by_rank.filter(|want| seen.insert(want.position)));
        wants
    }

    /// The roots of `aim` that it does not have.
    pub fn missing_roots(&self, aim: &Aim) -> Vec<Want> {
        let mut seen = HashSet::new();
        let roots =
            aim.roots.iter().filter(|root| root.winner().is_none()).map(Position::canonical);
        let missing = roots.filter(|root| self.find(root).is_none() && seen.insert(*root));
        missing.map(|position| Want { position, need: Need::Entry }).collect()
    }

    /// The moves that the search for `want` is to leave out, unless other searches have met its need.
    pub fn left_out_of(&self, want: &Want, aim: &Aim) -> Option<Vec<Move>> {
        let Some(id) = self.find(&want.position) else { return Some(Vec::new()) };
        let node = self.node(id);
        match want.need {
            _ if node.value.is_proven => None,
            Need::Entry | Need::Effort => self.lacks_effort(id, aim).then(Vec::new),
            Need::Moves => {
                (node.unlisted > 0).then(|| node.edges.iter().map(|edge| edge.mv).collect())
            }
        }
    }

    fn lacks_effort(&self, id: Id, aim: &Aim) -> bool {
        self.node(id).rest.is_none() || far_exceeds(aim.effort, self.node(id).effort)
    }

    /// Dijkstra's search for the cheapest lines. What is proven needs nothing more.
    fn wants_of(
        &self,
        side: Player,
        aim: &Aim,
        least: usize,
        is_taken: impl Fn(&Position) -> bool,
    ) -> Vec<Want> {
        let roots = aim.roots.iter().filter_map(|root| self.find(&root.canonical()));
        let mut lines = BinaryHeap::from_iter(roots.map(|root| Reverse((0, End::Node(root)))));
        let mut is_visited = vec![false; self.size()];
        let mut visits = 0;
        let mut wanted = HashSet::new();
        let mut wants = Vec::new();
        while wants.len() < least.max(visits / VISITS_PER_WANT)
            && let Some(Reverse((price, end))) = lines.pop()
        {
            let want = match end {
                End::Leaf(id, edge) => {
                    let node = self.node(id);
                    let after = node.position.after(node.edges[usize::from(edge)].mv);
                    Want { position: after.canonical(), need: Need::Entry }
                }
                End::Unlisted(id) => Want { position: self.node(id).position, need: Need::Moves },
                End::Node(id) if std::mem::replace(&mut is_visited[id as usize], true) => continue,
                End::Node(id) if self.node(id).value.is_proven => continue,
                End::Node(id) if self.lacks_effort(id, aim) => {
                    Want { position: self.node(id).position, need: Need::Effort }
                }
                End::Node(id) => {
                    visits += 1;
                    let longer = self.continuations(id, side);
                    lines.extend(
                        longer.map(|(more, end)| Reverse((more.saturating_add(price), end))),
                    );
                    continue;
                }
            };
            let is_open = want.position.winner().is_none() && !is_taken(&want.position);
            if is_open && wanted.insert(want.position) {
                wants.push(want);
            }
        }
        wants
    }

    /// Each way on from a node, with its price. The opponent has no book: it is as likely to play a move
    /// that looks best to one search as one that is best.
    fn continuations(&self, id: Id, side: Player) -> impl Iterator<Item = (u32, End)> {
        let node = self.node(id);
        let is_own_turn = node.position.turn() == side;
        let seeming_best = node.edges.iter().map(|edge| edge.own.score).max().unwrap_or(0);
        let loss = |best: i16, score: i16| (i32::from(best) - i32::from(score)).max(0) as u32;
        let price = move |score: i16, seeming: i16| {
            let true_loss = loss(node.value.score, score);
            PRICE_OF_PLY
                + match is_own_turn {
                    true => WEIGHT_OF_OWN_LOSS * true_loss,
                    false => true_loss.min(loss(seeming_best, seeming)),
                }
        };
        let moves = (0..).zip(&node.edges).filter_map(move |(number, edge)| {
            let worth = Some(self.worth(edge)).filter(|worth| !worth.is_proven)?;
            let end = edge.child.map_or(End::Leaf(id, number), End::Node);
            Some((price(worth.score, edge.own.score), end))
        });
        let rest = node.rest.filter(|_| node.unlisted > 0);
        moves.chain(rest.map(|rest| (price(rest, rest), End::Unlisted(id))))
    }
}
