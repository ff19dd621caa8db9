//! Counts of the lines that end with one sort of move.

use std::collections::HashMap;

use qfarm_engine::perft::{Costs, MoveSort, Partition, Sets, Slice, Tree};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Move, Orientation, Position};

use crate::random_position;

/// Told by how far the pawn goes.
fn sort_of(position: &Position, mv: Move) -> MoveSort {
    let from = position.pawn(position.turn());
    match mv {
        Move::Wall(wall) if wall.orientation() == Orientation::Horizontal => {
            MoveSort::HorizontalWall
        }
        Move::Wall(_) => MoveSort::VerticalWall,
        Move::Pawn(to) => {
            match (from.file().abs_diff(to.file()), from.rank().abs_diff(to.rank())) {
                (1, 1) => MoveSort::SideJump,
                (2, 0) | (0, 2) => MoveSort::Jump,
                _ => MoveSort::Step,
            }
        }
    }
}

/// In the order of `MoveSort::ALL`.
fn plain_counts(root: Position, depth: u32) -> [u128; 6] {
    let (mut lines, mut counts) = (HashMap::from([(root, 1_u128)]), [0; 6]);
    for ply in 1..=depth {
        for (position, weight) in std::mem::take(&mut lines) {
            for mv in position.legal_moves() {
                let next = position.after(mv);
                if ply < depth {
                    *lines.entry(next).or_default() += weight;
                } else {
                    counts[sort_of(&position, mv) as usize] += weight;
                    counts[MoveSort::Win as usize] += weight * u128::from(next.winner().is_some());
                }
            }
        }
    }
    counts
}

fn sets(sort: MoveSort) -> Sets {
    Sets::new(64 << 20, InstructionSet::best()).ending_with(Some(sort))
}

#[test]
fn both_methods_both_ways_agree_with_playing_every_line() {
    let (mut random, control) = (fastrand::Rng::with_seed(21), Control::new());
    let instructions = InstructionSet::available();
    let trees = Vec::from_iter(instructions.iter().map(|&set| Tree::new(1 << 20, set).unwrap()));
    let mut met = [0; 6];
    for turn in (0..instructions.len()).cycle().take(500) {
        let position = random_position(&mut random);
        let deepest = match position.legal_moves().len() {
            0..=20 => 4,
            21..=70 => 3,
            _ => 2,
        };
        for depth in [random.u32(..deepest), deepest] {
            for (sort, expected) in MoveSort::ALL.into_iter().zip(plain_counts(position, depth)) {
                let sets = Sets::new(64 << 20, instructions[turn]).ending_with(Some(sort));
                let tree = trees[turn].ending_with(Some(sort));
                let found = [
                    sets.count(&position, depth, &control),
                    sets.recount(&position, depth, &control),
                    tree.count(&position, depth, &control),
                    tree.recount_each(&[position], depth, &control).map(|counts| counts[0]),
                ];
                assert_eq!(found, [Ok(expected); 4], "{sort:?} in {position:?} at depth {depth}");
                met[sort as usize] += u32::from(expected > 0);
            }
        }
    }
    assert!(met.iter().all(|&positions| positions > 40), "{met:?}");
}

#[test]
fn both_methods_agree_deeper_than_lines_can_be_played() {
    let (mut random, control) = (fastrand::Rng::with_seed(22), Control::new());
    let tree = Tree::new(16 << 20, InstructionSet::best()).unwrap();
    for _ in 0..100 {
        let position = random_position(&mut random);
        let is_quick = |depth: &u32| {
            let costs = Costs::new(&position, *depth);
            costs.tree.max(costs.sets) < 0.005
        };
        let depth = (1..=14).take_while(is_quick).last().unwrap();
        for sort in MoveSort::ALL {
            let by_tree = tree.ending_with(Some(sort)).count(&position, depth, &control);
            let by_sets = sets(sort).count(&position, depth, &control);
            assert_eq!(by_sets, by_tree, "{sort:?} in {position:?} at depth {depth}");
        }
    }
}

/// Both require walls, any of which may have been the last move.
#[test]
fn split_parts_and_slices_add_up() {
    let (control, depth) = (Control::new(), 8);
    let root = Position::start("4x4".parse().unwrap(), 4).unwrap();
    let partition = Partition::new(&root, depth, |all| all / 2000.0, usize::MAX).unwrap();
    assert!(partition.parts().iter().any(|part| !part.required.is_empty()));
    for (sort, expected) in MoveSort::ALL.into_iter().zip(plain_counts(root, depth)) {
        let counts = sets(sort).count_parts(&root, depth, partition.parts(), &control).unwrap();
        assert_eq!(partition.total(&counts), Some(expected), "{sort:?}");
        let count = |slice| sets(sort).count_slice(&root, depth, slice, &control).unwrap();
        assert_eq!(Slice::all(&root, 1).into_iter().map(count).sum::<u128>(), expected, "{sort:?}");
    }
}
