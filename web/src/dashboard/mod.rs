//! The farm and its jobs as JSON, its metrics and its health, and the buttons on a job.

mod job_page;

use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use qfarm_coordinator::Overview;
use qfarm_proto::pb::{Action, ControlRequest};
use serde::Deserialize;
use serde_json::json;

use self::job_page::JobPage;
pub(crate) use self::job_page::findings_of;
use crate::site::{Refusal, Reply, Site};

/// The routes that change nothing.
pub(crate) fn looking() -> Router<Site> {
    Router::new()
        .route("/api/overview", get(overview))
        .route("/api/jobs/{id}", get(job))
        .route("/metrics", get(scrape))
}

/// Those that start or stop work.
pub(crate) fn working() -> Router<Site> {
    Router::new().route("/api/jobs/{id}/{action}", post(control))
}

pub(crate) async fn health(State(site): State<Site>) -> (StatusCode, &'static str) {
    match site.observer() {
        Ok(observer) if !observer.is_healthy().await => {
            (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
        }
        // A board whose farm is elsewhere has only itself to vouch for.
        Ok(_) | Err(_) => (StatusCode::OK, "ok\n"),
    }
}

#[derive(Deserialize)]
struct Paging {
    before: Option<u64>,
}

async fn overview(
    State(site): State<Site>,
    Query(Paging { before }): Query<Paging>,
) -> Result<Json<Overview>, Refusal> {
    site.note_look();
    Ok(Json(site.observer()?.overview(before).await?))
}

async fn job(State(site): State<Site>, Path(id): Path<u64>) -> Result<Json<JobPage>, Refusal> {
    site.note_look();
    let details = site.observer()?.job(id).await?;
    site.chores().compute(move || Ok(Json(details.into()))).await
}

async fn scrape(State(site): State<Site>) -> Result<impl IntoResponse, Refusal> {
    let gauges = match site.observer() {
        Ok(observer) => observer.gauges().await?,
        Err(_) => String::new(),
    };
    let text = site.settings().metrics.render() + &gauges;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}

async fn control(State(site): State<Site>, Path((id, action)): Path<(u64, String)>) -> Reply {
    let action = match action.as_str() {
        "pause" => Action::Pause,
        "resume" => Action::Resume,
        "cancel" => Action::Cancel,
        _ => return Err(Refusal::missing("a job can be told to pause, resume or cancel")),
    };
    let request = ControlRequest { id, action: action.into(), priority: None };
    let job = site.connection()?.jobs().control(request).await?.into_inner();
    site.note_started(id);
    Ok(Json(json!({ "id": id, "state": job.state().to_string() })))
}
