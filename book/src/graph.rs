//! The book in memory: its positions, and every move that leads from one to another.

use hashbrown::HashTable;
use qfarm_rules::{ByPlayer, Move, Player, Position, Square, WallSet};

use crate::finding::{Finding, distinct_moves};
use crate::node::{Edge, Id, Node};
use crate::value::{Value, worth};

/// Positions, each with the value that negamax gives it. A position and its mirror image are one.
#[derive(Default)]
pub struct Book {
    pub(crate) nodes: Vec<Node>,
    /// By each position's key. A hit is compared whole.
    index: HashTable<Id>,
    /// The nodes whose moves may have changed in worth since values were last backed up.
    pub(crate) stale: Vec<Id>,
}

/// How much a book holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// Mirror images count once.
    pub positions: u64,
    /// Those whose value is exact.
    pub proven: u64,
    /// The moves that have a score.
    pub moves: u64,
}

impl Book {
    /// Its `nodes` are not linked yet.
    pub(crate) fn of_nodes(nodes: Vec<Node>) -> Book {
        let key_of = |&id: &Id| nodes[id as usize].position.key();
        let mut index = HashTable::with_capacity(nodes.len());
        for id in 0..nodes.len() as Id {
            index.insert_unique(key_of(&id), id, key_of);
        }
        Book { nodes, index, stale: Vec::new() }
    }

    pub(crate) fn node(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }

    pub(crate) fn node_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    /// Of a canonical position.
    pub(crate) fn find(&self, position: &Position) -> Option<Id> {
        self.index.find(position.key(), |&id| self.node(id).position == *position).copied()
    }

    fn push(&mut self, node: Node) -> Id {
        let id = self.nodes.len() as Id;
        let key = node.position.key();
        self.nodes.push(node);
        self.index.insert_unique(key, id, |&id| self.nodes[id as usize].position.key());
        id
    }

    pub(crate) fn worth(&self, edge: &Edge) -> Value {
        worth(edge.own, edge.child.map(|child| self.node(child).report()))
    }

    /// What a node is worth by its moves as they stand.
    pub(crate) fn negamax(&self, id: Id) -> Value {
        let node = self.node(id);
        Value::best_of(node.edges.iter().map(|edge| self.worth(edge)), node.unlisted > 0)
    }

    /// Says whether the position of `finding` is new. No value is right until the next
    /// [`back_up`](Book::back_up): findings share most of their ancestors, so one for many is far quicker.
    pub fn take_in(&mut self, finding: &Finding) -> bool {
        let finding = finding.canonical();
        let known = self.find(&finding.position);
        let id = known.unwrap_or_else(|| self.push(Node::new(finding.position)));
        self.node_mut(id).merge(&finding);
        self.stale.push(id);
        if known.is_none() {
            self.link_children(id);
            let owner = self.link_parents(id);
            self.count_under(owner, id);
        }
        // Its effort may have changed, even if its value has not.
        self.mark_parents_stale(id);
        known.is_none()
    }

    /// Whether `finding` would teach it nothing.
    pub fn knows(&self, finding: &Finding) -> bool {
        let finding = finding.canonical();
        self.find(&finding.position).is_some_and(|id| {
            let mut node = self.node(id).clone();
            node.merge(&finding);
            node == *self.node(id)
        })
    }

    pub(crate) fn link(&mut self, parent: Id, mv: Move, child: Id) {
        self.node_mut(parent).edge(mv).child = Some(child);
        self.node_mut(child).parents.push(parent);
    }

    fn link_children(&mut self, id: Id) {
        let position = self.node(id).position;
        let mirrored = position.mirrored();
        for mv in distinct_moves(&position) {
            let after = position.after(mv).min(mirrored.after(mv.mirrored(position.board())));
            if let Some(child) = self.find(&after) {
                self.link(id, mv, child);
            }
        }
    }

    /// Returns the first whose own search chose the move, or else the first.
    fn link_parents(&mut self, id: Id) -> Option<Id> {
        let position = self.node(id).position;
        // Of each, whether its own search chose the move.
        let mut parents = Vec::new();
        for earlier in predecessors(&position) {
            let Some(parent) = self.find(&earlier.canonical()) else { continue };
            let before = self.node(parent).position;
            let leads_here = |&mv: &Move| {
                let after = before.after(mv);
                after == position || after == position.mirrored()
            };
            if !self.node(id).parents.contains(&parent)
                && let Some(mv) = candidates(&before, &position).find(leads_here)
            {
                parents.push((parent, self.node(parent).edges.iter().any(|edge| edge.mv == mv)));
                self.link(parent, mv, id);
            }
        }
        parents.into_iter().min_by_key(|&(_, is_searched)| !is_searched).map(|(parent, _)| parent)
    }

