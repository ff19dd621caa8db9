//! What a coordinator serves over HTTP: its health, its metrics, and a dashboard. Nothing here changes it.

mod guard;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use tonic::{Code, Status};

use crate::access::Token;
use crate::services::Services;
use crate::telemetry;

const SCRIPT: &str = "text/javascript; charset=utf-8";
/// Path, type and content.
const ASSETS: [(&str, &str, &str); 10] = [
    ("/", "text/html; charset=utf-8", include_str!("assets/index.html")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/assets/app.js", SCRIPT, include_str!("assets/app.js")),
    ("/assets/board.js", SCRIPT, include_str!("assets/board.js")),
    ("/assets/chart.js", SCRIPT, include_str!("assets/chart.js")),
    ("/assets/dom.js", SCRIPT, include_str!("assets/dom.js")),
    ("/assets/format.js", SCRIPT, include_str!("assets/format.js")),
    ("/assets/job.js", SCRIPT, include_str!("assets/job.js")),
    ("/assets/overview.js", SCRIPT, include_str!("assets/overview.js")),
];

pub(crate) fn router(services: Services, metrics: PrometheusHandle, tokens: Vec<Token>) -> Router {
    telemetry::describe();
    let asset = |router: Router<Services>,
                 (path, kind, content): (_, &'static str, &'static str)| {
        router.route(path, get(async move || ([(header::CONTENT_TYPE, kind)], content)))
    };
    ASSETS
        .into_iter()
        .fold(Router::new(), asset)
        .route("/api/overview", get(overview))
        .route("/api/jobs/{id}", get(job))
        .route("/metrics", get(async move |State(services)| scrape(services, metrics).await))
        .layer(middleware::from_fn_with_state(tokens.into(), guard::admit))
        .route("/healthz", get(health))
        .with_state(services)
}

async fn health(State(services): State<Services>) -> (StatusCode, &'static str) {
    match services.scheduler.call(|_| Ok(())).await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "stopping\n"),
    }
}

async fn overview(State(services): State<Services>) -> Response {
    respond(services.scheduler.call(|scheduler| Ok(scheduler.overview())).await.map(Json))
}

async fn job(State(services): State<Services>, Path(id): Path<u64>) -> Response {
    respond(services.scheduler.call(move |scheduler| scheduler.job_page(id)).await.map(Json))
}

async fn scrape(services: Services, metrics: PrometheusHandle) -> Response {
    let census = services.scheduler.call(|scheduler| Ok(scheduler.census())).await;
    respond(census.map(|census| {
        let gauges = telemetry::render_gauges(&census, services.reader.disk_bytes().ok());
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render() + &gauges)
    }))
}

fn respond(result: Result<impl IntoResponse, Status>) -> Response {
    let refusal = |status: Status| {
        let code = match status.code() {
            Code::NotFound => StatusCode::NOT_FOUND,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        (code, format!("{}\n", status.message()))
    };
    result.map_err(refusal).into_response()
}
