//! Who may look, who may start work, and what a browser may do with what it is shown.

use std::net::IpAddr;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use qfarm_coordinator::Token;

use super::Refusal;

const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Who may use a site.
#[derive(Clone, Default)]
pub struct Access {
    /// The listener is beyond loopback, so even looking takes a token.
    pub is_exposed: bool,
    /// Allows everything. If there is one, work takes it, on loopback too.
    pub full: Option<Token>,
    /// Allows only looking.
    pub view: Option<Token>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rights {
    Look,
    /// Also to start searches and jobs, and to stop jobs.
    Work,
}

impl Access {
    fn rights(&self, shown: Option<&[u8]>) -> Option<Rights> {
        let is_shown = |token: &Option<Token>| {
            token.as_ref().zip(shown).is_some_and(|(token, shown)| token.matches(shown))
        };
        if is_shown(&self.full) || !self.is_exposed && self.full.is_none() {
            Some(Rights::Work)
        } else {
            (is_shown(&self.view) || !self.is_exposed).then_some(Rights::Look)
        }
    }
}

pub(super) async fn admit(
    State(access): State<Access>,
    mut request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    if !access.is_exposed && !names_this_machine(headers) {
        return Refusal::forbidden("without a token, the host must be localhost or an address")
            .into_response();
    }
    if request.method() == Method::POST && is_from_another_site(headers) {
        return Refusal::forbidden("another site's page may ask nothing here").into_response();
    }
    let Some(rights) = access.rights(token_shown(headers).as_deref()) else {
        let challenge =
            [(header::WWW_AUTHENTICATE, r#"Basic realm="qfarm: the token is the password""#)];
        let advice = "this needs the view token or the full one, as a bearer token or a password\n";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    };
    request.extensions_mut().insert(rights);
    let caution = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (caution, next.run(request).await).into_response()
}

/// Stands after [`admit`], before the routes that start or stop work.
pub(super) async fn need_work(
    Extension(rights): Extension<Rights>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if rights != Rights::Work {
        return Err(Refusal::forbidden("this needs the full token"));
    }
    // No form can send this, and no other site's script may.
    let media_type = request.headers().get(header::CONTENT_TYPE);
    if !media_type.is_some_and(|given| given.as_bytes().starts_with(b"application/json")) {
        return Err(Refusal::forbidden("this needs the header Content-Type: application/json"));
    }
    Ok(next.run(request).await)
}

/// A browser adds the password that it has been given to any page's requests, but says whose they are.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").map(|(_, host)| host) != text("host"),
        (None, None) => false,
    }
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
