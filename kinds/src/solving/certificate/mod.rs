//! The certificate of a solve. docs/certificates.md tells the whole of it.
//!
//! A unit follows the strategy through one tract of layouts. After its label, its blob has the directory of
//! its exits, the pieces of those, and then its claims. Each layer has an index of such blobs, as shards do.

mod compute;
mod file;
mod unit;

pub use self::file::{WriteError, write};
pub(super) use self::unit::{Strategy, claims_unit, samples_of};

/// The pieces of a blob that are its directory, and its first of exits.
const DIRECTORY: u32 = 1;
const FIRST_EXITS: u32 = 2;
