use std::fmt;
use std::str::FromStr;

use qfarm_proto::Invalid;
use ring::digest::{SHA256, digest};

pub(crate) type Hash = [u8; 32];

/// A blob has no more, which keeps its table within a few megabytes.
const MOST_PIECES: u32 = 1 << 17;

pub(crate) fn hash_of(bytes: &[u8]) -> Hash {
    digest(&SHA256, bytes).as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// The SHA-256 of a blob's table, which holds that of each piece; and how many pieces there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobName {
    pub(crate) hash: Hash,
    pub(crate) pieces: u32,
}

impl BlobName {
    /// Its length in a message.
    pub const BYTES: usize = 36;

    /// As in a message.
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.hash[..], &self.pieces.to_le_bytes()].concat()
    }

    /// The reverse of that.
    pub fn from_bytes(bytes: &[u8]) -> Result<BlobName, Invalid> {
        let name = || {
            let (&hash, pieces) = bytes.split_first_chunk()?;
            let pieces = u32::from_le_bytes(pieces.try_into().ok()?);
            (1..=MOST_PIECES).contains(&pieces).then_some(BlobName { hash, pieces })
        };
        name().ok_or_else(|| Invalid::because("that is no name of a blob"))
    }

    /// How many pieces the blob has.
    pub fn pieces(self) -> u32 {
        self.pieces
    }
}

/// The name of its file.
impl fmt::Display for BlobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hash.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        write!(f, "-{}", self.pieces)
    }
}

impl FromStr for BlobName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<BlobName, Invalid> {
        let bytes = || {
            let (hash, pieces) = text.split_once('-')?;
            let byte = |at: usize| u8::from_str_radix(hash.get(at..at + 2)?, 16).ok();
            let hash: Vec<u8> = (0..hash.len()).step_by(2).map(byte).collect::<Option<_>>()?;
            Some([&hash[..], &pieces.parse::<u32>().ok()?.to_le_bytes()].concat())
        };
        BlobName::from_bytes(&bytes().unwrap_or_default())
    }
}
