//! The time and the memory of solves, on two threads.

use qfarm_client::{Error, Result};
use qfarm_text::figures::three_digits;
use serde_json::Value;

use super::measure::{Bench, best_of};
use super::process::{Run, qfarm, time};
use super::row::Row;

const ENDGAME: &str = "d3f3h3d4g4d5h5c6e6g6 / b1c4f5a6b7h7 / e4 e6";

struct Start {
    width: &'static str,
    height: &'static str,
    walls: &'static str,
    most_runs: u32,
}

const STARTS: [Start; 6] = [
    Start { width: "5", height: "5", walls: "5", most_runs: 7 },
    Start { width: "3", height: "9", walls: "10", most_runs: 3 },
    Start { width: "4", height: "7", walls: "7", most_runs: 2 },
    Start { width: "4", height: "7", walls: "8", most_runs: 1 },
    Start { width: "4", height: "7", walls: "9", most_runs: 1 },
    Start { width: "4", height: "7", walls: "10", most_runs: 1 },
];

/// With a new store, and so with checkpoints.
async fn solve(question: &[&str]) -> Result<Run> {
    let store = tempfile::tempdir().map_err(Error::failed)?;
    let mut command = qfarm([&["solve", "--threads", "2", "--json"], question].concat())?;
    command.arg("--store").arg(store.path());
    let run = time(command).await?;
    let document = run.json.clone().filter(|document| document["winner"] != "Unknown");
    let document =
        document.ok_or_else(|| Error::Failed(format!("a solve failed: {}", run.output)))?;
    let nodes = document["nodes"].as_str().and_then(|nodes| nodes.parse().ok());
    Ok(Run { nodes, ..run })
}

async fn rows(bench: &Bench<'_>, runs: Vec<(String, Run)>) -> Result<Vec<Row>> {
    let (yardstick, mut rows) = bench.yardstick().await?;
    for (name, run) in runs {
        let winner = run.json.as_ref().map(|document| &document["winner"]).and_then(Value::as_str);
        let row = Row::new(format!("{name}: {}", winner.unwrap_or("Unknown")), &run);
        rows.push(match yardstick.map(|peer| run.time.as_secs_f64() / peer.time.as_secs_f64()) {
            Some(times @ 1.0..) => row.beside(1.0 / times, format!("{} T", three_digits(times))),
            Some(share) => row.beside(1.0 / share, format!("T/{}", three_digits(1.0 / share))),
            None => row,
        });
    }
    Ok(rows)
}

pub(super) async fn retrograde(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let mut runs = Vec::new();
    for Start { width, height, walls, most_runs } in STARTS {
        let question = [width, height, walls, "--method", "retrograde"];
        let run = best_of(bench.runs.min(most_runs), async || solve(&question).await).await?;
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
