//! The speed of the tree method: beside a peer, and as threads and workers are added.

use qfarm_client::Result;

use super::measure::{Bench, Count};
use super::row::Row;

fn tree(depth: u32) -> Count<'static> {
    Count::from_start("tree", depth)
}

pub(super) async fn perft5(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let five = bench.best(async || tree(5).on_threads(1).await).await?;
    let one = bench.best(async || tree(1).run(&["--no-store"]).await).await?;
    bench.beside_yardstick(&[("perft 5, one thread".into(), five), ("perft 1".into(), one)]).await
}

pub(super) async fn midgames(bench: &Bench<'_>) -> Result<Vec<Row>> {
    bench.midgames("tree", 4, bench.runs, "").await
}

pub(super) async fn threads(bench: &Bench<'_>) -> Result<Vec<Row>> {
    bench.scaling("perft 6", "thread", async |threads| tree(6).on_threads(threads).await).await
}

pub(super) async fn workers(bench: &Bench<'_>) -> Result<Vec<Row>> {
    bench.scaling("perft 6", "worker", async |workers| tree(6).on_workers(workers, &[]).await).await
}
