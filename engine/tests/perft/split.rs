use qfarm_engine::perft::{Split, SplitError, Tree};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::Position;

use crate::{plain_perft, random_position, reference_rows};

#[test]
fn the_start_has_the_known_numbers_of_distinct_positions() {
    let mut split = Split::new(Position::default());
    for (distinct, lines) in [(66, 131), (4_391, 16_677), (184_634, 2_062_264)] {
        split.deepen(usize::MAX).unwrap();
        assert_eq!(split.positions().len(), distinct);
        assert_eq!(split.weights().iter().sum::<u128>(), lines);
    }
}

#[test]
fn every_row_at_every_split_depth() {
    let tree = Tree::new(64 << 20, InstructionSet::best()).unwrap();
    for row in reference_rows() {
        let mut split = Split::new(row.position);
        while split.plies() < row.depth && split.positions().len() < 3_000 {
            split.deepen(usize::MAX).unwrap();
            let depth = row.depth - split.plies();
            let counts = tree.count_each(split.positions(), depth, &Control::new()).unwrap();
            let weighted: u128 = counts.iter().zip(split.weights()).map(|(n, w)| n * w).sum();
            let divided: u128 = split.divide(&counts).unwrap().iter().map(|line| line.1).sum();
            assert_eq!((weighted, divided), (row.nodes, row.nodes), "{}", row.name);
        }
    }
}

#[test]
fn divide_gives_each_move_its_own_count() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let root = random_position(&mut random);
        let mut split = Split::new(root);
        split.deepen(usize::MAX).unwrap();
        split.deepen(usize::MAX).unwrap();
        let counts: Vec<u128> =
            split.positions().iter().map(|at| at.legal_moves().len() as u128).collect();
        let expected: Vec<_> = (root.legal_moves().into_iter())
            .map(|mv| (mv, plain_perft(root.after(mv), 2).unwrap()))
            .collect();
        assert_eq!(split.divide(&counts), Ok(expected), "{root:?}");
    }
}

#[test]
fn a_split_that_cannot_fit_says_what_it_needs_and_changes_nothing() {
    let mut split = Split::new(Position::default());
    split.deepen(usize::MAX).unwrap();
    assert!(matches!(split.deepen(50_000), Err(SplitError::Memory(300_000..1_000_000))));
    assert_eq!((split.plies(), split.positions().len()), (1, 66));
}
