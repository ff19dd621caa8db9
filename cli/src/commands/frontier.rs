//! `frontier`: a table of winners, by board and walls.

use std::io::IsTerminal;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use qfarm_proto::pb::{Attempt, FrontierQuestion, Method, Question, Solution, Winner, question};
use qfarm_rules::{Board, MAX_WALLS, Notation, Position};
use serde_json::json;

use super::asking::{JobOptions, note_units, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::files;
use crate::follow::Finished;
use crate::options::parse_time;
use crate::output::{note, print, print_json};
use crate::solutions;

const ALL_BOARDS: &str = "2-9x3-9";
const DEFAULT_TIME: Duration = Duration::from_secs(60);
const TSV_HEADER: &str = "board\twalls\tpurpose\tmethod\twinner\tmove\tdepth\tnodes\t\
    player1_not_before\tplayer2_not_before\tmemory\taudited\tseconds\n";

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm frontier --boards 2-9x3,2-4x5 --walls 0-6
  qfarm frontier --time 1h --memory 16G --verify --tsv attempts.tsv

A cell is 1 or 2 for the player who wins, D for a draw, or ? if it is not solved. The cheapest cells
come first, and each waits for the one to its left. The same command again carries on.")]
pub(crate) struct Arguments {
    /// The rows, such as 5x5,4x7 or 2-9x3 [default: all, for 60 s unless --time is given]
    #[arg(long, value_name = "LIST", value_parser = parse_boards, allow_hyphen_values = true)]
    boards: Option<List<Board>>,
    /// The columns: walls in each hand, such as 0-10 or 1,2,5
    #[arg(long, value_name = "LIST", default_value = "0-10", value_parser = parse_walls)]
    #[arg(allow_hyphen_values = true)]
    walls: List<u32>,
    /// End after this time, such as 90s, 20m or 8h
    #[arg(long, value_parser = parse_time, allow_hyphen_values = true)]
    time: Option<Duration>,
    /// Audit every retrograde solve, and check each cell by the other method where that is cheap
    #[arg(long)]
    verify: bool,
    /// Write each attempt on each cell to this file
    #[arg(long, value_name = "FILE", conflicts_with = "detach")]
    tsv: Option<PathBuf>,
    #[command(flatten)]
    job: JobOptions,
}

/// One argument that holds several values.
#[derive(Clone)]
struct List<T>(Vec<T>);

fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ' ']).filter(|item| !item.is_empty())
}

/// Reads `4` or `2-9`.
fn parse_range(text: &str) -> Option<RangeInclusive<u8>> {
    let (least, most) = text.split_once(['-', '–']).unwrap_or((text, text));
    Some(least.parse().ok()?..=most.parse().ok()?).filter(|range| !range.is_empty())
}

fn parse_boards(text: &str) -> Result<List<Board>, String> {
    let mut boards = Vec::new();
    for item in items(text) {
        let ranges = item.split_once(['x', 'X', '×']);
        let ranges =
            ranges.and_then(|(widths, heights)| parse_range(widths).zip(parse_range(heights)));
        let (widths, heights) = ranges.ok_or(format!("{item:?} is not like 5x5 or 2-9x3"))?;
        for (width, height) in heights.flat_map(|height| widths.clone().map(move |it| (it, height)))
        {
            boards.push(Board::new(width.into(), height.into()).map_err(|why| why.to_string())?);
        }
    }
    if boards.is_empty() { Err("it names no board".into()) } else { Ok(List(boards)) }
}

fn parse_walls(text: &str) -> Result<List<u32>, String> {
    let range = |item| {
        let range = parse_range(item).filter(|range| *range.end() <= MAX_WALLS);
        range.ok_or(format!("{item:?} is not like 3 or 0-10, within 0 to {MAX_WALLS}"))
    };
    let ranges: Vec<_> = items(text).map(range).collect::<Result<_, _>>()?;
    let walls: Vec<u32> = ranges.into_iter().flatten().map(u32::from).collect();
    if walls.is_empty() { Err("it names no number of walls".into()) } else { Ok(List(walls)) }
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { boards, walls: List(walls), mut time, verify, tsv, job } = arguments;
    tsv.as_deref().map_or(Ok(()), files::check_writable)?;
    if boards.is_none() && time.is_none() {
        note!(
            "with no --boards and no --time, the frontier grows for {} s",
            DEFAULT_TIME.as_secs()
        );
        time = Some(DEFAULT_TIME);
    }
    let List(boards) = boards.map_or_else(|| parse_boards(ALL_BOARDS).map_err(Error::Usage), Ok)?;
    let question = FrontierQuestion {
        boards: boards.iter().map(Board::to_string).collect(),
        walls,
        time_ms: time.map_or(0, |time| time.as_millis() as u64),
        memory: 0,
    };
    let question = Question { kind: Some(question::Kind::Frontier(question)) };
    job.ask(question, verify, Notation::Modern, |it| report(it, job.json, tsv.as_deref())).await
}

