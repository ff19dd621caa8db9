//! What the board asks of the farm: lookups, reviews, and analyses that outlast the page.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use qfarm_client::findings::review_of;
use qfarm_kinds::analysis::DEFAULT_REVIEW_DEPTH;
use qfarm_kinds::{Share, of_job, title_of};
use qfarm_proto::pb::{
    self, AnalysisLine, AnalyzeQuestion, BookMove, GetRequest, Job, LookupReply, LookupRequest,
    Priority, SubmitRequest,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::records::record_of;
use super::{legal, line_json, standing_json};
use crate::dashboard::findings_of;
use crate::site::{Refusal, Reply, Rights, Role, Site};

const LINES: u32 = 3;
const MOST_SECONDS: u64 = 7 * 24 * 3600;
/// A request for a job returns when that ends, or after this long.
const WAIT_MS: u32 = 400;

#[derive(Deserialize)]
pub(super) struct HandOver {
    game: pb::Game,
    seconds: u64,
}

pub(super) async fn known_of(site: &Site, game: pb::Game) -> Result<LookupReply, Refusal> {
    let request = LookupRequest { game: Some(game), ..LookupRequest::default() };
    let mut books = site.connection()?.books();
    site.lookups().wait_for(async move { Ok(books.lookup(request).await?.into_inner()) }).await
}

/// The book's moves, or the exact value of each.
pub(super) async fn look_up(State(site): State<Site>, Json(game): Json<pb::Game>) -> Reply {
    let position = legal(&game)?.end();
    let known = known_of(&site, game).await?;
    let value = AnalysisLine { score: known.score, proven: known.proven, ..Default::default() };
    let listed = |mv: &BookMove| {
        let mut document = line_json(mv.line.as_ref()?, &position, &known.version);
        document["positions"] = mv.positions.into();
        document["at_most"] = mv.is_ceiling.into();
        Some(document)
    };
    let is_proven = |mv: &BookMove| mv.line.as_ref().is_some_and(|line| line.proven);
    Ok(Json(json!({
        "is_exact": known.proven && !known.moves.is_empty() && known.moves.iter().all(is_proven),
        "standing": (!known.moves.is_empty()).then(|| standing_json(&value, &position)),
        "moves": Vec::from_iter(known.moves.iter().filter_map(listed)),
    })))
}

/// Somebody is waiting for it, so it goes before the farm's other jobs.
pub(super) async fn review(State(site): State<Site>, Json(record): Json<Value>) -> Reply {
    let record = site.chores().compute(move || record_of(&record)).await?;
    let (mut question, _) = review_of(vec![record]);
    question.depth = DEFAULT_REVIEW_DEPTH;
    let request = SubmitRequest {
        question: Some(question.into()),
        priority: Some(Priority::High.into()),
        ..SubmitRequest::default()
    };
    submit(&site, request).await
}

pub(super) async fn hand_over(State(site): State<Site>, Json(asked): Json<HandOver>) -> Reply {
    if site.settings().role == Role::Local {
        return Err(Refusal::bad(
            "this farm ends with its one job; that of `qfarm board` does not",
        ));
    }
    if !(1..=MOST_SECONDS).contains(&asked.seconds) {
        return Err(Refusal::bad("an analysis from the board takes from a second to a week"));
    }
    let question = AnalyzeQuestion {
        game: Some(asked.game.clone()),
        lines: LINES,
        time_ms: 1000 * asked.seconds,
        ..AnalyzeQuestion::default()
    };
    let request = SubmitRequest {
        question: Some(question.into()),
        played: Some(asked.game),
        ..SubmitRequest::default()
    };
    submit(&site, request).await
}

async fn submit(site: &Site, request: SubmitRequest) -> Reply {
    let job = site.connection()?.jobs().submit(request).await?.into_inner();
    site.note_started(job.id);
    site.chores().compute(move || Ok(Json(job_json(&job)))).await
}

/// Unlike the dashboard's, this works wherever the farm's coordinator is.
pub(super) async fn job(
    State(site): State<Site>,
    Extension(rights): Extension<Rights>,
    Path(id): Path<u64>,
) -> Reply {
    // To wait for a job of a local store is to keep it going.
    let wait_ms = if rights == Rights::Work { WAIT_MS } else { 0 };
    let job = site.connection()?.jobs().get(GetRequest { id, wait_ms }).await?.into_inner();
    site.chores().compute(move || Ok(Json(job_json(&job)))).await
}

fn job_json(job: &Job) -> Value {
    let question = of_job(job);
    json!({
        "id": job.id,
        "created_ms": job.created_ms,
        "question": title_of(job),
        "state": job.state().to_string(),
        "activity": job.activity().to_string(),
        "progress": question.share_done(job).map(Share::ratio),
        "headline": question.headline(job),
        "failure": job.failure.as_ref().map(|failure| &failure.reason),
        "findings": findings_of(job),
    })
}
