//! The searches that a visitor waits for: the live analysis, and an opponent's move. They run in this
//! process, as `qfarm engine` does, and end when their request does.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::Body;
use axum::extract::{ConnectInfo, State};
use axum::http::header;
use axum::response::IntoResponse;
use qfarm_engine::play::{Contestant, Level, Limits, Opponent};
use qfarm_engine::search::{Evaluation, History, MAX_DEPTH, Report};
use qfarm_kinds::analysis::first_move;
use qfarm_kinds::solving::quick_scores;
use qfarm_proto::pb::{self, AnalysisLine};
use qfarm_proto::words;
use qfarm_rules::{Move, Notation, Position};
use qfarm_text::Spelling;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::farm::known_of;
use super::seats::{Interest, Seat};
use super::{history_of, line_json, standing_json};
use crate::drawing::Picture;
use crate::site::{Refusal, Reply, Site};

const LINES: usize = 3;
/// A solve comes first if it is quick beside this, so that it does not hold the first evaluation up.
const FIRST_LOOK: Duration = Duration::from_millis(400);
/// An opponent waits no longer for the store, which may be opening a large book.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(2);
/// A level that is limited by depth may set out on a long proof. It then plays what it has.
const LONGEST_REPLY: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub(super) struct Analysis {
    game: pb::Game,
    is_flipped: bool,
    /// The moves to choose from. Empty for all.
    #[serde(default)]
    only: String,
    depth: Option<u32>,
    time_ms: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Turn {
    game: pb::Game,
    level: u32,
    seed: u64,
}

/// Answers with a line of JSON for each depth.
pub(super) async fn analyse(
    State(site): State<Site>,
    ConnectInfo(visitor): ConnectInfo<SocketAddr>,
    Json(asked): Json<Analysis>,
) -> Result<impl IntoResponse, Refusal> {
    let history = history_of(&asked.game)?;
    let position = *history.position();
    let only = match asked.only.as_str() {
        "" => Vec::new(),
        only => Spelling::new(Notation::Modern, &position)
            .read_choices(&position, only)
            .map_err(Refusal::bad)?,
    };
    let mut limits = Limits::default();
    limits.depth = asked.depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH);
    limits.time = asked
        .time_ms
        .map_or(Duration::MAX, Duration::from_millis)
        .min(site.settings().searches.time);

    let seat = site.seats().take(visitor.ip()).await?;
    let interest = Interest(seat.control.clone());
    let (sender, reports) = mpsc::unbounded_channel();
    tokio::task::spawn_blocking(move || {
        let started = Instant::now();
        let tell = |report: &Report| {
            let _ =
                sender.send(report_json(report, &position, asked.is_flipped, started.elapsed()));
        };
        if let Err(why) = think(&seat, &history, &only, limits, tell) {
            let _ = sender.send(json!({ "error": why.to_string() }));
        }
    });
    let lines = UnboundedReceiverStream::new(reports).map(move |report: Value| {
        let _kept_while_the_page_reads = &interest;
        Ok::<_, Infallible>(format!("{report}\n"))
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)))
}

fn think(
    seat: &Seat,
    history: &History,
    only: &[Move],
    limits: Limits,
    tell: impl FnMut(&Report),
) -> std::io::Result<Option<Move>> {
    let mut first_look = limits;
    first_look.time = limits.time.min(FIRST_LOOK);
    let solved = quick_scores(history.position(), &first_look, seat.style(), &seat.control);
    seat.with_thinker(|thinker| {
        thinker.know(solved.unwrap_or_default());
        thinker.think_among(history, only, (limits, LINES), &seat.control, tell)
    })
}

fn report_json(report: &Report, position: &Position, is_flipped: bool, time: Duration) -> Value {
    let version = Evaluation::best_for(position).version();
    let lines = Vec::from_iter(report.lines.iter().map(|line| AnalysisLine {
        variation: words(&line.variation),
        score: line.score.value(),
        proven: line.proven,
        complexity: line.complexity,
        depth: line.depth,
    }));
    let variations = Vec::from_iter(report.lines.iter().map(|line| line.variation.clone()));
    json!({
        "depth": report.depth,
        "nodes": report.nodes,
        "seconds": time.as_secs_f64(),
        "standing": lines.first().map(|best| standing_json(best, position)),
        "lines": Vec::from_iter(lines.iter().map(|line| line_json(line, position, &version))),
        "plans": Picture { lines: &variations, is_flipped, ..Picture::new(position) }.plans(),
    })
}

/// The move of an opponent at some level.
pub(super) async fn reply(
    State(site): State<Site>,
    ConnectInfo(visitor): ConnectInfo<SocketAddr>,
    Json(turn): Json<Turn>,
) -> Reply {
    let history = history_of(&turn.game)?;
    let level = Level::new(turn.level).ok_or_else(|| Refusal::bad("a level is from 1 to 8"))?;
    // Wins of unknown length could lead round in a circle.
    if level == Level::FULL
        && history.repetitions() == 0
        && let Some(mv) = winning_move(&site, turn.game).await
    {
        return Ok(Json(json!({ "move": mv })));
    }
    let seat = site.seats().take(visitor.ip()).await?;
    let interest = Interest(seat.control.clone());
    let mut choosing = tokio::task::spawn_blocking(move || {
        if level == Level::FULL {
            return think(&seat, &history, &[], level.limits(), |_| {}).ok().flatten();
        }
        // With a table of its own, as that of an analysis would let it see further than it may.
        let mut style = seat.style().clone();
        style.threads = 1;
        Opponent::new(level, turn.seed, style).choose(&history, &seat.control).ok()
    });
    let chosen = match tokio::time::timeout(LONGEST_REPLY, &mut choosing).await {
        Ok(chosen) if interest.0.proceed() => chosen,
        Ok(_) => return Err(Refusal::busy("newer searches from this address have ended this one")),
        Err(_) => {
            drop(interest);
            choosing.await
        }
    };
    let mv = chosen.ok().flatten().ok_or_else(|| Refusal::busy("the search has failed"))?;
    Ok(Json(json!({ "move": mv.to_string() })))
}

/// One that the store has proven to win, or to be the best that keeps a draw.
async fn winning_move(site: &Site, game: pb::Game) -> Option<String> {
    let known = tokio::time::timeout(LOOKUP_PATIENCE, known_of(site, game)).await.ok()?.ok()?;
    let best = known.moves.first()?.line.as_ref()?;
    (known.proven && best.proven && best.score >= 0).then(|| first_move(best).to_owned())
}
