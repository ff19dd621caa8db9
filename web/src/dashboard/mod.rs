//! What is served over HTTP of a coordinator: its health, its metrics, and a dashboard. Nothing here
//! changes it.

mod guard;
mod job_page;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use qfarm_coordinator::{Observer, Token};
use qfarm_kinds::PAGES;
use tonic::{Code, Status};

use self::job_page::{JobPage, script_of};

const SCRIPT: &str = "text/javascript; charset=utf-8";
/// Path, type and content.
const ASSETS: [(&str, &str, &str); 11] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/assets/app.js", SCRIPT, include_str!("assets/app.js")),
    ("/assets/board.js", SCRIPT, include_str!("assets/board.js")),
    ("/assets/lines.js", SCRIPT, include_str!("assets/lines.js")),
    ("/assets/chart.js", SCRIPT, include_str!("assets/chart.js")),
    ("/assets/dom.js", SCRIPT, include_str!("assets/dom.js")),
    ("/assets/format.js", SCRIPT, include_str!("assets/format.js")),
    ("/assets/job.js", SCRIPT, include_str!("assets/job.js")),
    ("/assets/overview.js", SCRIPT, include_str!("assets/overview.js")),
];

/// Serves `/healthz` to all, and the rest to those who show one of `tokens`, if there are any.
/// `metrics` is the process's registry.
pub fn router(coordinator: Observer, metrics: PrometheusHandle, tokens: Vec<Token>) -> Router {
    let file = |media_type: &'static str, content: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, media_type)], content))
    };
    let mut router = Router::new();
    for (path, media_type, content) in ASSETS {
        router = router.route(path, file(media_type, content));
    }
    for &(kind, script) in PAGES {
        router = router.route(&format!("/assets/{}", script_of(kind)), file(SCRIPT, script));
    }
    router
        .route("/api/overview", get(overview))
        .route("/api/jobs/{id}", get(job))
        .route("/metrics", get(async move |State(coordinator)| scrape(coordinator, metrics).await))
        .layer(middleware::from_fn_with_state(tokens.into(), guard::admit))
        .route("/healthz", get(health))
        .with_state(coordinator)
}

async fn health(State(coordinator): State<Observer>) -> (StatusCode, &'static str) {
    match coordinator.is_healthy().await {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
    }
}

async fn overview(State(coordinator): State<Observer>) -> Response {
    respond(coordinator.overview().await.map(Json))
}

async fn job(State(coordinator): State<Observer>, Path(id): Path<u64>) -> Response {
    respond(coordinator.job(id).await.map(|details| Json(JobPage::from(details))))
}

async fn scrape(coordinator: Observer, metrics: PrometheusHandle) -> Response {
    respond(coordinator.gauges().await.map(|gauges| {
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render() + &gauges)
    }))
}

fn respond(result: Result<impl IntoResponse, Status>) -> Response {
    let refusal = |status: Status| {
        let is_missing = status.code() == Code::NotFound;
        let code = if is_missing { StatusCode::NOT_FOUND } else { StatusCode::SERVICE_UNAVAILABLE };
        (code, format!("{}\n", status.message()))
    };
    result.map_err(refusal).into_response()
}
