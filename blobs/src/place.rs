//! A place that keeps blobs, and its upkeep.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, future, stream};
use object_store::memory::InMemory;
use object_store::{ObjectMeta, ObjectStoreExt};
use qfarm_proto::{Connection, Invalid, printable};

use crate::backend::{Backend, cause_of, path_of, room_in};
use crate::errand::{Errand, Patience};
use crate::{Blob, BlobError, BlobName, Extent};

const BUCKET: &str = "s3://";
const FOREVER: Patience<'static> = &|| true;

/// Clones are the same place.
#[derive(Clone)]
pub struct Blobs(Arc<Backend>);

/// A blob that is there.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    /// Its name.
    pub name: BlobName,
    /// Its size.
    pub bytes: u64,
    /// When it was last written.
    pub written: SystemTime,
}

impl Blobs {
    /// The one spelling of a place as a user may give it: `s3://BUCKET/PREFIX`, or a folder.
    pub fn location_of(text: &str) -> Result<String, Invalid> {
        match text.split_once("://") {
            Some(("s3" | "s3a", rest)) if !rest.is_empty() && !rest.starts_with('/') => {
                Ok(format!("{BUCKET}{}", rest.trim_end_matches('/')))
            }
            Some(("file", path)) => Blobs::location_of(path),
            None if !text.is_empty() => {
                let folder = std::path::absolute(text).map_err(Invalid::because)?;
                Ok(PathBuf::from_iter(folder.components()).to_string_lossy().into_owned())
            }
            Some(_) | None => {
                Err(Invalid::because("it must be a folder, or like s3://BUCKET/PREFIX"))
            }
        }
    }

    /// Those at such a [location](Blobs::location_of). Nothing is touched until it is needed.
    pub fn at(location: &str) -> Blobs {
        match location.starts_with(BUCKET) {
            true => {
                Blobs(Arc::new(Backend::Bucket { url: location.into(), client: OnceLock::new() }))
            }
            false => Blobs::in_folder(Path::new(location)),
        }
    }

    /// The same for a folder.
    pub fn in_folder(folder: &Path) -> Blobs {
        Blobs(Arc::new(Backend::Folder(folder.to_owned())))
    }

    /// Those that a coordinator has. They can only be read and written.
    pub fn carried(connection: Connection) -> Blobs {
        Blobs(Arc::new(Backend::Carried(connection)))
    }

    /// None so far, and they end with the last clone.
    pub fn in_memory() -> Blobs {
        Blobs(Arc::new(Backend::Memory(Arc::new(InMemory::new()))))
    }

    /// Its [location](Blobs::location_of), if it has one.
    pub fn location(&self) -> Option<&str> {
        match &*self.0 {
            Backend::Folder(folder) => folder.to_str(),
            Backend::Bucket { url, .. } => Some(url),
            Backend::Memory(_) | Backend::Carried(_) => None,
        }
    }

    /// How many more bytes it can take, where that is known.
    pub fn room(&self) -> Option<u64> {
        let Backend::Folder(folder) = &*self.0 else { return None };
        room_in(folder)
    }

    pub(crate) fn start<T: Send + 'static, F>(
        &self,
        work: impl FnOnce(Arc<Backend>) -> F,
    ) -> Errand<T>
    where
        F: Future<Output = Result<T, String>> + Send + 'static,
    {
        Errand::start(matches!(*self.0, Backend::Memory(_)), work(self.0.clone()))
    }

    fn upkeep<T: Send + 'static, F>(
        &self,
        work: impl FnOnce(Arc<Backend>) -> F,
    ) -> Result<T, BlobError>
    where
        F: Future<Output = Result<T, String>> + Send + 'static,
    {
        let location = printable(self.location().unwrap_or_default());
        self.start(work).finish(FOREVER, |why| BlobError::Unusable(location, why))
    }

    /// Once this returns, the blob is on a disk.
    pub fn write(&self, blob: Blob, patience: Patience<'_>) -> Result<(), BlobError> {
        let bytes = blob.size();
        let errand = self.start(|backend| async move { backend.put(blob).await });
        errand.finish(patience, |why| BlobError::Unwritten(bytes, why))
    }

    /// The bytes of each as they are, for a reader that checks them itself. This alone does not block.
    pub async fn fetch(&self, extents: &[Extent]) -> Result<Vec<Bytes>, BlobError> {
        self.0.fetch(extents).await
    }

    /// `None` if it is not there.
    pub fn size_of(&self, name: BlobName) -> Result<Option<u64>, BlobError> {
        if self.0.is_unmade() {
            return Ok(None);
        }
        self.upkeep(|backend| async move {
            Ok(if_found(backend.store()?.head(&path_of(name)).await)?.map(|found| found.size))
        })
    }

    /// Whether it is there, and all of it is what its name says.
    pub fn is_intact(&self, name: BlobName) -> Result<bool, BlobError> {
        if self.0.is_unmade() {
            return Ok(false);
        }
        let bytes = self.upkeep(|backend| async move {
            let store = backend.store()?;
            if_found(async { store.get(&path_of(name)).await?.bytes().await }.await)
        })?;
        Ok(bytes.and_then(|bytes| Blob::checked(name, bytes)).is_some())
    }

    /// Writes so many bytes, and removes them again.
    pub fn try_to_write(&self, bytes: usize) -> Result<(), BlobError> {
        self.upkeep(|backend| async move {
            let path = "trial".into();
            backend.put_at(&path, vec![0; bytes].into()).await?;
            if_found(backend.store()?.delete(&path).await).map(drop)
        })
    }

    /// All of them. Whatever else lies there is none of qfarm's business.
    pub fn list(&self) -> Result<Vec<Listed>, BlobError> {
        if self.0.is_unmade() {
            return Ok(Vec::new());
        }
        let listed = |found: ObjectMeta| {
            let name = found.location.as_ref().parse().ok();
            let written = found.last_modified.into();
            future::ok(name.map(|name| Listed { name, bytes: found.size, written }))
        };
        self.upkeep(|backend| async move {
            backend.store()?.list(None).try_filter_map(listed).try_collect().await.map_err(cause_of)
        })
    }

    /// One that is gone already is no error.
    pub fn remove(&self, names: Vec<BlobName>) -> Result<(), BlobError> {
        if names.is_empty() || self.0.is_unmade() {
            return Ok(());
        }
        self.upkeep(|backend| async move {
            let paths = stream::iter(names.into_iter().map(path_of).map(Ok)).boxed();
            let removals = backend.store()?.delete_stream(paths);
            removals.map(if_found).try_for_each(|_| future::ok(())).await
        })
    }

    /// Removes what killed writers have left in a folder before that time. No listing shows it.
    pub fn remove_unfinished(&self, before: SystemTime) {
        let Backend::Folder(folder) = &*self.0 else { return };
        for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = file.file_name();
            let blob =
                name.to_str().and_then(|name| name.split_once('#')?.0.parse::<BlobName>().ok());
            let written = file.metadata().and_then(|facts| facts.modified());
            if blob.is_some() && written.is_ok_and(|written| written <= before) {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }
}

fn if_found<T>(result: object_store::Result<T>) -> Result<Option<T>, String> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        Err(error) => Err(cause_of(error)),
    }
}
