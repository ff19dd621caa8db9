//! `token`: a new secret.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use clap::Args;
use qfarm_client::{Error, Result};

use crate::terminal::output::print;

#[derive(Args)]
#[command(after_help = "\
Examples:
  qfarm token admin.token
  export QFARM_TOKEN=$(qfarm token)")]
pub(crate) struct Arguments {
    /// Write it to this new file, which only you can read, instead of printing it
    file: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut secret = [0_u8; 32];
    getrandom::fill(&mut secret).map_err(Error::failed)?;
    let token: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
    let Some(path) = &arguments.file else { return print(token) };
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| writeln!(file, "{token}"))
        .map_err(|why| Error::Usage(format!("cannot make {}: {why}", path.display())))
}
