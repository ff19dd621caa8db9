//! One question as many inquiries. A move that outlasts an inquiry's budget is split in its turn.
//!
//! The first move of a position goes alone, as it most often decides. The others then go side by side,
//! and those that are still out when one decides are dropped.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use hashbrown::HashMap;
use qfarm_rules::{Move, Player, Position};

use super::order::Order;
use super::{Inquiry, Reply};
use crate::forced_win::decides;

/// The place of each move from the root on, among its position's moves. The earlier in their order two
/// paths are, the sooner a lone thread would come to them.
pub(super) type Path = Vec<u8>;

/// A position that is split.
struct Node {
    position: Position,
    moves: Vec<Move>,
    unfinished: usize,
    /// The best for the player to move so far.
    found: Option<(u32, Move)>,
}

/// What is kept of a position that had to be split, from one question to the next.
#[derive(Default)]
struct Heavy {
    within: Option<u32>,
    not_before: u32,
    first: Option<Move>,
}

enum Step {
    Deal(Path, Range<usize>),
    /// The move at the end of the path leads to so many plies, counted from before it.
    Finish(Path, u32),
}

pub(super) struct Split {
    root: Position,
    attacker: Player,
    is_second_way: bool,
    limit: u32,
    nodes: BTreeMap<Path, Node>,
    heavy: HashMap<Position, Heavy>,
    steps: VecDeque<Step>,
    /// By number, the inquiries that are out: a node, and some of its moves.
    open: BTreeMap<usize, (Path, Range<usize>)>,
    /// The answer to the question, and the move that gave it.
    pub(super) answer: Option<(u32, Move)>,
}

/// The inquiries that a proof has made and dropped, and not yet handed over.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) inquiries: Vec<(usize, Path, Inquiry)>,
    pub(super) dropped: Vec<usize>,
    /// For the inquiries to come.
    pub(super) budget: u64,
    pub(super) next_number: usize,
}

impl Split {
    pub(super) fn new(root: Position, attacker: Player, is_second_way: bool) -> Split {
        Split {
            root,
            attacker,
            is_second_way,
            limit: 0,
            nodes: BTreeMap::new(),
            heavy: HashMap::new(),
            steps: VecDeque::new(),
            open: BTreeMap::new(),
            answer: None,
        }
    }

    /// Starts on the question whether the attacker wins within `limit` plies.
    pub(super) fn ask(&mut self, limit: u32, outbox: &mut Outbox) {
        self.limit = limit;
        self.split(Path::new(), self.root);
        self.follow(outbox);
    }

    /// Says whether the inquiry was its own, and still needed.
    pub(super) fn absorb(&mut self, number: usize, reply: &Reply, outbox: &mut Outbox) -> bool {
        let Some((path, moves)) = self.open.remove(&number) else { return false };
        for (at, &plies) in moves.clone().zip(&reply.plies) {
            self.steps.push_back(Step::Finish(below(&path, at), plies));
        }
        let left = (moves.start + reply.plies.len()).min(moves.end)..moves.end;
        if let Some(node) = self.nodes.get(&path).filter(|_| reply.plies.is_empty()) {
            let child = node.position.after(node.moves[left.start]);
            match child.winner() {
                // It cannot be split, and needs no search.
                Some(winner) => {
                    let plies = if winner == self.attacker { 1 } else { u8::MAX.into() };
                    self.steps.push_back(Step::Finish(below(&path, left.start), plies));
                    self.deal_in_halves(path, left.start + 1..left.end);
                    self.follow(outbox);
                    return true;
                }
                None => self.heavy.entry(child).or_default().first = reply.hint,
            }
        }
        self.deal_in_halves(path, left);
        self.follow(outbox);
        true
    }

