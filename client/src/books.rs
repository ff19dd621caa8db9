//! Reading and filling a farm's books.

use qfarm_book::BookFile;
use qfarm_coordinator::current_book;
use qfarm_kinds::book::{lesson_of, look_up, looked_up};
use qfarm_proto::pb::{
    BookRequest, BookSize, Entry, ImportRequest, ListBooksRequest, LookupReply, LookupRequest,
    entry,
};
use tonic::Response;

use crate::error::{Error, Result};
use crate::farm::{Farm, Place};
use crate::tables::table_in;

/// The scheduler learns so many findings at a time.
const FINDINGS_PER_LESSON: usize = 2000;

impl Place {
    /// Answers from kept tables or from the book's own file, without opening the store, if the farm is local
    /// and they are in order. Otherwise the farm must be [asked](Farm::look_up).
    pub fn look_up(&self, request: &LookupRequest) -> Option<LookupReply> {
        let Place::Local(Some(store)) = self else { return None };
        let (position, version) = looked_up(request).ok()?;
        let reply = match table_in(store, &position).filter(|_| request.plies == 0) {
            Some((table, blobs)) => table.look_up(&position, &blobs).ok()?,
            None => look_up(&current_book(store, &version)?, &position, request).ok()?,
        };
        Some(LookupReply { version, ..reply })
    }
}

impl Farm {
    /// What the store knows of a position.
    pub async fn look_up(&mut self, request: &LookupRequest) -> Result<LookupReply> {
        self.call(async |to| to.books().lookup(request.clone()).await).await
    }

    /// The size of each book, by version.
    pub async fn books(&mut self) -> Result<Vec<BookSize>> {
        Ok(self.call(async |to| to.books().list_books(ListBooksRequest {}).await).await?.books)
    }

    /// The file of the book of `version`.
    pub async fn export_book(&mut self, version: &str) -> Result<Vec<u8>> {
        self.call(async |to| {
            let request = BookRequest { version: version.into() };
            let mut pieces = to.books().export_book(request).await?.into_inner();
            let mut bytes = Vec::new();
            while let Some(piece) = pieces.message().await? {
                bytes.extend(piece.piece);
            }
            Ok(Response::new(bytes))
        })
        .await
    }

    /// Merges `book` into the farm's of the same version. If it is damaged, nothing changes.
    pub async fn import_book(&mut self, book: &BookFile) -> Result<()> {
        let findings = book.findings().map_err(Error::usage)?;
        let lessons = findings
            .chunks(FINDINGS_PER_LESSON)
            .filter_map(|some| lesson_of(&book.about().version, some));
        for lesson in lessons {
            let entries = vec![Entry { kind: Some(entry::Kind::Lesson(lesson)) }];
            let request = ImportRequest { entries, after_conflict: false };
            self.call(async |to| to.upkeep().import(request.clone()).await).await?;
        }
        Ok(())
    }

    /// Forgets the book of `version`, and says how large it was.
    pub async fn remove_book(&mut self, version: &str) -> Result<BookSize> {
        let request = BookRequest { version: version.into() };
        self.call(async |to| to.books().remove_book(request.clone()).await).await
    }
}
