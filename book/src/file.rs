//! A book as one file: a hash table whose buckets each have a checksum, so that looking a position up
//! takes two small reads. docs/book.md has the layout.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use qfarm_rules::Position;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::bytes::{Damage, cut_short, take, take_slice};
use crate::finding::{Certainty, Finding};
use crate::graph::Book;
use crate::node::{Id, Node};
use crate::source::{Page, Source};
use crate::value::{Report, Value};

const MAGIC: [u8; 7] = *b"QFBOOK\n";
const FORMAT: u8 = 1;
/// The magic, the format, and the length of what it is about.
const HEAD_BYTES: u64 = 12;
const PAGES_PER_BUCKET: usize = 16;
const MOST_BUCKET_BITS: u8 = 28;
/// No page is shorter.
const LEAST_PAGE_BYTES: u64 = 16;

/// What follows a move.
pub(crate) const NOTHING: u8 = 0;
const A_CHILD: u8 = 1;
pub(crate) const AN_OWN_CHILD: u8 = 2;

/// Names the lessons of a store that a book has learnt. In an export all is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// Tells one store from another.
    pub store: u64,
    /// It rises whenever lessons are removed.
    pub era: u64,
    /// The number of the last.
    pub through: u64,
}

/// What a file says of its book.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct About {
    /// Of the search that gave its scores.
    pub version: String,
    /// How far it is up to date.
    pub stamp: Stamp,
    /// How many positions each job has added.
    pub added: BTreeMap<u64, u64>,
}

enum Medium {
    File(File),
    Memory(Vec<u8>),
}

/// A book that is read only as far as it is asked.
pub struct BookFile {
    medium: Medium,
    length: u64,
    about: About,
    positions: u64,
    fingerprint: u64,
    bucket_bits: u8,
    /// Where the buckets' offsets begin.
    table: u64,
}

impl std::fmt::Debug for BookFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a book of {} positions", self.positions)
    }
}

fn bucket_of(encoding: &[u8], bits: u8) -> u64 {
    xxh3_64(encoding).checked_shr(u64::BITS - u32::from(bits)).unwrap_or(0)
}

fn encoding_of(position: &Position) -> Vec<u8> {
    let mut encoding = Vec::new();
    position.encode(&mut encoding);
    encoding
}

fn checksum(bytes: &[u8], seed: u64) -> [u8; 4] {
    (xxh3_64_with_seed(bytes, seed) as u32).to_le_bytes()
}

pub(crate) fn damaged() -> Damage {
    Damage::because("it is damaged")
}

impl Book {
    /// Its file.
    pub fn to_bytes(&self, about: &About) -> Vec<u8> {
        let bucket_bits = (self.size() / PAGES_PER_BUCKET).max(1).ilog2() as u8;
        let mut encoding = Vec::new();
        let place = |(id, node): (Id, &Node)| {
            encoding.clear();
            node.position.encode(&mut encoding);
            (bucket_of(&encoding, bucket_bits) as u32, id)
        };
        let mut order = Vec::from_iter((0..).zip(&self.nodes).map(place));
        order.sort_unstable();

        let mut pages = order.into_iter().peekable();
        let mut offsets = vec![0];
        let mut buckets = Vec::new();
        for bucket in 0..1 << bucket_bits {
            let start = buckets.len();
            while let Some((_, id)) = pages.next_if(|&(own, _)| own == bucket) {
                self.write_page(id, &mut buckets);
            }
            buckets.extend(checksum(&buckets[start..], bucket.into()));
            offsets.push(buckets.len() as u64);
        }

        let Stamp { store, era, through } = about.stamp;
        let counts =
            [self.size() as u64, xxh3_64(&buckets), store, era, through, about.added.len() as u64];
        let added = about.added.iter().flat_map(|(&job, &added)| [job, added]);
        let mut facts = vec![bucket_bits];
        facts.extend(counts.into_iter().chain(added).flat_map(u64::to_le_bytes));
        facts.extend(about.version.bytes());
        facts.extend(checksum(&facts, 0));

        let mut head =
            [&MAGIC[..], &[FORMAT], &(facts.len() as u32).to_le_bytes(), &facts].concat();
        head.extend(offsets.into_iter().flat_map(u64::to_le_bytes));
        buckets.splice(..0, head);
        buckets
    }

