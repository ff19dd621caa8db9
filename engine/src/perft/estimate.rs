use qfarm_rules::{MoveSet, Position};

const PROBES: u32 = 64;
/// By Markov's inequality an unbiased estimate is this many times too high at most once in as
/// many tries.
const MARGIN: f64 = 1e6;

/// An estimate of the count, if that is so far past `u128` that counting is pointless.
///
/// It is Knuth's estimate, the mean product of the choices along random lines, and takes about a
/// millisecond. The chance that it condemns a count which would fit is below one in a million.
pub fn certain_overflow(root: &Position, depth: u32) -> Option<f64> {
    let threshold = u128::MAX as f64 * MARGIN;
    if (MoveSet::MAX_LEN as f64).powf(depth.into()) < threshold {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(root.stable_hash() as u64);
    let mut probe = || {
        let (mut position, mut lines) = (*root, 1.0);
        for _ in 0..depth {
            let moves = position.legal_moves();
            let Some(mv) = moves.into_iter().nth(random.usize(..moves.len().max(1))) else {
                return 0.0;
            };
            lines *= moves.len() as f64;
            position.make(mv);
        }
        lines
    };
    let estimate = (0..PROBES).map(|_| probe()).sum::<f64>() / f64::from(PROBES);
    (estimate > threshold).then_some(estimate)
}
