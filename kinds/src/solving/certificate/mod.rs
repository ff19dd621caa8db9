//! The certificate of a solve. docs/certificates.md tells the whole of it.
//!
//! A unit follows the strategy through one tract of layouts. After its label, its blob has the directory of
//! its exits, the pieces of those, and then its claims. Each layer has an index of such blobs, as shards do.

mod compute;
mod file;
mod unit;

use qfarm_blobs::{BlobError, BlobName, Blobs, Patience, Want};

pub use self::file::{WriteError, write};
pub(super) use self::unit::{Strategy, claims_unit, samples_of};
use super::shards::blobs_in_index;

/// The pieces of a blob that are its directory, and its first of exits.
const DIRECTORY: u32 = 1;
const FIRST_EXITS: u32 = 2;

/// Gives `take` each blob of the layer with that `index`, and its directory. Says how many bytes it has fetched.
fn read_directories<E: From<BlobError>>(
    index: BlobName,
    blobs: &Blobs,
    patience: Patience<'_>,
    mut take: impl FnMut(BlobName, &[u8]) -> Result<(), E>,
) -> Result<u64, E> {
    let names = blobs_in_index(index, blobs, patience)?.into_iter();
    let wants = Vec::from_iter(names.map(|name| Want { name, pieces: vec![DIRECTORY] }));
    blobs.read(&wants, patience, &mut |at, _, directory| take(wants[at].name, directory))
}
