use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use prost::Message;
use qfarm_proto::pb::{
    CheckRequest, ExportRequest, ImportReply, ImportRequest, PruneRequest, StatsRequest, StoreStats,
};
use qfarm_proto::printable;
use qfarm_store::export::{ExportReader, ExportWriter};
use serde_json::json;

use crate::error::{Error, Result};
use crate::farm::{Farm, FarmOptions, with_farm};
use crate::output::{count_of, mebibytes, note, print, print_json, table};
use crate::resources::Resources;

/// An import goes in batches of at most so many entries and about so many bytes.
const BATCH: (usize, usize) = (2000, 1 << 20);

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm store export backup.jsonl --coordinator http://127.0.0.1:7410
  qfarm store import backup.jsonl --store restored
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
    /// Write all answers, jobs and standings as JSON Lines; - is standard output
    Export { file: PathBuf },
    /// Merge an export in; conflicts are reported and left out; - is standard input
    Import { file: PathBuf },
    /// Check every record, and each finished job against its units
    Check,
    /// Show what the store holds, and the room that it takes
    Stats,
    /// Drop damaged records and the answers that no job needs, and win the room back
    Prune {
        /// Also drop the units of finished jobs, keeping their results
        #[arg(long)]
        finished: bool,
    },
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let json = arguments.json;
    if !matches!(arguments.command, Command::Import { .. }) {
        arguments.farm.check_store_exists()?;
    }
    let input = match &arguments.command {
        Command::Import { file } => Some(open_checked(file)?),
        _ => None,
    };
    with_farm(&arguments.farm, &Resources::default(), async |farm| {
        match (arguments.command, input) {
            (Command::Export { file }, _) => export(farm, &file, json).await,
            (Command::Import { .. }, Some(input)) => import(farm, input, json).await,
            (Command::Check, _) => check(farm, json).await,
            (Command::Prune { finished }, _) => {
                let before = stats(farm).await?;
                let after = farm
                    .call(async |to| to.upkeep().prune(PruneRequest { finished }).await)
                    .await?;
                let dropped = count_of(before.units.saturating_sub(after.units), "unit");
                note!("dropped {dropped}; the store took {}", mebibytes(before.disk_bytes));
                print_stats(&after, json)
            }
            _ => print_stats(&stats(farm).await?, json),
        }
    })
    .await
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
        ("Workers:", stats.workers.to_string()),
        ("Damaged:", stats.damaged.to_string()),
        ("Records:", mebibytes(stats.record_bytes)),
        ("On disk:", mebibytes(stats.disk_bytes)),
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
        let (records, jobs) =
            (count_of(audit.records, "record"), count_of(audit.jobs_replayed, "job"));
        print(format_args!("{records} checked, {jobs} worked out again, {problems}"))?;
    }
    if audit.problem_count == 0 {
        Ok(())
    } else {
        Err(Error::Difference(format!("the store has {problems}")))
    }
}

async fn export(farm: &mut Farm, path: &Path, json: bool) -> Result<()> {
    let failed = |why: io::Error| Error::Failed(format!("cannot write {}: {why}", path.display()));
    let to_stdout = path == Path::new("-");
    let entries = if to_stdout {
        write_export(farm, io::stdout(), &failed).await?
    } else if path.metadata().is_ok_and(|it| !it.is_file()) {
        write_export(farm, File::create(path).map_err(failed)?, &failed).await?
    } else {
        // An earlier export of that name is replaced only by a whole one.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let draft =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(failed)?;
        let entries = write_export(farm, &draft, &failed).await?;
        draft.as_file().sync_all().map_err(failed)?;
        draft.persist(path).map_err(|why| failed(why.error))?;
        entries
    };
    note!("exported {}", count_of(entries, "record"));
    if json && !to_stdout { print_json(&json!({ "entries": entries })) } else { Ok(()) }
}

async fn write_export(
    farm: &mut Farm,
    out: impl Write,
    failed: &impl Fn(io::Error) -> Error,
) -> Result<u64> {
    let mut writer = ExportWriter::new(BufWriter::new(out)).map_err(failed)?;
    let mut request = ExportRequest::default();
    loop {
        let page = farm.call(async |to| to.upkeep().export(request.clone()).await).await?;
        page.entries.iter().try_for_each(|entry| writer.write(entry)).map_err(failed)?;
        if page.damaged > 0 {
            note!("left out {}", count_of(page.damaged, "damaged record"));
        }
        if page.next.is_empty() {
            return writer.finish().map_err(failed);
        }
        request.after = page.next;
    }
}

/// Reads the whole export once, so that a bad one changes nothing.
fn open_checked(path: &Path) -> Result<File> {
    let unreadable =
        |why: io::Error| Error::Usage(format!("cannot read {}: {why}", path.display()));
    let spool = |mut input: Box<dyn io::Read>| {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut input, &mut copy).and_then(|_| copy.rewind()).map(|()| copy)
    };
    let opened = match File::open(path) {
        _ if path == Path::new("-") => spool(Box::new(io::stdin())),
        Ok(pipe) if !path.is_file() => spool(Box::new(pipe)),
        opened => opened,
    };
    let mut file = opened.map_err(unreadable)?;
    let mut reader = ExportReader::new(&file);
    let refused = |why| Error::Usage(format!("{}, {why} (nothing was imported)", path.display()));
    while reader.next_entry().map_err(refused)?.is_some() {}
    file.rewind().map_err(unreadable)?;
    Ok(file)
}

async fn import(farm: &mut Farm, file: File, json: bool) -> Result<()> {
    let (mut reader, mut total) = (ExportReader::new(file), ImportReply::default());
    loop {
        let (mut request, mut bytes) = (ImportRequest::default(), 0);
        while request.entries.len() < BATCH.0
            && bytes < BATCH.1
            && let Some(entry) = reader.next_entry().map_err(Error::usage)?
        {
            bytes += entry.encoded_len();
            request.entries.push(entry);
        }
        if request.entries.is_empty() {
            break;
        }
        let reply = farm.call(async |to| to.upkeep().import(request.clone()).await).await?;
        (total.added, total.known) = (total.added + reply.added, total.known + reply.known);
        total.conflicts.extend(reply.conflicts);
    }
    let conflicts = count_of(total.conflicts.len() as u64, "conflict");
    if json {
        print_json(&total)?;
    } else {
        total
            .conflicts
            .iter()
            .try_for_each(|it| print(format_args!("conflict: {}", printable(it))))?;
        print(format_args!("{} added, {} already known, {conflicts}", total.added, total.known))?;
    }
    match total.conflicts.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::Difference(format!("{conflicts}: the store keeps its own side of each")))
        }
    }
}
