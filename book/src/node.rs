//! One position of a book, and how it takes in a finding.

use qfarm_rules::{Move, Position};
use smallvec::SmallVec;

use crate::finding::{Certainty, Estimate, Finding, distinct_moves};
use crate::value::{Report, UNPROVEN, Value, far_exceeds};

/// A node's place in its book.
pub(crate) type Id = u32;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Node {
    /// It is canonical.
    pub(crate) position: Position,
    /// The moves that were searched, and all that lead to a position of the book.
    pub(crate) edges: Vec<Edge>,
    /// How many other moves there are, and the most that they are worth if that is known.
    pub(crate) unlisted: u8,
    pub(crate) rest: Option<i16>,
    /// Of its greatest search of all moves, or 0.
    pub(crate) effort: u8,
    pub(crate) value: Value,
    pub(crate) parents: SmallVec<[Id; 4]>,
    /// The one parent under which it is counted. These form a forest.
    pub(crate) owner: Option<Id>,
    /// Itself, and all that are counted under it.
    pub(crate) size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub(crate) mv: Move,
    pub(crate) own: Estimate,
    pub(crate) child: Option<Id>,
}

impl Node {
    pub(crate) fn new(position: Position) -> Node {
        Node {
            position,
            edges: Vec::new(),
            unlisted: distinct_moves(&position).count() as u8,
            rest: None,
            effort: 0,
            value: Value::default(),
            parents: SmallVec::new(),
            owner: None,
            size: 1,
        }
    }

    pub(crate) fn report(&self) -> Report {
        Report::new(self.value, self.effort, self.size, self.unlisted, self.rest)
    }

    /// The edge of `mv`. A new one is worth no more than the moves that were unlisted.
    pub(crate) fn edge(&mut self, mv: Move) -> &mut Edge {
        let at = self.edges.iter().position(|edge| edge.mv == mv).unwrap_or_else(|| {
            let own = Estimate::ceiling(self.rest.unwrap_or(UNPROVEN), self.effort);
            self.unlisted -= 1;
            self.edges.reserve_exact(1);
            self.edges.push(Edge { mv, own, child: None });
            self.edges.len() - 1
        });
        &mut self.edges[at]
    }

    /// Takes in a canonical finding of its position.
    pub(crate) fn merge(&mut self, finding: &Finding) {
        let listed = self.edges.len();
        // A far lesser search lowers no ceiling, unless the book has asked it for its next moves.
        let may_lower =
            |ceiling: u8, effort: u8| finding.left_out > 0 || !far_exceeds(ceiling, effort);
        for &(mv, estimate) in &finding.moves {
            let is_new = self.edges.iter().all(|edge| edge.mv != mv);
            let edge = self.edge(mv);
            if estimate.outranks(edge.own)
                || is_new && !far_exceeds(edge.own.effort, estimate.effort)
            {
                edge.own = estimate;
            } else if edge.own.certainty == Certainty::Ceiling
                && may_lower(edge.own.effort, estimate.effort)
            {
                edge.own.score = edge.own.score.min(estimate.score);
            }
        }
        let Some(rest) = finding.rest else { return };
        if finding.left_out == 0 && finding.effort > self.effort {
            self.effort = finding.effort;
            self.rest = Some(rest);
            self.lower_outdone_moves(finding, rest);
        } else if usize::from(finding.left_out) <= listed && may_lower(self.effort, finding.effort)
        {
            // One that left out more has left out moves that a quarantine has since taken from the book.
            self.rest = self.rest.map(|old| old.min(rest));
        }
    }

    /// A lesser search's favourite must not outlive a greater one that has passed it over.
    fn lower_outdone_moves(&mut self, finding: &Finding, rest: i16) {
        for Edge { mv, own, .. } in &mut self.edges {
            let is_passed_over = finding.moves.iter().all(|(listed, _)| listed != mv);
            if is_passed_over && own.certainty != Certainty::Proven && own.effort < finding.effort {
                *own = Estimate::ceiling(own.score.min(rest), finding.effort);
            }
        }
    }

    /// All that searches have told of it.
    pub(crate) fn finding(&self) -> Finding {
        Finding {
            position: self.position,
            moves: self.edges.iter().map(|edge| (edge.mv, edge.own)).collect(),
            rest: self.rest,
            effort: self.effort,
            left_out: 0,
        }
    }
}
