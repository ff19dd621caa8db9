//! The log on standard error.

use std::io;

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::output::Harmless;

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
pub(crate) fn start(options: Option<LogOptions>) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| Harmless(io::stderr()))
        .with_target(false)
        .log_internal_errors(false);
    let ours = |level| Targets::new().with_target("qfarm", level);
    let lines = match options {
        Some(options) if options.is_json() => {
            lines.json().flatten_event(true).with_filter(ours(Level::INFO)).boxed()
        }
        Some(_) => lines.with_filter(ours(Level::INFO)).boxed(),
        None => {
            let news = ours(Level::WARN).with_target(qfarm_kinds::NEWS, Level::INFO);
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
