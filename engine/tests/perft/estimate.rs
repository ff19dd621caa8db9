//! The seeds are fixed, so an estimate that is within its error once always is.

use qfarm_engine::Control;
use qfarm_engine::perft::Estimate;
use qfarm_rules::Position;

use super::reference_rows;

fn estimate(position: &Position, depth: u32, lines: u64, seed: u64) -> Estimate {
    Estimate::new(position, depth, lines, seed, &Control::new()).unwrap()
}

#[test]
fn every_reference_count_lies_within_its_errors() {
    let mut squares = Vec::new();
    for (seed, row) in (0..).zip(reference_rows()) {
        let found = estimate(&row.position, row.depth, 20_000, seed);
        let off = (found.mean - row.nodes as f64).abs();
        // A rare line, such as one that seals a pawn in, may have been missed.
        let missed = 1e-4 * row.nodes as f64;
        assert!(
            off <= 4.5 * found.standard_error() + missed,
            "{} at {}: {found:?}",
            row.name,
            row.depth
        );
        squares.extend(
            (found.standard_error() > missed).then(|| (off / found.standard_error()).powi(2)),
        );
    }
    // Nor are the errors overstated.
    let mean_square = squares.iter().sum::<f64>() / squares.len() as f64;
    assert!(squares.len() > 30 && (0.5..1.6).contains(&mean_square), "{mean_square}");
}

#[test]
fn depths_with_nothing_to_draw_are_exact() {
    for (depth, nodes) in [(0, 1.0), (1, 131.0)] {
        let found = estimate(&Position::default(), depth, 100, 0);
        assert_eq!((found.mean, found.standard_error()), (nodes, 0.0));
    }
}

#[test]
fn estimates_add_up_as_their_lines_would() {
    let of = |products: &[f64]| {
        let mean = products.iter().sum::<f64>() / products.len() as f64;
        let squares = products.iter().map(|product| (product - mean).powi(2)).sum();
        Estimate { lines: products.len() as u64, mean, squares }
    };
    assert_eq!(of(&[1.0, 3.0]).and(of(&[4.0, 8.0])), of(&[1.0, 3.0, 4.0, 8.0]));
    assert_eq!(of(&[1.0, 3.0]).standard_error(), 1.0);
}
