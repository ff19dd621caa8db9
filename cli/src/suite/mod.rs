//! `suite`: a table of expected counts, checked against qfarm or an outside engine, or made anew.

mod against_engine;
mod generate;
mod situations;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_proto::Perft;
use qfarm_proto::pb::{Question, outcome};
use qfarm_rules::Notation;
use qfarm_text::Spelling;
use qfarm_text::suite::{self, Defaults, HEADER, Row};
use serde_json::{Value, json};

use crate::commands::asking::{JobOptions, note_units, unknown_kind, with_work};
use crate::error::{Error, Result};
use crate::files;
use crate::follow::Finished;
use crate::options::{VariantOptions, parse_time, up_to};
use crate::output::{count_of, print, print_json};
use crate::outside::{ENGINE_HELP, Engine, Template};

#[derive(Args)]
#[command(after_help = format!("\
Examples:
  qfarm suite suites/standard.tsv --engine './my-engine divide {{depth}} {{moves}}'
  qfarm suite counts.tsv --verify
  qfarm suite --generate --board 5x5 --walls 3 --seed 7 > small.tsv

FILE has the columns name, board, walls, moves, depth and nodes, and may have fen. It exits with 1 if a \
count differs.

{ENGINE_HELP}"))]
pub(crate) struct Arguments {
    /// The expected counts; - is standard input
    #[arg(required_unless_present = "generate")]
    file: Option<PathBuf>,
    /// Check this engine's divide command, and not qfarm
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["detach", "verify", "http"])]
    engine: Option<Template>,
    /// The engine's notation, if it is not that of the file [default: --notation]
    #[arg(long, value_name = "NAME", value_parser = crate::options::notation(), requires = "engine")]
    engine_notation: Option<Notation>,
    /// How long one run of the engine may take [default: 15 s, and 1 s for each 20,000 nodes]
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "engine")]
    timeout: Option<Duration>,
    /// Leave out the rows that are deeper
    #[arg(long, value_name = "N", value_parser = up_to(MAX_DEPTH))]
    max_depth: Option<u32>,
    /// Print a suite of jumps, edges, corners, sealing walls, last walls and wins
    #[arg(long, conflicts_with_all = ["file", "engine", "max_depth", "detach", "json"])]
    generate: bool,
    /// Which suite --generate makes
    #[arg(long, value_name = "N", default_value = "1", conflicts_with = "file")]
    seed: u64,
    /// Compute every unit a second way, and repeat each count by the other method if that is affordable
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    variant: VariantOptions,
    #[command(flatten)]
    job: JobOptions,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { file, timeout, max_depth, verify, variant, job, .. } = arguments;
    let (start, notation) = (variant.start()?, variant.notation);
    let Some(file) = file else {
        let rows = generate::rows(start, arguments.seed);
        let spelling = Spelling::new(notation, &start);
        let write = |finished: &Finished| print(table(&rows, &counts(finished)?, spelling));
        return job.ask(question(&rows), verify, notation, write).await;
    };

    let defaults =
        Defaults { board: start.board(), walls: start.walls_in_hand(start.turn()), notation };
    let mut rows = files::read(&file, |text| suite::parse(text, defaults))?;
    let too_deep =
        rows.extract_if(.., |row| max_depth.is_some_and(|most| row.depth > most)).count();
    if rows.is_empty() {
        return Err(Error::usage("every row is deeper than --max-depth"));
    }
    match arguments.engine {
        Some(template) => {
            let (notation, notation_flag) =
                (arguments.engine_notation.unwrap_or(notation), "--engine-notation");
            against_engine::check(
                rows,
                too_deep,
                &Engine { template, notation, notation_flag, start, timeout },
                &job,
            )
            .await
        }
        None => {
            let compare = |finished: &Finished| compare(&rows, too_deep, finished, job.json);
            job.ask(question(&rows), verify, notation, compare).await
        }
    }
}

fn question(rows: &[Row]) -> Question {
    let count = |row: &Row| Perft { total_only: true, ..Perft::new(row.position(), row.depth) };
    Question::suite(rows.iter().map(count))
}

