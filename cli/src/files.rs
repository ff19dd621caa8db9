//! Users' files: reading them as text, and replacing them only with whole ones.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use qfarm_client::{Error, Result};
use qfarm_rules::{Notation, Position};
use qfarm_text::decode;
use qfarm_text::records::{self, Record};
use tempfile::NamedTempFile;

const MAX_BYTES: u64 = 64 << 20;

/// What `parse` makes of the file at `path`, or of standard input for `-`.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", path.display()));
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(|why| refuse(why.to_string()))?),
    };
    let mut bytes = Vec::new();
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|why| refuse(why.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse("the file is past the limit of 64 MiB".into()));
    }
    parse(&decode(&bytes)).map_err(refuse)
}

pub(crate) fn read_games(path: &Path, start: Position, notation: Notation) -> Result<Vec<Record>> {
    read(path, |text| records::parse(text, start, notation))
}

/// Refuses a file that cannot be written, before the work that is to fill it.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    let draft = if is_device(path) { Ok(()) } else { draft_of(path, Readers::Anyone).map(drop) };
    draft.map_err(|why| Error::Usage(format!("cannot write {}: {why}", path.display())))
}

/// Refuses an output that is one of the command's inputs.
pub(crate) fn check_spared(output: &Path, option: &str, input: &Path) -> Result<()> {
    if output
        .canonicalize()
        .is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output))
    {
        return Err(Error::Usage(format!(
            "{option} names the file of games, which it would overwrite"
        )));
    }
    Ok(())
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let mut output = Output::create(path, Readers::Anyone)?;
        output.file().write_all(contents.as_ref())?;
        output.finish()
    };
    write().map_err(|why| cannot_write(path, why))
}

pub(crate) fn cannot_write(path: &Path, why: io::Error) -> Error {
    Error::Failed(format!("cannot write {}: {why}", path.display()))
}

/// Who may read a new file, as far as the umask allows.
#[derive(Clone, Copy)]
pub(crate) enum Readers {
    Anyone,
    Owner,
}

/// A file that is being written.
pub(crate) enum Output {
    /// It takes the place of `path` when it is finished, and vanishes if it never is.
    Draft { draft: NamedTempFile, path: PathBuf },
    /// It cannot be replaced, and so is written to directly.
    Device(File),
}

impl Output {
    pub(crate) fn create(path: &Path, readers: Readers) -> io::Result<Output> {
        if is_device(path) {
            return File::create(path).map(Output::Device);
        }
        Ok(Output::Draft { draft: draft_of(path, readers)?, path: path.to_owned() })
    }

    pub(crate) fn file(&mut self) -> &mut File {
        match self {
            Output::Draft { draft, .. } => draft.as_file_mut(),
            Output::Device(file) => file,
        }
    }

    pub(crate) fn finish(self) -> io::Result<()> {
        let Output::Draft { draft, path } = self else { return Ok(()) };
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

/// Such as a pipe, or a link like `/dev/stdout`.
fn is_device(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|facts| !facts.is_file()) && !path.is_dir()
}

fn draft_of(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata()?;
    let mode = match readers {
        Readers::Anyone => 0o666,
        Readers::Owner => 0o600,
    };
    tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_output_replaces_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write(&path, "old").unwrap();
        for (is_finished, contents) in [(false, "old"), (true, "new")] {
            let mut output = Output::create(&path, Readers::Owner).unwrap();
            output.file().write_all(b"new").unwrap();
            if is_finished {
                output.finish().unwrap();
            }
            assert_eq!(std::fs::read_to_string(&path).unwrap(), contents);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}
