//! Playing an engine that serves the arena's protocol over HTTP.

use std::time::Duration;

use qfarm_client::with_causes;
use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault, Opinion, Turn};
use qfarm_engine::search::{History, Score};
use qfarm_proto::pb;
use qfarm_rules::{Move, Notation, Position};
use qfarm_text::Spelling;
use qfarm_text::arena::{Clocks, Reply, Request};
use qfarm_text::figures::duration;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Url};
use tokio::runtime::Runtime;

use super::dialogue::{POLL, Wait};
use super::protocols::SETUP;

const MOST_REPLY_BYTES: usize = 64 << 10;

/// One side of one game.
pub(super) struct ArenaEngine {
    url: Url,
    settings: pb::Contestant,
    client: Client,
    runtime: Runtime,
    moves: Vec<Move>,
}

pub(super) fn url_of(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or("its address is a URL, like http://127.0.0.1:7420")
}

impl ArenaEngine {
    pub(super) fn new(url: &str, settings: pb::Contestant) -> Result<ArenaEngine, String> {
        let url = url_of(url)?;
        qfarm_blobs::choose_ciphers();
        // The moves go to the address that was typed, and to no other.
        let mut client = Client::builder().no_proxy().redirect(Policy::none());
        if url.scheme() == "http" {
            // Reading the system's certificates for each game would take longer than many a move.
            client = client.tls_certs_only([]);
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        Ok(ArenaEngine {
            client: client.build().map_err(|why| with_causes(&why))?,
            runtime: runtime.map_err(|why| why.to_string())?,
            url,
            settings,
            moves: Vec::new(),
        })
    }

    pub(super) fn check_health(&self) -> Result<(), Fault> {
        let wait = Wait { patience: SETUP, control: &Control::new() };
        self.send(self.client.get(self.url.clone()), wait).map(drop)
    }

    /// The body of the reply.
    fn send(&self, request: RequestBuilder, wait: Wait<'_>) -> Result<Vec<u8>, Fault> {
        let exchange = async {
            let mut response =
                request.send().await.map_err(|why| with_causes(&why.without_url()))?;
            if !response.status().is_success() {
                return Err(format!("it answered with the status {}", response.status()));
            }
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(|why| with_causes(&why))? {
                body.extend(chunk);
                if body.len() > MOST_REPLY_BYTES {
                    return Err("its reply has over 64 KiB".into());
                }
            }
            Ok(body)
        };
        // Counting the waits leaves out any time that this process is suspended.
        let patience = async {
            let mut left = wait.patience;
            while !left.is_zero() && wait.control.proceed() {
                tokio::time::sleep(left.min(POLL)).await;
                left = left.saturating_sub(POLL);
            }
            format!("it did not answer within {}", duration(wait.patience))
        };
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                body = exchange => body.map_err(Fault::Crash),
                why = patience => Err(Fault::Timeout(why)),
            }
        })
    }
}

impl Contestant for ArenaEngine {
    fn prepare(&mut self, _: &Position, moves: &[Move], _: &Control) -> Result<(), Fault> {
        self.moves = moves.to_vec();
        Ok(())
    }

    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        Ok(self.reply(Turn::new(history), control)?.0)
    }

    fn reply(&mut self, turn: Turn<'_>, control: &Control) -> Result<(Move, Opinion), Fault> {
        let mut position = *turn.history.position();
        let ms = |time: Duration| time.as_millis() as f64;
        let clocks = turn.clock().map(|own| Clocks {
            my_ms: ms(own.left),
            opp_ms: ms(turn.clocks[position.turn().opponent()].unwrap_or(own).left),
            inc_ms: ms(own.increment),
        });
        let request = Request {
            moves: self.moves.iter().map(Move::to_string).collect(),
            budget_ms: Some(
                turn.clock().map_or(self.settings.time_ms as f64, |own| ms(own.share(&position))),
            ),
            clock: Some(clocks.unwrap_or_default()),
        };
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(request.to_json());
        let body = self.send(request, Wait::for_move(&self.settings, turn, control))?;
        let Reply { mv, chance, .. } = Reply::parse(&body).map_err(Fault::Crash)?;
        let mv = Spelling::new(Notation::Modern, &position)
            .play(&mut position, &mv)
            .map_err(Fault::Illegal)?;
        let mut opinion = Opinion::default();
        opinion.score = chance.map(Score::of_chance);
        Ok((mv, opinion))
    }
}
