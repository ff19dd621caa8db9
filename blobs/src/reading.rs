//! Reading some pieces of many blobs, with several requests under way.

use std::collections::VecDeque;
use std::ops::Range;

use bytes::Bytes;
use zstd::bulk::Decompressor;

use crate::blob::{MOST_PIECE_BYTES, Row, rows_of, table_of};
use crate::errand::Patience;
use crate::name::hash_of;
use crate::{BlobError, BlobName, Blobs};

const REQUESTS_AT_ONCE: usize = 8;
const PIECES_PER_REQUEST: usize = 32;

/// Some pieces of one blob.
#[derive(Clone, Debug)]
pub struct Want {
    /// Which blob.
    pub name: BlobName,
    /// Their numbers.
    pub pieces: Vec<u32>,
}

/// Takes the place of a [`Want`] among those given, the number of a piece, and its bytes.
type Take<'a, E> = &'a mut dyn FnMut(usize, u32, &[u8]) -> Result<(), E>;

fn damaged(name: BlobName) -> BlobError {
    BlobError::Unread(name, "it is damaged".into())
}

impl Blobs {
    /// Gives `take` each wanted piece in order, checked and unpacked. Returns how many bytes it has fetched.
    pub fn read<E: From<BlobError>>(
        &self,
        wants: &[Want],
        patience: Patience<'_>,
        take: Take<'_, E>,
    ) -> Result<u64, E> {
        let rows = self.wanted_rows(wants, patience)?;
        let requests = wants.iter().zip(&rows).enumerate().flat_map(|(at, (want, rows))| {
            let parts = want.pieces.chunks(PIECES_PER_REQUEST).zip(rows.chunks(PIECES_PER_REQUEST));
            parts.map(move |(pieces, rows)| {
                let ranges = rows.iter().map(|row| row.range.clone()).collect();
                (want.name, ranges, (at, pieces, rows))
            })
        });
        let mut decompressor = Decompressor::default();
        let mut unpacked = Vec::with_capacity(MOST_PIECE_BYTES);
        let mut fetched: u64 = wants.iter().map(|want| table_of(want.name).end).sum();
        for reply in self.in_turn(requests, patience) {
            let ((at, pieces, rows), packed) = reply?;
            for ((&piece, row), packed) in pieces.iter().zip(rows).zip(&packed) {
                if hash_of(packed) != row.hash
                    || decompressor.decompress_to_buffer(packed, &mut unpacked).is_err()
                {
                    return Err(damaged(wants[at].name).into());
                }
                fetched += packed.len() as u64;
                take(at, piece, &unpacked)?;
            }
        }
        Ok(fetched)
    }

    fn wanted_rows(
        &self,
        wants: &[Want],
        patience: Patience<'_>,
    ) -> Result<Vec<Vec<Row>>, BlobError> {
        let requests = wants.iter().map(|want| (want.name, vec![table_of(want.name)], want));
        let wanted = |reply: Result<(&Want, Vec<Bytes>), BlobError>| {
            let (Want { name, pieces }, table) = reply?;
            let rows = rows_of(*name, &table[0]).ok_or_else(|| damaged(*name))?;
            let wanted = pieces.iter().map(|&piece| rows.get(piece as usize).cloned());
            let wanted = wanted.collect::<Option<Vec<Row>>>();
            wanted.ok_or_else(|| BlobError::Unread(*name, "it has too few pieces".into()))
        };
        self.in_turn(requests, patience).map(wanted).collect()
    }

    /// For each request, its last part and the bytes of each of its ranges.
    fn in_turn<T>(
        &self,
        mut requests: impl Iterator<Item = (BlobName, Vec<Range<u64>>, T)>,
        patience: Patience<'_>,
    ) -> impl Iterator<Item = Result<(T, Vec<Bytes>), BlobError>> {
        let mut under_way = VecDeque::new();
        std::iter::from_fn(move || {
            for (name, ranges, tag) in requests.by_ref().take(REQUESTS_AT_ONCE - under_way.len()) {
                let count = ranges.len();
                let errand = self.start(|backend| async move { backend.fetch(name, ranges).await });
                under_way.push_back((name, count, tag, errand));
            }
            let (name, count, tag, errand) = under_way.pop_front()?;
            let bytes = errand.finish(patience, |why| BlobError::Unread(name, why));
            let whole = |bytes: Vec<Bytes>| (bytes.len() == count).then_some((tag, bytes));
            Some(bytes.and_then(|bytes| whole(bytes).ok_or_else(|| damaged(name))))
        })
    }
}
