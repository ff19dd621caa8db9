//! Users' files: reading them as text, and replacing them only with whole ones.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use qfarm_client::{Error, Result};
use qfarm_proto::printable;
use qfarm_text::decode;
use qfarm_text::records::{Games, Options};
use tempfile::NamedTempFile;

const MAX_BYTES: u64 = 64 << 20;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What `parse` makes of the file at `path`, or of standard input for `-`.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(String) -> Result<T, String>) -> Result<T> {
    let refuse = |why: String| Error::Usage(format!("{}: {why}", name_of(path)));
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(|why| refuse(why.to_string()))?),
    };
    let mut bytes = Vec::new();
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|why| refuse(why.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse("the file is past the limit of 64 MiB".into()));
    }
    let text = decode(&bytes);
    drop(bytes);
    parse(text).map_err(refuse)
}

pub(crate) fn read_games(path: &Path, options: Options) -> Result<Games> {
    read(path, |text| Games::parse(text, options))
}

/// On one line, whatever it has in it.
pub(crate) fn name_of(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Refuses a file that cannot be written, before the work that is to fill it.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    let draft = |file: PathBuf| draft_of(&file, Readers::Anyone).map(drop);
    let checked = file_behind(path).and_then(|file| file.map_or(Ok(()), draft));
    checked.map_err(|why| Error::Usage(format!("cannot write {}: {why}", name_of(path))))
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

/// For what only computing it again could replace: if `path` fails, it is kept among the temporary files.
pub(crate) fn write_or_rescue(path: &Path, contents: &[u8]) -> Result<()> {
    let Err(error) = write(path, contents) else { return Ok(()) };
    let rescue = || {
        let mut file = tempfile::Builder::new().prefix("qfarm-").tempfile()?;
        file.write_all(contents)?;
        io::Result::Ok(file.keep()?.1)
    };
    match (error, rescue()) {
        (Error::Failed(why), Ok(kept)) => {
            Err(Error::Failed(format!("{why}; it is kept as {}", name_of(&kept))))
        }
        (error, _) => Err(error),
    }
}

pub(crate) fn cannot_write(path: &Path, why: io::Error) -> Error {
    Error::Failed(format!("cannot write {}: {why}", name_of(path)))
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
        match file_behind(path)? {
            Some(path) => Ok(Output::Draft { draft: draft_of(&path, readers)?, path }),
            None => File::options().append(true).open(path).map(Output::Device),
        }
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
        draft.persist(&path)?;
        // Not every file system can sync a folder.
        let _ = File::open(folder_of(&path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file at the end of any links, which need not exist yet. `None` for what cannot be replaced:
/// a device, a pipe, or a file that is open, as behind `/dev/stdout`.
fn file_behind(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = folder_of(&path).canonicalize()?;
        match path.symlink_metadata() {
            _ if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            _ if folder.starts_with("/proc") || folder.starts_with("/dev/fd") => return Ok(None),
            Ok(facts) if facts.is_symlink() => path = folder.join(path.read_link()?),
            Ok(facts) if !facts.is_file() => return Ok(None),
            Err(why) if why.kind() != io::ErrorKind::NotFound => return Err(why),
            _ => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Nobody can read it who could not read the file that it replaces.
fn draft_of(path: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    let mode = match readers {
        Readers::Anyone => path.metadata().map_or(0o666, |old| old.permissions().mode() & 0o666),
        Readers::Owner => 0o600,
    };
    tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(path))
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

    #[test]
    fn a_link_stays_and_its_file_is_replaced_whole() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let link = |name: &str, target: &str| std::os::unix::fs::symlink(target, at(name)).unwrap();
        link("first", "second");
        link("second", "file");
        write(&at("first"), "old").unwrap();
        Output::create(&at("first"), Readers::Anyone).unwrap().file().write_all(b"half").unwrap();
        assert_eq!(std::fs::read_to_string(at("file")).unwrap(), "old");
        write(&at("first"), "new").unwrap();
        assert_eq!(std::fs::read_to_string(at("file")).unwrap(), "new");
        assert!(at("first").is_symlink() && at("second").is_symlink());

        link("lost", "nowhere/file");
        link("circle", "circle");
        assert!(["lost", "circle"].iter().all(|name| check_writable(&at(name)).is_err()));
        let rescued = write_or_rescue(&at("lost"), b"hours").unwrap_err().to_string();
        let kept = rescued.split_once("it is kept as ").unwrap().1;
        assert_eq!(std::fs::read_to_string(kept).unwrap(), "hours");
        std::fs::remove_file(kept).unwrap();
    }
}
