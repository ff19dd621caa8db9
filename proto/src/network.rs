//! Networks as they are sent and stored. Only the engine looks inside one.

use xxhash_rust::xxh3::xxh3_64;

use crate::Invalid;
use crate::pb::{Network, Unit, unit};

const MAX_BYTES: usize = 2 << 20;

impl Network {
    /// Its name, if it is whole.
    pub fn name(&self) -> Result<String, Invalid> {
        let whole = self.file.split_last_chunk().filter(|_| self.file.len() <= MAX_BYTES);
        match whole.map(|(body, &sum)| (xxh3_64(body), u64::from_le_bytes(sum))) {
            Some((actual, given)) if actual == given => Ok(format!("{given:016x}")),
            _ => Err(Invalid::because("the network is cut short or damaged")),
        }
    }
}

/// The name of the network in the version of a search, if it has one.
pub fn network_named_by(version: &str) -> Option<&str> {
    version.strip_prefix("network-")?.split_once('-').map(|(_, name)| name)
}

impl Unit {
    /// The names of the networks that it needs.
    pub fn networks(&self) -> Vec<&str> {
        let versions = match &self.kind {
            Some(unit::Kind::Search(unit)) => vec![&unit.version],
            Some(unit::Kind::SelfPlay(unit)) => vec![&unit.version],
            Some(unit::Kind::Game(unit)) => {
                unit.player1.iter().chain(&unit.player2).map(|it| &it.version).collect()
            }
            _ => Vec::new(),
        };
        versions.into_iter().filter_map(|version| network_named_by(version)).collect()
    }
}
