use std::time::Duration;

/// The name of the coordinator's own worker, which votes on a mismatch when nobody else can, and
/// computes by a method that no connected worker knows.
pub const REFEREE: &str = "coordinator";

/// Which jobs a coordinator runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Every running job of its store, whether or not a client waits for it.
    Farm,
    /// Only those that a command is waiting for.
    Local,
}

/// How a coordinator behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Which jobs it runs.
    pub mode: Mode,
    /// How long a worker may be silent, or make no progress, before its units go to others.
    pub lease: Duration,
    /// The share of a proven worker's answers that is checked. 0 turns spot checks off.
    pub spot_checks: f64,
    /// The most bytes that splitting one job may take.
    pub split_memory: usize,
    /// The [location](qfarm_blobs::Blobs::location_of) for blobs from now on, which workers reach themselves.
    pub blobs: Option<String>,
}

impl Settings {
    /// The defaults.
    pub fn new(mode: Mode) -> Settings {
        Settings {
            mode,
            lease: Duration::from_secs(15),
            spot_checks: 0.01,
            split_memory: 1 << 30,
            blobs: None,
        }
    }

    pub(crate) fn heartbeat(&self) -> Duration {
        self.lease / 5
    }
}
