//! Passing a change up the book. Pawn moves make cycles, and play that stays in one for ever is a draw.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use qfarm_rules::Move;

use crate::graph::Book;
use crate::node::{Edge, Id};
use crate::value::Value;

impl Book {
    /// Makes every value right again.
    pub fn back_up(&mut self) {
        let stale = std::mem::take(&mut self.stale);
        // No move takes a wall away, so the nodes with the most come first.
        let place = |book: &Book, id: Id| (book.node(id).position.walls().len(), id);
        let mut stale = BTreeSet::from_iter(stale.into_iter().map(|id| place(self, id)));
        while let Some((_, id)) = stale.pop_last() {
            let knot = self.knot_of(id);
            let before = Vec::from_iter(knot.iter().map(|&id| self.node(id).value));
            match knot[..] {
                [only] => self.node_mut(only).value = self.negamax(only),
                _ => self.untie(&knot),
            }
            for (&id, _) in knot.iter().zip(before).filter(|&(&id, old)| self.node(id).value != old)
            {
                stale.extend(self.node(id).parents.iter().map(|&parent| place(self, parent)));
            }
            for &id in &knot {
                stale.remove(&place(self, id));
            }
        }
    }

    /// `id`, and all nodes that both follow from it and lead to it.
    fn knot_of(&self, id: Id) -> Vec<Id> {
        let mut below = HashSet::new();
        let mut due = vec![id];
        while let Some(next) = due.pop() {
            let steps =
                self.node(next).edges.iter().filter(|edge| matches!(edge.mv, Move::Pawn(_)));
            due.extend(steps.filter_map(|edge| edge.child).filter(|&child| below.insert(child)));
        }
        let mut knot = vec![id];
        let mut done = usize::from(!below.remove(&id));
        while let Some(&next) = knot.get(done) {
            knot.extend(self.node(next).parents.iter().filter(|&parent| below.remove(parent)));
            done += 1;
        }
        knot
    }

    /// Values in a knot could hold each other up, so they all start again from a draw. From there each
    /// only moves away from 0, and as far as a side can force play out of the knot.
    fn untie(&mut self, knot: &[Id]) {
        for &id in knot {
            self.node_mut(id).value = Value::default();
        }
        self.settle(knot, |value| value.is_proven);
        self.prove_draws(knot);
        let open =
            Vec::from_iter(knot.iter().copied().filter(|&id| !self.node(id).value.is_proven));
        self.settle(&open, |_| true);
    }

    /// Takes each value that `is_wanted`, until none changes.
    fn settle(&mut self, nodes: &[Id], is_wanted: fn(Value) -> bool) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &id in nodes {
                let value = self.negamax(id);
                if is_wanted(value) {
                    has_changed |= std::mem::replace(&mut self.node_mut(id).value, value) != value;
                }
            }
        }
    }

    /// Nodes that nobody has won are drawn if each of their moves is proven, or leads to another of them.
    fn prove_draws(&mut self, knot: &[Id]) {
        let is_candidate = |&id: &Id| !self.node(id).value.is_proven && self.node(id).unlisted == 0;
        let mut drawn: HashSet<Id> = knot.iter().copied().filter(is_candidate).collect();
        let mut due = Vec::from_iter(drawn.iter().copied());
        while let Some(id) = due.pop() {
            let stays = |edge: &Edge| {
                self.worth(edge).is_proven || edge.child.is_some_and(|child| drawn.contains(&child))
            };
            if !self.node(id).edges.iter().all(stays) && drawn.remove(&id) {
                due.extend(self.node(id).parents.iter().filter(|&parent| drawn.contains(parent)));
            }
        }
        for id in drawn {
            self.node_mut(id).value = Value::DRAW;
        }
    }
}