    /// About how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        self.heavy.capacity() * size_of::<(Position, Heavy)>()
            + (self.nodes.len() + self.open.len()) * 512
    }

    fn deal_in_halves(&mut self, path: Path, moves: Range<usize>) {
        let middle = moves.start + moves.len().div_ceil(2);
        self.steps.push_back(Step::Deal(path.clone(), moves.start..middle));
        self.steps.push_back(Step::Deal(path, middle..moves.end));
    }

    fn follow(&mut self, outbox: &mut Outbox) {
        while let Some(step) = self.steps.pop_front() {
            match step {
                Step::Deal(path, moves) => self.deal(&path, moves, outbox),
                Step::Finish(path, plies) => self.finish(path, plies, outbox),
            }
        }
    }

    fn split(&mut self, path: Path, position: Position) {
        let mut moves = Order::of(&position);
        if !self.is_second_way && position == position.mirrored() {
            moves.retain(|&mv| mv <= mv.mirrored(position.board()));
        }
        let first = self.heavy.get(&position).and_then(|heavy| heavy.first);
        moves.sort_by_key(|&mv| Some(mv) != first);
        self.nodes
            .insert(path.clone(), Node { position, unfinished: moves.len(), moves, found: None });
        self.steps.push_back(Step::Deal(path, 0..1));
    }

    /// Splits those of some moves that are heavy, and makes an inquiry of each run of others.
    fn deal(&mut self, path: &Path, moves: Range<usize>, outbox: &mut Outbox) {
        let Some(node) = self.nodes.get(path) else { return };
        let (position, all) = (node.position, node.moves.clone());
        let (limit, mut start) = (self.limit - path.len() as u32, moves.start);
        for at in moves.start..=moves.end {
            let child = (at < moves.end).then(|| position.after(all[at]));
            let heavy = child.and_then(|child| self.heavy.get(&child));
            if child.is_some() && heavy.is_none() {
                continue;
            }
            if start < at {
                let &mut Split { attacker, is_second_way, .. } = &mut *self;
                let (moves, budget) = (all[start..at].to_vec(), outbox.budget);
                let inquiry =
                    Inquiry { position, attacker, plies: limit, moves, budget, is_second_way };
                outbox.inquiries.push((outbox.next_number, below(path, start), inquiry));
                self.open.insert(outbox.next_number, (path.clone(), start..at));
                outbox.next_number += 1;
            }
            start = at + 1;
            let Some((child, heavy)) =
                child.and_then(|child| Some((child, self.heavy.get(&child)?)))
            else {
                break;
            };
            // The game goes on there, so a win takes a ply at least.
            let known = heavy.within.filter(|&plies| plies < limit);
            match known.or(Some(heavy.not_before.max(1)).filter(|&plies| plies >= limit)) {
                Some(plies) => self.steps.push_back(Step::Finish(below(path, at), plies + 1)),
                None => self.split(below(path, at), child),
            }
        }
    }

    fn finish(&mut self, mut path: Path, plies: u32, outbox: &mut Outbox) {
        let Some((at, node)) = path.pop().zip(self.nodes.get_mut(&path)) else { return };
        let (limit, is_attackers) =
            (self.limit - path.len() as u32, node.position.turn() == self.attacker);
        let is_better =
            |(best, _): (u32, Move)| if is_attackers { plies < best } else { plies > best };
        let kept = node.found.filter(|&found| !is_better(found));
        let (found, best) =
            *node.found.insert(kept.unwrap_or((plies, node.moves[usize::from(at)])));
        node.unfinished -= 1;
        let (position, is_decided) = (node.position, decides(is_attackers, plies, limit));
        if !is_decided && node.unfinished > 0 {
            if at == 0 {
                let others = 1..node.moves.len();
                self.deal_in_halves(path, others);
            }
            return;
        }

        let heavy = self.heavy.entry(position).or_default();
        heavy.first = Some(best).filter(|_| is_decided).or(heavy.first);
        if found <= limit {
            heavy.within = Some(found);
        } else {
            heavy.not_before = found;
        }
        self.nodes.retain(|other, _| !other.starts_with(&path));
        let needless = self.open.extract_if(.., |_, (other, _)| other.starts_with(&path));
        outbox.dropped.extend(needless.map(|(number, _)| number));
        if path.is_empty() {
            self.steps.clear();
            self.answer = Some((found, best));
        } else {
            self.steps.push_front(Step::Finish(path, found + 1));
        }
    }
}

fn below(path: &Path, at: usize) -> Path {
    [path, &[at as u8][..]].concat()
}
