//! `frontier`: a table of winners, by board and walls.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Result};
use qfarm_proto::pb::{FrontierQuestion, Question, question};
use qfarm_rules::{Board, MAX_WALLS};

use crate::asking::Asking;
use crate::files;
use crate::options::job::JobOptions;
use crate::options::values::parse_time;
use crate::reports::frontier::report;
use crate::terminal::output::note;

const ALL_BOARDS: &str = "2-9x3-9";
const DEFAULT_TIME: Duration = Duration::from_secs(60);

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
        for height in heights {
            for width in widths.clone() {
                boards
                    .push(Board::new(width.into(), height.into()).map_err(|why| why.to_string())?);
            }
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
        ..FrontierQuestion::default()
    };
    let question = Question { kind: Some(question::Kind::Frontier(question)) };
    let asking = Asking { verify, ..Asking::new(&job, question) };
    asking.run(|finished, form| report(finished, form, tsv.as_deref())).await
}
