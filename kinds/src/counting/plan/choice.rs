//! Which method answers a question, and whether the other can check it.

use qfarm_engine::perft::{Costs, CountError, certain_overflow};
use qfarm_proto::Invalid;
use qfarm_proto::pb::Method;

use super::parts::typical_seconds;
use crate::counting::Perft;

/// The tree comes with its divide, which is worth this many seconds.
const WORTH_OF_DIVIDE: f64 = 0.005;
/// The other method checks a count if it takes no more seconds of one core than these.
const AFFORDABLE_SECONDS: f64 = 10.0;
/// Or no more than so many times the count's own.
const AFFORDABLE_TIMES: f64 = 4.0;

/// The jobs that would answer `perft`: first the one to run, and then any whose outcome would do.
/// `offered` says whether the farm can compute by a method.
pub(crate) fn settle(
    perft: Perft,
    offered: impl Fn(Method) -> bool,
) -> Result<Vec<Perft>, Invalid> {
    if let Some(nodes) = certain_overflow(&perft.root, perft.depth) {
        let depth = perft.depth;
        return Err(Invalid(format!(
            "perft {depth} is about {nodes:.0e}: {}",
            CountError::Overflow
        )));
    }
    let tree = by(Method::Tree, perft);
    let sets = by(Method::Sets, perft);
    let divided = Perft { total_only: false, ..sets };
    // These two options were made for the tree's units.
    let is_shaped = perft.split.is_some() || perft.unit_size.is_some();
    let prefers_sets = || {
        let costs = Costs::new(&perft.root, perft.depth);
        let by_sets = || if sets.total_only { costs.sets } else { seconds(&sets) };
        !offered(Method::Tree) || costs.tree > WORTH_OF_DIVIDE && by_sets() < costs.tree
    };
    let mut jobs = match perft.method {
        Method::Tree => vec![tree],
        Method::Sets => vec![sets, divided],
        _ if is_shaped => vec![tree],
        _ if offered(Method::Sets) && prefers_sets() => vec![sets, divided, tree],
        _ => vec![tree, sets, divided],
    };
    jobs.dedup();
    Ok(jobs)
}

/// The method by which a suite counts `perft`.
pub fn method_in_suite(perft: Perft) -> Method {
    settle(perft, |_| true).map_or(perft.method, |jobs| jobs[0].method)
}

/// A job leaves its divide out only where that saves work.
fn by(method: Method, perft: Perft) -> Perft {
    let total_only = perft.total_only && method == Method::Sets && perft.split.is_none();
    Perft { method, total_only, ..perft }
}

/// The question that checks `perft`. It is the other method's if that is affordable, with a divide if
/// `perft` has one and that is too. Otherwise it is the total on the board turned half round: the
/// pawns then swap their parts in the sum, so it shares no unit with `perft`.
pub(super) fn witness(perft: &Perft) -> Perft {
    let method = if perft.method == Method::Sets { Method::Tree } else { Method::Sets };
    let plain = Perft { split: None, unit_size: None, ..*perft };
    let total = Perft { total_only: true, ..plain };
    let most = AFFORDABLE_SECONDS.max(AFFORDABLE_TIMES * seconds(perft));
    let candidates = [by(method, plain), by(method, total)];
    let other = candidates.into_iter().find(|candidate| seconds(candidate) <= most);
    other.unwrap_or(Perft { root: perft.root.rotated(), method: perft.method, ..total })
}

/// The seconds of one core for many counts, going by the deepest few.
pub(crate) fn forecast(mut counts: Vec<Perft>) -> f64 {
    const SAMPLES: usize = 4;
    let deepest = counts.iter().map(|perft| perft.depth).max();
    counts.retain(|perft| Some(perft.depth) == deepest);
    let sampled = counts.iter().step_by(counts.len().div_ceil(SAMPLES).max(1));
    let settled =
        sampled.filter_map(|&perft| Some(seconds(settle(perft, |_| true).ok()?.first()?)));
    let each = Vec::from_iter(settled);
    each.iter().sum::<f64>() * counts.len() as f64 / each.len().max(1) as f64
}

/// Of one core.
pub(crate) fn seconds(perft: &Perft) -> f64 {
    let Perft { root, depth, .. } = *perft;
    if perft.method == Method::Tree {
        return Costs::new(&root, depth).tree;
    }
    if perft.total_only || depth == 0 {
        return Costs::new(&root, depth).sets;
    }
    // A divide by sets is a count after each move.
    let children: Vec<_> = root.legal_moves().into_iter().map(|mv| root.after(mv)).collect();
    let images = if root == root.mirrored() { 2.0 } else { 1.0 };
    typical_seconds(&children, depth - 1) * children.len() as f64 / images
}

#[cfg(test)]
mod tests {
    use qfarm_rules::Position;

    use super::*;

    fn total(board: &str, walls: u8, depth: u32) -> Perft {
        let root = Position::start(board.parse().unwrap(), walls).unwrap();
        Perft { total_only: true, ..Perft::new(root, depth) }
    }

    #[test]
    fn auto_takes_the_tree_for_trifles_and_for_deep_games_on_small_boards() {
        let method = |perft| settle(perft, |_| true).unwrap()[0].method;
        assert_eq!(
            [4, 5, 12].map(|depth| method(total("9x9", 10, depth))),
            [Method::Tree, Method::Sets, Method::Sets]
        );
        assert_eq!(method(Perft { total_only: false, ..total("9x9", 10, 7) }), Method::Sets);
        assert_eq!(method(total("2x9", 4, 15)), Method::Tree);
        assert_eq!(method(Perft { split: Some(2), ..total("9x9", 10, 7) }), Method::Tree);
    }

    #[test]
    fn auto_keeps_to_what_the_workers_offer() {
        for (depth, only) in [(7, Method::Tree), (1, Method::Sets)] {
            assert_eq!(
                settle(total("9x9", 10, depth), |method| method == only).unwrap()[0].method,
                only
            );
        }
    }

    #[test]
    fn the_tree_can_check_perft_6_and_sets_can_check_any_tree() {
        let checks = |method, depth| {
            let own = by(method, total("9x9", 10, depth));
            witness(&own).method != method
        };
        assert_eq!([checks(Method::Sets, 6), checks(Method::Sets, 7)], [true, false]);
        assert!((0..=10).all(|depth| checks(Method::Tree, depth)));
    }
}
