//! A suite against an outside engine. Each row's divide is compared too, as errors can cancel in a total.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use qfarm_client::{Error, Farm, Result};
use qfarm_proto::Game;
use qfarm_text::suite::Row;

use super::bookmark::Bookmark;
use super::verdict::Failure;
use crate::counts::Engine;
use crate::diff::{Differ, Finding};

const BETWEEN_NOTICES: Duration = Duration::from_secs(5);

/// How a suite is checked.
pub struct Rigour {
    /// Deeper rows are checked at this depth, and so only against qfarm. At least 1.
    pub max_depth: u32,
    /// It ends at the first row that fails.
    pub fails_fast: bool,
    /// Where an unfinished check is kept, for the same command to carry on.
    pub folder: Option<PathBuf>,
}

/// What a suite has shown of an engine so far.
#[derive(Default)]
pub struct EngineCheck<'r> {
    /// How many rows have been judged.
    pub done: usize,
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

impl<'r> EngineCheck<'r> {
    /// Asks `engine` for each of the `rows` that [`leave_out`] has left. What it has found stays if it
    /// fails or is dropped; and if it is dropped, the next check passes over the rows that were right.
    pub async fn run(
        &mut self,
        rows: &'r [Row],
        engine: &Engine,
        rigour: &Rigour,
        farm: &mut Farm,
    ) -> Result<()> {
        let opened = rigour
            .folder
            .as_ref()
            .map(|folder| Bookmark::open(folder, rows, rigour.max_depth, engine));
        let mut bookmark = opened.and_then(|opened| {
            opened
                .inspect_err(|why| farm.notice(&format!("this suite cannot be resumed: {why}")))
                .ok()
        });
        let result = self.judge_all(rows, engine, rigour, farm, &mut bookmark).await;
        bookmark.into_iter().for_each(Bookmark::remove);
        result
    }

    async fn judge_all(
        &mut self,
        rows: &'r [Row],
        engine: &Engine,
        rigour: &Rigour,
        farm: &mut Farm,
        bookmark: &mut Option<Bookmark>,
    ) -> Result<()> {
        let mut differ = Differ::new(engine, farm)?;
        let is_open = |row: &&Row| !bookmark.as_ref().is_some_and(|bookmark| bookmark.has(row));
        let open = Vec::from_iter(rows.iter().filter(is_open));
        self.done = rows.len() - open.len();
        if self.done > 0 {
            differ.notice(&format!(
                "resuming: {} of {} rows agreed before; --no-store asks for all",
                self.done,
                rows.len()
            ));
        }
        let mut last_notice = Instant::now();
        for &row in &open {
            if last_notice.elapsed() > BETWEEN_NOTICES {
                differ.notice(&format!(
                    "{} of {} rows, {} failed",
                    self.done,
                    rows.len(),
                    self.failures.len()
                ));
                last_notice = Instant::now();
            }
            if self.judge(row, row.depth.min(rigour.max_depth), engine, &mut differ).await? {
                bookmark.iter_mut().for_each(|bookmark| bookmark.add(row));
            } else if rigour.fails_fast {
                break;
            }
        }
        if !open.is_empty() {
            differ.note_if_only_totals();
        }
        Ok(())
    }

    /// Says whether the row agrees.
    async fn judge(
        &mut self,
        row: &'r Row,
        depth: u32,
        engine: &Engine,
        differ: &mut Differ<'_, '_>,
    ) -> Result<bool> {
        debug_assert!(depth > 0 && engine.cannot_take(&row.start).is_none());
        let game = Game { start: row.start, moves: row.moves.clone() };
        let compared = match differ.compare(&game, depth).await {
            Ok(compared) => compared,
            Err(Error::Failed(trouble)) => {
                // A crash may follow from a fault that is known, or from the notation.
                if self.finding.is_none() {
                    self.finding = differ.dialect(&game).await;
                }
                if let Some(finding) = self.finding.take() {
                    differ.notice(&finding.to_text(engine));
                }
                return Err(Error::Failed(format!("line {}: {trouble}", row.line)));
            }
            Err(error) => return Err(error),
        };
        self.done += 1;
        let nodes = compared.nodes;
        if !compared.agrees() {
            self.failures.push(Failure {
                row,
                depth,
                nodes,
                reason: "the engine's divide is wrong".into(),
            });
            if self.finding.is_none() {
                self.finding = differ.diff(&game, depth).await?.err();
            }
        } else if depth == row.depth && nodes != row.nodes {
            let mut failure = Failure::of_the_file(row, nodes);
            failure.reason += ", as does the engine";
            self.failures.push(failure);
        } else {
            return Ok(true);
        }
        Ok(false)
    }
}
