//! `engine --protocol arena`: a move for each `POST`, in games that may interleave.

mod seats;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use qfarm_client::{Error, Result};
use qfarm_engine::play::{Clock, Limits};
use qfarm_engine::search::History;
use qfarm_proto::printable;
use qfarm_rules::{Move, Position};
use qfarm_text::arena::{Clocks, Reply, Request};
use tokio::sync::{Semaphore, oneshot};

use self::seats::{MOST_SEATS, Seats};
use super::settings::Settings;
use crate::serving::listen::bind;
use crate::terminal::output::print;
use crate::terminal::signals::Signals;

const MOST_REQUEST_BYTES: usize = 256 << 10;
/// For a request that names no time.
const USUAL_BUDGET: Duration = Duration::from_secs(1);
/// The arena gives a request up after two minutes, whatever the clock has.
const LONGEST_MOVE: Duration = Duration::from_secs(60);

pub(super) struct Options {
    pub(super) address: SocketAddr,
    /// What a request and its reply lose on their way.
    pub(super) lag: Duration,
    pub(super) ponders: bool,
}

struct Server {
    settings: Settings,
    options: Options,
    start: Position,
    seats: Seats,
    /// Further requests wait, on their clocks.
    thinking: Arc<Semaphore>,
}

pub(super) async fn run(settings: Settings, options: Options) -> Result<()> {
    let start = Position::start(settings.board, settings.walls).map_err(Error::usage)?;
    let mut signals = Signals::catch()?;
    let listener = bind(options.address)?;
    print(format_args!("http://{}/", listener.local_addr().map_err(Error::failed)?))?;
    let seats = Seats::new(settings.style());
    let server =
        Server { settings, options, start, seats, thinking: Semaphore::new(MOST_SEATS).into() };
    let health = get(async || json(r#"{"ok":true}"#.into()));
    let router = Router::new()
        .fallback(health.post(answer))
        .layer(DefaultBodyLimit::max(MOST_REQUEST_BYTES));
    tokio::select! {
        served = axum::serve(listener, router.with_state(Arc::new(server))) => served.map_err(Error::failed),
        _ = signals.next() => Ok(()),
    }
}

fn json(body: String) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], body)
}

/// A refusal too has the status 200, as the protocol wants.
async fn answer(State(server): State<Arc<Server>>, body: Bytes) -> impl IntoResponse {
    let arrived = Instant::now();
    let permit = server.thinking.clone().acquire_owned().await;
    let (sender, reply) = oneshot::channel();
    // On a thread that does not hold up the end of the program.
    std::thread::spawn(move || {
        let _ = sender.send(server.play(&body, arrived).map_err(|why| printable(&why)));
        drop(permit);
    });
    json(Reply::to_json(reply.await.unwrap_or_else(|_| Err("the search has failed".into()))))
}

fn time_of(ms: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(ms / 1000.0).ok().filter(|time| !time.is_zero())
}

impl Server {
    fn play(&self, body: &[u8], arrived: Instant) -> Result<Reply, String> {
        let request = Request::parse(body)?;
        let mut moves =
            { self.start }.play_line(&request.moves.join(" ")).map_err(|why| why.to_string())?;
        let history = History::of_game(self.start, &moves).map_err(|why| why.to_string())?;

        let mut seat = self.seats.take(&moves);
        let limits = self.limits(&request, history.position(), arrived.elapsed());
        let decision = self.settings.decide(&history, limits, &mut seat.thinker);
        moves.extend(decision.iter().map(|decision| decision.mv));
        let expected = decision
            .as_ref()
            .ok()
            .and_then(|decision| self.to_ponder(&moves, decision.expected_reply));
        let their_time =
            request.clock.and_then(|clocks| time_of(clocks.opp_ms)).unwrap_or(LONGEST_MOVE);
        self.seats.leave(
            seat,
            moves,
            expected.map(|history| (history, their_time.min(LONGEST_MOVE))),
        );

        let decision = decision?;
        Ok(Reply {
            mv: decision.mv.to_string(),
            chance: Some(decision.score.chance()),
            nodes: Some(decision.nodes),
        })
    }

    /// By the clock if there is one, and otherwise by the budget.
    fn limits(&self, request: &Request, position: &Position, waited: Duration) -> Limits {
        let Clocks { my_ms, inc_ms, .. } = request.clock.unwrap_or_default();
        let (lag, mut limits) = (self.options.lag, Limits::default());
        if let Some(left) = time_of(my_ms) {
            let increment = time_of(inc_ms).unwrap_or_default().saturating_sub(lag);
            limits = Clock::new(left.saturating_sub(lag + waited), increment).limits(position);
        } else if my_ms < 0.0 {
            limits.time = Duration::ZERO;
        } else {
            let budget = request.budget_ms.map_or(Some(USUAL_BUDGET), time_of).unwrap_or_default();
            limits.time = (budget - lag.min(budget / 4)).saturating_sub(waited);
        }
        limits.time = limits.time.min(LONGEST_MOVE);
        limits
    }

    /// The game after the reply that the search expects, or without one as it stands.
    fn to_ponder(&self, moves: &[Move], reply: Option<Move>) -> Option<History> {
        let history = History::of_game(self.start, &[moves, reply.as_slice()].concat()).ok()?;
        (self.options.ponders && history.position().winner().is_none()).then_some(history)
    }
}
