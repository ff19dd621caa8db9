//! Exports: JSON Lines with a header, one entry a line, and a last line that counts them.

use std::io::{self, BufRead, Read, Write};

use qfarm_proto::pb::Entry;
use qfarm_proto::{Schema, printable};
use serde::Deserialize;

use crate::{FORMAT, check_entry};

const MAX_LINE_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
struct Header {
    qfarm_export: u64,
}

#[derive(Deserialize)]
struct End {
    entries: u64,
}

/// Writes an export. It is whole only after [`finish`](ExportWriter::finish).
pub struct ExportWriter<W> {
    out: W,
    entries: u64,
}

impl<W: Write> ExportWriter<W> {
    /// Writes the header.
    pub fn new(mut out: W) -> io::Result<Self> {
        writeln!(out, r#"{{"qfarm_export":{FORMAT}}}"#)?;
        Ok(ExportWriter { out, entries: 0 })
    }

    /// Writes one entry.
    pub fn write(&mut self, entry: &Entry) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, entry)?;
        self.entries += 1;
        writeln!(self.out)
    }

    /// Writes the last line, and returns the number of entries.
    pub fn finish(mut self) -> io::Result<u64> {
        writeln!(self.out, r#"{{"entries":{}}}"#, self.entries)?;
        self.out.flush().map(|()| self.entries)
    }
}

/// What is wrong with an export, and where.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct ExportError {
    line: u64,
    reason: String,
}

/// Reads and checks the entries of one export, or of several that were joined end to end. CRLF
/// and blank lines make no difference.
pub struct ExportReader<R> {
    input: R,
    schema: &'static Schema,
    line: u64,
    /// The entries since the header, or `None` where a header is due.
    entries: Option<u64>,
    complete: bool,
}

impl<R: BufRead> ExportReader<R> {
    /// `input` is already decoded: UTF-8, with no byte-order marks. Nothing is read yet.
    pub fn new(input: R, schema: &'static Schema) -> Self {
        ExportReader { input, schema, line: 0, entries: None, complete: false }
    }

    /// The next entry, or `None` at the proper end.
    pub fn next_entry(&mut self) -> Result<Option<Entry>, ExportError> {
        self.advance().map_err(|reason| ExportError { line: self.line, reason: printable(&reason) })
    }

    fn advance(&mut self) -> Result<Option<Entry>, String> {
        while let Some(text) = self.next_line()? {
            let Some(seen) = self.entries else {
                check_header(&text)?;
                (self.entries, self.complete) = (Some(0), false);
                continue;
            };
            let cause = match serde_json::from_str::<Entry>(&text) {
                Ok(entry) => {
                    check_entry(self.schema, &entry).map_err(|reason| reason.0)?;
                    self.entries = Some(seen + 1);
                    return Ok(Some(entry));
                }
                Err(cause) => cause,
            };
            let Ok(End { entries }) = serde_json::from_str(&text) else {
                return Err(cause.to_string().replace("at line 1 column", "at column"));
            };
            if entries != seen {
                return Err(format!("the export should have {entries} entries, and has {seen}"));
            }
            (self.entries, self.complete) = (None, true);
        }
        match (self.complete, self.entries) {
            (true, _) => Ok(None),
            (false, None) => Err("the file is empty".into()),
            (false, Some(_)) => Err("the export is cut short: its last line is missing".into()),
        }
    }

    /// The next line that is not blank.
    fn next_line(&mut self) -> Result<Option<String>, String> {
        loop {
            self.line += 1;
            let mut text = String::new();
            let read = self.input.by_ref().take(MAX_LINE_BYTES).read_line(&mut text);
            match read.map_err(|cause| cause.to_string())? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES => return Err("the line is past the limit of 16 MiB".into()),
                _ => {}
            }
            let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\x1a');
            if !text.is_empty() {
                return Ok(Some(text.to_owned()));
            }
        }
    }
}

fn check_header(text: &str) -> Result<(), String> {
    match serde_json::from_str(text) {
        Ok(Header { qfarm_export: found }) if found > FORMAT.into() => Err(format!(
            "the export has format {found}, and this qfarm reads up to format {FORMAT}; upgrade qfarm"
        )),
        Ok(Header { qfarm_export: 1.. }) => Ok(()),
        _ => Err(format!(r#"expected the first line of an export, {{"qfarm_export":{FORMAT}}}"#)),
    }
}
