//! Tokens and certificates. No flag takes a secret itself, since other users can read a command line.

use std::path::PathBuf;

use clap::Args;
use qfarm_client::{Credentials, KeyPair, Result, server_tls};
use tonic::transport::ServerTlsConfig;

/// How a client or a worker gets in.
#[derive(Args)]
#[command(next_help_heading = "Access to a coordinator")]
pub(crate) struct AccessOptions {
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

impl AccessOptions {
    pub(crate) fn credentials(&self) -> Credentials {
        Credentials {
            token: None,
            token_file: self.token_file.clone(),
            authority: self.tls_ca.clone(),
            identity: key_pair(&self.tls_cert, &self.tls_key),
        }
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
    /// Serve the dashboard, the board and /metrics over TLS too, to clients with no certificate
    #[arg(long, requires = "tls_cert")]
    http_tls: bool,
}

impl ServerTls {
    pub(crate) fn for_pages(&self) -> Option<KeyPair> {
        key_pair(&self.tls_cert, &self.tls_key).filter(|_| self.http_tls)
    }

    pub(crate) fn config(&self) -> Result<Option<ServerTlsConfig>> {
        let identity = key_pair(&self.tls_cert, &self.tls_key);
        identity.map(|identity| server_tls(&identity, self.tls_client_ca.as_deref())).transpose()
    }
}

fn key_pair(certificate: &Option<PathBuf>, key: &Option<PathBuf>) -> Option<KeyPair> {
    debug_assert_eq!(certificate.is_some(), key.is_some(), "each option requires the other");
    Some(KeyPair { certificate: certificate.clone()?, key: key.clone()? })
}
