//! The list of a store's kept tables, as a file that can be read without opening the store.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use prost::Message;
use qfarm_blobs::Blobs;
use qfarm_proto::pb::{KeptTables, ListTablesReply};
use qfarm_store::blobs_folder;

use crate::stock::replace_file;

const FILE: &str = "qfarm-tables";

/// The tables of the store at `path`, and where their blobs are. There are none if it has no list.
pub fn kept_tables(path: &Path) -> Option<(Vec<KeptTables>, Blobs)> {
    let ListTablesReply { kept, blobs } = read(path)?;
    let own = || Blobs::in_folder(&blobs_folder(path));
    Some((kept, if blobs.is_empty() { own() } else { Blobs::at(&blobs) }))
}

pub(crate) fn read(store: &Path) -> Option<ListTablesReply> {
    ListTablesReply::decode(&fs::read(store.join(FILE)).ok()?[..]).ok()
}

/// The old list goes first, so that a full disk leaves none rather than a wrong one.
pub(crate) fn write(store: &Path, list: &ListTablesReply) -> io::Result<()> {
    let path = store.join(FILE);
    match fs::remove_file(&path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ if list.kept.is_empty() => Ok(()),
        _ => replace_file(&path, &list.encode_to_vec()),
    }
}
