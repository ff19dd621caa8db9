//! `check`: whether a certificate proves what it says.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use qfarm_checker::{CACHE_BYTES, Refusal, Theorem, check};
use qfarm_client::{Error, Result};
use qfarm_text::figures::count_of;
use serde_json::json;

use crate::files::name_of;
use crate::terminal::output::{note, print, print_json};

#[derive(Args)]
#[command(after_help = "\
Example:
  qfarm solve 5 5 5 --certificate 5x5.cert
  qfarm check 5x5.cert

The checker shares no code with the rest of qfarm, and uses no store.
Exit status: 1 if a claim does not follow, 2 if the file is damaged or no certificate.")]
pub(crate) struct Arguments {
    /// One that `qfarm solve --certificate` has written
    file: PathBuf,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// On a terminal it shows how far it is.
fn checked(path: &Path) -> Result<Theorem> {
    let name = name_of(path);
    let file = File::open(path).map_err(|why| Error::Usage(format!("{name}: {why}")))?;
    let style =
        ProgressStyle::with_template("{bar:20} checking, {percent}%").map_err(Error::failed)?;
    let bar = ProgressBar::new(file.metadata().map_or(0, |facts| facts.len())).with_style(style);
    let theorem = check(BufReader::new(file), CACHE_BYTES, &mut |offset| bar.set_position(offset));
    bar.finish_and_clear();
    theorem.map_err(|refusal| match refusal {
        Refusal::Unproved(_) => Error::Difference(format!("{name}: {refusal}")),
        Refusal::Malformed(_) => Error::Usage(format!("{name}: {refusal}")),
    })
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let theorem = checked(&arguments.file)?;
    note!("each of its claims follows: {}", count_of(theorem.claims, "position"));
    if !arguments.json {
        return print(theorem);
    }
    let position = theorem.position;
    let [first, second] = position.hands;
    print_json(&json!({
        "width": position.board.width,
        "height": position.board.height,
        "walls": (first == second).then_some(first),
        "walls_in_hand": position.hands,
        "fen": position.to_string(),
        "winner": theorem.result(),
        "positions": theorem.claims,
    }))
}
