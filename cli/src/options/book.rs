//! `--book`: a file for qfarm to play from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use qfarm_book::BookFile;
use qfarm_client::{Error, Result};
use qfarm_proto::printable;

use super::values::up_to;

#[derive(Args, Clone)]
pub(crate) struct BookOptions {
    /// Play from this file of `qfarm book export`, as far as it goes
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// For variety, pick by chance among the book's moves within so many points of the best
    #[arg(long, value_name = "N", default_value = "0", value_parser = up_to(1000), requires = "book")]
    pub(crate) book_margin: u32,
}

impl BookOptions {
    pub(crate) fn open(&self) -> Result<Option<Arc<BookFile>>> {
        self.book.as_deref().map(|path| open_book(path).map(Arc::new)).transpose()
    }
}

pub(crate) fn open_book(path: &Path) -> Result<BookFile> {
    let refuse = |why: String| {
        Error::Usage(format!("the book {}: {why}", printable(&path.to_string_lossy())))
    };
    let book = match path.is_file() {
        true => BookFile::open(File::open(path).map_err(|why| refuse(why.to_string()))?),
        // A pipe can be read only once.
        false => BookFile::of_bytes(std::fs::read(path).map_err(|why| refuse(why.to_string()))?),
    };
    // Damage that showed only in a game would lose that game.
    book.and_then(|book| book.check().map(|()| book)).map_err(|why| refuse(why.to_string()))
}
