//! A second copy of every commit, in a file that is only ever appended to.
//!
//! One bad byte can make sled refuse to open, or silently drop all that it wrote later. The journal
//! is what such a database is checked against and rebuilt from. Each change is a frame of its own,
//! and a reader finds the next frame after a damaged one, so damage here costs one record at most:
//!
//! ```text
//! "QFJ1" | CRC-32 of the rest | flags | key length (2) | value length (4) | key | value
//! ```
//!
//! Numbers are big-endian. Flag 1 removes the key; flag 2 ends a commit.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::database::Changes;

const MAGIC: [u8; 4] = *b"QFJ1";
const HEADER: usize = 15;
const REMOVES: u8 = 1;
const ENDS_COMMIT: u8 = 2;
/// Far more than any record. It keeps a damaged length from being believed.
const LARGEST_VALUE: usize = 64 << 20;

pub(crate) struct Journal {
    file: File,
    len: u64,
}

impl Journal {
    pub(crate) fn open(path: &Path) -> io::Result<Journal> {
        let file = File::options().create(true).truncate(false).write(true).open(path)?;
        Ok(Journal { len: file.metadata()?.len(), file })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn append(&mut self, changes: &Changes) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (index, (key, value)) in changes.iter().enumerate() {
            let flags = if value.is_none() { REMOVES } else { 0 }
                | if index + 1 == changes.len() { ENDS_COMMIT } else { 0 };
            let value = value.as_deref().unwrap_or_default();
            let (key_len, value_len) = (key.len() as u16, value.len() as u32);
            let rest = [&[flags][..], &key_len.to_be_bytes(), &value_len.to_be_bytes(), key, value]
                .concat();
            bytes.extend_from_slice(&MAGIC);
            bytes.extend_from_slice(&crc32fast::hash(&rest).to_be_bytes());
            bytes.extend_from_slice(&rest);
        }
        self.file.write_all_at(&bytes, self.len)?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// Cuts off a commit that was never finished.
    pub(crate) fn truncate(&mut self, len: u64) -> io::Result<()> {
        self.len = len;
        self.file.set_len(len)
    }
}

/// Reads a journal's commits in order.
pub(crate) struct Commits {
    input: BufReader<File>,
    /// Where the input stands.
    position: u64,
    /// Where the last whole commit ends.
    pub(crate) end: u64,
    /// Whether anything before `end` had to be skipped.
    pub(crate) damaged: bool,
}

impl Commits {
    pub(crate) fn open(path: &Path, from: u64) -> io::Result<Commits> {
        let mut input = BufReader::with_capacity(1 << 16, File::open(path)?);
        input.seek(SeekFrom::Start(from))?;
        Ok(Commits { input, position: from, end: from, damaged: false })
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Changes>> {
        let (mut changes, mut skipped) = (Changes::new(), false);
        loop {
            let mut frame = Vec::with_capacity(256);
            self.input.by_ref().take(HEADER as u64).read_to_end(&mut frame)?;
            let Some(&[.., flags, k0, k1, v0, v1, v2, v3]) = frame.first_chunk::<HEADER>() else {
                return Ok(None);
            };
            let key_end = HEADER + usize::from(u16::from_be_bytes([k0, k1]));
            let end = key_end + (u32::from_be_bytes([v0, v1, v2, v3]) as usize).min(LARGEST_VALUE);
            if frame.starts_with(&MAGIC) {
                self.input.by_ref().take((end - HEADER) as u64).read_to_end(&mut frame)?;
            }
            if frame.len() != end
                || frame[..8] != [MAGIC, crc32fast::hash(&frame[8..]).to_be_bytes()].concat()
            {
                self.input.seek_relative(1 - frame.len() as i64)?;
                self.position += 1;
                skipped = true;
                continue;
            }
            self.position += end as u64;
            let value = (flags & REMOVES == 0).then(|| frame[key_end..].to_vec());
            changes.insert(frame[HEADER..key_end].to_vec(), value);
            if flags & ENDS_COMMIT != 0 {
                self.end = self.position;
                self.damaged |= skipped;
                return Ok(Some(changes));
            }
        }
    }
}
