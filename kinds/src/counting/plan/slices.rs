//! Perft by the sets method with few walls and many plies: a unit is a slice of one root's lines.

use std::collections::BTreeMap;

use qfarm_engine::perft::{Slice, Split};
use qfarm_proto::pb::{Answer, Method, Outcome, Unit};
use qfarm_rules::{Player, Position};

use super::divide::{Underway, outcome_of, overflow};
use crate::counting::slice::slice_unit;
use crate::counting::unit::counts_of;
use crate::{Agenda, Handling, Plan, Planning, Progress, Setback, UnitStates};

/// The terms of a shallower count are never long, and it is not worth the time to look.
const SHALLOWEST: u32 = 14;
/// Past this many units, roots are cut by fewer walls.
const MOST_UNITS: usize = 400_000;

/// A unit.
pub(super) struct Piece {
    /// Its place in the split.
    root: usize,
    slice: Slice,
}

/// The slices of all `roots`, unless none of them gains by being cut so.
pub(super) fn cut(roots: &[Position], depth: u32, planning: &Planning<'_>) -> Option<Vec<Piece>> {
    if depth < SHALLOWEST {
        return None;
    }
    // Roots with equal hands take about equally long.
    let mut by_hands = BTreeMap::new();
    let mut walls_for = |root: &Position| match root.winner() {
        Some(_) => 0,
        None => {
            *by_hands.entry(Player::ALL.map(|player| root.walls_in_hand(player))).or_insert_with(
                || Slice::walls_to_cut_by(root, depth, planning.memory, planning.control),
            )
        }
    };
    let walls = Vec::from_iter(roots.iter().map(&mut walls_for));
    (1..=*walls.iter().max()?).rev().find_map(|most| {
        let pieces = roots.iter().zip(&walls).enumerate().flat_map(|(root, (position, &walls))| {
            let slices = Slice::all_shuffled(position, walls.min(most));
            slices.into_iter().map(move |slice| Piece { root, slice })
        });
        Some(Vec::from_iter(pieces.take(MOST_UNITS + 1)))
            .filter(|pieces| pieces.len() <= MOST_UNITS)
    })
}

pub(super) struct SlicesPlan {
    split: Split,
    depth: u32,
    pieces: Vec<Piece>,
    /// For each position of the split, so far.
    counts: Vec<u128>,
    /// The sum of weight times count so far, unless it has overflowed.
    nodes: Option<u128>,
}

impl SlicesPlan {
    pub(super) fn new(split: Split, depth: u32, pieces: Vec<Piece>) -> SlicesPlan {
        SlicesPlan {
            counts: vec![0; split.positions().len()],
            split,
            depth,
            pieces,
            nodes: Some(0),
        }
    }
}

impl Plan for SlicesPlan {
    fn agenda(&mut self) -> Agenda {
        Agenda::of(self.pieces.len() as u32)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let &Piece { root, slice } = self.pieces.get(index as usize)?;
        Some(slice_unit(&self.split.positions()[root], self.depth, slice))
    }

    fn handling(&self, _: u32) -> Option<Handling> {
        Some(Handling::by(Method::Slices))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let root = self.pieces[index as usize].root;
        let count = counts_of(answer).and_then(|mut counts| counts.next());
        let lines = count.and_then(|count| count.checked_mul(self.split.weights()[root]));
        self.nodes = self.nodes.zip(lines).and_then(|(nodes, lines)| nodes.checked_add(lines));
        // A root's count is no more than the total.
        if let Some(count) = count.filter(|_| self.nodes.is_some()) {
            self.counts[root] += count;
        }
    }

    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress {
        let bytes = self.split.bytes() + size_of_val(&self.pieces[..]);
        let mut progress =
            Progress { nodes: self.nodes.unwrap_or(u128::MAX), bytes, ..Progress::default() };
        if let Some(states) = states {
            let work = (0..).zip(&self.pieces).map(|(index, piece)| (index, piece.root));
            progress.particulars =
                Underway { split: &self.split, counts: &self.counts, work }.tally(states);
        }
        progress
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        self.nodes.ok_or_else(overflow)?;
        Ok(outcome_of(&self.split, &self.counts)?)
    }
}

#[cfg(test)]
mod tests {
    use qfarm_proto::Sum;
    use qfarm_proto::pb::{PerftOutcome, Task};

    use super::*;
    use crate::counting::self_test::plain_perft;
    use crate::{Control, Equipment, Workbench, of_unit};

    #[test]
    fn a_long_game_with_few_walls_is_cut_by_its_first_wall() {
        let pieces = |walls, depth| {
            let root = Position::start(Position::default().board(), walls).unwrap();
            super::super::freely(|planning| cut(&[root], depth, planning))
                .map(|pieces| pieces.len())
        };
        assert_eq!([pieces(1, 40), pieces(1, 14), pieces(10, 14)], [Some(129), None, None]);
        assert_eq!(pieces(2, 20), None, "its parts make hundreds of short units");
    }

    #[test]
    fn a_divide_by_slices_is_that_of_a_plain_recursion() {
        let root = Position::start("3x4".parse().unwrap(), 2).unwrap();
        let mut split = Split::new(root);
        split.deepen(usize::MAX).unwrap();
        let pieces = split.positions().iter().enumerate().flat_map(|(root, position)| {
            Slice::all(position, root % 3).into_iter().map(move |slice| Piece { root, slice })
        });
        let mut plan = SlicesPlan::new(split.clone(), 4, pieces.collect());
        let workbench = Workbench::new(Equipment::new(1, 0));
        for index in 0..plan.agenda().unit_count {
            let unit = plan.unit(index).unwrap();
            let task = Task { unit: Some(unit.clone()), ..Task::default() };
            let answer = workbench.answer(&task, &Control::new()).unwrap();
            of_unit(&unit).check_answer(&answer).unwrap();
            plan.absorb(index, &answer);
        }
        let outcome = plan.outcome().unwrap();
        let PerftOutcome { nodes, lines } = outcome.arm().unwrap();
        assert_eq!(*nodes, plain_perft(&root, 5).to_string());
        for line in lines {
            assert_eq!(
                line.nodes,
                plain_perft(&root.after(line.r#move.parse().unwrap()), 4).to_string()
            );
        }
    }
}
