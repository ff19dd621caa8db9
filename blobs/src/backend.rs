//! Moving bytes to and from each sort of place. Nothing here checks them.

use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use qfarm_proto::pb::{ByteRange, ReadBlobRequest, WriteBlobRequest};
use qfarm_proto::{Backoff, Connection, explain, is_transient, mebibytes_up};

use crate::{Blob, BlobName};

/// Blobs leave so much of a disk free, or a tenth of a small one, so that a store there can still be written.
const RESERVE: u64 = 64 << 20;
/// After this long, a bucket's silence is a failure.
const RETRY_TIME: Duration = Duration::from_secs(30);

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

/// The credentials and the endpoint come from the usual `AWS_` variables.
fn bucket_at(url: &str) -> Result<Arc<dyn ObjectStore>, String> {
    // An error is that some provider is installed already.
    #[allow(deprecated, reason = "it lacks post-quantum ciphers, but is the one that gRPC has too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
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

    pub(crate) async fn fetch(
        &self,
        name: BlobName,
        ranges: Vec<Range<u64>>,
    ) -> Result<Vec<Bytes>, String> {
        let Backend::Carried(connection) = self else {
            return self.store()?.get_ranges(&path_of(name), &ranges).await.map_err(cause_of);
        };
        let ranges = ranges.into_iter().map(|Range { start, end }| ByteRange { start, end });
        let request = &ReadBlobRequest { name: name.to_bytes(), ranges: ranges.collect() };
        let reply =
            until_answered(|| async { connection.blobs().read_blob(request.clone()).await });
        Ok(reply.await?.ranges.into_iter().map(Bytes::from).collect())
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
