//! Who may look, and what a browser may do with what it is shown.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use qfarm_coordinator::Token;

const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// With no `tokens` the listener is on loopback.
pub(super) async fn admit(
    State(tokens): State<Arc<[Token]>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    if tokens.is_empty() && !names_this_machine(headers) {
        return (
            StatusCode::FORBIDDEN,
            "without a token, the host must be localhost or an address\n",
        )
            .into_response();
    }
    let is_known = |shown: Vec<u8>| tokens.iter().any(|token| token.matches(&shown));
    if !tokens.is_empty() && !token_shown(headers).is_some_and(is_known) {
        let challenge =
            [(header::WWW_AUTHENTICATE, r#"Basic realm="qfarm: the token is the password""#)];
        let advice = "this needs the view token or the full one, as a bearer token or a password\n";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    }
    let caution = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (caution, next.run(request).await).into_response()
}

/// Another site could point its own name at loopback, and have a browser read the farm for it.
fn names_this_machine(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST) else { return true };
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
    })
}

fn token_shown(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, text) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(text.into());
    }
    let pair =
        BASE64_STANDARD.decode(text).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    Some(pair.splitn(2, |&byte| byte == b':').nth(1)?.into())
}
