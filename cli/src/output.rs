//! Results go to standard output, and everything else to standard error.

use std::io::{self, ErrorKind, Write};
use std::time::{Duration, SystemTime};

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{Error, Result};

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

#[derive(Args, Clone, Copy)]
pub(crate) struct LogOptions {
    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", env = "QFARM_LOG_FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum LogFormat {
    // A variable that is set and empty is as good as none.
    #[value(alias = "")]
    Text,
    Json,
}

impl LogOptions {
    pub(crate) fn is_json(self) -> bool {
        self.log_format == LogFormat::Json
    }
}

/// A long-running process keeps a log with times. A command, which has no `options`, only warns.
pub(crate) fn start_log(options: Option<LogOptions>) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let ours = |level| Targets::new().with_target("qfarm", level);
    let lines = match options {
        Some(options) if options.is_json() => {
            lines.json().flatten_event(true).with_filter(ours(Level::INFO)).boxed()
        }
        Some(_) => lines.with_filter(ours(Level::INFO)).boxed(),
        None => {
            let news = ours(Level::WARN).with_target(qfarm_worker::NEWS, Level::INFO);
            lines.without_time().with_filter(news).boxed()
        }
    };
    tracing_subscriber::registry().with(lines).init();
}

/// sled panics on some damage. The store catches that, mends itself, and says so in plain words.
pub(crate) fn hush_handled_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("sled-0.34")) {
            report(panic);
        }
    }));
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

/// Such as `1 unit` and `18 units`.
pub(crate) fn count_of(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% means all.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    match part.saturating_mul(1000).checked_div(whole) {
        Some(1000..) => "100%".into(),
        Some(tenths) if part > 0 => format!("{}.{}%", tenths / 10, tenths % 10),
        _ => "0%".into(),
    }
}

/// Such as `412 G`.
pub(crate) fn magnitude(number: f64) -> String {
    let thousands = (number.max(1.0).log10() / 3.0) as usize;
    match ["", " k", " M", " G", " T", " P", " E"].get(thousands) {
        Some(prefix) => {
            format!("{}{prefix}", three_digits(number / 1000_f64.powi(thousands as i32)))
        }
        None => format!("{number:.2e}"),
    }
}

pub(crate) fn three_digits(number: f64) -> String {
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$}")
}

pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", three_digits(time.as_secs_f64() * 1000.0)),
        1..60 => format!("{} s", three_digits(time.as_secs_f64())),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ 3600..86_400 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{} d {} h", seconds / 86_400, seconds / 3600 % 24),
    }
}

pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", three_digits(bytes as f64 / f64::from(1 << 20)))
}

/// Milliseconds since 1970, as a date and time in UTC.
pub(crate) fn date(ms: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799_000;
    let time = SystemTime::UNIX_EPOCH + Duration::from_millis(ms.min(END_OF_9999));
    humantime::format_rfc3339_seconds(time).to_string()
}
