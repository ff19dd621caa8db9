//! What root makes in another user's store must be that user's, or the service could no longer open it.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{CWD, Dir, FileType, Gid, Mode, OFlags, Stat, Uid, fchown, fstat, openat};

/// Gives all that root owns under `store` to the owner of that folder.
pub(crate) fn hand_back(store: &Path) -> io::Result<()> {
    if !rustix::process::geteuid().is_root() {
        return Ok(());
    }
    let folder =
        openat(CWD, store, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let owner = fstat(&folder)?;
    if owner.st_uid == 0 { Ok(()) } else { hand_over(folder.as_fd(), &owner) }
}

/// The owner can change the folder meanwhile, so this follows no link, and goes by open files only.
fn hand_over(folder: BorrowedFd<'_>, owner: &Stat) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    for entry in Dir::read_from(folder)? {
        let entry = entry?;
        let is_child = ![c".", c".."].contains(&entry.file_name());
        // Links and sockets do not open.
        let Some(Ok(file)) =
            is_child.then(|| openat(folder, entry.file_name(), flags, Mode::empty()))
        else {
            continue;
        };
        let facts = fstat(&file)?;
        let kind = FileType::from_raw_mode(facts.st_mode);
        if facts.st_uid == 0 && (kind.is_dir() || kind.is_file() && facts.st_nlink == 1) {
            fchown(&file, Some(Uid::from_raw(owner.st_uid)), Some(Gid::from_raw(owner.st_gid)))?;
        }
        if kind.is_dir() {
            hand_over(file.as_fd(), owner)?;
        }
    }
    Ok(())
}
