//! The layout that most keys share. docs/store.md lists them all.

use prost::Message;
use qfarm_rules::Position;
use xxhash_rust::xxh3::xxh3_128;

/// The second byte of every key.
pub(crate) const LAYOUT: u8 = 1;

/// `letter`, the layout, the stable hash of `position` or else zeros, and the hash of all of `message`.
/// No two questions share a letter, and no two units do.
pub(crate) fn hashed(letter: u8, position: Option<Position>, message: &impl Message) -> Vec<u8> {
    let of_message = xxh3_128(&message.encode_to_vec());
    [&prefix(letter, position)[..], &of_message.to_be_bytes()].concat()
}

/// What the keys of all such messages about `position` begin with.
pub(crate) fn prefix(letter: u8, position: Option<Position>) -> Vec<u8> {
    let of_position = position.map_or(0, |position| position.stable_hash());
    [&[letter, LAYOUT][..], &of_position.to_be_bytes()].concat()
}
