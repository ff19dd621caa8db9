//! Rows of cells, read and written by `csv`.

use std::io::Read;

use csv::{QuoteStyle, ReaderBuilder, StringRecord, WriterBuilder};

use crate::words::spreadsheet_error;

/// What may stand between cells, the likeliest first.
pub(crate) const DELIMITERS: [u8; 4] = *b"\t,;|";
/// A cell takes far more memory than its delimiter does.
const MAX_ROW_BYTES: u64 = 1 << 19;

/// The cells of one row, without the spaces and quotes round them.
pub(crate) struct Row {
    /// The line on which it begins, from 1.
    pub(crate) number: usize,
    /// There is at least one.
    pub(crate) cells: Vec<String>,
}

/// The rows of a tidied text that are not empty, up to the first that is too long.
pub(crate) fn read(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Row, String>> {
    let bytes = text.as_bytes();
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes.take(0));
    let is_line_end = |byte: &&u8| **byte == b'\n';
    let mut record = StringRecord::new();
    let mut number = 1;
    let mut counted = 0;
    std::iter::from_fn(move || {
        // The reader stands before any empty lines.
        let before = reader.position().byte() as usize;
        let start = before + bytes[before..].iter().take_while(is_line_end).count();
        number += bytes[counted..start].iter().filter(is_line_end).count();
        counted = start;
        reader.get_mut().set_limit((start - before) as u64 + MAX_ROW_BYTES);
        let has_row = reader.read_record(&mut record);
        if matches!(has_row, Ok(false)) {
            return None;
        }
        if has_row.is_err() || reader.position().byte() >= start as u64 + MAX_ROW_BYTES {
            return Some(Err(format!("line {number}: a row may have at most 512 KiB")));
        }
        let clean = |cell: &str| cell.trim().trim_matches('"').trim().to_owned();
        Some(Ok(Row { number, cells: record.iter().map(clean).collect() }))
    })
}

/// Whether a row begins with `#`, and not as `#3` and `#REF!` do.
pub(crate) fn is_comment(cells: &[String]) -> bool {
    let rest = cells[0].strip_prefix('#');
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        && spreadsheet_error(&cells[0]).is_none()
        // A column that is too narrow shows its number so.
        && !(cells[0].len() > 2 && cells[0].bytes().all(|byte| byte == b'#') && cells[1..].iter().any(|cell| !cell.is_empty()))
}

/// Whether a cell is empty, or a part of a line that is drawn under a header.
pub(crate) fn is_rule(cell: &str) -> bool {
    cell.chars().all(|c| "-:=`".contains(c))
}

/// Tab-separated lines, each with its line end. No cell may hold a tab or a line end.
pub fn write<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [impl AsRef<str>; N]>,
) -> String {
    let write = || -> Result<String, Box<dyn std::error::Error>> {
        let mut writer = WriterBuilder::new()
            .delimiter(b'\t')
            .quote_style(QuoteStyle::Never)
            .from_writer(Vec::new());
        writer.write_record(header)?;
        for row in rows {
            writer.write_record(row.iter().map(AsRef::<str>::as_ref))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    };
    write().expect("rows of text of one width are written to memory without fail")
}