pub(crate) fn report(finished: &Finished, json: bool, tsv: Option<&Path>) -> Result<()> {
    let job = &finished.job;
    let outcome = job.solutions().ok_or_else(|| unknown_kind(job))?;
    let cells = outcome.solutions.iter().map(|it| Some((it, it.position().ok()?)));
    let cells: Vec<_> = cells.collect::<Option<_>>().ok_or_else(|| unknown_kind(job))?;
    note_units(finished, &format!("{} of {} cells solved", outcome.solved(), cells.len()));
    if job.state().has_ended() && outcome.cut_short {
        note!("the time is up; the same command carries on for as long again");
    } else if job.state().has_ended() && outcome.solved() < cells.len() {
        note!("the other cells need more --memory, or a --time in which to seek proofs");
    }

    if json {
        let cells: Vec<_> = cells.iter().map(|(it, start)| solutions::to_json(it, start)).collect();
        print_json(&with_work(json!({ "cells": cells, "solved": outcome.solved() }), finished))?;
    } else {
        print(table(&cells))?;
    }
    let Some(path) = tsv else { return Ok(()) };
    let rows = cells.iter().flat_map(|(cell, start)| {
        cell.attempts.iter().map(move |attempt| tsv_row(cell, start, attempt))
    });
    files::write(path, &(TSV_HEADER.to_owned() + &rows.collect::<String>()))
}

/// Aligned on a terminal, and split by tabs elsewhere.
fn table(cells: &[(&Solution, Position)]) -> String {
    let is_terminal = std::io::stdout().is_terminal();
    let line = |head: String, cells: Vec<String>| match is_terminal {
        true => cells.iter().fold(format!("{head:5}"), |line, cell| format!("{line} {cell:>2}")),
        false => format!("{head}\t{}", cells.join("\t")),
    };
    let mark = |(cell, _): &(&Solution, Position)| match cell.winner() {
        Winner::Player1 => "1".to_owned(),
        Winner::Player2 => "2".to_owned(),
        Winner::Draw => "D".to_owned(),
        Winner::Unknown => "?".to_owned(),
    };
    let rows = cells.chunk_by(|a, b| a.1.board() == b.1.board());
    let walls = rows.clone().take(1).flatten().map(|it| solutions::hands(&it.1)[0].to_string());
    let header = line("board".into(), walls.collect());
    let rows = rows.map(|row| line(row[0].1.board().to_string(), row.iter().map(mark).collect()));
    std::iter::once(header).chain(rows).collect::<Vec<_>>().join("\n")
}

fn tsv_row(cell: &Solution, start: &Position, attempt: &Attempt) -> String {
    let unless_zero = |number: u64| if number == 0 { String::new() } else { number.to_string() };
    let is_result = !attempt.is_check && attempt.winner() != Winner::Unknown;
    let mv = cell.r#move.parse::<qfarm_rules::Move>().ok().filter(|_| is_result);
    let bounds = solutions::bounds(cell).filter(|_| attempt.method() == Method::Proof);
    let [first, second] = bounds.unwrap_or_default().map(|plies| unless_zero(plies.into()));
    let fields = [
        start.board().to_string(),
        solutions::hands(start)[0].to_string(),
        if attempt.is_check { "check" } else { "solve" }.to_owned(),
        attempt.method().to_string(),
        attempt.winner().title().to_owned(),
        qfarm_proto::words(mv),
        unless_zero(attempt.depth.into()),
        unless_zero(attempt.nodes),
        first,
        second,
        unless_zero(attempt.memory),
        unless_zero(attempt.audited),
        format!("{:.3}", attempt.busy_us as f64 / 1e6),
    ];
    fields.join("\t") + "\n"
}
