//! `qfarm`: arguments in, text out. The work is done by the crates that this one joins up.
//!
//! Each module uses only those below it:
//!
//! - `commands`: the arguments of each command, and what it does with them.
//! - `asking`: the way from a question to its printed result, with progress and Ctrl-C.
//! - `reports`: jobs and their results as text and JSON, with one table of the kinds.
//! - `options`: arguments that several commands share.
//! - `serving`: listeners and metrics. `files`: users' files. `terminal`: output, the log and signals.

mod asking;
mod commands;
mod files;
mod options;
mod reports;
mod serving;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use qfarm_client::{Error, Result, cores};

use crate::commands::{Arguments, Command};
use crate::terminal::log;
use crate::terminal::output::{is_harmful, note};

fn main() -> ExitCode {
    let command = parse_arguments().command;
    qfarm_proto::set_version(commands::VERSION);
    let log = command.log();
    log::start(log);
    log::hush_handled_panics();
    let Err(error) = run(command) else { return ExitCode::SUCCESS };
    if log.is_some_and(log::LogOptions::is_json) {
        tracing::error!("{error}");
    } else {
        note!("{error}");
    }
    ExitCode::from(match error {
        Error::Difference(_) => 1,
        Error::Usage(_) => 2,
        Error::Failed(_) => 3,
        Error::Interrupted(_) => 130,
    })
}

/// clap quotes the argument that it refuses.
fn parse_arguments() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|refusal| {
        let is_harmless = |word: std::ffi::OsString| !word.to_string_lossy().contains(is_harmful);
        if !refusal.use_stderr() || std::env::args_os().all(is_harmless) {
            refusal.exit();
        }
        note!("{}", refusal.render().to_string().trim_end());
        std::process::exit(refusal.exit_code())
    })
}

fn run(command: Command) -> Result<()> {
    // Computing happens on other threads. Only serving many workers is work for this runtime.
    let mut builder = match command.serves_many() {
        true => tokio::runtime::Builder::new_multi_thread(),
        false => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime =
        builder.worker_threads(cores().min(4)).enable_all().build().map_err(Error::failed)?;
    let result = runtime.block_on(command.run());
    runtime.shutdown_background();
    result
}
