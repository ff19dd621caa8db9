//! A blob's bytes: a table with the length and the hash of each piece, and then the pieces.

use std::ops::Range;

use bytes::Bytes;
use zstd::bulk::Compressor;

use crate::name::{BlobName, Hash, hash_of};

/// Higher levels gain a few percent, for half as much time again.
const ZSTD_LEVEL: i32 = 1;
const ROW_BYTES: usize = 36;
/// Of a piece before it is compressed.
pub(crate) const MOST_PIECE_BYTES: usize = 1 << 20;

/// A blob that is being written.
pub struct Draft {
    compressor: Compressor<'static>,
    table: Vec<u8>,
    pieces: Vec<u8>,
}

/// Bytes that are what their name says.
#[derive(Clone, Debug)]
pub struct Blob {
    pub(crate) name: BlobName,
    pub(crate) bytes: Bytes,
}

/// Where a piece lies in its blob, and its hash.
#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) range: Range<u64>,
    pub(crate) hash: Hash,
}

impl Draft {
    /// Piece 0 is the `label`. No two things that are released at different times may have the same, or
    /// they might come to be one blob.
    pub fn new(label: &[u8]) -> Draft {
        let compressor = Compressor::new(ZSTD_LEVEL).expect("the level exists");
        let mut draft = Draft { compressor, table: Vec::new(), pieces: Vec::new() };
        draft.push(label);
        draft
    }

    /// Adds a piece of up to a megabyte.
    pub fn push(&mut self, piece: &[u8]) {
        debug_assert!(piece.len() <= MOST_PIECE_BYTES);
        let packed = self.compressor.compress(piece).expect("there is room for any result");
        self.table.extend((packed.len() as u32).to_le_bytes());
        self.table.extend(hash_of(&packed));
        self.pieces.extend(packed);
    }

    /// The same pieces always make the same blob.
    pub fn finish(self) -> Blob {
        let Draft { table, mut pieces, .. } = self;
        let name = BlobName { hash: hash_of(&table), pieces: (table.len() / ROW_BYTES) as u32 };
        pieces.splice(..0, table);
        Blob { name, bytes: pieces.into() }
    }
}

impl Blob {
    /// `None` unless all of `bytes` are what `name` says.
    pub fn checked(name: BlobName, bytes: impl Into<Bytes>) -> Option<Blob> {
        let bytes = bytes.into();
        let rows = rows_of(name, bytes.get(..table_of(name).end as usize)?)?;
        let is_intact = |Row { range, hash }: &Row| {
            let piece = bytes.get(range.start as usize..range.end as usize);
            piece.is_some_and(|piece| hash_of(piece) == *hash)
        };
        let is_whole = rows.last()?.range.end == bytes.len() as u64 && rows.iter().all(is_intact);
        is_whole.then_some(Blob { name, bytes })
    }

    /// What it is kept under.
    pub fn name(&self) -> BlobName {
        self.name
    }

    /// Its bytes as it is kept.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

/// Where a blob's table is.
pub(crate) fn table_of(name: BlobName) -> Range<u64> {
    0..u64::from(name.pieces) * ROW_BYTES as u64
}

/// `None` unless `table` is that of `name`.
pub(crate) fn rows_of(name: BlobName, table: &[u8]) -> Option<Vec<Row>> {
    let mut end = table_of(name).end;
    let is_intact = table.len() as u64 == end && hash_of(table) == name.hash;
    let row = |row: &[u8]| {
        let (&length, hash) = row.split_first_chunk()?;
        let length = u32::from_le_bytes(length);
        let start = end;
        end += u64::from(length);
        // Whoever has made the blob has chosen the length, and a reader makes room for it.
        let is_possible = (1..=2 * MOST_PIECE_BYTES).contains(&(length as usize));
        is_possible.then_some(Row { range: start..end, hash: hash.try_into().ok()? })
    };
    is_intact.then(|| table.chunks(ROW_BYTES).map(row).collect())?
}
