//! Which rows of a suite have failed, and why.

use qfarm_client::{Error, Result};
use qfarm_text::figures::count_of;
use qfarm_text::suite::Row;
use serde_json::{Value, json};

/// Past so many digits, a spreadsheet writes zeros.
const SPREADSHEET_DIGITS: usize = 15;

/// A row that does not agree.
pub struct Failure<'r> {
    pub(super) row: &'r Row,
    /// At which it was checked.
    pub(super) depth: u32,
    /// qfarm's count.
    pub(super) nodes: u128,
    pub(super) reason: String,
}

impl<'r> Failure<'r> {
    pub(super) fn of_the_file(row: &'r Row, nodes: u128) -> Failure<'r> {
        let digits = row.nodes.to_string();
        let is_rounded = digits
            .get(SPREADSHEET_DIGITS..)
            .is_some_and(|rest| rest.bytes().all(|digit| digit == b'0'))
            && row.nodes.abs_diff(nodes) < 10_u128.pow((digits.len() - SPREADSHEET_DIGITS) as u32);
        let hint = if is_rounded { "; a spreadsheet keeps only 15 digits" } else { "" };
        Failure {
            row,
            depth: row.depth,
            nodes,
            reason: format!("the file has {digits}, and qfarm counts {nodes}{hint}"),
        }
    }
}

/// Of a whole suite.
pub struct Verdict<'r> {
    /// How many rows were checked.
    pub rows: usize,
    /// How many were left out.
    pub skipped: usize,
    /// How many were not reached, as the check ended early.
    pub unchecked: usize,
    /// In the order of the file.
    pub failures: Vec<Failure<'r>>,
}

impl<'r> Verdict<'r> {
    /// Sets `rows` beside qfarm's count for each.
    pub fn of_counts(rows: &'r [Row], counts: &[u128], skipped: usize) -> Verdict<'r> {
        let differing = rows.iter().zip(counts).filter(|&(row, &nodes)| row.nodes != nodes);
        let failures = differing.map(|(row, &nodes)| Failure::of_the_file(row, nodes)).collect();
        Verdict { rows: rows.len(), skipped, unchecked: 0, failures }
    }

    /// A line for each failure, and a summary.
    pub fn to_text(&self) -> String {
        let line = |Failure { row, depth, reason, .. }: &Failure<'_>| {
            let name = if row.name.is_empty() { String::new() } else { format!(" ({})", row.name) };
            format!("line {}{name}, depth {depth}: {reason}\n", row.line)
        };
        let skipped =
            if self.skipped > 0 { format!("; {} left out", self.skipped) } else { String::new() };
        let unchecked = if self.unchecked > 0 {
            format!("; {} not reached", self.unchecked)
        } else {
            String::new()
        };
        let lines: String = self.failures.iter().map(line).collect();
        let rows = count_of(self.rows as u64, "row");
        format!("{lines}{} of {rows} agree{skipped}{unchecked}", self.rows - self.failures.len())
    }

    /// The same, as one object.
    pub fn to_json(&self) -> Value {
        let failure = |Failure { row, depth, nodes, reason }: &Failure<'_>| {
            json!({
                "line": row.line,
                "name": row.name,
                "depth": depth,
                "expected": if *depth == row.depth { row.nodes } else { *nodes }.to_string(),
                "nodes": nodes.to_string(),
                "reason": reason,
            })
        };
        json!({
            "agree": self.failures.is_empty() && self.unchecked == 0,
            "rows": self.rows,
            "skipped": self.skipped,
            "unchecked": self.unchecked,
            "failures": self.failures.iter().map(failure).collect::<Vec<_>>(),
        })
    }

    /// An error if any row has failed.
    pub fn status(&self) -> Result<()> {
        match self.failures.len() {
            0 => Ok(()),
            failed => Err(Error::Difference(format!("{} failed", count_of(failed as u64, "row")))),
        }
    }
}
