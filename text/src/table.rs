//! Rows of cells, read and written by `csv`.

use csv::{QuoteStyle, ReaderBuilder, WriterBuilder};

/// The cells of one row, without the spaces and quotes round them.
pub(crate) struct Line {
    /// Where the row begins in its text, from 1.
    pub(crate) number: usize,
    /// There is at least one.
    pub(crate) cells: Vec<String>,
}

/// The rows of a tidied text that are not empty.
pub(crate) fn read(text: &str, delimiter: u8) -> impl Iterator<Item = Line> {
    debug_assert!(!text.contains('\r'), "lines are counted by their line feeds");
    let bytes = text.as_bytes();
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes);
    let is_line_end = |byte: &&u8| **byte == b'\n';
    let mut number = 1;
    let mut counted = 0;
    reader.into_records().map_while(Result::ok).map(move |record| {
        // The reader's own position is before any empty lines.
        let before = record.position().map_or(counted, |position| position.byte() as usize);
        let start = before + bytes[before..].iter().take_while(is_line_end).count();
        number += bytes[counted..start].iter().filter(is_line_end).count();
        counted = start;
        let clean = |cell: &str| cell.trim().trim_matches('"').trim().to_owned();
        Line { number, cells: record.iter().map(clean).collect() }
    })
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
