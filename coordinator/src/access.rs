//! Who may call what.

use std::fmt;
use std::sync::Arc;

use qfarm_proto::Invalid;
use subtle::ConstantTimeEq;
use tonic::service::Interceptor;
use tonic::{Request, Status};

/// A secret that admits its bearer. It never prints.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// Takes 16 to 1,024 visible ASCII characters, and ignores white space around them.
    pub fn new(text: &str) -> Result<Token, Invalid> {
        let text = text.trim();
        if (16..=1024).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok(Token(text.into()))
        } else {
            Err(Invalid::because(
                "a token is 16 to 1024 ASCII characters without spaces; `qfarm token` makes one",
            ))
        }
    }

    /// The secret itself, to send it.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// In a time that does not depend on how much of `shown` is right.
    pub fn matches(&self, shown: &[u8]) -> bool {
        self.0.as_bytes().ct_eq(shown).into()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(hidden)")
    }
}

/// The tokens that a listener accepts.
#[derive(Clone, Debug)]
pub struct Tokens {
    /// Allows everything.
    pub full: Token,
    /// Allows only computing units.
    pub worker: Option<Token>,
}

/// Stands before one service.
#[derive(Clone)]
pub(crate) struct Gate {
    /// With none, everybody is let in.
    pub(crate) tokens: Option<Tokens>,
    pub(crate) admits_workers: bool,
}

impl Interceptor for Gate {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let Some(tokens) = &self.tokens else { return Ok(request) };
        let header = request.metadata().get("authorization");
        let Some(shown) = header.and_then(|value| value.as_bytes().strip_prefix(b"Bearer ")) else {
            return Err(Status::unauthenticated(
                "the coordinator needs a token: pass --token-file, or set QFARM_TOKEN",
            ));
        };
        let is_worker = tokens.worker.as_ref().is_some_and(|token| token.matches(shown));
        match (tokens.full.matches(shown), is_worker) {
            (true, _) => Ok(request),
            (false, true) if self.admits_workers => Ok(request),
            (false, true) => {
                Err(Status::permission_denied("a worker's token allows only computing"))
            }
            (false, false) => {
                Err(Status::unauthenticated("the coordinator does not know this token"))
            }
        }
    }
}
