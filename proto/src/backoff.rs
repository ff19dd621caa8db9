use std::time::Duration;

const SHORTEST: Duration = Duration::from_millis(40);
const LONGEST: Duration = Duration::from_secs(4);

/// Pauses between tries to reach a coordinator. They grow, and are jittered so that a farm's
/// workers do not all come back in the same instant.
#[derive(Debug, Default)]
pub struct Backoff {
    last: Duration,
}

impl Backoff {
    /// How long to wait before the next try.
    pub fn pause(&mut self) -> Duration {
        self.last = self.last.mul_f64(1.5).clamp(SHORTEST, LONGEST);
        self.last.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}
