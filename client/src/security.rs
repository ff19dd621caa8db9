//! Tokens and certificates, from files and the environment.

use std::io::Read;
use std::path::{Path, PathBuf};

use qfarm_coordinator::Token;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

use crate::error::{Error, Result};

/// The variable with the token that allows everything.
pub const TOKEN: &str = "QFARM_TOKEN";
/// The variable with the token that allows only looking.
pub const VIEW_TOKEN: &str = "QFARM_VIEW_TOKEN";
/// The variable with the token that allows only computing.
pub const WORKER_TOKEN: &str = "QFARM_WORKER_TOKEN";

/// No token or certificate chain is longer.
const MAX_BYTES: u64 = 4 << 20;

/// The PEM files by which one end of a connection proves who it is.
#[derive(Clone)]
pub struct KeyPair {
    /// Its certificate chain.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

impl KeyPair {
    /// The texts of its chain and of its key.
    pub fn pems(&self) -> Result<[String; 2]> {
        Ok([read_pem(&self.certificate, "CERTIFICATE")?, read_pem(&self.key, "PRIVATE KEY")?])
    }

    fn read(&self) -> Result<Identity> {
        self.pems().map(|[certificate, key]| Identity::from_pem(certificate, key))
    }
}

/// How a client or a worker gets in.
#[derive(Clone, Default)]
pub struct Credentials {
    /// It goes before the file.
    pub token: Option<Token>,
    /// With neither, the token comes from the environment.
    pub token_file: Option<PathBuf>,
    /// A PEM certificate authority to trust in place of the system's.
    pub authority: Option<PathBuf>,
    /// A client certificate to show.
    pub identity: Option<KeyPair>,
}

impl Credentials {
    pub(crate) fn wants_tls(&self) -> bool {
        self.authority.is_some() || self.identity.is_some()
    }

    pub(crate) fn tls(&self) -> Result<ClientTlsConfig> {
        let config = match &self.authority {
            Some(path) => ClientTlsConfig::new().ca_certificate(certificate(path)?),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        Ok(match &self.identity {
            Some(identity) => config.identity(identity.read()?),
            None => config,
        })
    }
}

/// How a coordinator encrypts. With a `client_authority`, it admits only clients that it has signed for.
pub fn server_tls(identity: &KeyPair, client_authority: Option<&Path>) -> Result<ServerTlsConfig> {
    let config = ServerTlsConfig::new().identity(identity.read()?);
    Ok(match client_authority {
        Some(path) => config.client_ca_root(certificate(path)?),
        None => config,
    })
}

/// The token in `file`, or else in the first of `variables` that is set.
pub fn token(file: Option<&Path>, variables: &[&str]) -> Result<Option<Token>> {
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
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
    read.map_err(|why| Error::Usage(format!("cannot read {}: {why}", path.display())))?;
    Ok(qfarm_text::decode(&bytes))
}