    fn write_page(&self, id: Id, bytes: &mut Vec<u8>) {
        let Page { finding, report, best } = self.page_of(id);
        let node = self.node(id);
        let start = bytes.len();
        bytes.extend([0, 0]);
        finding.encode(bytes);
        bytes.extend(report.value.score.to_le_bytes());
        bytes.extend([report.value.is_proven.into(), best, node.unlisted]);
        bytes.extend(report.size.to_le_bytes());
        bytes.extend(node.edges.iter().map(|edge| match edge.child {
            Some(child) if self.node(child).owner == Some(id) => AN_OWN_CHILD,
            Some(_) => A_CHILD,
            None => NOTHING,
        }));
        let length = (bytes.len() - start - 2) as u16;
        bytes[start..start + 2].copy_from_slice(&length.to_le_bytes());
    }
}

/// A page, with what only a book in memory needs.
pub(crate) struct Stored<'b> {
    pub(crate) page: Page,
    pub(crate) unlisted: u8,
    /// For each move.
    pub(crate) followers: &'b [u8],
}

impl Stored<'_> {
    fn read(mut bytes: &[u8]) -> Result<Stored<'_>, Damage> {
        let finding = Finding::decode(&mut bytes)?;
        let score = i16::from_le_bytes(take(&mut bytes)?);
        let [is_proven, best, unlisted] = take(&mut bytes)?;
        let size = u32::from_le_bytes(take(&mut bytes)?);
        if usize::from(best) >= finding.moves.len() || bytes.len() != finding.moves.len() {
            return Err(damaged());
        }
        let value = Value { score, is_proven: is_proven != 0 };
        let report = Report::new(value, finding.effort, size, unlisted, finding.rest);
        Ok(Stored { page: Page { finding, report, best }, unlisted, followers: bytes })
    }
}

/// The bytes of each page in a bucket.
fn pages_in(mut bytes: &[u8]) -> impl Iterator<Item = Result<&[u8], Damage>> {
    std::iter::from_fn(move || {
        let mut rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        let page = take(&mut rest)
            .and_then(|length| take_slice(&mut rest, u16::from_le_bytes(length).into()));
        bytes = if page.is_ok() { rest } else { &[] };
        Some(page)
    })
}

impl BookFile {
    /// Reads only its head.
    pub fn open(file: File) -> Result<BookFile, Damage> {
        let length = file.metadata().map_err(Damage::because)?.len();
        BookFile::over(Medium::File(file), length)
    }

    /// One that has been read whole.
    pub fn of_bytes(bytes: Vec<u8>) -> Result<BookFile, Damage> {
        let length = bytes.len() as u64;
        BookFile::over(Medium::Memory(bytes), length)
    }

    fn over(medium: Medium, length: u64) -> Result<BookFile, Damage> {
        let mut book = BookFile {
            medium,
            length,
            about: About::default(),
            positions: 0,
            fingerprint: 0,
            bucket_bits: 0,
            table: 0,
        };
        let head = book.read(0, HEAD_BYTES.min(length))?.into_owned();
        let mut head =
            head.strip_prefix(&MAGIC).ok_or_else(|| Damage::because("it is no book of qfarm's"))?;
        let [format] = take(&mut head)?;
        if format != FORMAT {
            return Err(Damage(format!(
                "it has format {format}, and this qfarm reads format {FORMAT}; upgrade qfarm"
            )));
        }
        book.table = HEAD_BYTES + u64::from(u32::from_le_bytes(take(&mut head)?));

        let facts = book.read_checked(HEAD_BYTES, book.table, 0)?;
        let mut facts = &facts[..];
        [book.bucket_bits] = take(&mut facts)?;
        let mut number = || take(&mut facts).map(u64::from_le_bytes);
        book.positions = number()?;
        book.fingerprint = number()?;
        book.about.stamp = Stamp { store: number()?, era: number()?, through: number()? };
        for _ in 0..number()? {
            book.about.added.insert(number()?, number()?);
        }
        book.about.version = String::from_utf8_lossy(facts).into_owned();
        if book.bucket_bits > MOST_BUCKET_BITS {
            return Err(damaged());
        }
        let (_, end) = book.span_of(book.buckets() - 1)?;
        if end > length || book.positions > length / LEAST_PAGE_BYTES {
            return Err(cut_short());
        }
        Ok(book)
    }

