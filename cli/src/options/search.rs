//! `--method` and `--evaluation`: how qfarm searches.

use std::path::Path;

use clap::{Args, ValueEnum};
use qfarm_client::{Choice, Error, Result, read_network_file};

use crate::files;

/// For an output that is no network: a slip must not cost hours of training.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    if path.is_file() && read_network_file(path).is_ok() {
        return Err(Error::Usage(format!("this would overwrite the network {}", path.display())));
    }
    files::check_writable(path)
}

#[derive(Args, Clone)]
pub(crate) struct EvaluationOption {
    /// What guides the search: auto, routes (handwritten), network (built in, for 9x9), a file from
    /// `qfarm evolve` or `qfarm train`, or the version of an earlier release's network
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub(crate) evaluation: Choice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Method {
    Alphabeta,
    Mcts,
}

#[derive(Args, Clone)]
pub(crate) struct SearchOptions {
    /// How to search; mcts hands over to alphabeta once few walls are left
    #[arg(long, default_value = "alphabeta", ignore_case = true)]
    pub(crate) method: Method,
    /// For MCTS: another seed gives other playouts
    #[arg(long, value_name = "N", default_value = "0")]
    pub(crate) seed: u64,
    #[command(flatten)]
    pub(crate) guide: EvaluationOption,
}

impl SearchOptions {
    pub(crate) fn is_mcts(&self) -> bool {
        self.method == Method::Mcts
    }
}
