//! `store`: checking, measuring, pruning and copying what a farm remembers.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use qfarm_client::{Error, Farm, Result};
use qfarm_proto::pb::{CheckRequest, PruneRequest, StatsRequest, StoreStats};
use qfarm_proto::printable;
use qfarm_text::figures::{count_of, mebibytes};

use super::transfer::{self, CheckedExport};
use crate::asking::Visit;
use crate::options::farm::FarmOptions;
use crate::terminal::output::{note, print, print_json, table};

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm store export backup.jsonl --coordinator http://127.0.0.1:7410
  qfarm store export results.jsonl --jobs 3,7
  qfarm store import backup.jsonl --store restored
  qfarm store prune --finished --older-than 30d --dry-run
  qfarm store check")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    farm: FarmOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Write all answers, positions, books, jobs and standings as JSON Lines, but no blobs; - is standard output
    Export {
        file: PathBuf,
        /// Only these jobs, such as 3,7, with all that it takes to check and to repeat them
        #[arg(long, visible_alias = "job", value_name = "IDS", value_delimiter = ',')]
        jobs: Vec<u64>,
    },
    /// Merge an export in; conflicts are reported and left out; - is standard input
    Import { file: PathBuf },
    /// Check every record, book and kept table, and each finished job against its units
    Check,
    /// Show what the store holds, and the room that it takes
    Stats,
    /// Drop damaged records and the answers and blobs that no job needs, and win the room back
    Prune {
        /// Also drop the units of finished jobs, keeping their results
        #[arg(long)]
        finished: bool,
        /// Also drop the positions that analyses have left
        #[arg(long)]
        positions: bool,
        /// Spare the answers and positions that were found, and the jobs that ended, within this time, such as 30d
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
        /// Change nothing, and show what would be left
        #[arg(long)]
        dry_run: bool,
    },
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let json = arguments.json;
    let visit = Visit::to(&arguments.farm);
    if !matches!(arguments.command, Command::Import { .. }) {
        arguments.farm.check_store_exists()?;
    }
    match arguments.command {
        Command::Export { file, jobs } => {
            visit.run(async |farm| transfer::export(farm, &file, jobs, json).await).await
        }
        Command::Import { file } => {
            let export = CheckedExport::open(&file)?;
            visit.run(async |farm| export.import(farm, json).await).await
        }
        Command::Check => visit.run(async |farm| check(farm, json).await).await,
        Command::Stats => print_stats(&visit.run(stats).await?, json),
        Command::Prune { finished, positions, older_than, dry_run } => {
            let older_than_ms =
                older_than.map_or(0, |age| age.as_millis().try_into().unwrap_or(u64::MAX));
            let request = PruneRequest { finished, older_than_ms, positions };
            print_stats(&visit.run(async |farm| prune(farm, request, dry_run).await).await?, json)
        }
    }
}

async fn prune(farm: &mut Farm, request: PruneRequest, dry_run: bool) -> Result<StoreStats> {
    let before = stats(farm).await?;
    let dropped = |after: &StoreStats| {
        let units = count_of(before.units.saturating_sub(after.units), "unit");
        let positions = before.positions.saturating_sub(after.positions);
        let blob_bytes = before.blob_bytes.saturating_sub(after.blob_bytes);
        let others = [
            (positions > 0).then(|| count_of(positions, "position")),
            (blob_bytes > 0).then(|| format!("{} of blobs", mebibytes(blob_bytes))),
        ];
        Vec::from_iter([units].into_iter().chain(others.into_iter().flatten())).join(", ")
    };
    // A coordinator that would ignore an age refuses this.
    if dry_run || request.older_than_ms > 0 {
        let after = farm.call(async |to| to.upkeep().preview_prune(request).await).await?;
        if dry_run {
            let bytes = mebibytes(before.record_bytes.saturating_sub(after.record_bytes));
            note!("would drop {} and {bytes} of records; nothing was changed", dropped(&after));
            return Ok(after);
        }
    }
    let after = farm.call(async |to| to.upkeep().prune(request).await).await?;
    note!("dropped {}; the store took {}", dropped(&after), mebibytes(before.disk_bytes));
    Ok(after)
}

async fn stats(farm: &mut Farm) -> Result<StoreStats> {
    farm.call(async |to| to.upkeep().stats(StatsRequest {}).await).await
}

fn print_stats(stats: &StoreStats, json: bool) -> Result<()> {
    if json {
        return print_json(stats);
    }
    let facts = [
        ("Format:", stats.format.to_string()),
        ("Jobs:", stats.jobs.to_string()),
        ("Units:", stats.units.to_string()),
        ("Answers:", stats.votes.to_string()),
        ("Positions:", stats.positions.to_string()),
        ("Lessons:", stats.lessons.to_string()),
        ("Workers:", stats.workers.to_string()),
        ("Damaged:", stats.damaged.to_string()),
        ("Records:", mebibytes(stats.record_bytes)),
        ("On disk:", mebibytes(stats.disk_bytes)),
        ("Blobs:", format!("{}, {}", stats.blobs, mebibytes(stats.blob_bytes))),
    ];
    print(table(facts.map(|(name, fact)| [name.to_owned(), fact])))
}

async fn check(farm: &mut Farm, json: bool) -> Result<()> {
    let audit = farm.call(async |to| to.upkeep().check(CheckRequest {}).await).await?;
    let problems = count_of(audit.problem_count, "problem");
    if json {
        print_json(&audit)?;
    } else {
        audit.problems.iter().try_for_each(|problem| print(printable(problem)))?;
        let records = count_of(audit.records, "record");
        let jobs = count_of(audit.jobs_replayed, "job");
        print(format_args!("{records} checked, {jobs} worked out again, {problems}"))?;
    }
    if audit.problem_count == 0 {
        Ok(())
    } else {
        Err(Error::Difference(format!("the store has {problems}")))
    }
}
