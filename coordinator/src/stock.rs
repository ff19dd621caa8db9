//! A store's blobs: where they are, which are there, and whether what a worker says of one is true.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qfarm_blobs::{BlobError, BlobName, Blobs};
use qfarm_proto::Sum;
use qfarm_proto::pb::task_result::Result as Reported;
use qfarm_proto::pb::{Answer, BlobTrouble, TaskResult, Written};
use qfarm_store::{Lessons, Store, StoreError, blobs_folder};

use crate::error::Fatal;
use crate::telemetry::{self, Event};

/// Holds the location of the blobs, if that is not the store's own folder.
const LOCATION_FILE: &str = "qfarm-blobs";
/// No more than this is written to see whether a worker's write had to fail.
const LARGEST_TRIAL: u64 = 64 << 20;

/// Clones are the same stock. All but [`has`](Stock::has) and [`forget`](Stock::forget) may take long.
#[derive(Clone)]
pub(crate) struct Stock {
    pub(crate) blobs: Blobs,
    /// Workers reach the blobs themselves.
    pub(crate) is_shared: bool,
    /// Those that a listing or an answer has shown to be there.
    present: Arc<Mutex<HashSet<BlobName>>>,
    _temporary: Option<Arc<Temporary>>,
}

/// The folder of a store that keeps nothing.
struct Temporary(PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// The blob that an answer says it has written.
pub(crate) fn blob_of(answer: &Answer) -> Option<BlobName> {
    BlobName::from_bytes(&answer.arm::<Written>()?.blob).ok()
}

/// Whether there is anything in `result` to [examine](Stock::examine).
pub(crate) fn concerns_blobs(result: &TaskResult) -> bool {
    result.trouble.is_some()
        || matches!(&result.result, Some(Reported::Answer(answer)) if blob_of(answer).is_some())
}

fn remembered(store: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(store.join(LOCATION_FILE)) {
        Ok(location) => Ok(Some(location.trim().to_owned()).filter(|text| !text.is_empty())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// A store has a folder of its own under the `given` place, so that no prune takes another's blobs. To name
/// such a folder is to take it over.
fn own_location(given: &str, remembered: Option<&str>, store: u32) -> String {
    let is_a_stores = |location: &str| {
        let number = location.rsplit_once("/qfarm-").map_or("", |(_, number)| number);
        number.len() == 8 && number.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    let is_under_given = |own: &&str| own.rsplit_once('/').is_some_and(|(root, _)| root == given);
    match remembered.filter(is_under_given) {
        _ if is_a_stores(given) => given.to_owned(),
        Some(own) => own.to_owned(),
        None => format!("{given}/qfarm-{store:08x}"),
    }
}

/// Puts `bytes` in the place of a file, or leaves it as it was.
pub(crate) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = fs::File::create(&draft)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    fs::rename(draft, path)
}

impl Stock {
    pub(crate) fn new(blobs: Blobs) -> Stock {
        Stock { blobs, is_shared: false, present: Arc::default(), _temporary: None }
    }

    /// At the `given` location, which the store then remembers; or else where it has had them so far.
    pub(crate) fn open(store: &Store, given: Option<&str>) -> Result<Stock, Fatal> {
        let reader = store.reader();
        let folder = reader.path();
        let unusable =
            |cause| StoreError::Io { path: folder.unwrap_or(Path::new("")).into(), cause };
        let mut location = folder.map(remembered).transpose().map_err(unusable)?.flatten();
        if let Some(given) = given {
            let own = own_location(given, location.as_deref(), store.syllabus()?.store);
            Blobs::at(&own).try_to_write(1)?;
            if let Some(folder) = folder.filter(|_| location.as_ref() != Some(&own)) {
                let line = format!("{own}\n");
                replace_file(&folder.join(LOCATION_FILE), line.as_bytes()).map_err(unusable)?;
            }
            location = Some(own);
        }
        Ok(match (location, folder) {
            (Some(location), _) => Stock { is_shared: true, ..Stock::new(Blobs::at(&location)) },
            (None, Some(folder)) => Stock::new(Blobs::in_folder(&blobs_folder(folder))),
            (None, None) => Stock::temporary(),
        })
    }

    /// Unlike `/tmp`, `/var/tmp` is on a disk.
    fn temporary() -> Stock {
        let root = std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
        let name = format!("qfarm-blobs-{:032x}", fastrand::u128(..));
        let folder = PathBuf::from(root.unwrap_or("/var/tmp".into())).join(name);
        let stock = Stock::new(Blobs::in_folder(&folder));
        Stock { _temporary: Some(Arc::new(Temporary(folder))), ..stock }
    }

    fn present(&self) -> MutexGuard<'_, HashSet<BlobName>> {
        self.present.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn has(&self, name: BlobName) -> bool {
        self.present().contains(&name)
    }

    /// Says whether it was thought to be there.
    pub(crate) fn forget(&self, name: BlobName) -> bool {
        self.present().remove(&name)
    }

    /// Finds out which are there. One that is written meanwhile stays known.
    pub(crate) fn take_stock(&self) -> Result<(), BlobError> {
        let before = self.present().clone();
        let listed: HashSet<BlobName> = self.blobs.list()?.iter().map(|blob| blob.name).collect();
        let mut present = self.present();
        present.retain(|name| !before.contains(name));
        present.extend(listed);
        Ok(())
    }

    pub(crate) fn remove(&self, names: Vec<BlobName>) -> Result<(), BlobError> {
        for &name in &names {
            self.forget(name);
        }
        self.blobs.remove(names)
    }

    /// Whether a blob is missing or damaged. What is left of it is then removed.
    pub(crate) fn is_lost(&self, name: BlobName) -> Result<bool, BlobError> {
        if self.blobs.is_intact(name)? {
            return Ok(false);
        }
        telemetry::count(Event::BlobLost);
        self.remove(vec![name]).map(|()| true)
    }

    /// Leaves in `result` only what is true. An answer whose blob is not there becomes a failure.
    pub(crate) fn examine(&self, result: &mut TaskResult) -> Result<(), BlobError> {
        if let Some(Reported::Answer(answer)) = &result.result
            && let Some((name, written)) = blob_of(answer).zip(answer.arm::<Written>())
        {
            result.trouble = None;
            if self.blobs.size_of(name)? == Some(written.bytes) {
                self.present().insert(name);
                telemetry::count_written(written.bytes);
            } else {
                let location = self.blobs.location().unwrap_or_default();
                let why = format!("its blob is not in {location}, which every worker must share");
                result.result = Some(Reported::Failure(why));
            }
        }
        let Some(trouble) = result.trouble.take() else { return Ok(()) };
        let is_lost = match BlobName::from_bytes(&trouble.unread) {
            Ok(name) => self.is_lost(name),
            Err(_) => self
                .blobs
                .try_to_write(trouble.unwritten_bytes.min(LARGEST_TRIAL) as usize)
                .map(|()| false),
        };
        match is_lost {
            Ok(is_lost) => result.trouble = is_lost.then_some(trouble),
            Err(unusable) => {
                result.result = Some(Reported::Failure(unusable.to_string()));
                result.trouble = Some(BlobTrouble::default());
            }
        }
        Ok(())
    }
}
