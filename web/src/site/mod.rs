//! All that one HTTP listener serves: the dashboard, the board, the metrics and the health.

mod files;
mod guard;
mod refusal;
mod turns;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::extract::State;
use axum::routing::get;
use axum::{Extension, Json, Router, middleware};
use metrics_exporter_prometheus::PrometheusHandle;
use qfarm_coordinator::Observer;
use qfarm_proto::Connection;
use qfarm_rules::Notation;
use qfarm_text::records::Games;
use serde_json::{Value, json};

pub(crate) use self::files::script_of;
pub use self::guard::Access;
pub(crate) use self::guard::Rights;
pub(crate) use self::refusal::{Refusal, Reply};
use self::turns::Turns;
pub use crate::board::Searches;
use crate::board::{self, Seats};
use crate::dashboard;

/// The command that serves a site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// `coordinator`, whose gRPC is at that address.
    Coordinator {
        /// It may be that of all interfaces.
        address: SocketAddr,
        /// Whether that speaks TLS.
        is_encrypted: bool,
    },
    /// One that runs a job on a local store, and ends with it.
    Local,
    /// `board`.
    Board,
}

impl Role {
    /// As the metrics have it.
    pub fn name(self) -> &'static str {
        match self {
            Role::Coordinator { .. } => "coordinator",
            Role::Local => "local",
            Role::Board => "board",
        }
    }
}

/// What a site is made with.
pub struct Settings {
    /// Who serves it.
    pub role: Role,
    /// Who may use it.
    pub access: Access,
    /// What visitors of the board may compute.
    pub searches: Searches,
    /// The process's registry.
    pub metrics: PrometheusHandle,
    /// What the board shows when its address names no position.
    pub opening: Option<Opening>,
}

/// What `qfarm board` was started with.
pub struct Opening {
    /// A file's, or one that leads to the position of the options.
    pub games: Games,
    /// In which moves are to be shown.
    pub notation: Notation,
}

/// Clones are the same site.
#[derive(Clone)]
pub struct Site(Arc<Shared>);

struct Shared {
    settings: Settings,
    seats: Seats,
    lookups: Turns,
    chores: Turns,
    changing: Mutex<Changing>,
}

#[derive(Default)]
struct Changing {
    connection: Option<Connection>,
    observer: Option<Observer>,
    /// The jobs that visitors have started or resumed.
    started: BTreeSet<u64>,
    last_look: Option<Instant>,
}

impl Site {
    /// It has no farm until it is told how to [reach](Site::reach) one.
    pub fn new(settings: Settings) -> Site {
        let seats = Seats::new(settings.searches.clone());
        let [lookups, chores] = Default::default();
        Site(Arc::new(Shared { settings, seats, lookups, chores, changing: Mutex::default() }))
    }

    /// Gives it a farm, in the place of any before. There is a dashboard only with an `observer`.
    pub fn reach(&self, connection: Connection, observer: Option<Observer>) {
        let mut changing = self.changing();
        changing.connection = Some(connection);
        changing.observer = observer;
    }

    /// Its routes, which need the `ConnectInfo` of a `SocketAddr`.
    pub fn router(&self) -> Router {
        let for_work = dashboard::working().merge(board::working());
        files::routes()
            .route("/api/site", get(about))
            .merge(dashboard::looking())
            .merge(board::looking())
            .merge(for_work.route_layer(middleware::from_fn(guard::need_work)))
            .layer(middleware::from_fn_with_state(self.settings().access.clone(), guard::admit))
            .route("/healthz", get(dashboard::health))
            .with_state(self.clone())
    }

    /// The jobs that visitors have started since this was last asked. In a local store somebody must
    /// wait for them, or they stop.
    pub fn take_started(&self) -> BTreeSet<u64> {
        std::mem::take(&mut self.changing().started)
    }

    /// When a dashboard last asked for the farm or a job.
    pub fn last_look(&self) -> Option<Instant> {
        self.changing().last_look
    }

    fn changing(&self) -> MutexGuard<'_, Changing> {
        self.0.changing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn seats(&self) -> &Seats {
        &self.0.seats
    }

    pub(crate) fn lookups(&self) -> &Turns {
        &self.0.lookups
    }

    /// For records, and for what is worked out from a job.
    pub(crate) fn chores(&self) -> &Turns {
        &self.0.chores
    }

    pub(crate) fn connection(&self) -> Result<Connection, Refusal> {
        self.changing().connection.clone().ok_or_else(|| Refusal::busy("the store is being opened"))
    }

    pub(crate) fn observer(&self) -> Result<Observer, Refusal> {
        let elsewhere = "another process holds this farm, and only that one can show its dashboard";
        self.changing().observer.clone().ok_or_else(|| Refusal::busy(elsewhere))
    }

    pub(crate) fn note_started(&self, job: u64) {
        if self.settings().role == Role::Board {
            self.changing().started.insert(job);
        }
    }

    pub(crate) fn note_look(&self) {
        self.changing().last_look = Some(Instant::now());
    }
}

async fn about(State(site): State<Site>, Extension(rights): Extension<Rights>) -> Json<Value> {
    let settings = site.settings();
    let grpc = match settings.role {
        Role::Coordinator { address, is_encrypted } => json!({
            "scheme": if is_encrypted { "https" } else { "http" },
            "host": (!address.ip().is_unspecified()).then(|| address.ip().to_string()),
            "port": address.port(),
            "needs_token": settings.access.full.is_some(),
        }),
        Role::Local | Role::Board => Value::Null,
    };
    Json(json!({
        "role": settings.role.name(),
        "may_work": rights == Rights::Work,
        "grpc": grpc,
        "has_dashboard": site.observer().is_ok(),
        "has_opening": settings.opening.is_some(),
    }))
}
