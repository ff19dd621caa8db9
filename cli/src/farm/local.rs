//! A store on this machine. Whoever holds it runs its coordinator, and serves the owner's other
//! commands through a socket in it.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use hyper_util::rt::TokioIo;
use qfarm_coordinator::{Coordinator, Mode, REFEREE, Settings};
use qfarm_proto::Connection;
use qfarm_store::{Store, StoreError, socket_path};
use tokio::net::{UnixListener, UnixStream};
use tonic::transport::Endpoint;

use super::{Link, remote};
use crate::error::{Error, Result};
use crate::output::note;

/// How long a holder may take to answer. It may be opening a large store, or just ending.
const HOLDER_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub(crate) struct StoreOptions {
    /// Where answers are kept [default: QFARM_STORE, or qfarm in the user's data directory]
    #[arg(long, value_name = "DIR", global = true)]
    store: Option<PathBuf>,
    /// Keep nothing, and reuse nothing
    #[arg(long, global = true)]
    no_store: bool,
}

impl StoreOptions {
    pub(super) fn is_given(&self) -> bool {
        self.store.is_some() || self.no_store
    }

    /// The store's folder, or `None` for no store.
    pub(crate) fn path(&self) -> Result<Option<PathBuf>> {
        let from_environment = std::env::var_os("QFARM_STORE").filter(|path| !path.is_empty());
        match self.store.clone().or(from_environment.map(PathBuf::from)) {
            _ if self.no_store => Ok(None),
            Some(path) => Ok(Some(path)),
            None => match dirs::data_dir() {
                Some(data) => Ok(Some(data.join("qfarm"))),
                None => Err(Error::usage("no home directory is known: pass --store or --no-store")),
            },
        }
    }
}

/// The coordinator's own worker. It only ever votes on a mismatch.
pub(crate) fn referee() -> qfarm_worker::Settings {
    qfarm_worker::Settings::new(REFEREE.into(), 1, 256 << 20)
}

/// Holds the store at `path`, or connects to the process that does.
pub(super) async fn link(path: Option<&Path>, memory: usize) -> Result<Link> {
    let hold = |store| {
        let mut settings = Settings::new(Mode::Local);
        settings.split_memory = memory / 8 + (32 << 20);
        let mut coordinator = Coordinator::start(store, settings).map_err(Error::failed)?;
        path.into_iter().for_each(|path| serve_owner(&mut coordinator, path));
        Ok(Link::new(coordinator.connect(), Some(coordinator)))
    };
    let Some(path) = path else { return hold(Store::in_memory()) };
    let (started, mut told) = (Instant::now(), false);
    loop {
        let held = match Store::open(path, memory / 16) {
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
            Err(_) if started.elapsed().as_secs() >= 2 && !std::mem::replace(&mut told, true) => {
                note!("{held}; waiting for it to answer");
            }
            Err(_) => {}
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Lets the owner's other commands reach `coordinator`, which holds the store at `path`.
pub(crate) fn serve_owner(coordinator: &mut Coordinator, path: &Path) {
    let listener = Socket::of(path).and_then(|socket| {
        // Any that is there was left by a holder that has ended.
        let _ = std::fs::remove_file(&socket.address);
        UnixListener::bind(&socket.address)
    });
    match listener {
        Ok(listener) => coordinator.serve_owner(listener),
        Err(error) => note!("other commands cannot use the store while this one runs: {error}"),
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
