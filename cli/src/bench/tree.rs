//! The speed of the tree method: beside a peer, and as threads and workers are added.

use super::Row;
use super::peer::Peer;
use super::process::{Background, Run, qfarm, time};
use crate::error::{Error, Result};
use crate::output::three_digits;

/// Titanium gives up on perft 5 after 20 s. Where it finishes, that takes this many perft 4s.
const PERFT_5_IN_PERFT_4S: u32 = 46;

const MIDGAMES: [&str; 8] = [
    "d4v h8v e1v d6h e4v b1v",
    "e2 g1v e3 g3h f1h e8 c2h e7 b1v d3v",
    "e2 e8 e3 g6h g7v f8 e4 f7 a2v g2h",
    "c5v e8 e2 f8 e3 f7 e4h f6 a4h f5 c7h g5 e4 h8h",
    "e2 a6v e3 e8 e4 f8h g4h e7 e5 e6 e7 h5h e8 d6",
    "e2 e8 e3 e7 e4 g7v e5 h5h d5 c4h e5v f2h c5h e6 b2v g1v c7h e5",
    "a6v e8 h1h g2v e2v e7 e2 f3h e1 a1h f2h d7 h7h h5h b3h g4v e2 c7 e3 d3h",
    "e2 e8 g5h e7 e3 e6 d3 e3v d8v e5 a6h e4 d4 e3 e2h h6v d5 e4 c4v c5h e5 a8h e6 g4h",
];

async fn count(depth: u32, moves: &str, place: &[&str]) -> Result<Run> {
    let depth = depth.to_string();
    let arguments = ["perft", &depth, "--method", "tree", "--moves", moves];
    counted(time(qfarm(arguments.into_iter().chain(place.iter().copied()))?).await?, "qfarm")
}

async fn on_threads(threads: &str, depth: u32, moves: &str) -> Result<Run> {
    count(depth, moves, &["--no-store", "--threads", threads]).await
}

async fn by_peer(peer: &Peer, depth: u32, moves: &str) -> Result<Run> {
    counted(time(peer.command(depth, moves)?).await?, "the peer")
}

fn counted(run: Run, who: &str) -> Result<Run> {
    match run.nodes {
        Some(_) => Ok(run),
        None => Err(Error::Failed(format!("{who} gave no count; it printed: {}", run.output))),
    }
}

fn agree(ours: &Run, theirs: &Run, what: &str) -> Result<()> {
    match (ours.nodes, theirs.nodes) {
        (Some(ours), Some(theirs)) if ours != theirs => {
            Err(Error::Difference(format!("the counts differ on {what}: {ours} against {theirs}")))
        }
        _ => Ok(()),
    }
}

/// The quicker run, with the greater memory.
fn better(best: Option<Run>, new: Run) -> Result<Run> {
    let Some(best) = best else { return Ok(new) };
    agree(&best, &new, "two runs of one command")?;
    let peak_bytes = best.peak_bytes.max(new.peak_bytes);
    Ok(Run { peak_bytes, ..if new.time < best.time { new } else { best } })
}

async fn best_of(runs: u32, run: impl AsyncFn() -> Result<Run>) -> Result<Run> {
    let mut best = None;
    for _ in 0..runs {
        best = Some(better(best, run().await?)?);
    }
    Ok(best.unwrap_or_default())
}

fn ratio(slow: &Run, quick: &Run) -> f64 {
    slow.time.as_secs_f64() / quick.time.as_secs_f64()
}

