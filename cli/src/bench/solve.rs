//! The time and the memory of solves, on two threads.

use serde_json::Value;

use super::Row;
use super::measure::{Bench, best_of};
use super::process::{Run, qfarm, time};
use crate::error::{Error, Result};
use crate::output::three_digits;

const ENDGAME: &str = "d3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6";
/// Width, height and walls, and the most runs.
const STARTS: [([&str; 3], u32); 6] = [
    (["5", "5", "5"], 7),
    (["3", "9", "10"], 3),
    (["4", "7", "7"], 2),
    (["4", "7", "8"], 1),
    (["4", "7", "9"], 1),
    (["4", "7", "10"], 1),
];

/// With a new store, and so with checkpoints.
async fn solve(question: &[&str]) -> Result<Run> {
    let store = tempfile::tempdir().map_err(Error::failed)?;
    let mut command = qfarm([&["solve", "--threads", "2", "--json"], question].concat())?;
    command.arg("--store").arg(store.path());
    let run = time(command).await?;
    let document = run.json.clone().filter(|it| it["winner"] != "Unknown");
    let document =
        document.ok_or_else(|| Error::Failed(format!("a solve failed: {}", run.output)))?;
    let nodes = document["nodes"].as_str().and_then(|nodes| nodes.parse().ok());
    Ok(Run { nodes, ..run })
}

async fn rows(bench: &Bench<'_>, runs: Vec<(String, Run)>) -> Result<Vec<Row>> {
    let (yardstick, mut rows) = bench.yardstick().await?;
    for (name, run) in runs {
        let winner = run.json.as_ref().map(|it| &it["winner"]).and_then(Value::as_str);
        let row = Row::new(format!("{name}: {}", winner.unwrap_or_default()), &run);
        rows.push(match yardstick.map(|it| run.time.as_secs_f64() / it.time.as_secs_f64()) {
            Some(times @ 1.0..) => row.beside(1.0 / times, format!("{} T", three_digits(times))),
            Some(share) => row.beside(1.0 / share, format!("T/{}", three_digits(1.0 / share))),
            None => row,
        });
    }
    Ok(rows)
}

pub(super) async fn retrograde(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let mut runs = Vec::new();
    for (start @ [width, height, walls], most) in STARTS {
        let question = [&start[..], &["--method", "retrograde"]].concat();
        let run = best_of(bench.runs.min(most), async || solve(&question).await).await?;
        runs.push((format!("solve {width}x{height}, {walls} walls"), run));
    }
    for walls in [1, 2] {
        let fen = format!("{ENDGAME} / {walls} {walls} / 1");
        let run = bench.best(async || solve(&["--fen", &fen, "--method", "retrograde"]).await);
        runs.push((format!("solve a 9x9 endgame, {walls} in each hand"), run.await?));
    }
    rows(bench, runs).await
}

pub(super) async fn proof(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let run = solve(&["5", "5", "5", "--method", "proof"]).await?;
    rows(bench, vec![("prove 5x5, 5 walls".to_owned(), run)]).await
}
