//! A table of winners, and the file of the attempts behind it.

use std::io::IsTerminal;
use std::path::Path;

use qfarm_client::findings::solutions;
use qfarm_client::{Finished, Result};
use qfarm_kinds::solving::{solutions_of, solved_count, title};
use qfarm_proto::pb::{Attempt, Method, Solution, Winner};
use qfarm_proto::position_of;
use qfarm_rules::Position;
use serde_json::json;

use super::work::{Form, note_units, unknown_kind, with_work};
use crate::files;
use crate::terminal::output::{note, print, print_json};

const ATTEMPT_COLUMNS: [&str; 13] = [
    "board",
    "walls",
    "purpose",
    "method",
    "winner",
    "move",
    "depth",
    "nodes",
    "player1_not_before",
    "player2_not_before",
    "memory",
    "audited",
    "seconds",
];

struct Cell<'a> {
    solution: &'a Solution,
    start: Position,
}

impl Cell<'_> {
    fn walls(&self) -> String {
        solutions::hands(&self.start)[0].to_string()
    }
}

/// Prints the table as it stands, and writes its attempts to `tsv`.
pub(crate) fn report(finished: &Finished, form: Form, tsv: Option<&Path>) -> Result<()> {
    let job = &finished.job;
    let outcome = solutions_of(job).ok_or_else(|| unknown_kind(job))?;
    let cells = outcome.solutions.iter().map(|solution| {
        Some(Cell { solution, start: position_of(&solution.board, &solution.fen).ok()? })
    });
    let cells: Vec<_> = cells.collect::<Option<_>>().ok_or_else(|| unknown_kind(job))?;
    note_units(finished, &format!("{} of {} cells solved", solved_count(outcome), cells.len()));
    if job.state().has_ended() && outcome.cut_short {
        note!("the time is up; the same command carries on for as long again");
    } else if job.state().has_ended() && solved_count(outcome) < cells.len() {
        note!("the other cells need more --memory, or a --time in which to seek proofs");
    }

    if form.json {
        let cells: Vec<_> =
            cells.iter().map(|cell| solutions::to_json(cell.solution, &cell.start)).collect();
        print_json(&with_work(
            json!({ "cells": cells, "solved": solved_count(outcome) }),
            finished,
        ))?;
    } else {
        print(winners(&cells))?;
    }
    let Some(path) = tsv else { return Ok(()) };
    let rows = cells
        .iter()
        .flat_map(|cell| cell.solution.attempts.iter().map(|attempt| attempt_row(cell, attempt)));
    files::write(path, qfarm_text::table::write(ATTEMPT_COLUMNS, rows))
}

/// Aligned on a terminal, and split by tabs elsewhere.
fn winners(cells: &[Cell<'_>]) -> String {
    let is_terminal = std::io::stdout().is_terminal();
    let line = |head: String, cells: Vec<String>| match is_terminal {
        true => cells.iter().fold(format!("{head:5}"), |line, cell| format!("{line} {cell:>2}")),
        false => format!("{head}\t{}", cells.join("\t")),
    };
    let mark = |cell: &Cell<'_>| match cell.solution.winner() {
        Winner::Player1 => "1".to_owned(),
        Winner::Player2 => "2".to_owned(),
        Winner::Draw => "D".to_owned(),
        Winner::Unknown => "?".to_owned(),
    };
    let rows = cells.chunk_by(|a, b| a.start.board() == b.start.board());
    let walls = rows.clone().take(1).flatten().map(Cell::walls);
    let header = line("board".into(), walls.collect());
    let rows =
        rows.map(|row| line(row[0].start.board().to_string(), row.iter().map(mark).collect()));
    std::iter::once(header).chain(rows).collect::<Vec<_>>().join("\n")
}

fn attempt_row(cell: &Cell<'_>, attempt: &Attempt) -> [String; ATTEMPT_COLUMNS.len()] {
    let unless_zero = |number: u64| if number == 0 { String::new() } else { number.to_string() };
    let is_result = !attempt.is_check && attempt.winner() != Winner::Unknown;
    let mv = cell.solution.r#move.parse::<qfarm_rules::Move>().ok().filter(|_| is_result);
    let bounds = solutions::bounds(cell.solution).filter(|_| attempt.method() == Method::Proof);
    let [first, second] = bounds.unwrap_or([0, 0]).map(|plies| unless_zero(plies.into()));
    [
        cell.start.board().to_string(),
        cell.walls(),
        if attempt.is_check { "check" } else { "solve" }.to_owned(),
        attempt.method().to_string(),
        title(attempt.winner()).to_owned(),
        qfarm_proto::words(mv),
        unless_zero(attempt.depth.into()),
        unless_zero(attempt.nodes),
        first,
        second,
        unless_zero(attempt.memory),
        unless_zero(attempt.audited),
        format!("{:.3}", attempt.busy_us as f64 / 1e6),
    ]
}
