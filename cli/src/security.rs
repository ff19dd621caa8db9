//! Tokens and certificates, from files and the environment. No flag takes a secret itself, since
//! other users can read a command line.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use qfarm_coordinator::Token;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

use crate::error::{Error, Result};

pub(crate) const TOKEN: &str = "QFARM_TOKEN";
pub(crate) const VIEW_TOKEN: &str = "QFARM_VIEW_TOKEN";
pub(crate) const WORKER_TOKEN: &str = "QFARM_WORKER_TOKEN";

/// How a client or a worker gets in.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Access to a coordinator")]
pub(crate) struct Credentials {
    /// A file that holds the token [default: the value of QFARM_TOKEN]
    #[arg(long, value_name = "FILE", env = "QFARM_TOKEN_FILE", global = true)]
    pub(crate) token_file: Option<PathBuf>,
    /// Trust this PEM certificate authority for https, instead of the system's
    #[arg(long, value_name = "FILE", env = "QFARM_TLS_CA", global = true)]
    tls_ca: Option<PathBuf>,
    /// Show this PEM client certificate
    #[arg(long, value_name = "FILE", requires = "tls_key", global = true)]
    tls_cert: Option<PathBuf>,
    /// The client certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert", global = true)]
    tls_key: Option<PathBuf>,
}

impl Credentials {
    pub(crate) fn wants_tls(&self) -> bool {
        self.tls_ca.is_some() || self.tls_cert.is_some()
    }

    pub(crate) fn tls(&self) -> Result<ClientTlsConfig> {
        let config = match &self.tls_ca {
            Some(path) => ClientTlsConfig::new().ca_certificate(certificate(path)?),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        Ok(match (&self.tls_cert, &self.tls_key) {
            (Some(cert), Some(key)) => config.identity(identity(cert, key)?),
            _ => config,
        })
    }
}

/// How a coordinator encrypts.
#[derive(Args)]
pub(crate) struct ServerTls {
    /// Serve gRPC over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Admit only clients with a certificate from this PEM authority
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
}

impl ServerTls {
    pub(crate) fn config(&self) -> Result<Option<ServerTlsConfig>> {
        let (Some(cert), Some(key)) = (&self.tls_cert, &self.tls_key) else { return Ok(None) };
        let config = ServerTlsConfig::new().identity(identity(cert, key)?);
        Ok(Some(match &self.tls_client_ca {
            Some(path) => config.client_ca_root(certificate(path)?),
            None => config,
        }))
    }
}

/// The token in `file`, or else in the first of `variables` that is set.
pub(crate) fn token(file: Option<&Path>, variables: &[&str]) -> Result<Option<Token>> {
    let set = |name: &&str| {
        let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
        Some((name.to_string(), value.to_string_lossy().into_owned()))
    };
    let source = match file {
        Some(path) => Some((path.display().to_string(), read_text(path)?)),
        None => variables.iter().find_map(set),
    };
    let check = |(place, text): (String, String)| {
        Token::new(&text).map_err(|why| Error::Usage(format!("{place}: {why}")))
    };
    source.map(check).transpose()
}

fn certificate(path: &Path) -> Result<Certificate> {
    read_pem(path, "CERTIFICATE").map(Certificate::from_pem)
}

fn identity(cert: &Path, key: &Path) -> Result<Identity> {
    Ok(Identity::from_pem(read_pem(cert, "CERTIFICATE")?, read_pem(key, "PRIVATE KEY")?))
}

fn read_pem(path: &Path, kind: &str) -> Result<String> {
    let text = read_text(path)?;
    if text.contains(&format!("{kind}-----")) {
        Ok(text)
    } else {
        Err(Error::Usage(format!("{} holds no PEM {}", path.display(), kind.to_lowercase())))
    }
}

/// A small text file, however an editor saved it.
fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file.take(4 << 20)).read_to_string(&mut text)
    });
    read.map_err(|why| Error::Usage(format!("cannot read {}: {why}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