fn counts(finished: &Finished) -> Result<Vec<u128>> {
    let job = &finished.job;
    let Some(outcome::Kind::Suite(suite)) = job.outcome.as_ref().and_then(|it| it.kind.as_ref())
    else {
        return Err(unknown_kind(job));
    };
    note_units(finished, &count_of(suite.nodes.len() as u64, "count"));
    suite.nodes.iter().map(|nodes| nodes.parse().map_err(|_| unknown_kind(job))).collect()
}

/// Prints the counts of a job whose file is not at hand.
pub(crate) fn report(finished: &Finished, json: bool) -> Result<()> {
    let counts: Vec<String> = counts(finished)?.iter().map(u128::to_string).collect();
    if json {
        print_json(&with_work(json!({ "counts": counts }), finished))
    } else {
        print(counts.join("\n"))
    }
}

fn table(rows: &[Row], counts: &[u128], spelling: Spelling) -> String {
    let line = |(Row { name, start, moves, depth, .. }, nodes): (&Row, &u128)| {
        let (board, walls) = (start.board(), start.walls_in_hand(start.turn()));
        format!(
            "\n{name}\t{board}\t{walls}\t{}\t{depth}\t{nodes}",
            spelling.line(moves.iter().copied())
        )
    };
    HEADER.join("\t") + &rows.iter().zip(counts).map(line).collect::<String>()
}

fn compare(rows: &[Row], skipped: usize, finished: &Finished, json: bool) -> Result<()> {
    let differing = rows.iter().zip(counts(finished)?).filter(|(row, nodes)| row.nodes != *nodes);
    let failures = differing.map(|(row, nodes)| Failure::of_the_file(row, nodes)).collect();
    let verdict = Verdict { rows: rows.len(), skipped, failures };
    if json {
        print_json(&with_work(verdict.to_json(), finished))?;
    } else {
        print(verdict.to_text())?;
    }
    verdict.status()
}

struct Failure<'r> {
    row: &'r Row,
    /// qfarm's count.
    nodes: u128,
    reason: String,
}

impl<'r> Failure<'r> {
    fn of_the_file(row: &'r Row, nodes: u128) -> Failure<'r> {
        let digits = row.nodes.to_string();
        let is_rounded = digits.get(15..).is_some_and(|rest| rest.bytes().all(|it| it == b'0'))
            && row.nodes.abs_diff(nodes) < 10_u128.pow(digits.len() as u32 - 15);
        let hint = if is_rounded { "; a spreadsheet keeps only 15 digits" } else { "" };
        Failure {
            row,
            nodes,
            reason: format!("the file has {digits}, and qfarm counts {nodes}{hint}"),
        }
    }
}

struct Verdict<'r> {
    /// Those that were checked.
    rows: usize,
    skipped: usize,
    failures: Vec<Failure<'r>>,
}

impl Verdict<'_> {
    fn to_text(&self) -> String {
        let line = |Failure { row, reason, .. }: &Failure<'_>| {
            let name = if row.name.is_empty() { String::new() } else { format!(" ({})", row.name) };
            format!("line {}{name}, depth {}: {reason}\n", row.line, row.depth)
        };
        let skipped =
            if self.skipped > 0 { format!("; {} left out", self.skipped) } else { String::new() };
        let (lines, rows) = (self.failures.iter().map(line), count_of(self.rows as u64, "row"));
        format!(
            "{}{} of {rows} agree{skipped}",
            lines.collect::<String>(),
            self.rows - self.failures.len()
        )
    }

    fn to_json(&self) -> Value {
        let failure = |Failure { row, nodes, reason }: &Failure<'_>| {
            json!({
                "line": row.line,
                "name": row.name,
                "depth": row.depth,
                "expected": row.nodes.to_string(),
                "nodes": nodes.to_string(),
                "reason": reason,
            })
        };
        json!({
            "agree": self.failures.is_empty(),
            "rows": self.rows,
            "skipped": self.skipped,
            "failures": self.failures.iter().map(failure).collect::<Vec<_>>(),
        })
    }

    fn status(&self) -> Result<()> {
        match self.failures.len() {
            0 => Ok(()),
            failed => Err(Error::Difference(format!("{} failed", count_of(failed as u64, "row")))),
        }
    }
}
