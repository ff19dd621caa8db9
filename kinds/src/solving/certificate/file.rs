//! From the blobs of a finished certificate to its file.

use std::io::{self, Write};

use qfarm_blobs::{BlobError, BlobName, Blobs, Want};
use qfarm_engine::solve::claims::{Trail, header};
use qfarm_proto::pb::Solution;
use qfarm_proto::{Invalid, position_of};
use zstd::bulk::Compressor;

use super::{FIRST_EXITS, read_directories};
use crate::solving::words::player_of;

/// The file is made once and may be copied often, so it is packed harder than blobs are.
const ZSTD_LEVEL: i32 = 7;

/// Why there is no file.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The solution has no whole certificate.
    #[error("{0}")]
    Invalid(#[from] Invalid),
    /// A part of it cannot be had.
    #[error("{0}")]
    Blob(#[from] BlobError),
    /// The file cannot be written.
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// Writes the certificate of `solution`, and says how many bytes that is.
pub fn write(solution: &Solution, blobs: &Blobs, out: &mut dyn Write) -> Result<u64, WriteError> {
    let certificate = solution.certificate.as_ref().filter(|_| solution.has_certificate());
    let certificate = certificate.ok_or_else(|| Invalid::because("the job has no certificate"))?;
    let position = position_of(&solution.board, &solution.fen)?;
    let mut size = 0;
    let mut put = |bytes: &[u8]| {
        size += bytes.len() as u64;
        out.write_all(bytes)
    };
    let mut compressor = Compressor::new(ZSTD_LEVEL)?;
    compressor.include_checksum(true)?;

    put(&header(&position, player_of(solution.winner())))?;
    for section in &certificate.sections {
        for index in section.layers.chunks(BlobName::BYTES) {
            let claims = claims_in(BlobName::from_bytes(index)?, blobs)?;
            blobs.read(&claims, &|| true, &mut |_, _, piece| {
                let block = compressor.compress(piece)?;
                put(&(block.len() as u32).to_le_bytes())?;
                Ok::<(), WriteError>(put(&block)?)
            })?;
        }
        put(&0_u32.to_le_bytes())?;
    }
    out.flush()?;
    Ok(size)
}

/// The pieces of one layer's claims, in order.
fn claims_in(index: BlobName, blobs: &Blobs) -> Result<Vec<Want>, BlobError> {
    let mut claims = Vec::new();
    read_directories(index, blobs, &|| true, |name, directory| {
        let first = FIRST_EXITS + Trail::exits_in(directory) as u32;
        claims.push(Want { name, pieces: (first..name.pieces()).collect() });
        Ok::<(), BlobError>(())
    })?;
    Ok(claims)
}
