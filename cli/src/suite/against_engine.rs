//! A suite against an outside engine. Each row's divide is compared too, as errors can cancel in a total.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use qfarm_proto::Game;
use qfarm_text::suite::Row;

use super::{Failure, Verdict};
use crate::commands::asking::JobOptions;
use crate::diff::Differ;
use crate::error::{Error, Result};
use crate::farm::with_farm;
use crate::output::{count_of, note, print, print_json};
use crate::outside::Engine;

const BETWEEN_NOTES: Duration = Duration::from_secs(5);

pub(super) async fn check(
    mut rows: Vec<Row>,
    too_deep: usize,
    engine: &Engine,
    options: &JobOptions,
) -> Result<()> {
    let skipped = too_deep + leave_out(&mut rows, engine);
    if rows.is_empty() {
        return Err(Error::usage("the engine can be given none of the rows"));
    }
    let (failures, finding) = with_farm(&options.farm, &options.resources, async |farm| {
        let mut differ = Differ::new(engine, farm)?;
        let (mut failures, mut finding, mut noted) = (Vec::new(), None, Instant::now());
        for (done, row) in rows.iter().enumerate() {
            if noted.elapsed() > BETWEEN_NOTES {
                note!("{done} of {} rows, {} failed", rows.len(), failures.len());
                noted = Instant::now();
            }
            let game = Game { start: row.start, moves: row.moves.clone() };
            let (agrees, nodes) = match differ.agrees(&game, row.depth).await {
                Ok(compared) => compared,
                Err(Error::Failed(trouble)) => {
                    // A crash may follow from a fault that is known, or from the notation.
                    finding = match finding {
                        None => differ.dialect(&game).await,
                        known => known,
                    };
                    finding.iter().for_each(|finding| note!("{}", finding.to_text(engine)));
                    return Err(Error::Failed(format!("line {}: {trouble}", row.line)));
                }
                Err(error) => return Err(error),
            };
            if !agrees {
                failures.push(Failure {
                    row,
                    nodes,
                    reason: "the engine's divide is wrong".into(),
                });
            } else if nodes != row.nodes {
                let failure = Failure::of_the_file(row, nodes);
                failures
                    .push(Failure { reason: failure.reason + ", as does the engine", ..failure });
            }
            if !agrees && finding.is_none() {
                finding = differ.diff(&game, row.depth).await?.err();
            }
        }
        differ.note_if_only_totals();
        Ok((failures, finding))
    })
    .await?;

    let verdict = Verdict { rows: rows.len(), skipped, failures };
    if options.json {
        let mut document = verdict.to_json();
        document["diff"] = finding.map(|finding| finding.to_json(engine)).into();
        print_json(&document)?;
    } else {
        print(verdict.to_text())?;
        let first =
            finding.map(|finding| format!("\nThe first failure:\n{}", finding.to_text(engine)));
        first.into_iter().try_for_each(print)?;
    }
    verdict.status()
}

/// Removes the rows that the engine cannot be asked, says why, and returns how many they are.
fn leave_out(rows: &mut Vec<Row>, engine: &Engine) -> usize {
    let mut reasons = BTreeMap::<&str, usize>::new();
    rows.retain(|row| {
        let reason =
            engine.cannot_take(&row.start).or((row.depth == 0).then_some("depth 0 has no divide"));
        reason.into_iter().for_each(|reason| *reasons.entry(reason).or_default() += 1);
        reason.is_none()
    });
    for (reason, &count) in &reasons {
        note!("{} left out: {reason}", count_of(count as u64, "row"));
    }
    reasons.values().sum()
}
