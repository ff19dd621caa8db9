//! The speed of the sets method, and how well `auto` chooses.

use qfarm_client::Result;
use qfarm_text::figures::{duration, three_digits};

use super::measure::{Bench, Count, ratio};
use super::row::Row;

struct Reference {
    board: &'static str,
    walls: &'static str,
    moves: &'static str,
    depth: u32,
}

/// The reference rows that take either method longest.
const SLOW_ROWS: [Reference; 11] = [
    Reference { board: "9x9", walls: "10", moves: "", depth: 5 },
    Reference { board: "4x3", walls: "3", moves: "b1", depth: 10 },
    Reference { board: "8x3", walls: "3", moves: "", depth: 7 },
    Reference { board: "9x3", walls: "2", moves: "a2v", depth: 7 },
    Reference { board: "2x9", walls: "4", moves: "", depth: 12 },
    Reference { board: "3x9", walls: "10", moves: "a1 c9 a2 c8 a3 c7 a4", depth: 6 },
    Reference { board: "4x4", walls: "3", moves: "", depth: 9 },
    Reference { board: "4x7", walls: "7", moves: "c2 c6 c3 d6 c4", depth: 6 },
    Reference { board: "5x5", walls: "1", moves: "", depth: 12 },
    Reference { board: "5x5", walls: "5", moves: "c2 d1v c3", depth: 6 },
    Reference { board: "6x9", walls: "8", moves: "d2 d8 e5v c2h e2 d5h a5v", depth: 5 },
];

fn sets(depth: u32) -> Count<'static> {
    Count::from_start("sets", depth)
}

pub(super) async fn depths(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let mut ours = Vec::new();
    for depth in [5, 7, 8, 9] {
        let run = bench.best(async || sets(depth).on_threads(1).await).await?;
        ours.push((format!("perft {depth} by sets, one thread"), run));
    }
    bench.beside_yardstick(&ours).await
}

pub(super) async fn midgames(bench: &Bench<'_>) -> Result<Vec<Row>> {
    bench.midgames("sets", 5, 1, " by sets").await
}

/// New workers have a large share of their first answers checked, which in so short a job is much of
/// the work. Proven ones have had some hundreds confirmed.
pub(super) async fn scaling(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let proof = [Count { position: &["--moves", "a1h"], ..sets(9) }];
    let mut rows = Vec::new();
    for depth in [9, 10] {
        let count = sets(depth);
        let name = format!("perft {depth} by sets");
        rows.extend(bench.scaling(&name, "thread", async |n| count.on_threads(n).await).await?);
        rows.extend(
            bench.scaling(&name, "new worker", async |n| count.on_workers(n, &[]).await).await?,
        );
        rows.extend(
            bench
                .scaling(&name, "proven worker", async |n| count.on_workers(n, &proof).await)
                .await?,
        );
    }
    Ok(rows)
}

pub(super) async fn auto(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for Reference { board, walls, moves, depth } in SLOW_ROWS {
        let name = format!("perft {depth} on {board}, {walls} walls, by auto");
        let position = &["--board", board, "--walls", walls, "--moves", moves];
        let by = |at: usize| Count {
            position,
            ..Count::from_start(["auto", "tree", "sets"][at], depth)
        };
        let [auto, tree, sets] =
            bench.in_turns(&name, async |at| by(at).on_threads(1).await).await?;
        let ratio = ratio(&auto, &tree).max(ratio(&auto, &sets));
        let [tree, sets] = [tree.time, sets.time].map(duration);
        let remark =
            format!("{} times the better of tree {tree} and sets {sets}", three_digits(ratio));
        rows.push(Row::new(name, &auto).beside(ratio, remark));
    }
    Ok(rows)
}
