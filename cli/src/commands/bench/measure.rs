//! The kinds of measurement, for either method.

use std::path::Path;

use qfarm_client::{Error, Result};
use qfarm_text::figures::three_digits;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use super::peer::Peer;
use super::process::{Background, Run, build_at, qfarm, time};
use super::row::Row;

/// Titanium gives up on perft 5 after 20 s. Where it finishes, that takes this many perft 4s.
const PERFT_5_IN_PERFT_4S: u32 = 46;

pub(super) const MIDGAMES: [&str; 8] = [
    "d4v h8v e1v d6h e4v b1v",
    "e2 g1v e3 g3h f1h e8 c2h e7 b1v d3v",
    "e2 e8 e3 g6h g7v f8 e4 f7 a2v g2h",
    "c5v e8 e2 f8 e3 f7 e4h f6 a4h f5 c7h g5 e4 h8h",
    "e2 a6v e3 e8 e4 f8h g4h e7 e5 e6 e7 h5h e8 d6",
    "e2 e8 e3 e7 e4 g7v e5 h5h d5 c4h e5v f2h c5h e6 b2v g1v c7h e5",
    "a6v e8 h1h g2v e2v e7 e2 f3h e1 a1h f2h d7 h7h h5h b3h g4v e2 c7 e3 d3h",
    "e2 e8 g5h e7 e3 e6 d3 e3v d8v e5 a6h e4 d4 e3 e2h h6v d5 e4 c4v c5h e5 a8h e6 g4h",
];

/// A perft command, short of where it runs.
#[derive(Clone, Copy)]
pub(super) struct Count<'a> {
    pub(super) method: &'a str,
    pub(super) depth: u32,
    /// Options that give the position.
    pub(super) position: &'a [&'a str],
    /// Another build of this program.
    pub(super) program: Option<&'a Path>,
}

impl<'a> Count<'a> {
    pub(super) const fn from_start(method: &'a str, depth: u32) -> Count<'a> {
        Count { method, depth, position: &[], program: None }
    }

    pub(super) async fn run(self, place: &[&str]) -> Result<Run> {
        let depth = self.depth.to_string();
        let arguments = [&["perft", &depth, "--method", self.method], self.position, place];
        let command = match self.program {
            Some(program) => build_at(program, arguments.concat()),
            None => qfarm(arguments.concat())?,
        };
        counted(time(command).await?, "qfarm")
    }

    pub(super) async fn on_threads(self, threads: u32) -> Result<Run> {
        self.run(&["--no-store", "--threads", &threads.to_string()]).await
    }

    /// With a new store on disk and new workers, which first answer the counts of `warm_up`.
    pub(super) async fn on_workers(self, workers: u32, warm_up: &[Count<'_>]) -> Result<Run> {
        let farm = LoopbackFarm::start(workers)?;
        for count in warm_up {
            count.run(&["--coordinator", farm.url(), "--verify"]).await?;
        }
        Ok(Run { peak_bytes: None, ..self.run(&["--coordinator", farm.url()]).await? })
    }
}

/// A coordinator with a new store on disk and one-thread workers, which all end with this.
pub(super) struct LoopbackFarm {
    coordinator: Background,
    _workers: Vec<Background>,
    _store: TempDir,
}

impl LoopbackFarm {
    pub(super) fn start(workers: u32) -> Result<LoopbackFarm> {
        LoopbackFarm::start_with(workers, None)
    }

    /// The workers read and write any `blobs` themselves.
    pub(super) fn start_with(workers: u32, blobs: Option<&Path>) -> Result<LoopbackFarm> {
        let store = tempfile::tempdir().map_err(Error::failed)?;
        let coordinator = Background::coordinator_with(store.path(), "127.0.0.1:0", blobs)?;
        let arguments = ["worker", "--threads", "1", "--coordinator", &coordinator.announced];
        let workers = (0..workers)
            .map(|_| Background::start(qfarm(arguments)?, "joined"))
            .collect::<Result<_>>()?;
        Ok(LoopbackFarm { coordinator, _workers: workers, _store: store })
    }

    pub(super) fn url(&self) -> &str {
        &self.coordinator.announced
    }
}

/// What all parts of one run share.
pub(super) struct Bench<'p> {
    pub(super) peer: Option<&'p Peer>,
    pub(super) runs: u32,
    /// The peer's perft 5, whose time is T.
    pub(super) yardstick: OnceCell<Run>,
}

impl Bench<'_> {
    pub(super) async fn best(&self, run: impl AsyncFn() -> Result<Run>) -> Result<Run> {
        best_of(self.runs, run).await
    }

