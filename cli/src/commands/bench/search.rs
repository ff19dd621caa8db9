//! The speed of the search: on one thread, beside a peer.

use std::time::Duration;

use qfarm_client::{Error, Result};
use qfarm_outside::matches::Protocol;
use qfarm_text::figures::{magnitude, three_digits};

use super::measure::MIDGAMES;
use super::process::{Run, converse, qfarm};
use super::row::Row;

const THINKING_SECONDS: u32 = 2;

/// The number after the last `mark` in what an engine printed.
fn last_number(output: &str, mark: &str) -> Result<u64> {
    let digits = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let number = output.rsplit_once(mark).and_then(|(_, rest)| digits(rest));
    number.ok_or_else(|| Error::Failed(format!("no {mark} in: {}", qfarm_proto::printable(output))))
}

pub(super) struct Search {
    depth: u64,
    pub(super) nodes: u64,
    pub(super) ms: u64,
}

/// What `qfarm engine` with `options` makes of `moves`, within the `limit` of a `go`.
pub(super) async fn by_engine(
    options: &[&str],
    moves: &str,
    lines: u32,
    limit: &str,
) -> Result<Search> {
    let input = format!(
        "setoption name MultiPV value {lines}\nposition startpos moves {moves}\ngo {limit}\n"
    );
    let output = converse(qfarm(["engine"].iter().chain(options).copied())?, input).await?;
    Ok(Search {
        depth: last_number(&output, "info depth ")?,
        nodes: last_number(&output, " nodes ")?,
        ms: last_number(&output, " time ")?,
    })
}

/// `peer` speaks Titanium's protocol.
async fn by_peer(peer: &[String], moves: &str) -> Result<Search> {
    let command = Protocol::Titanium.command(peer);
    let output = converse(command, format!("position {moves}\ngo {THINKING_SECONDS}\n")).await?;
    // Only the last report, without its log of each depth.
    let report = output.lines().rfind(|line| line.starts_with("info")).unwrap_or(&output);
    let report = report.split("\"depthLog\"").next().unwrap_or(report);
    Ok(Search {
        depth: last_number(report, "\"searchDepth\":")?,
        nodes: last_number(report, "\"nodes\":")?,
        ms: last_number(report, "\"elapsedMs\":")?,
    })
}

/// A row for some searches, and their nodes a second.
fn row(name: &str, searches: &[Search]) -> (Row, f64) {
    let nodes: u64 = searches.iter().map(|search| search.nodes).sum();
    let ms = searches.iter().map(|search| search.ms).sum();
    let run = Run { time: Duration::from_millis(ms), nodes: Some(nodes.into()), ..Run::default() };
    let rate = nodes as f64 / run.time.as_secs_f64();
    let depths = qfarm_proto::words(searches.iter().map(|search| search.depth));
    let remark = format!("{} nodes/s, depths {depths}", magnitude(rate));
    (Row { remark, ..Row::new(name, &run) }, rate)
}

pub(super) async fn speed(peer: Option<&[String]>) -> Result<Vec<Row>> {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for moves in MIDGAMES {
        ours.push(
            by_engine(&["--memory", "1G"], moves, 1, &format!("movetime {THINKING_SECONDS}000"))
                .await?,
        );
        if let Some(peer) = peer {
            theirs.push(by_peer(peer, moves).await?);
        }
    }
    let (ours, our_rate) = row("8 midgames, searched on one thread", &ours);
    if peer.is_none() {
        return Ok(vec![ours]);
    }
    let (theirs, their_rate) = row("peer: 8 midgames, searched", &theirs);
    let remark =
        format!("{}; {} times the peer's rate", ours.remark, three_digits(our_rate / their_rate));
    Ok(vec![theirs, ours.beside(our_rate / their_rate, remark)])
}