pub(super) async fn perft5(peer: Option<&Peer>, runs: u32) -> Result<Vec<Row>> {
    let five = best_of(runs, async || on_threads("1", 5, "").await).await?;
    let one = best_of(runs, async || count(1, "", &["--no-store"]).await).await?;
    let ours = [("perft 5, one thread", &five), ("perft 1", &one)];
    let Some(peer) = peer else { return Ok(ours.map(|(name, run)| Row::new(name, run)).into()) };

    let (mut yardstick, mut remark) = (time(peer.command(5, "")?).await?, "T".to_owned());
    if yardstick.nodes.is_none() {
        let four = best_of(runs, async || by_peer(peer, 4, "").await).await?;
        yardstick = Run { time: four.time * PERFT_5_IN_PERFT_4S, ..Run::default() };
        remark = format!("T, taken as {PERFT_5_IN_PERFT_4S} times its perft 4: it gave no perft 5");
    }
    agree(&five, &yardstick, "perft 5")?;
    let beside = |(name, run): (&str, &Run)| {
        let ratio = ratio(&yardstick, run);
        Row::new(name, run).beside(ratio, format!("T/{}", three_digits(ratio)))
    };
    let first = Row::new("peer: perft 5", &yardstick).beside(1.0, remark);
    Ok(std::iter::once(first).chain(ours.map(beside)).collect())
}

pub(super) async fn midgames(peer: Option<&Peer>, runs: u32) -> Result<Vec<Row>> {
    let add = |total: &mut Run, run: Run| {
        total.time += run.time;
        total.peak_bytes = total.peak_bytes.max(run.peak_bytes);
        total.nodes = Some(total.nodes.unwrap_or(0) + run.nodes.unwrap_or(0));
    };
    let (mut our_total, mut peer_total) = (Run::default(), Run::default());
    for moves in MIDGAMES {
        let ours = best_of(runs, async || on_threads("1", 4, moves).await).await?;
        if let Some(peer) = peer {
            let theirs = best_of(runs, async || by_peer(peer, 4, moves).await).await?;
            agree(&ours, &theirs, &format!("perft 4 after {moves}"))?;
            add(&mut peer_total, theirs);
        }
        add(&mut our_total, ours);
    }
    let ours = Row::new("8 midgames, perft 4, one thread", &our_total);
    if peer.is_none() {
        return Ok(vec![ours]);
    }
    let ratio = ratio(&peer_total, &our_total);
    let remark = format!("{} times as fast as the peer", three_digits(ratio));
    Ok(vec![Row::new("peer: 8 midgames, perft 4", &peer_total), ours.beside(ratio, remark)])
}

pub(super) async fn threads(runs: u32) -> Result<Vec<Row>> {
    scaling("thread", runs, async |threads| on_threads(&threads.to_string(), 6, "").await).await
}

/// Each run has a new store on disk and new workers, and so pays for their spot checks.
pub(super) async fn workers(runs: u32) -> Result<Vec<Row>> {
    scaling("worker", runs, async |workers| {
        let store = tempfile::tempdir().map_err(Error::failed)?;
        let (_coordinator, url) = Background::coordinator(store.path(), "127.0.0.1:0")?;
        let worker = || {
            Background::start(qfarm(["worker", "--threads", "1", "--coordinator", &url])?, "joined")
        };
        let _workers = (0..workers).map(|_| worker()).collect::<Result<Vec<_>>>()?;
        Ok(Run { peak_bytes: None, ..count(6, "", &["--coordinator", &url]).await? })
    })
    .await
}

/// Runs with one and with two alternate, so that a change in the machine's load touches both.
async fn scaling(what: &str, runs: u32, run: impl AsyncFn(u32) -> Result<Run>) -> Result<Vec<Row>> {
    let (mut one, mut two) = (run(1).await?, run(2).await?);
    for _ in 1..runs {
        one = better(Some(one), run(1).await?)?;
        two = better(Some(two), run(2).await?)?;
    }
    agree(&one, &two, "perft 6")?;
    let ratio = ratio(&one, &two);
    let remark = format!("{} times as fast as one", three_digits(ratio));
    Ok(vec![
        Row::new(format!("perft 6, one {what}"), &one),
        Row::new(format!("perft 6, two {what}s"), &two).beside(ratio, remark),
    ])
}
