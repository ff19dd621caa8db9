//! What only a hand inside a pass can show: faults, and restarts at chosen moments.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::*;

fn start() -> Position {
    Position::start("4x5".parse().unwrap(), 3).unwrap()
}

/// Solves on, for a few runs of ranks or to the end of the layer.
fn advance(pass: &mut Pass, runs: u64) -> Result<(), SolveError> {
    let taken = AtomicU64::new(0);
    let goes_on = |_| taken.fetch_add(1, Relaxed) < runs;
    pass.advance(InstructionSet::best(), &Control::new(), &goes_on)
}

fn values(pass: &Pass) -> Vec<bool> {
    let positions = pass.roots[0].positions.iter();
    positions.map(|position| pass.is_won(position)).collect()
}

/// Inverts all that one layout of `layer` has been told by its children.
fn solve_with_a_fault(layer: usize, audits: bool) -> Result<(), SolveError> {
    let mut pass = Pass::new(&[start()], audits)?;
    while pass.layer > layer {
        advance(&mut pass, u64::MAX)?;
    }
    let words = pass.space.record_words(layer);
    let [records, _] = pass.records();
    let at = records.len() / words / 2 * words;
    records[at..at + words].iter_mut().for_each(|word| *word = !*word);
    while !pass.is_done() {
        advance(&mut pass, u64::MAX)?;
    }
    pass.solve_roots()
}

#[test]
fn the_audit_catches_a_planted_fault_in_its_layer() {
    for layer in 0..=2 {
        assert_eq!(solve_with_a_fault(layer, false), Ok(()));
        let Err(SolveError::Fault(position)) = solve_with_a_fault(layer, true) else {
            panic!("the fault in layer {layer} got through");
        };
        assert_eq!(position.walls().len(), layer);
    }
}

#[test]
fn a_pass_carries_on_from_a_checkpoint_at_any_moment() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::new());
    let mut checkpoint = Checkpoint::new(folder.path(), "pass");
    let new_pass = || Pass::new(&[start()], true).unwrap();
    let (mut unbroken, mut pass, mut within_a_layer) = (new_pass(), new_pass(), 0);
    while !unbroken.is_done() {
        advance(&mut unbroken, u64::MAX).unwrap();
    }
    // The number of threads decides how many runs a layer has.
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    while !pass.is_done() {
        two_threads.install(|| advance(&mut pass, 20)).unwrap();
        pass.save(&mut checkpoint, &control).unwrap();
        let place = (pass.layer, pass.next);
        within_a_layer += usize::from(pass.layer > 0 && pass.next > 0);
        pass = new_pass();
        assert!(pass.restore(checkpoint.open().unwrap(), &control));
        assert_eq!((pass.layer, pass.next), place);
    }
    assert!(within_a_layer > 0);
    assert_eq!((pass.solve_roots(), values(&pass)), (Ok(()), values(&unbroken)));
}

#[test]
fn a_damaged_checkpoint_is_not_believed() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::new());
    let mut checkpoint = Checkpoint::new(folder.path(), "pass");
    let mut pass = Pass::new(&[start()], false).unwrap();
    (0..3).for_each(|_| advance(&mut pass, u64::MAX).unwrap());
    pass.save(&mut checkpoint, &control).unwrap();
    let whole = std::fs::read(checkpoint.path()).unwrap();
    let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
    for bytes in [flipped(0), flipped(9), flipped(whole.len() / 2), whole[..whole.len() - 1].into()]
    {
        std::fs::write(checkpoint.path(), bytes).unwrap();
        assert!(!pass.restore(checkpoint.open().unwrap(), &control));
        assert_eq!((pass.layer, pass.next), (pass.space.last_layer, 0));
    }
}
