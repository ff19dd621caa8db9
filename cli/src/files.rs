//! Users' files: reading them as text, and replacing them only with whole ones.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use qfarm_rules::{Notation, Position};
use qfarm_text::records::{self, Record};
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const MAX_BYTES: u64 = 64 << 20;

/// What `parse` makes of the file at `path`, or of standard input for `-`.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", path.display()));
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(|why| refuse(why.to_string()))?),
    };
    let (mut input, mut bytes) = (input.take(MAX_BYTES + 1), Vec::new());
    DecodeReaderBytes::new(&mut input)
        .read_to_end(&mut bytes)
        .map_err(|why| refuse(why.to_string()))?;
    if input.limit() == 0 {
        return Err(refuse("the file is past the limit of 64 MiB".into()));
    }
    // What is not UTF-8 is most likely Latin-1, and in a title.
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|it| it.as_bytes().iter().copied().map(char::from).collect());
    parse(&text).map_err(refuse)
}

pub(crate) fn read_games(path: &Path, start: Position, notation: Notation) -> Result<Vec<Record>> {
    read(path, |text| records::parse(text, start, notation))
}

/// Refuses a file that cannot be written, before the work that is to fill it.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    let draft = if is_device(path) { Ok(()) } else { draft_of(path).map(drop) };
    draft.map_err(|why| Error::Usage(format!("cannot write {}: {why}", path.display())))
}

/// Refuses an output that is one of the command's inputs.
pub(crate) fn check_spared(output: &Path, option: &str, input: &Path) -> Result<()> {
    if output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|it| it == output)) {
        return Err(Error::Usage(format!(
            "{option} names the file of games, which it would overwrite"
        )));
    }
    Ok(())
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let replace = || {
        let mut draft = draft_of(path)?;
        draft.write_all(contents.as_ref())?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    let written = if is_device(path) { std::fs::write(path, &contents) } else { replace() };
    written.map_err(|why| Error::Failed(format!("cannot write {}: {why}", path.display())))
}

/// Such as a pipe, or a link like `/dev/stdout`.
fn is_device(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| !it.is_file()) && !path.is_dir()
}

fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata()?;
    tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}
