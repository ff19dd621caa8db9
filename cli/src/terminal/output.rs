//! Results go to standard output, and everything else to standard error.

use std::io::{self, BufWriter, ErrorKind, Write};

use qfarm_client::{Error, Result};
use qfarm_proto::steers_terminal;

/// Like `eprintln!`, but a closed standard error is no reason to panic.
macro_rules! note {
    ($($argument:tt)*) => {{
        use std::io::Write as _;
        let line = format!("{}\n", format_args!($($argument)*));
        let _ = $crate::terminal::output::Harmless(std::io::stderr()).write_all(line.as_bytes());
    }};
}
pub(crate) use note;

/// Everything that is printed passes through one, as it may quote a file, or the name of one.
/// It writes what would steer a terminal as `\u001b`, which in JSON still means the same.
pub(crate) struct Harmless<W>(pub(crate) W);

pub(crate) fn is_harmful(c: char) -> bool {
    steers_terminal(c) && c != '\n' && c != '\t'
}

impl<W: Write> Write for Harmless<W> {
    /// The `bytes` are whole characters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        if !text.contains(is_harmful) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        let spell =
            |c: char| if is_harmful(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
        self.0.write_all(String::from_iter(text.chars().map(spell)).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Prints a result as `write` makes it. A reader that has seen enough, like `head`, is no error.
pub(crate) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = Harmless(BufWriter::new(io::stdout()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a result and a line end.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<()> {
    print_with(|out| out.write_all(format!("{text}\n").as_bytes()))
}

pub(crate) fn print_json(document: &impl serde::Serialize) -> Result<()> {
    print_with(|out| {
        serde_json::to_writer_pretty(&mut *out, document)?;
        writeln!(out)
    })
}

/// Columns as wide as their widest cell.
pub(crate) fn table<R: AsRef<[String]>>(rows: impl IntoIterator<Item = R>) -> String {
    let rows: Vec<R> = rows.into_iter().collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.as_ref().get(column))
            .map(|cell| cell.chars().count())
            .max()
    };
    let widths = Vec::from_iter((0..).map_while(width));
    let line = |row: &R| {
        let cells: String =
            row.as_ref().iter().zip(&widths).map(|(cell, w)| format!("{cell:w$}  ")).collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
