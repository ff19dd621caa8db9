//! `store export` and `store import`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use prost::Message;
use qfarm_client::{Error, Farm, Result};
use qfarm_kinds::SCHEMA;
use qfarm_proto::pb::{Entry, ExportRequest, ImportReply, ImportRequest, entry};
use qfarm_proto::printable;
use qfarm_store::export::{ExportReader, ExportWriter};
use qfarm_text::Decoded;
use qfarm_text::figures::count_of;
use serde_json::json;

use crate::files::{Output, Readers, cannot_write};
use crate::terminal::output::{note, print, print_json};

/// An import goes in batches of at most so many entries, and about so many bytes.
const BATCH_ENTRIES: usize = 1000;
const BATCH_BYTES: usize = 1 << 20;

/// With no `jobs`, all of the store.
pub(super) async fn export(farm: &mut Farm, path: &Path, jobs: Vec<u64>, json: bool) -> Result<()> {
    let failed = |why| cannot_write(path, why);
    let to_stdout = path == Path::new("-");
    let entries = if to_stdout {
        write_export(farm, jobs, io::stdout(), &failed).await?
    } else {
        // Behind a link too, an earlier export is replaced only by a whole one.
        let target =
            if path.is_file() { path.canonicalize().map_err(failed)? } else { path.to_owned() };
        // Chosen jobs are meant to be handed over.
        let readers = if jobs.is_empty() { Readers::Owner } else { Readers::Anyone };
        let mut output = Output::create(&target, readers).map_err(failed)?;
        let entries = write_export(farm, jobs, output.file(), &failed).await?;
        output.finish().map_err(failed)?;
        entries
    };
    note!("exported {}", count_of(entries, "record"));
    if json && !to_stdout { print_json(&json!({ "entries": entries })) } else { Ok(()) }
}

async fn write_export(
    farm: &mut Farm,
    jobs: Vec<u64>,
    out: impl Write,
    failed: &impl Fn(io::Error) -> Error,
) -> Result<u64> {
    let mut writer = ExportWriter::new(BufWriter::new(out)).map_err(failed)?;
    let mut request = ExportRequest { after: Vec::new(), jobs };
    loop {
        let page = farm.call(async |to| to.upkeep().export(request.clone()).await).await?;
        if !request.jobs.is_empty() && !page.is_of_jobs {
            return Err(Error::failed("that coordinator can only export all of its jobs"));
        }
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

/// From the start of `file`.
fn read_export(mut file: &File) -> io::Result<ExportReader<Decoded<&File>>> {
    file.rewind()?;
    Ok(ExportReader::new(Decoded::new(file), &SCHEMA))
}

/// A copy of a stream, which can be read twice.
fn spool(mut input: impl Read) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut input, &mut copy)?;
    Ok(copy)
}

/// An export that has been read to its end once, so that a bad one changes nothing.
pub(super) struct CheckedExport {
    file: File,
    standings: Vec<Entry>,
    jobs: Vec<Entry>,
}

impl CheckedExport {
    pub(super) fn open(path: &Path) -> Result<CheckedExport> {
        let unreadable =
            |why: io::Error| Error::Usage(format!("cannot read {}: {why}", path.display()));
        let opened = if path == Path::new("-") {
            spool(io::stdin())
        } else if path.is_file() {
            File::open(path)
        } else {
            File::open(path).and_then(spool)
        };
        let file = opened.map_err(unreadable)?;
        let mut reader = read_export(&file).map_err(unreadable)?;
        let mut standings = Vec::new();
        let mut jobs = Vec::new();
        let refused =
            |why| Error::Usage(format!("{}, {why} (nothing was imported)", path.display()));
        while let Some(entry) = reader.next_entry().map_err(refused)? {
            match entry.kind {
                Some(entry::Kind::Worker(_)) => standings.push(entry),
                Some(entry::Kind::Job(_)) => jobs.push(entry),
                Some(
                    entry::Kind::Answers(_)
                    | entry::Kind::Network(_)
                    | entry::Kind::Positions(_)
                    | entry::Kind::Lesson(_),
                )
                | None => {}
            }
        }
        Ok(CheckedExport { file, standings, jobs })
    }

    /// Standings go first: however the import ends, no void answer is ever taken for a good one.
    fn entries(&self) -> Result<impl Iterator<Item = Result<Entry>>> {
        let mut reader = read_export(&self.file).map_err(Error::usage)?;
        let all = std::iter::from_fn(move || reader.next_entry().map_err(Error::usage).transpose());
        let is_set_aside = |entry: &Entry| {
            matches!(entry.kind, Some(entry::Kind::Worker(_) | entry::Kind::Job(_)))
        };
        let answers = all.filter(move |entry| !entry.as_ref().is_ok_and(is_set_aside));
        let standings = self.standings.iter().cloned().map(Ok);
        Ok(standings.chain(answers).chain(self.jobs.iter().cloned().map(Ok)))
    }

    pub(super) async fn import(self, farm: &mut Farm, json: bool) -> Result<()> {
        let mut entries = self.entries()?.peekable();
        let mut total = ImportReply::default();
        while entries.peek().is_some() {
            let after_conflict = !total.conflicts.is_empty();
            let mut request = ImportRequest { entries: Vec::new(), after_conflict };
            let mut bytes = 0;
            while request.entries.len() < BATCH_ENTRIES
                && bytes < BATCH_BYTES
                && let Some(entry) = entries.next().transpose()?
            {
                bytes += entry.encoded_len();
                request.entries.push(entry);
            }
            let reply = farm.call(async |to| to.upkeep().import(request.clone()).await).await?;
            total.added += reply.added;
            total.known += reply.known;
            total.conflicts.extend(reply.conflicts);
        }
        report(&total, json)
    }
}

fn report(total: &ImportReply, json: bool) -> Result<()> {
    let conflicts = count_of(total.conflicts.len() as u64, "conflict");
    if json {
        print_json(total)?;
    } else {
        for conflict in &total.conflicts {
            print(format_args!("conflict: {}", printable(conflict)))?;
        }
        print(format_args!("{} added, {} already known, {conflicts}", total.added, total.known))?;
    }
    match total.conflicts.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::Difference(format!("{conflicts}: the store keeps its own side of each")))
        }
    }
}
