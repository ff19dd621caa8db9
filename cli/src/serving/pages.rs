//! The HTTP listener for the dashboard, the board and the metrics.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use qfarm_client::{Error, KeyPair, Result};
use qfarm_coordinator::Coordinator;
use qfarm_engine::play::Style;
use qfarm_web::site::{Access, Opening, Role, Searches, Settings, Site};
use tls_listener::TlsListener;
use tls_listener::rustls::TlsAcceptor;
use tls_listener::rustls::rustls::ServerConfig;
use tls_listener::rustls::rustls::crypto::ring;
use tls_listener::rustls::rustls::pki_types::pem::PemObject;
use tls_listener::rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;

use super::listen::bind;
use super::telemetry::record;

/// How many searches the board runs at a time.
pub(crate) const SEATS: usize = 4;
/// For each search of a process that has other work.
const SMALL_TABLE: usize = 32 << 20;
const SHORT_SEARCH: Duration = Duration::from_secs(20);

pub(crate) const TOKEN_ADVICE: &str =
    "make one with `qfarm token admin.token`, and pass `--token-file admin.token`";

/// What is to be served, and to whom.
pub(crate) struct Offer {
    pub(crate) role: Role,
    /// Whether it is exposed follows from the address.
    pub(crate) access: Access,
    pub(crate) searches: Searches,
    pub(crate) opening: Option<Opening>,
    pub(crate) tls: Option<KeyPair>,
}

impl Offer {
    /// With searches that are small beside the process's own work.
    pub(crate) fn new(role: Role, access: Access) -> Offer {
        let mut style = Style::default();
        style.memory = SMALL_TABLE;
        let searches = Searches { seats: SEATS, style, time: SHORT_SEARCH };
        Offer { role, access, searches, opening: None, tls: None }
    }
}

/// A port with a site, which may come to show more than one coordinator in turn.
pub(crate) struct Pages {
    listener: std::net::TcpListener,
    /// With no slash at its end.
    pub(crate) url: String,
    pub(crate) site: Site,
    tls: Option<TlsAcceptor>,
}

impl Pages {
    pub(crate) fn open(address: SocketAddr, offer: Offer) -> Result<Pages> {
        let Offer { role, mut access, searches, opening, tls } = offer;
        access.is_exposed = !address.ip().to_canonical().is_loopback();
        if access.is_exposed && access.full.is_none() && access.view.is_none() {
            return Err(needs_token(address));
        }
        let tls = tls.as_ref().map(acceptor).transpose()?;
        let listener = bind(address)?.into_std().map_err(Error::failed)?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().map_err(Error::failed)?);
        let metrics = record(role.name())?;
        let site = Site::new(Settings { role, access, searches, metrics, opening });
        Ok(Pages { listener, url, site, tls })
    }

    /// Serves for as long as `coordinator` runs.
    pub(crate) fn show(&self, coordinator: &mut Coordinator) -> Result<()> {
        self.site.reach(coordinator.connect(), Some(coordinator.observe()));
        coordinator.listen(self.serve()?);
        Ok(())
    }

    /// Serves for as long as the future is polled.
    pub(crate) fn serve(&self) -> Result<impl Future<Output = std::io::Result<()>> + use<>> {
        let listener = self.listener.try_clone().and_then(TcpListener::from_std);
        let listener = listener.map_err(Error::failed)?;
        let site = self.site.router().into_make_service_with_connect_info::<SocketAddr>();
        let tls = self.tls.clone();
        // A search's reports are small, and each is wanted at once.
        Ok(async move {
            match tls {
                Some(tls) => {
                    let listener = TlsListener::new(tls, listener)
                        .tap_io(|stream| drop(stream.get_ref().0.set_nodelay(true)));
                    axum::serve(listener, site).await
                }
                None => {
                    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
                    axum::serve(listener, site).await
                }
            }
        })
    }
}

fn acceptor(identity: &KeyPair) -> Result<TlsAcceptor> {
    let [chain, key] = identity.pems()?;
    let configure = || -> Result<ServerConfig, Box<dyn std::error::Error>> {
        let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<_, _>>()?;
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes())?;
        #[allow(
            deprecated,
            reason = "gRPC uses ring too, and a second provider would lengthen the build"
        )]
        let builder = ServerConfig::builder_with_provider(ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions()?;
        Ok(builder.with_no_client_auth().with_single_cert(chain, key)?)
    };
    let config = configure().map_err(|why| Error::Usage(format!("cannot set up TLS: {why}")))?;
    Ok(Arc::new(config).into())
}

pub(crate) fn needs_token(address: SocketAddr) -> Error {
    Error::Usage(format!("{address} is not a loopback address, and needs a token: {TOKEN_ADVICE}"))
}
