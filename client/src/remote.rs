//! A coordinator that is reached over a network.

use std::time::Duration;

use qfarm_proto::Connection;
use tonic::transport::{Endpoint, Uri};

use crate::error::{Error, Result, with_causes};
use crate::security::{Credentials, token};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Without these, a frozen or cut-off peer would be waited for for ever.
pub(crate) fn watchful(endpoint: Endpoint) -> Endpoint {
    endpoint
        .connect_timeout(TIMEOUT)
        .http2_keep_alive_interval(TIMEOUT)
        .keep_alive_timeout(TIMEOUT)
        .keep_alive_while_idle(true)
}

/// A connection that is made, and made again, as calls need it. The token comes from the credentials,
/// or from the first of `token_variables` that is set.
pub fn connect(
    url: &str,
    credentials: &Credentials,
    token_variables: &[&str],
) -> Result<Connection> {
    let refuse = |why: &str| Error::Usage(format!("--coordinator {url}: {why}"));
    let default_scheme = if credentials.wants_tls() { "https" } else { "http" };
    let (scheme, rest) = url.trim().split_once("://").unwrap_or((default_scheme, url.trim()));
    let endpoint = Endpoint::from_shared(format!("{scheme}://{rest}"))
        .ok()
        .filter(|endpoint| is_plain_address(endpoint.uri()))
        .ok_or_else(|| refuse("an address is like http://127.0.0.1:7410"))?;
    let endpoint = endpoint.max_frame_size(qfarm_proto::FRAME_BYTES);
    let endpoint = match scheme {
        "https" => {
            let tls = credentials.tls()?.timeout(TIMEOUT);
            endpoint.tls_config(tls).map_err(|error| refuse(&with_causes(&error)))?
        }
        "http" if credentials.wants_tls() => return Err(refuse("TLS needs an https:// address")),
        "http" => endpoint,
        _ => return Err(refuse("an address starts with http:// or https://")),
    };
    let connection = Connection::new(watchful(endpoint).connect_lazy());
    let token = match &credentials.token {
        Some(token) => Some(token.clone()),
        None => token(credentials.token_file.as_deref(), token_variables)?,
    };
    match token {
        Some(token) => connection.with_token(token.reveal()).map_err(Error::usage),
        None => Ok(connection),
    }
}

/// A host and perhaps a port. A port out of range would otherwise be dropped without a word.
fn is_plain_address(uri: &Uri) -> bool {
    let (Some(authority), Some(host)) = (uri.authority(), uri.host()) else { return false };
    let port = uri.port().map_or(String::new(), |port| format!(":{port}"));
    !host.is_empty() && *authority == format!("{host}{port}") && uri.path() == "/"
}
