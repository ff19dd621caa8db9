//! The longest counts that are timed: beside an earlier build, and on one worker and two.

use std::path::Path;

use qfarm_client::Result;
use qfarm_text::figures::three_digits;

use super::measure::{Bench, Count, MIDGAMES, ratio};
use super::process::Run;
use super::row::Row;

const PERFT_11: Count<'static> = Count::from_start("sets", 11);

pub(super) async fn speed(bench: &Bench<'_>, earlier: Option<&Path>) -> Result<Vec<Row>> {
    let positions = MIDGAMES.map(|moves| ["--moves", moves]);
    let midgames =
        positions.each_ref().map(|position| Count { position, ..Count::from_start("tree", 6) });
    let mut rows = beside(bench, earlier, "perft 11 by sets", &[PERFT_11]).await?;
    rows.extend(beside(bench, earlier, "8 midgames, perft 6 by tree", &midgames).await?);
    Ok(rows)
}

pub(super) async fn workers(bench: &Bench<'_>) -> Result<Vec<Row>> {
    let run = async |workers| PERFT_11.on_workers(workers, &[]).await;
    bench.scaling("perft 11 by sets", "new worker", run).await
}

/// All of `counts`, each on one thread.
async fn beside(
    bench: &Bench<'_>,
    earlier: Option<&Path>,
    name: &str,
    counts: &[Count<'_>],
) -> Result<Vec<Row>> {
    let (mut ours, mut theirs) = (Run::default(), Run::default());
    for &count in counts {
        if earlier.is_none() {
            ours.add(bench.best(async || count.on_threads(1).await).await?);
            continue;
        }
        let by = |at: usize| Count { program: [None, earlier][at], ..count };
        let [now, before] = bench.in_turns(name, async |at| by(at).on_threads(1).await).await?;
        ours.add(now);
        theirs.add(before);
    }
    let row = Row::new(format!("{name}, one thread"), &ours);
    if earlier.is_none() {
        return Ok(vec![row]);
    }
    let ratio = ratio(&theirs, &ours);
    let remark = format!("{} times as fast as the earlier build", three_digits(ratio));
    Ok(vec![Row::new(format!("earlier build: {name}"), &theirs), row.beside(ratio, remark)])
}