    /// What it says of itself.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// How many positions it has.
    pub fn size(&self) -> u64 {
        self.positions
    }

    /// A hash of them all.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub(crate) fn buckets(&self) -> u64 {
        1 << self.bucket_bits
    }

    fn read(&self, start: u64, end: u64) -> Result<Cow<'_, [u8]>, Damage> {
        if start > end || end > self.length {
            return Err(cut_short());
        }
        match &self.medium {
            Medium::Memory(bytes) => Ok(bytes[start as usize..end as usize].into()),
            Medium::File(file) => {
                let mut bytes = vec![0; (end - start) as usize];
                file.read_exact_at(&mut bytes, start).map_err(Damage::because)?;
                Ok(bytes.into())
            }
        }
    }

    /// Without the checksum at its end.
    fn read_checked(&self, start: u64, end: u64, seed: u64) -> Result<Vec<u8>, Damage> {
        let bytes = self.read(start, end)?;
        let sound = bytes.split_last_chunk().filter(|&(bytes, &sum)| sum == checksum(bytes, seed));
        sound.map(|(bytes, _)| bytes.to_vec()).ok_or_else(damaged)
    }

    fn span_of(&self, bucket: u64) -> Result<(u64, u64), Damage> {
        let at = self.table + 8 * bucket;
        let offsets = self.read(at, at + 16)?;
        let mut offsets = &offsets[..];
        let first_bucket = self.table + 8 * (self.buckets() + 1);
        let mut offset = || {
            take(&mut offsets).map(|bytes| u64::from_le_bytes(bytes).saturating_add(first_bucket))
        };
        Ok((offset()?, offset()?))
    }

    fn bucket(&self, bucket: u64) -> Result<Vec<u8>, Damage> {
        let (start, end) = self.span_of(bucket)?;
        self.read_checked(start, end, bucket)
    }

    /// Reads it all, and tests each checksum.
    pub fn check(&self) -> Result<(), Damage> {
        (0..self.buckets()).try_for_each(|bucket| self.bucket(bucket).map(drop))
    }

    pub(crate) fn for_each(
        &self,
        mut buckets: Range<u64>,
        mut visit: impl FnMut(Stored<'_>) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        buckets.try_for_each(|bucket| {
            pages_in(&self.bucket(bucket)?).try_for_each(|page| visit(Stored::read(page?)?))
        })
    }

    /// What searches have told of each position, all checked, and each before those counted under it.
    /// Another book that learns them works the values out for itself.
    pub fn findings(&self) -> Result<Vec<Finding>, Damage> {
        let mut findings = Vec::new();
        self.for_each(
            0..self.buckets(),
            |Stored { page: Page { finding, report, .. }, .. }| {
                let mut finding = finding.checked()?;
                // These only lead to other positions, and nothing is known of them here.
                finding
                    .moves
                    .retain(|(_, own)| own.certainty != Certainty::Ceiling || own.effort > 0);
                findings.extend((!finding.moves.is_empty()).then_some((report.size, finding)));
                Ok(())
            },
        )?;
        findings.sort_by_key(|&(size, _)| Reverse(size));
        Ok(findings.into_iter().map(|(_, finding)| finding).collect())
    }
}

impl Source for BookFile {
    fn page(&self, position: &Position) -> Result<Option<Page>, Damage> {
        let encoding = encoding_of(position);
        for bytes in pages_in(&self.bucket(bucket_of(&encoding, self.bucket_bits))?) {
            let bytes = bytes?;
            if bytes.starts_with(&encoding) {
                let Stored { page, .. } = Stored::read(bytes)?;
                return Ok(Some(Page { finding: page.finding.checked()?, ..page }));
            }
        }
        Ok(None)
    }
}
