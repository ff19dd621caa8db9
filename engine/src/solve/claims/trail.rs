//! What a tract writes: its claims, its exits, and their directory.

use std::ops::RangeInclusive;

use qfarm_rules::Wall;
use xxhash_rust::xxh3::xxh3_64;

use super::key::{Family, Key};
use super::row::{ANY_WALL, Coding, Exit};
use super::tract::Entry;

/// A piece ends with the entry that brings it to this size. That keeps it within a block of the file.
const PIECE_BYTES: usize = 64 << 10;
/// A layout with more exits has several entries.
const EXITS_PER_ENTRY: usize = 4096;

/// All that a tract has to tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trail {
    /// Blocks of the certificate, before they are compressed.
    pub claims: Vec<Vec<u8>>,
    /// The pieces from which the next layer is gathered.
    pub exits: Vec<Vec<u8>>,
    /// Which layouts each of those has.
    pub directory: Vec<u8>,
    /// Some keys of the next layer, in order. Every tract that leads to one of them has it.
    pub samples: Vec<u128>,
    /// How many positions it claims.
    pub positions: u64,
}

/// The least and the greatest key in a piece of exits, and then the same of their mirror images.
#[derive(Clone, Copy)]
pub(super) struct Extent([Key; 4]);

impl Extent {
    const EMPTY: Extent = Extent([Key::MAX, 0, Key::MAX, 0]);
    const BYTES: usize = size_of::<Extent>();

    pub(super) fn all_in(directory: &[u8]) -> Option<impl Iterator<Item = Extent>> {
        let (extents, []) = directory.as_chunks::<{ Extent::BYTES }>() else { return None };
        let read = |bytes: &[u8; Extent::BYTES]| {
            Extent(std::array::from_fn(|at| Key::from_be_bytes(bytes.as_chunks().0[at])))
        };
        Some(extents.iter().map(read))
    }

    pub(super) fn ranges(self) -> [RangeInclusive<Key>; 2] {
        let [least, greatest, least_image, greatest_image] = self.0;
        [least..=greatest, least_image..=greatest_image]
    }

    fn with(self, key: Key, image: Key) -> Extent {
        let [least, greatest, least_image, greatest_image] = self.0;
        Extent([
            least.min(key),
            greatest.max(key),
            least_image.min(image),
            greatest_image.max(image),
        ])
    }
}

impl Trail {
    /// How many pieces of exits a trail with that directory has.
    pub fn exits_in(directory: &[u8]) -> usize {
        directory.len() / Extent::BYTES
    }
}

/// Makes a trail, a layout at a time.
pub(super) struct Writer<'a> {
    coding: Coding,
    family: &'a Family,
    sample_one_in: u64,
    trail: Trail,
    /// Of each piece of exits.
    extents: Vec<Extent>,
}

/// The last of `pieces`, or a new one if that is full.
fn open_piece(pieces: &mut Vec<Vec<u8>>) -> &mut Vec<u8> {
    if pieces.last().is_none_or(|piece| piece.len() >= PIECE_BYTES) {
        pieces.push(Vec::new());
    }
    let last = pieces.len() - 1;
    &mut pieces[last]
}

impl<'a> Writer<'a> {
    pub(super) fn new(coding: Coding, family: &'a Family, sample_one_in: u64) -> Writer<'a> {
        Writer { coding, family, sample_one_in, trail: Trail::default(), extents: Vec::new() }
    }

    pub(super) fn add(&mut self, &Entry { key, walls, ref claims }: &Entry, exits: &[Exit]) {
        let Writer { coding, family, trail, extents, .. } = self;
        coding.write_claims(key, claims, open_piece(&mut trail.claims));
        trail.positions +=
            claims.iter().map(|(_, cells)| u64::from(cells.count_ones())).sum::<u64>();

        let is_placed = |wall: &Wall| {
            exits
                .iter()
                .rev()
                .any(|&((placed, _), _)| placed == ANY_WALL || placed == wall.index() as u8)
        };
        let mut placed = family.open(walls).into_iter().filter(is_placed).peekable();
        if placed.peek().is_none() {
            return;
        }
        let image = family.image(walls);
        let children = placed.map(|wall| family.child(key, image, wall).key);
        let is_sample = |key: &Key| xxh3_64(&key.to_le_bytes()).is_multiple_of(self.sample_one_in);
        trail.samples.extend(children.filter(is_sample));
        for exits in exits.chunks(EXITS_PER_ENTRY) {
            coding.write_exits(key, exits, open_piece(&mut trail.exits));
            extents.resize(trail.exits.len(), Extent::EMPTY);
            extents.iter_mut().rev().take(1).for_each(|extent| *extent = extent.with(key, image));
        }
    }

    pub(super) fn finish(self) -> Trail {
        let Writer { mut trail, extents, .. } = self;
        trail.samples.sort_unstable();
        trail.samples.dedup();
        trail.directory =
            extents.iter().flat_map(|extent| extent.0).flat_map(Key::to_be_bytes).collect();
        trail
    }
}
