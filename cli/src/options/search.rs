//! `--method` and `--evaluation`: how qfarm searches.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use qfarm_client::{Error, Result};
use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb;
use qfarm_rules::Board;

use crate::files;

/// No network is larger, and a file that is need not be read to its end.
const MOST_BYTES: u64 = 4 << 20;

/// `None` leaves the choice to the position.
#[derive(Clone, Default)]
pub(crate) struct Choice(pub(crate) Option<Evaluation>);

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Choice, String> {
        Ok(Choice(match text.to_ascii_lowercase().as_str() {
            "auto" => None,
            "routes" => Some(Evaluation::Routes),
            _ => Some(Evaluation::Network(read_network(text).map_err(|why| {
                format!("it must be auto, routes, network or a network's file: {why}")
            })?)),
        }))
    }
}

/// From a file, or the built-in one for `network`.
pub(crate) fn read_network(path: &str) -> Result<Network, String> {
    if path.eq_ignore_ascii_case("network") {
        return Ok(Network::built_in());
    }
    read_file(Path::new(path))
}

fn read_file(path: &Path) -> Result<Network, String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    read.map_err(|why| why.to_string())?;
    Network::from_bytes(&bytes).map_err(|why| why.to_string())
}

/// For an output that is no network: a slip must not cost hours of training.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    if path.is_file() && read_file(path).is_ok() {
        return Err(Error::Usage(format!("this would overwrite the network {}", path.display())));
    }
    files::check_writable(path)
}

#[derive(Args, Clone)]
pub(crate) struct EvaluationOption {
    /// What guides the search: auto, routes (handwritten), network (built in, for 9x9), or a file
    /// from `qfarm train`
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub(crate) evaluation: Choice,
}

impl EvaluationOption {
    /// For a question. It is empty if the choice is left to the position.
    pub(crate) fn version(&self) -> String {
        self.evaluation.0.as_ref().map_or(String::new(), Evaluation::version)
    }

    /// What must be sent with that.
    pub(crate) fn networks(&self) -> Vec<pb::Network> {
        match &self.evaluation.0 {
            Some(Evaluation::Network(network)) => vec![pb::Network { file: network.to_bytes() }],
            _ => Vec::new(),
        }
    }

    pub(crate) fn check(&self, board: Board) -> Result<()> {
        match self.evaluation.0 {
            Some(Evaluation::Network(_)) if board != Board::STANDARD => Err(Error::Usage(format!(
                "--evaluation: a network is for 9x9, and the board is {board}"
            ))),
            _ => Ok(()),
        }
    }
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
