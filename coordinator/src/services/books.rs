use std::collections::BTreeSet;

use qfarm_book::{About, Census};
use qfarm_kinds::book::{Volume, check_version, look_up, looked_up};
use qfarm_proto::pb::books_server::Books;
use qfarm_proto::pb::{
    BookPiece, BookRequest, BookSize, ListBooksReply, ListBooksRequest, LookupReply, LookupRequest,
};
use tonic::{Request, Response, Status};

use super::{Reply, Services};
use crate::error::Error;

const PIECE_BYTES: usize = 1 << 20;

impl Services {
    /// Opens books that the scheduler is about to need, which may take too long for its own thread. What
    /// is wrong with a version is for the scheduler to say.
    pub(super) async fn open_books(
        &self,
        versions: impl IntoIterator<Item = String>,
    ) -> Result<(), Status> {
        for version in BTreeSet::from_iter(versions) {
            if check_version(&version).is_ok() {
                self.read_book(version, |_| ()).await?;
            }
        }
        Ok(())
    }

    /// Reads a book on a thread of its own.
    async fn read_book<T: Send + 'static>(
        &self,
        version: String,
        read: impl FnOnce(&Volume) -> T + Send + 'static,
    ) -> Result<T, Status> {
        check_version(&version).map_err(Error::from)?;
        let library = self.scheduler.call(|scheduler| Ok(scheduler.library()?)).await?;
        Ok(self.read(move |_| Ok(read(&library.open(&version)?.lock()))).await?.into_inner())
    }
}

fn size_of(volume: &Volume) -> BookSize {
    let Census { positions, proven, moves } = volume.book.census();
    BookSize { version: volume.about.version.clone(), positions, proven, moves }
}

#[tonic::async_trait]
impl Books for Services {
    type ExportBookStream = tokio_stream::Iter<std::vec::IntoIter<Result<BookPiece, Status>>>;

    async fn lookup(&self, request: Request<LookupRequest>) -> Reply<LookupReply> {
        let request = request.into_inner();
        let (position, version) = looked_up(&request).map_err(Error::from)?;
        if request.plies == 0
            && let Some(reply) = self.look_up_in_tables(position).await?
        {
            return Ok(Response::new(LookupReply { version, ..reply }));
        }
        let reply = self
            .read_book(version.clone(), move |volume| look_up(&volume.book, &position, &request));
        let reply = reply.await?.map_err(|why| Status::data_loss(why.to_string()))?;
        Ok(Response::new(LookupReply { version, ..reply }))
    }

    async fn list_books(&self, _: Request<ListBooksRequest>) -> Reply<ListBooksReply> {
        let library = self.scheduler.call(|scheduler| Ok(scheduler.library()?)).await?;
        self.read(move |_| {
            let size = |version: &String| Ok(size_of(&library.borrow(version)?.lock()));
            Ok(ListBooksReply {
                books: library.versions()?.iter().map(size).collect::<Result<_, _>>()?,
            })
        })
        .await
    }

    async fn export_book(&self, request: Request<BookRequest>) -> Reply<Self::ExportBookStream> {
        let bytes = self.read_book(request.into_inner().version, |volume| {
            volume
                .book
                .to_bytes(&About { version: volume.about.version.clone(), ..About::default() })
        });
        let bytes = bytes.await?;
        let pieces = bytes.chunks(PIECE_BYTES).map(|piece| Ok(BookPiece { piece: piece.to_vec() }));
        Ok(Response::new(tokio_stream::iter(Vec::from_iter(pieces))))
    }

    async fn remove_book(&self, request: Request<BookRequest>) -> Reply<BookSize> {
        let version = request.into_inner().version;
        if version.is_empty() {
            return Err(Status::invalid_argument("a book is removed by its version"));
        }
        let size = self.read_book(version.clone(), size_of).await?;
        self.scheduler.call(move |scheduler| scheduler.remove_book(&version)).await?;
        Ok(Response::new(size))
    }
}