    /// Counts the new node `id` under `owner`, with its children that are counted nowhere. A node with a
    /// child whose size has doubled becomes stale.
    fn count_under(&mut self, owner: Option<Id>, id: Id) {
        self.node_mut(id).owner = owner;
        let top = self.owners(id).last();
        for child in Vec::from_iter(self.node(id).edges.iter().filter_map(|edge| edge.child)) {
            if self.node(child).owner.is_none() && Some(child) != top {
                self.node_mut(child).owner = Some(id);
                self.node_mut(id).size += self.node(child).size;
            }
        }
        let added = self.node(id).size;
        for above in Vec::from_iter(self.owners(id).skip(1)) {
            let node = self.node_mut(above);
            node.size += added;
            if node.size.ilog2() > (node.size - added).ilog2() {
                self.mark_parents_stale(above);
            }
        }
    }

    fn mark_parents_stale(&mut self, id: Id) {
        self.stale.extend(&self.nodes[id as usize].parents);
    }

    /// `id`, and each node under which that is counted.
    fn owners(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self.node(id).owner)
    }

    /// How many positions it has.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// How many of its positions can follow from `roots` by its moves, with the roots themselves.
    pub fn size_under(&self, roots: &[Position]) -> usize {
        let mut is_seen = vec![false; self.size()];
        let mut due = Vec::from_iter(roots.iter().filter_map(|root| self.find(&root.canonical())));
        let mut size = 0;
        while let Some(id) = due.pop() {
            if !std::mem::replace(&mut is_seen[id as usize], true) {
                size += 1;
                due.extend(self.node(id).edges.iter().filter_map(|edge| edge.child));
            }
        }
        size
    }

    /// It reads every position.
    pub fn census(&self) -> Census {
        Census {
            positions: self.size() as u64,
            proven: self.nodes.iter().filter(|node| node.value.is_proven).count() as u64,
            moves: self.nodes.iter().map(|node| node.edges.len() as u64).sum(),
        }
    }
}

/// The distinct moves of `before` that might lead to `after` or its mirror image.
fn candidates(before: &Position, after: &Position) -> impl Iterator<Item = Move> + use<> {
    let walls = after.walls() | after.walls().mirrored(after.board());
    distinct_moves(before).filter(move |&mv| match mv {
        Move::Pawn(_) => true,
        Move::Wall(wall) => walls.contains(wall),
    })
}

/// Every position that a move leads from to `position`, and some that none does.
fn predecessors(position: &Position) -> impl Iterator<Item = Position> {
    let mover = position.turn().opponent();
    let pawns = ByPlayer::new(position.pawn(Player::One), position.pawn(Player::Two));
    let hands = Player::ALL.map(|player| position.walls_in_hand(player));
    let hands = ByPlayer::new(hands[0], hands[1]);
    let without_wall = position.walls().into_iter().map(move |wall| {
        let mut hands = hands;
        hands[mover] += 1;
        (position.walls() - WallSet::of(wall), pawns, hands)
    });
    // A pawn has come one cell, or two by a jump.
    let to = pawns[mover];
    let files = to.file().saturating_sub(2)..=to.file() + 2;
    let near = files.flat_map(move |file| {
        let ranks = to.rank().saturating_sub(2)..=to.rank() + 2;
        ranks.filter_map(move |rank| Square::new(file, rank))
    });
    let distance =
        move |from: &Square| from.file().abs_diff(to.file()) + from.rank().abs_diff(to.rank());
    let origins = near.filter(move |from| (1..=2).contains(&distance(from)));
    let without_step = origins.map(move |from| {
        let mut pawns = pawns;
        pawns[mover] = from;
        (position.walls(), pawns, hands)
    });
    without_wall.chain(without_step).filter_map(move |(walls, pawns, hands)| {
        Position::new(position.board(), walls, pawns, hands, mover).ok()
    })
}
