//! What the members of a team tell each other.

use super::claims::{Claim, Job};
use crate::search::table::{Entry, Standing};

const SORT_SHIFT: u32 = 62;
const ENTRY: u64 = 0;
const CLAIM: u64 = 1;
const NODES: u64 = 2;

/// Sixteen bytes: a key and a word, each little-endian. The word's top two bits tell the sort.
#[derive(Clone, Copy)]
pub(super) enum Note {
    /// Of the position with that key.
    Entry(u64, Entry),
    Claim(Job, Claim),
    /// Its sender has searched so many more.
    Nodes(u64),
}

/// The bytes of one note.
pub const NOTE_BYTES: usize = 16;

impl Note {
    pub(super) fn write(self, bytes: &mut Vec<u8>) {
        let words = match self {
            Note::Entry(key, entry) => [key, ENTRY << SORT_SHIFT | entry.to_word()],
            Note::Claim(job, claim) => [job.0, CLAIM << SORT_SHIFT | u64::from(claim.to_bits())],
            Note::Nodes(nodes) => [nodes, NODES << SORT_SHIFT],
        };
        bytes.extend_from_slice(words.map(u64::to_le_bytes).as_flattened());
    }

    /// What is malformed is passed over.
    pub(super) fn read_all(bytes: &[u8]) -> impl Iterator<Item = Note> + Clone {
        bytes.as_chunks::<NOTE_BYTES>().0.iter().filter_map(|&note| {
            let both = u128::from_le_bytes(note);
            let key = both as u64;
            let word = (both >> 64) as u64;
            match word >> SORT_SHIFT {
                ENTRY => Some(Note::Entry(key, Entry::from_foreign_word(word)?)),
                CLAIM => Some(Note::Claim(Job(key), Claim::from_bits(word as u32)?)),
                NODES => Some(Note::Nodes(key.min(u32::MAX.into()))),
                _ => None,
            }
        })
    }
}

/// That of the entry in a note's `word`, if it holds one.
pub fn standing_of(word: u64) -> Option<Standing> {
    Entry::from_foreign_word(word).filter(|_| word >> SORT_SHIFT == ENTRY).map(Entry::standing)
}
