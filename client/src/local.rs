//! A store on this machine. Whoever holds it runs its coordinator, and serves the owner's other
//! commands through a socket in it.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hyper_util::rt::TokioIo;
use qfarm_coordinator::{Coordinator, Mode, REFEREE, Settings};
use qfarm_kinds::SCHEMA;
use qfarm_proto::Connection;
use qfarm_store::{Store, StoreError, socket_path};
use tokio::net::{UnixListener, UnixStream};
use tonic::transport::Endpoint;

use crate::error::{Error, Result};
use crate::link::Link;
use crate::observer::Observer;
use crate::remote;

/// How long a holder may take to answer. It may be opening a large store, or just ending.
const HOLDER_PATIENCE: Duration = Duration::from_secs(30);
/// After this long, the wait for a holder is remarked on.
const HOLDER_SILENCE: Duration = Duration::from_secs(2);

/// `QFARM_STORE`, or else `qfarm` in the user's data directory, if a home directory is known.
pub fn default_store() -> Option<PathBuf> {
    let from_environment = std::env::var_os("QFARM_STORE").filter(|path| !path.is_empty());
    from_environment.map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("qfarm")))
}

/// The coordinator's own worker. It only ever votes on a mismatch.
pub fn referee() -> qfarm_worker::Settings {
    qfarm_worker::Settings::new(REFEREE.into(), 1, 256 << 20)
}

/// Holds the store at `path`, or connects to the process that does.
pub(crate) async fn link(
    path: Option<&Path>,
    memory: usize,
    blobs: Option<String>,
    observer: &dyn Observer,
) -> Result<Link> {
    let hold = |store| {
        let mut settings = Settings::new(Mode::Local);
        settings.split_memory = memory / 8 + (32 << 20);
        settings.blobs.clone_from(&blobs);
        let mut coordinator = Coordinator::start(store, settings).map_err(Error::failed)?;
        if let Some(path) = path {
            serve_owner(&mut coordinator, path, observer);
        }
        Ok(Link::new(coordinator.connect(), Some(coordinator)))
    };
    let Some(path) = path else { return hold(Store::in_memory(&SCHEMA)) };
    let started = Instant::now();
    let mut has_told = false;
    loop {
        // On another thread, so that the caller can be interrupted.
        let folder = path.to_owned();
        let opening =
            tokio::task::spawn_blocking(move || Store::open(&folder, memory / 16, &SCHEMA));
        let held = match opening.await.map_err(Error::failed)? {
            Ok(store) => return hold(store),
            Err(held @ StoreError::Held { .. }) => held,
            Err(error) => return Err(Error::failed(error)),
        };
        match connect_to_holder(path).await {
            Ok(connection) => return Ok(Link::new(connection, None)),
            Err(_) if started.elapsed() > HOLDER_PATIENCE => {
                return Err(Error::Failed(format!(
                    "{held}, which does not answer: it may be on another machine, or another user's"
                )));
            }
            Err(_) if started.elapsed() >= HOLDER_SILENCE && !has_told => {
                has_told = true;
                observer.notice(&format!("{held}; waiting for it to answer"));
            }
            Err(_) => {}
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Lets the owner's other commands reach `coordinator`, which holds the store at `path`.
pub fn serve_owner(coordinator: &mut Coordinator, path: &Path, observer: &dyn Observer) {
    let listener = Socket::of(path).and_then(|socket| {
        // Any that is there was left by a holder that has ended.
        let _ = std::fs::remove_file(&socket.address);
        UnixListener::bind(&socket.address)
    });
    match listener {
        Ok(listener) => coordinator.serve_owner(listener),
        Err(error) => observer
            .notice(&format!("other commands cannot use the store while this one runs: {error}")),
    }
}

async fn connect_to_holder(path: &Path) -> Result<Connection, tower::BoxError> {
    let path = path.to_owned();
    let connector = tower::service_fn(move |_| {
        let socket = Socket::of(&path);
        async {
            let socket = socket?;
            UnixStream::connect(&socket.address).await.map(TokioIo::new)
        }
    });
    let endpoint = remote::watchful(Endpoint::from_static("http://store"));
    Ok(Connection::new(endpoint.connect_with_connector(connector).await?))
}

/// The address of a store's socket, good for as long as this lives.
struct Socket {
    address: PathBuf,
    _folder: Option<File>,
}

impl Socket {
    fn of(store: &Path) -> std::io::Result<Socket> {
        let address = socket_path(store);
        // An address holds about 100 bytes. Linux can name an open folder in fewer.
        match (address.parent(), address.file_name()) {
            (Some(folder), Some(name)) if address.as_os_str().len() > 100 => {
                let folder = File::open(folder)?;
                let address =
                    Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
                Ok(Socket { address, _folder: Some(folder) })
            }
            _ => Ok(Socket { address, _folder: None }),
        }
    }
}
