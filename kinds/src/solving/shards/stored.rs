//! Where the blocks of a stored layer are.
//!
//! After its label, a shard's blob has a piece for each block, and an index one for each so many shards.

use qfarm_blobs::{BlobError, BlobName, Blobs, Patience, Want};
use qfarm_engine::solve::shards::{BadBlock, Cut, Reader};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{IndexUnit, StoredLayer, Unit};

use crate::ComputeError;

pub(super) const NAMES_PER_PIECE: usize = 256;
/// In an index, for a shard that has no results.
const NO_BLOB: [u8; BlobName::BYTES] = [0; _];
const MOST_BLOCKS_PER_SHARD: u64 = 100_000;

pub(crate) fn index_unit(shards: &[Option<BlobName>]) -> Unit {
    let bytes = |shard: &Option<BlobName>| shard.map_or(NO_BLOB.into(), BlobName::to_bytes);
    IndexUnit { shards: shards.iter().flat_map(bytes).collect() }.into()
}

/// Those in an index unit, or in a piece of an index.
pub(super) fn names_in(bytes: &[u8]) -> Result<Vec<Option<BlobName>>, Invalid> {
    let name = |bytes: &[u8]| (bytes != NO_BLOB).then(|| BlobName::from_bytes(bytes)).transpose();
    bytes.chunks(BlobName::BYTES).map(name).collect()
}

pub(super) fn check_cut(ranks: u64, block_ranks: u64) -> Result<(), Invalid> {
    let is_in_range = (1..=Cut::MOST_BLOCK_RANKS).contains(&block_ranks)
        && (1..=block_ranks * MOST_BLOCKS_PER_SHARD).contains(&ranks);
    is_in_range.then_some(()).ok_or_else(|| Invalid::because("a shard's size is out of range"))
}

/// A [`StoredLayer`] that is in range.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub(super) index: BlobName,
    pub(crate) block_ranks: u64,
    blocks_per_shard: u64,
}

impl Stored {
    pub(crate) fn of(layer: &StoredLayer) -> Result<Stored, Invalid> {
        let &StoredLayer { ref index, shard_ranks, block_ranks } = layer;
        check_cut(shard_ranks, block_ranks)?;
        let blocks_per_shard = shard_ranks.div_ceil(block_ranks);
        Ok(Stored { index: BlobName::from_bytes(index)?, block_ranks, blocks_per_shard })
    }

    /// Gives `reader` all the blocks that it needs, and says how many bytes that has fetched.
    pub(crate) fn feed(
        &self,
        reader: &mut dyn Reader,
        blobs: &Blobs,
        patience: Patience<'_>,
    ) -> Result<u64, ComputeError> {
        let blocks = reader.blocks();
        let shard_of = |block: u64| (block / self.blocks_per_shard) as usize;
        let by_shard =
            Vec::from_iter(blocks.chunk_by(|&one, &next| shard_of(one) == shard_of(next)));
        let piece_of = |blocks: &&[u64]| 1 + (shard_of(blocks[0]) / NAMES_PER_PIECE) as u32;
        let mut pieces = Vec::from_iter(by_shard.iter().map(piece_of));
        pieces.dedup();
        let (names, of_index) = read_index(self.index, pieces, blobs, patience)?;

        let want = |blocks: &&[u64]| {
            let name =
                names.get(shard_of(blocks[0])).copied().flatten().ok_or(BadBlock(blocks[0]))?;
            let pieces = blocks.iter().map(|block| 1 + (block % self.blocks_per_shard) as u32);
            Ok(Want { name, pieces: pieces.collect() })
        };
        let wants: Vec<Want> = by_shard.iter().map(want).collect::<Result<_, BadBlock>>()?;
        let of_shards = blobs.read(&wants, patience, &mut |at, piece, bytes| {
            let first = shard_of(by_shard[at][0]) as u64 * self.blocks_per_shard;
            Ok::<(), ComputeError>(reader.take(first + u64::from(piece) - 1, bytes)?)
        })?;
        Ok(of_index + of_shards)
    }
}

/// All that `index` names, in order.
pub(crate) fn blobs_in_index(
    index: BlobName,
    blobs: &Blobs,
    patience: Patience<'_>,
) -> Result<Vec<BlobName>, BlobError> {
    let (names, _) = read_index(index, (1..index.pieces()).collect(), blobs, patience)?;
    Ok(names.into_iter().flatten().collect())
}

/// By shard, the names in some pieces; and how many bytes were fetched.
fn read_index(
    index: BlobName,
    pieces: Vec<u32>,
    blobs: &Blobs,
    patience: Patience<'_>,
) -> Result<(Vec<Option<BlobName>>, u64), BlobError> {
    let mut names = Vec::new();
    let wants = [Want { name: index, pieces }];
    let fetched = blobs.read(&wants, patience, &mut |_, piece, bytes| {
        names.resize((piece as usize - 1) * NAMES_PER_PIECE, None);
        let read = names_in(bytes).map_err(|why| BlobError::Unread(index, why.0));
        read.map(|read| names.extend(read))
    })?;
    Ok((names, fetched))
}
