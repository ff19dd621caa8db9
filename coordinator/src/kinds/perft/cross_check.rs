//! A count that is repeated: by the other method, or else by another decomposition.
//!
//! The two plans' units do not correspond, so their outcomes are compared. If those differ, the other
//! plan's units are checked as the job's own were, which outvotes any faulty worker. If they
//! still differ the program is at fault, and divide narrows a difference between methods down.

use qfarm_proto::Perft;
use qfarm_proto::pb::{
    Answer, CountDifference, CrossCheck, Difference, Failure, Method, Outcome, PerftOutcome, Unit,
    difference, outcome,
};
use qfarm_rules::{Move, Position};

use super::dispute::{children, difference_at, first_difference};
use crate::kinds::{Plan, Role};

/// Its units are, in turn: its own plan's, the other plan's, the other plan's again, and the probes.
/// Each stage starts once the one before is absorbed.
pub(super) struct CrossChecked {
    root: Position,
    depth: u32,
    own: Box<dyn Plan>,
    other: Box<dyn Plan>,
    absorbed: u32,
    /// Whether divide lines were compared.
    has_lines: bool,
    inquiry: Option<Inquiry>,
}

/// The search for the smallest position on which the methods differ.
struct Inquiry {
    smallest: CountDifference,
    /// Two for each ply: the children of the smallest position then, by tree and by sets.
    probes: Vec<(Method, Unit)>,
    children: Vec<Position>,
    by_tree: Answer,
}

impl CrossChecked {
    pub(super) fn new(perft: &Perft, own: Box<dyn Plan>, other: Box<dyn Plan>) -> CrossChecked {
        let &Perft { root, depth, .. } = perft;
        CrossChecked { root, depth, own, other, absorbed: 0, has_lines: false, inquiry: None }
    }

    /// Where the units of the second, third and fourth stage start.
    fn stages(&self) -> [u32; 3] {
        let (own, other) = (self.own.unit_count(), self.other.unit_count());
        [own, own + other, own + 2 * other]
    }

    fn has_two_methods(&self) -> bool {
        self.own.method() != self.other.method()
    }

    /// Sets the outcomes side by side, and starts an inquiry if they differ.
    fn compare(&mut self) {
        let [own, other] = [&self.own, &self.other].map(|plan| match plan.outcome() {
            Ok(Outcome { kind: Some(outcome::Kind::Perft(outcome)) }) => outcome,
            Err(Failure { past_limit: true, .. }) => {
                PerftOutcome { nodes: "overflow".into(), lines: Vec::new() }
            }
            _ => PerftOutcome { nodes: "no count".into(), lines: Vec::new() },
        });
        self.has_lines = !own.lines.is_empty() && !other.lines.is_empty();
        if own.nodes == other.nodes && own.lines.iter().zip(&other.lines).all(|(a, b)| a == b) {
            return;
        }
        let (tree, sets) =
            if self.other.method() == Method::Sets { (own, other) } else { (other, own) };
        let smallest = difference_at(&self.root, self.depth, tree.nodes, sets.nodes);
        let mut inquiry = Inquiry {
            smallest,
            probes: Vec::new(),
            children: Vec::new(),
            by_tree: Answer::default(),
        };
        if self.has_two_methods() {
            inquiry.probe_below(&self.root, self.depth);
        }
        self.inquiry = Some(inquiry);
    }
}

impl Inquiry {
    fn probe_below(&mut self, position: &Position, depth: u32) {
        self.children = children(position, depth);
        if !self.children.is_empty() {
            let probe = |method| (method, Unit::count(method, depth - 1, &self.children));
            self.probes.extend([Method::Tree, Method::Sets].map(probe));
        }
    }

    fn absorb(&mut self, probe: usize, answer: &Answer) {
        if self.probes[probe].0 == Method::Tree {
            self.by_tree = answer.clone();
        } else if let Some((at, tree, sets)) = first_difference(&self.by_tree, answer) {
            let (child, depth) = (self.children[at], self.smallest.depth - 1);
            self.smallest = difference_at(&child, depth, tree, sets);
            self.probe_below(&child, depth);
        }
    }
}

impl Plan for CrossChecked {
    fn method(&self) -> Method {
        let [other, _, probes] = self.stages();
        match self.inquiry.as_ref().zip(self.absorbed.checked_sub(probes)) {
            Some((inquiry, probe)) => {
                inquiry.probes.get(probe as usize).map_or(self.other.method(), |it| it.0)
            }
            None if self.absorbed < other => self.own.method(),
            None => self.other.method(),
        }
    }

    fn unit_count(&self) -> u32 {
        let [other, again, probes] = self.stages();
        match &self.inquiry {
            None if self.absorbed < other => other,
            None => again,
            Some(_) if self.absorbed < probes => probes,
            // One at a time, as a worker is chosen by the plan's method.
            Some(inquiry) => (self.absorbed + 1).min(probes + inquiry.probes.len() as u32),
        }
    }

    fn unit(&self, index: u32) -> Unit {
        let [start, again, probes] = self.stages();
        match &self.inquiry {
            Some(inquiry) if index >= probes => inquiry.probes[(index - probes) as usize].1.clone(),
            _ if index >= again => self.other.unit(index - again),
            _ if index >= start => self.other.unit(index - start),
            _ => self.own.unit(index),
        }
    }

    fn role(&self, index: u32) -> Role {
        match self.stages() {
            [other, ..] if index < other => Role::Own,
            [_, again, _] if index < again => Role::Witness,
            _ => Role::Inquiry,
        }
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let [start, again, probes] = self.stages();
        match &mut self.inquiry {
            _ if index < start => self.own.absorb(index, answer),
            _ if index < again => self.other.absorb(index - start, answer),
            Some(inquiry) if index >= probes => inquiry.absorb((index - probes) as usize, answer),
            // An answer that changes when it is asked again has outvoted a worker, and then the
            // whole job is replayed.
            _ => {}
        }
        self.absorbed += 1;
        if self.absorbed == again {
            self.compare();
        }
    }

    fn nodes(&self) -> u128 {
        self.own.nodes()
    }

    fn subtotals(&self) -> Vec<(Move, u128)> {
        self.own.subtotals()
    }

    fn spread(&self, counts: &dyn Fn(u32) -> bool) -> Vec<(Move, u128)> {
        self.own.spread(counts)
    }

    fn bytes(&self) -> usize {
        self.own.bytes() + self.other.bytes()
    }

    fn outcome(&self) -> Result<Outcome, Failure> {
        self.own.outcome()
    }

    fn cross_check(&self) -> Option<CrossCheck> {
        let [start, again, _] = self.stages();
        Some(CrossCheck {
            method: self.other.method().into(),
            units: (again - start).into(),
            units_done: (self.absorbed.clamp(start, again) - start).into(),
            agreed: self.absorbed >= again && self.inquiry.is_none(),
            has_lines: self.has_lines,
        })
    }

    fn dispute(&self) -> Option<Difference> {
        let found = CountDifference {
            between_methods: self.has_two_methods(),
            ..self.inquiry.as_ref()?.smallest.clone()
        };
        Some(Difference { kind: Some(difference::Kind::Count(found)) })
    }
}
