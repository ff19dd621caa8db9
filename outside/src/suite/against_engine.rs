//! A suite against an outside engine. Each row's divide is compared too, as errors can cancel in a total.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use qfarm_client::{Error, Farm, Result};
use qfarm_proto::Game;
use qfarm_text::suite::Row;

use super::verdict::Failure;
use crate::counts::Engine;
use crate::diff::{Differ, Finding};

const BETWEEN_NOTICES: Duration = Duration::from_secs(5);

/// What a suite has shown of an engine.
pub struct EngineCheck<'r> {
    /// The rows on which the engine or the file is wrong.
    pub failures: Vec<Failure<'r>>,
    /// The cause of the first on which the engine is.
    pub finding: Option<Finding>,
}

/// Removes the rows that `engine` cannot be asked, and returns how many there are for each reason.
pub fn leave_out(rows: &mut Vec<Row>, engine: &Engine) -> BTreeMap<&'static str, usize> {
    let mut reasons = BTreeMap::new();
    rows.retain(|row| {
        let reason =
            engine.cannot_take(&row.start).or((row.depth == 0).then_some("depth 0 has no divide"));
        if let Some(reason) = reason {
            *reasons.entry(reason).or_default() += 1;
        }
        reason.is_none()
    });
    reasons
}

/// Asks `engine` for each of the `rows` that [`leave_out`] has left.
pub async fn check_engine<'r>(
    rows: &'r [Row],
    engine: &Engine,
    farm: &mut Farm,
) -> Result<EngineCheck<'r>> {
    let mut differ = Differ::new(engine, farm)?;
    let mut failures = Vec::new();
    let mut finding: Option<Finding> = None;
    let mut last_notice = Instant::now();
    for (done, row) in rows.iter().enumerate() {
        debug_assert!(row.depth > 0 && engine.cannot_take(&row.start).is_none());
        if last_notice.elapsed() > BETWEEN_NOTICES {
            differ.notice(&format!("{done} of {} rows, {} failed", rows.len(), failures.len()));
            last_notice = Instant::now();
        }
        let game = Game { start: row.start, moves: row.moves.clone() };
        let compared = match differ.compare(&game, row.depth).await {
            Ok(compared) => compared,
            Err(Error::Failed(trouble)) => {
                // A crash may follow from a fault that is known, or from the notation.
                if finding.is_none() {
                    finding = differ.dialect(&game).await;
                }
                if let Some(finding) = finding {
                    differ.notice(&finding.to_text(engine));
                }
                return Err(Error::Failed(format!("line {}: {trouble}", row.line)));
            }
            Err(error) => return Err(error),
        };
        let nodes = compared.nodes;
        if !compared.agrees() {
            failures.push(Failure { row, nodes, reason: "the engine's divide is wrong".into() });
            if finding.is_none() {
                finding = differ.diff(&game, row.depth).await?.err();
            }
        } else if nodes != row.nodes {
            let mut failure = Failure::of_the_file(row, nodes);
            failure.reason += ", as does the engine";
            failures.push(failure);
        }
    }
    differ.note_if_only_totals();
    Ok(EngineCheck { failures, finding })
}
