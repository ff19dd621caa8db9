//! The pages, scripts and styles, which are in the binary.

use axum::Router;
use axum::http::header;
use axum::response::Html;
use axum::routing::{MethodRouter, get};
use qfarm_kinds::PAGES;

use super::Site;

macro_rules! assets {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../assets/", $name)))),+]
    };
}

/// The name and the content of each.
const ASSETS: &[(&str, &str)] = assets![
    "icon.svg",
    "style.css",
    "access.js",
    "api.js",
    "chart.js",
    "dom.js",
    "format.js",
    "lines.js",
    "position.js",
    "verdicts.js",
    "dashboard/app.js",
    "dashboard/job.js",
    "dashboard/overview.js",
    "dashboard/style.css",
    "board/app.js",
    "board/book.js",
    "board/editor.js",
    "board/engine.js",
    "board/farm.js",
    "board/game.js",
    "board/memory.js",
    "board/moves.js",
    "board/practice.js",
    "board/play.js",
    "board/records.js",
    "board/review.js",
    "board/state.js",
    "board/style.css",
    "board/surface.js",
    "board/tree.js",
];

/// Where a kind's script is, among the assets.
pub(crate) fn script_of(kind: &str) -> String {
    format!("{kind}/page.js")
}

pub(super) fn routes() -> Router<Site> {
    let assets = ASSETS.iter().map(|&(name, content)| (name.to_owned(), content));
    let scripts = PAGES.iter().map(|&(kind, script)| (script_of(kind), script));
    let pages = Router::new()
        .route("/", page(include_str!("../../assets/dashboard/index.html")))
        .route("/board", page(include_str!("../../assets/board/index.html")));
    assets.chain(scripts).fold(pages, |router, (name, content)| {
        router.route(&format!("/assets/{name}"), file(&name, content))
    })
}

fn page(html: &str) -> MethodRouter<Site> {
    let whole = html.replacen("<!-- header.html -->", include_str!("../../assets/header.html"), 1);
    get(async move || Html(whole))
}

fn file(name: &str, content: &'static str) -> MethodRouter<Site> {
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    get(async move || ([(header::CONTENT_TYPE, media_type)], content))
}
