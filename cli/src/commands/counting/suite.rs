//! `suite`: a table of expected counts, checked against qfarm or an outside engine, or made anew.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use qfarm_client::{Error, Finished, Place, Result, default_scratch};
use qfarm_engine::perft::MAX_DEPTH;
use qfarm_kinds::counting::{Perft, suite_of};
use qfarm_outside::counts::{Engine, Template};
use qfarm_outside::suite::{EngineCheck, Rigour, Verdict, generate, leave_out};
use qfarm_rules::Notation;
use qfarm_text::figures::count_of;
use qfarm_text::suite::{self, Defaults, Row};

use super::diff::ENGINE_HELP;
use crate::asking::{Asking, Visit};
use crate::files;
use crate::options::job::JobOptions;
use crate::options::position::VariantOptions;
use crate::options::values::{notation, parse_time, up_to};
use crate::reports::suite::counts;
use crate::reports::work::{Form, with_work};
use crate::terminal::output::{note, print, print_json};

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
    #[arg(long, value_name = "NAME", value_parser = notation(), requires = "engine")]
    engine_notation: Option<Notation>,
    /// How long one run of the engine may take [default: 15 s, and 1 s for each 20,000 nodes]
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "engine")]
    timeout: Option<Duration>,
    /// End at the first row that fails
    #[arg(long, requires = "engine")]
    fail_fast: bool,
    /// Ask the engine for deeper rows at this depth; without --engine, leave them out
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
    let start = arguments.variant.even_start()?;
    let notation = arguments.variant.notation;
    let Some(file) = &arguments.file else {
        return make(&arguments, generate(start, arguments.seed)).await;
    };

    let defaults =
        Defaults { board: start.board(), walls: start.walls_in_hand(start.turn()), notation };
    let mut rows = files::read(file, |text| suite::parse(text, defaults))?;
    let max_depth = arguments.max_depth.unwrap_or(MAX_DEPTH);
    let Some(template) = arguments.engine.clone() else {
        let too_deep = rows.extract_if(.., |row| row.depth > max_depth).count();
        if rows.is_empty() {
            return Err(Error::usage("every row is deeper than --max-depth"));
        }
        return check_own(&arguments, &rows, too_deep).await;
    };
    if max_depth == 0 {
        return Err(Error::usage("--max-depth: depth 0 has no divide to ask an engine for"));
    }
    let engine = Engine {
        template,
        notation: arguments.engine_notation.unwrap_or(notation),
        notation_flag: "--engine-notation",
        start,
        timeout: arguments.timeout,
    };
    let folder = match arguments.job.farm.place()? {
        Place::Local(None) => None,
        Place::Local(Some(store)) => Some(store.join("scratch")),
        Place::Remote { .. } => default_scratch(),
    };
    let folder = arguments.job.resources.resources().scratch.or(folder);
    let rigour = Rigour { max_depth, fails_fast: arguments.fail_fast, folder };
    check_outside(&arguments.job, &engine, rows, &rigour).await
}

/// For the count of each row.
fn asking<'a>(arguments: &'a Arguments, rows: &[Row]) -> Asking<'a> {
    let count = |row: &Row| Perft { total_only: true, ..Perft::new(row.position(), row.depth) };
    let question = suite_of(rows.iter().map(count));
    Asking {
        verify: arguments.verify,
        notation: arguments.variant.notation,
        ..Asking::new(&arguments.job, question)
    }
}

/// Fills in the counts of `rows`, and prints them.
async fn make(arguments: &Arguments, rows: Vec<Row>) -> Result<()> {
    let report = |finished: &Finished, form: Form| {
        let counted =
            rows.iter().zip(counts(finished)?).map(|(row, nodes)| Row { nodes, ..row.clone() });
        print(suite::write(counted, form.notation).trim_end())
    };
    asking(arguments, &rows).run(report).await
}

async fn check_own(arguments: &Arguments, rows: &[Row], skipped: usize) -> Result<()> {
    let report = |finished: &Finished, form: Form| {
        let verdict = Verdict::of_counts(rows, &counts(finished)?, skipped);
        if form.json {
            print_json(&with_work(verdict.to_json(), finished))?;
        } else {
            print(verdict.to_text())?;
        }
        verdict.status()
    };
    asking(arguments, rows).run(report).await
}

async fn check_outside(
    options: &JobOptions,
    engine: &Engine,
    mut rows: Vec<Row>,
    rigour: &Rigour,
) -> Result<()> {
    let mut skipped = 0;
    for (reason, count) in leave_out(&mut rows, engine) {
        note!("{} left out: {reason}", count_of(count as u64, "row"));
        skipped += count;
    }
    if rows.is_empty() {
        return Err(Error::usage("the engine can be given none of the rows"));
    }
    let visit = Visit { resources: options.resources.resources(), ..Visit::to(&options.farm) };
    let mut check = EngineCheck::default();
    let ended = match visit.run(async |farm| check.run(&rows, engine, rigour, farm).await).await {
        Err(Error::Interrupted(_)) if rigour.folder.is_some() => {
            Err(Error::Interrupted("the same command carries on from here".into()))
        }
        Err(error @ Error::Interrupted(_)) => Err(error),
        Err(error) if check.failures.is_empty() => return Err(error),
        ended => ended,
    };

    let EngineCheck { done, failures, finding } = check;
    let verdict = Verdict { rows: done, skipped, unchecked: rows.len() - done, failures };
    if options.json {
        let mut document = verdict.to_json();
        document["diff"] = finding.map(|finding| finding.to_json(engine)).into();
        print_json(&document)?;
    } else {
        print(verdict.to_text())?;
        if let Some(finding) = finding {
            print(format_args!("\nThe first failure:\n{}", finding.to_text(engine)))?;
        }
    }
    ended.and(verdict.status())
}
