//! What guides a search, as a user names it: `auto`, `routes`, `network`, a network's file, or the
//! version of one that a release has built in.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb;
use qfarm_rules::Board;

use crate::error::{Error, Result};

/// No network is larger, and a file that is need not be read to its end.
const MOST_BYTES: u64 = 4 << 20;

/// `None` leaves the choice to the position.
#[derive(Clone, Default)]
pub struct Choice(pub Option<Evaluation>);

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

impl Choice {
    /// For a question. It is empty if the choice is left to the position.
    pub fn version(&self) -> String {
        self.0.as_ref().map_or(String::new(), Evaluation::version)
    }

    /// What must be sent with that.
    pub fn networks(&self) -> Vec<pb::Network> {
        match &self.0 {
            Some(Evaluation::Network(network)) => vec![pb::Network { file: network.to_bytes() }],
            _ => Vec::new(),
        }
    }

    /// Refuses a network on a board that it is not for.
    pub fn check(&self, board: Board) -> Result<()> {
        match self.0 {
            Some(Evaluation::Network(_)) if board != Board::STANDARD => Err(Error::Usage(format!(
                "--evaluation: a network is for 9x9, and the board is {board}"
            ))),
            _ => Ok(()),
        }
    }
}

/// From a file, or a built-in one for `network` or for its version.
pub fn read_network(path: &str) -> Result<Network, String> {
    if path.eq_ignore_ascii_case("network") {
        return Ok(Network::built_in());
    } else if let Some(Evaluation::Network(released)) = Evaluation::of_version(path) {
        return Ok(released);
    }
    read_network_file(Path::new(path))
}

/// The same, where no name stands for the built-in one.
pub fn read_network_file(path: &Path) -> Result<Network, String> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    read.map_err(|why| why.to_string())?;
    Network::from_bytes(&bytes).map_err(|why| why.to_string())
}
