//! Moving bytes to and from each sort of place. Nothing here checks them.

use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use qfarm_proto::pb::{BlobExtent, ReadBlobsReply, ReadBlobsRequest, WriteBlobRequest};
use qfarm_proto::{Backoff, Connection, explain, is_transient, mebibytes_up};

use crate::{Blob, BlobError, BlobName};

/// Blobs leave so much of a disk free, or a tenth of a small one, so that a store there can still be written.
const RESERVE: u64 = 64 << 20;
/// After this long, a bucket's silence is a failure.
const RETRY_TIME: Duration = Duration::from_secs(30);
const BLOBS_AT_ONCE: usize = 8;

/// Some bytes of one blob.
#[derive(Clone, Debug)]
pub struct Extent {
    /// Which blob.
    pub name: BlobName,
    /// Which bytes.
    pub range: Range<u64>,
}

pub(crate) enum Backend {
    Memory(Arc<dyn ObjectStore>),
    /// It is made by the first write.
    Folder(PathBuf),
    /// A client takes milliseconds to make, and most workers need none.
    Bucket {
        url: String,
        client: OnceLock<Result<Arc<dyn ObjectStore>, String>>,
    },
    Carried(Connection),
}

pub(crate) fn path_of(name: BlobName) -> Path {
    name.to_string().into()
}

/// With the deepest cause, which is the one that says something.
pub(crate) fn cause_of(error: object_store::Error) -> String {
    let error: &dyn std::error::Error = &error;
    let causes = std::iter::successors(Some(error), |cause| cause.source());
    qfarm_proto::printable(&causes.last().unwrap_or(error).to_string())
}

/// It must come before any HTTP client is made.
pub fn choose_ciphers() {
    // An error is that some provider is installed already.
    #[allow(deprecated, reason = "it lacks post-quantum ciphers, but is the one that gRPC has too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The credentials and the endpoint come from the usual `AWS_` variables.
fn bucket_at(url: &str) -> Result<Arc<dyn ObjectStore>, String> {
    choose_ciphers();
    let prefix = url.splitn(4, '/').nth(3).unwrap_or_default();
    let prefix = Path::parse(prefix).map_err(|why| why.to_string())?;
    let retry = RetryConfig { retry_timeout: RETRY_TIME, ..RetryConfig::default() };
    // An endpoint that begins with `http://` has been asked for.
    let builder = AmazonS3Builder::from_env().with_url(url).with_retry(retry).with_allow_http(true);
    Ok(Arc::new(PrefixStore::new(builder.build().map_err(cause_of)?, prefix)))
}

/// The bytes that blobs may take in `folder`, which need not exist yet.
pub(crate) fn room_in(folder: &FilePath) -> Option<u64> {
    let disk = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    let reserve = RESERVE.min(disk.f_blocks * disk.f_frsize / 10);
    Some((disk.f_bavail * disk.f_frsize).saturating_sub(reserve))
}

/// The coordinator is waited for, however long it is away.
async fn until_answered<T, F>(call: impl Fn() -> F) -> Result<T, String>
where
    F: Future<Output = Result<tonic::Response<T>, tonic::Status>>,
{
    let mut backoff = Backoff::default();
    loop {
        match call().await {
            Ok(reply) => return Ok(reply.into_inner()),
            Err(status) if !is_transient(&status) => return Err(explain(&status)),
            Err(_) => {}
        }
        tokio::time::sleep(backoff.pause()).await;
    }
}

/// A call costs as much as some 100 KiB do, so one serves all the blobs.
async fn fetch_carried(
    connection: &Connection,
    extents: &[Extent],
) -> Result<Vec<Bytes>, BlobError> {
    let Some(first) = extents.first() else { return Ok(Vec::new()) };
    let message = |Extent { name, range }: &Extent| BlobExtent {
        name: name.to_bytes(),
        start: range.start,
        end: range.end,
    };
    let request = || ReadBlobsRequest { extents: extents.iter().map(message).collect() };
    let reply = until_answered(|| async { connection.blobs().read_blobs(request()).await }).await;
    let ReadBlobsReply { contents, unread, failure } =
        reply.map_err(|why| BlobError::Unread(first.name, why))?;
    if contents.len() != extents.len() {
        let name = BlobName::from_bytes(&unread).unwrap_or(first.name);
        return Err(BlobError::Unread(name, qfarm_proto::printable(&failure)));
    }
    Ok(contents.into_iter().map(Bytes::from).collect())
}

impl Backend {
    pub(crate) fn store(&self) -> Result<Arc<dyn ObjectStore>, String> {
        match self {
            Backend::Memory(store) => Ok(store.clone()),
            Backend::Folder(folder) => Ok(Arc::new(
                LocalFileSystem::new_with_prefix(folder).map_err(cause_of)?.with_fsync(true),
            )),
            Backend::Bucket { url, client } => client.get_or_init(|| bucket_at(url)).clone(),
            Backend::Carried(_) => Err("only the coordinator can do that".into()),
        }
    }

    /// Nothing has been written to it, or it is gone.
    pub(crate) fn is_unmade(&self) -> bool {
        matches!(self, Backend::Folder(folder) if !folder.is_dir())
    }

    /// The bytes of each.
    pub(crate) async fn fetch(&self, extents: &[Extent]) -> Result<Vec<Bytes>, BlobError> {
        if let Backend::Carried(connection) = self {
            return fetch_carried(connection, extents).await;
        }
        let store = &self.store();
        let of_one_blob = async |extents: &[Extent]| {
            let name = extents[0].name;
            let unread = |why: String| BlobError::Unread(name, why);
            let ranges = Vec::from_iter(extents.iter().map(|extent| extent.range.clone()));
            let store = store.clone().map_err(unread)?;
            store.get_ranges(&path_of(name), &ranges).await.map_err(cause_of).map_err(unread)
        };
        let by_blob = extents.chunk_by(|one, next| one.name == next.name);
        let reads = Vec::from_iter(by_blob.map(of_one_blob));
        stream::iter(reads).buffered(BLOBS_AT_ONCE).try_concat().await
    }

    pub(crate) async fn put(&self, Blob { name, bytes }: Blob) -> Result<(), String> {
        let Backend::Carried(connection) = self else {
            return self.put_at(&path_of(name), bytes).await;
        };
        let request = || WriteBlobRequest { name: name.to_bytes(), content: bytes.to_vec() };
        until_answered(|| async { connection.blobs().write_blob(request()).await }).await.map(drop)
    }

    /// Once this returns, the bytes are on a disk.
    pub(crate) async fn put_at(&self, path: &Path, bytes: Bytes) -> Result<(), String> {
        if let Backend::Folder(folder) = self {
            if room_in(folder).is_some_and(|room| room < bytes.len() as u64) {
                let needed = mebibytes_up(bytes.len() as u64);
                return Err(format!("the disk is full: it cannot spare {needed}"));
            }
            std::fs::create_dir_all(folder).map_err(|why| why.to_string())?;
        }
        self.store()?.put(path, bytes.into()).await.map(drop).map_err(cause_of)
    }
}
