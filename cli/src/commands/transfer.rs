//! `store export` and `store import`.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use prost::Message;
use qfarm_proto::pb::{Entry, ExportRequest, ImportReply, ImportRequest, entry};
use qfarm_proto::printable;
use qfarm_store::export::{ExportReader, ExportWriter};
use serde_json::json;

use crate::error::{Error, Result};
use crate::farm::Farm;
use crate::output::{count_of, note, print, print_json};

/// An import goes in batches of at most so many entries, and about so many bytes.
const BATCH: (usize, usize) = (1000, 1 << 20);

pub(super) async fn export(farm: &mut Farm, path: &Path, json: bool) -> Result<()> {
    let failed = |why: io::Error| Error::Failed(format!("cannot write {}: {why}", path.display()));
    let to_stdout = path == Path::new("-");
    let entries = if to_stdout {
        write_export(farm, io::stdout(), &failed).await?
    } else if path.metadata().is_ok_and(|it| !it.is_file()) {
        write_export(farm, File::create(path).map_err(failed)?, &failed).await?
    } else {
        // An earlier export of that name is replaced only by a whole one.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))
            .map_err(|why| failed(why.kind().into()))?;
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
        let (mut reader, mut standings, mut jobs) =
            (ExportReader::new(&file), Vec::new(), Vec::new());
        let refused =
            |why| Error::Usage(format!("{}, {why} (nothing was imported)", path.display()));
        while let Some(entry) = reader.next_entry().map_err(refused)? {
            match entry.kind {
                Some(entry::Kind::Worker(_)) => standings.push(entry),
                Some(entry::Kind::Job(_)) => jobs.push(entry),
                _ => {}
            }
        }
        file.rewind().map_err(unreadable)?;
        Ok(CheckedExport { file, standings, jobs })
    }

    /// Standings go first: however the import ends, no void answer is ever taken for a good one.
    fn entries(self) -> impl Iterator<Item = Result<Entry>> {
        let mut reader = ExportReader::new(self.file);
        let answers =
            std::iter::from_fn(move || reader.next_entry().map_err(Error::usage).transpose())
                .filter(|entry| {
                    matches!(
                        entry,
                        Err(_)
                            | Ok(Entry {
                                kind: Some(entry::Kind::Answers(_) | entry::Kind::Network(_))
                            })
                    )
                });
        self.standings.into_iter().map(Ok).chain(answers).chain(self.jobs.into_iter().map(Ok))
    }

    pub(super) async fn import(self, farm: &mut Farm, json: bool) -> Result<()> {
        let (mut entries, mut total) = (self.entries().peekable(), ImportReply::default());
        while entries.peek().is_some() {
            let after_conflict = !total.conflicts.is_empty();
            let (mut request, mut bytes) =
                (ImportRequest { entries: Vec::new(), after_conflict }, 0);
            while request.entries.len() < BATCH.0
                && bytes < BATCH.1
                && let Some(entry) = entries.next().transpose()?
            {
                bytes += entry.encoded_len();
                request.entries.push(entry);
            }
            let reply = farm.call(async |to| to.upkeep().import(request.clone()).await).await?;
            (total.added, total.known) = (total.added + reply.added, total.known + reply.known);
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
