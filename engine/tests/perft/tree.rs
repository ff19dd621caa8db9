use qfarm_engine::perft::{CountError, Tree, certain_overflow};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, Position};

use crate::{plain_perft, random_position, reference_rows};

fn tree(memory: usize) -> Tree {
    Tree::new(memory, InstructionSet::best()).unwrap()
}

fn assert_rows(tree: &Tree, threads: usize, most_nodes: u128) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for row in reference_rows().into_iter().filter(|row| row.nodes <= most_nodes) {
        let nodes = pool.install(|| tree.count(&row.position, row.depth, &Control::new()));
        assert_eq!(nodes, Ok(row.nodes), "{} at depth {}", row.name, row.depth);
    }
}

#[test]
fn every_row_with_every_instruction_set() {
    for instructions in InstructionSet::available() {
        let most_nodes =
            if instructions == InstructionSet::best() { u128::MAX } else { 600_000_000 };
        assert_rows(&Tree::new(64 << 20, instructions).unwrap(), 1, most_nodes);
    }
}

#[test]
fn every_row_with_many_threads_and_any_table() {
    // The largest rows take minutes with a table of two entries.
    assert_rows(&tree(0), 2, 300_000_000);
    assert_rows(&tree(50_000), 7, 600_000_000);
    assert_rows(&tree(3 << 20), 3, u128::MAX);
}

#[test]
fn every_row_by_recount() {
    let tree = tree(64 << 20);
    for row in reference_rows() {
        let nodes = tree.recount_each(&[row.position], row.depth, &Control::new());
        assert_eq!(nodes, Ok(vec![row.nodes]), "{} at depth {}", row.name, row.depth);
    }
}

#[test]
fn the_deepest_published_count() {
    assert_eq!(
        tree(256 << 20).count(&Position::default(), 6, &Control::new()),
        Ok(3_257_436_276_501)
    );
}

#[test]
fn random_positions_agree_with_a_plain_recursion() {
    let mut random = fastrand::Rng::with_seed(2);
    let trees: Vec<Tree> = InstructionSet::available()
        .into_iter()
        .map(|set| Tree::new(1 << 20, set).unwrap())
        .collect();
    for _ in 0..1_500 {
        let position = random_position(&mut random);
        let deepest = match position.legal_moves().len() {
            0..=12 => 5,
            13..=24 => 4,
            25..=60 => 3,
            _ => 2 + u32::from(random.u8(..8) == 0),
        };
        for depth in [random.u32(..deepest), deepest] {
            let expected = plain_perft(position, depth);
            for tree in &trees {
                let nodes = tree.count(&position, depth, &Control::new());
                assert_eq!(nodes.ok(), expected, "{position:?} at depth {depth}");
            }
        }
    }
}

#[test]
fn counts_past_64_bits_are_exact() {
    let position = Position::start(Board::new(5, 5).unwrap(), 0).unwrap();
    let expected = plain_perft(position, 64).unwrap();
    assert!(expected > u64::MAX.into());
    assert_eq!(tree(16 << 20).count(&position, 64, &Control::new()), Ok(expected));
    assert_eq!(certain_overflow(&position, 64), None);
}

#[test]
fn a_hopeless_depth_is_seen_at_once() {
    assert!(certain_overflow(&Position::default(), 64).is_some());
    assert!(certain_overflow(&Position::default(), 30).is_some());
    assert_eq!(certain_overflow(&Position::default(), 19), None);
    let too_deep = tree(0).count(&Position::default(), 65, &Control::new());
    assert_eq!(too_deep, Err(CountError::TooDeep(65)));
}

#[test]
fn a_cancelled_count_leaves_the_table_sound() {
    let (tree, control) = (tree(64 << 20), Control::new());
    std::thread::scope(|scope| {
        let counting = scope.spawn(|| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            pool.install(|| tree.count(&Position::default(), 9, &control))
        });
        for _ in 0..1_000 {
            while !control.take_advanced() {
                std::thread::yield_now();
            }
        }
        control.cancel();
        assert_eq!(counting.join().unwrap(), Err(CountError::Cancelled));
    });
    // The cancelled walk was inside this position, with four plies to go.
    let mut inside = Position::default();
    for _ in 0..5 {
        inside.make(inside.legal_moves().into_iter().next().unwrap());
    }
    assert_eq!(tree.count(&inside, 4, &Control::new()).ok(), plain_perft(inside, 4));
}