    /// The peer's perft 5, if there is a peer, and its row if that is new.
    pub(super) async fn yardstick(&self) -> Result<(Option<&Run>, Vec<Row>)> {
        let mut rows = Vec::new();
        let Some(peer) = self.peer else { return Ok((None, rows)) };
        let measure = async {
            let mut run = time(peer.command(5, "")?).await?;
            let mut remark = "T".to_owned();
            if run.nodes.is_none() {
                let four = self.best(async || by_peer(peer, 4, "").await).await?;
                run = Run { time: four.time * PERFT_5_IN_PERFT_4S, ..Run::default() };
                remark = format!(
                    "T, taken as {PERFT_5_IN_PERFT_4S} times its perft 4: it gave no perft 5"
                );
            }
            rows.push(Row::new("peer: perft 5", &run).beside(1.0, remark));
            Ok::<_, Error>(run)
        };
        Ok((Some(self.yardstick.get_or_try_init(|| measure).await?), rows))
    }

    /// `ours` as shares of T, after T itself if that is new. The first must be perft 5.
    pub(super) async fn beside_yardstick(&self, ours: &[(String, Run)]) -> Result<Vec<Row>> {
        let (Some(yardstick), mut rows) = self.yardstick().await? else {
            return Ok(ours.iter().map(|(name, run)| Row::new(name, run)).collect());
        };
        ours.iter().take(1).try_for_each(|(_, five)| agree(five, yardstick, "perft 5"))?;
        rows.extend(ours.iter().map(|(name, run)| {
            let ratio = ratio(yardstick, run);
            Row::new(name, run).beside(ratio, format!("T/{}", three_digits(ratio)))
        }));
        Ok(rows)
    }

    /// The peer runs `peer_runs` times.
    pub(super) async fn midgames(
        &self,
        method: &str,
        depth: u32,
        peer_runs: u32,
        label: &str,
    ) -> Result<Vec<Row>> {
        let mut our_total = Run::default();
        let mut peer_total = Run::default();
        for moves in MIDGAMES {
            let count = Count { position: &["--moves", moves], ..Count::from_start(method, depth) };
            let ours = self.best(async || count.on_threads(1).await).await?;
            if let Some(peer) = self.peer {
                let theirs = best_of(peer_runs, async || by_peer(peer, depth, moves).await).await?;
                agree(&ours, &theirs, &format!("perft {depth} after {moves}"))?;
                peer_total.add(theirs);
            }
            our_total.add(ours);
        }
        let ours = Row::new(format!("8 midgames, perft {depth}{label}, one thread"), &our_total);
        if self.peer.is_none() {
            return Ok(vec![ours]);
        }
        let ratio = ratio(&peer_total, &our_total);
        let remark = format!("{} times as fast as the peer", three_digits(ratio));
        let theirs = Row::new(format!("peer: 8 midgames, perft {depth}"), &peer_total);
        Ok(vec![theirs, ours.beside(ratio, remark)])
    }

    /// The best run of each of `N` variants. They take turns, so that a change in the machine's load
    /// touches all of them.
    pub(super) async fn in_turns<const N: usize>(
        &self,
        what: &str,
        run: impl AsyncFn(usize) -> Result<Run>,
    ) -> Result<[Run; N]> {
        let mut best = [const { None }; N];
        for at in (0..N).cycle().take(N * self.runs as usize) {
            best[at] = Some(better(best[at].take(), run(at).await?)?);
        }
        let best = best.map(|run| run.expect("--runs is at least 1"));
        best.iter().try_for_each(|run| agree(&best[0], run, what))?;
        Ok(best)
    }

    /// `count` with one of `what`, and with two.
    pub(super) async fn scaling(
        &self,
        count: &str,
        what: &str,
        run: impl AsyncFn(u32) -> Result<Run>,
    ) -> Result<Vec<Row>> {
        let [one, two] = self.in_turns(count, async |at| run(at as u32 + 1).await).await?;
        let ratio = ratio(&one, &two);
        let remark = format!("{} times as fast as one", three_digits(ratio));
        Ok(vec![
            Row::new(format!("{count}, one {what}"), &one),
            Row::new(format!("{count}, two {what}s"), &two).beside(ratio, remark),
        ])
    }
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

pub(super) async fn best_of(runs: u32, run: impl AsyncFn() -> Result<Run>) -> Result<Run> {
    let mut best = None;
    for _ in 0..runs {
        best = Some(better(best, run().await?)?);
    }
    Ok(best.expect("--runs is at least 1"))
}

pub(super) fn ratio(slow: &Run, quick: &Run) -> f64 {
    slow.time.as_secs_f64() / quick.time.as_secs_f64()
}
