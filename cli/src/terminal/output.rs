//! Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, Write};

use qfarm_client::{Error, Result};

/// Like `eprintln!`, but a closed standard error is no reason to panic.
macro_rules! note {
    ($($argument:tt)*) => {{
        use std::io::Write as _;
        let _ = std::io::stderr().write_all(format!("{}\n", format_args!($($argument)*)).as_bytes());
    }};
}
pub(crate) use note;

/// Prints a result and a line end. A reader that has seen enough, like `head`, is no error.
pub(crate) fn print(text: impl std::fmt::Display) -> Result<()> {
    match io::stdout().write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(document: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(document).map_err(Error::failed)?)
}

/// Columns as wide as their widest cell.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, w)| format!("{cell:w$}  ")).collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
