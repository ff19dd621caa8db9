//! Networks as they are sent and stored. Only the engine looks inside one.

use xxhash_rust::xxh3::xxh3_64;

use crate::Invalid;
use crate::pb::Network;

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
