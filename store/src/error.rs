use std::io;
use std::path::PathBuf;

use crate::FORMAT;

/// Why a store cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// Another process has it open.
    #[error("the store {} is held by another qfarm process ({holder})", path.display())]
    Held {
        /// The store's folder.
        path: PathBuf,
        /// What that process wrote of itself.
        holder: String,
    },
    /// A later release wrote it.
    #[error(
        "the store {} has format {found}, and this qfarm reads up to format {FORMAT}; \
         upgrade qfarm or choose another store (nothing was changed)",
        path.display()
    )]
    Newer {
        /// The store's folder.
        path: PathBuf,
        /// Its format.
        found: u64,
    },
    /// Its format file is missing or means nothing.
    #[error("{} does not name a store format (nothing was changed)", .0.display())]
    UnknownFormat(PathBuf),
    /// Reading or writing failed.
    #[error("cannot use the store {}: {cause}", path.display())]
    Io {
        /// The store's folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}
