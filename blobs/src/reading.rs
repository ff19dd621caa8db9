//! Reading some pieces of many blobs, with several requests under way.

use std::collections::VecDeque;

use bytes::Bytes;
use zstd::bulk::Decompressor;

use crate::blob::{MOST_PIECE_BYTES, Row, rows_of, table_of};
use crate::errand::Patience;
use crate::name::hash_of;
use crate::{BlobError, BlobName, Blobs, Extent};

const REQUESTS_AT_ONCE: usize = 4;
/// A request ends with the extent that brings it to this size.
const REQUEST_BYTES: u64 = 1 << 20;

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
        let wanted = wants.iter().zip(&rows).enumerate().flat_map(|(at, (want, rows))| {
            want.pieces.iter().zip(rows).map(move |(&piece, row)| (at, piece, row))
        });
        let extents = wanted
            .clone()
            .map(|(at, _, row)| Extent { name: wants[at].name, range: row.range.clone() });
        let mut decompressor = Decompressor::default();
        let mut unpacked = Vec::with_capacity(MOST_PIECE_BYTES);
        let mut fetched: u64 = wants.iter().map(|want| table_of(want.name).end).sum();
        for ((at, piece, row), packed) in wanted.zip(self.in_turn(extents, patience)) {
            let packed = packed?;
            if hash_of(&packed) != row.hash
                || decompressor.decompress_to_buffer(&packed, &mut unpacked).is_err()
            {
                return Err(damaged(wants[at].name).into());
            }
            fetched += packed.len() as u64;
            take(at, piece, &unpacked)?;
        }
        Ok(fetched)
    }

    fn wanted_rows(
        &self,
        wants: &[Want],
        patience: Patience<'_>,
    ) -> Result<Vec<Vec<Row>>, BlobError> {
        let tables = wants.iter().map(|&Want { name, .. }| Extent { name, range: table_of(name) });
        let wanted = |(Want { name, pieces }, table): (&Want, Result<Bytes, BlobError>)| {
            let rows = rows_of(*name, &table?).ok_or_else(|| damaged(*name))?;
            let wanted = pieces.iter().map(|&piece| rows.get(piece as usize).cloned());
            let wanted = wanted.collect::<Option<Vec<Row>>>();
            wanted.ok_or_else(|| BlobError::Unread(*name, "it has too few pieces".into()))
        };
        wants.iter().zip(self.in_turn(tables, patience)).map(wanted).collect()
    }

    /// The bytes of each extent, up to the first failure.
    fn in_turn(
        &self,
        mut extents: impl Iterator<Item = Extent>,
        patience: Patience<'_>,
    ) -> impl Iterator<Item = Result<Bytes, BlobError>> {
        let mut under_way = VecDeque::new();
        let replies = std::iter::from_fn(move || {
            while under_way.len() < REQUESTS_AT_ONCE {
                let request = next_request(&mut extents);
                let Some(&Extent { name, .. }) = request.first() else { break };
                let errand = self.start(|backend| async move { Ok(backend.fetch(&request).await) });
                under_way.push_back((name, errand));
            }
            let (name, errand) = under_way.pop_front()?;
            Some(errand.finish(patience, |why| BlobError::Unread(name, why)).flatten())
        });
        replies.flat_map(|reply| match reply {
            Ok(contents) => contents.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }
}

fn next_request(extents: &mut impl Iterator<Item = Extent>) -> Vec<Extent> {
    let mut request = Vec::new();
    let mut bytes = 0;
    while bytes < REQUEST_BYTES
        && let Some(extent) = extents.next()
    {
        bytes += extent.range.end - extent.range.start;
        request.push(extent);
    }
    request
}
