//! Which workers are slow. It is shown, and decides nothing.

use std::time::Duration;

use super::roster::{Roster, Session};

/// So many of its latest units count, more or less.
const MEMORY: f64 = 64.0;
/// Units differ too much for fewer to say anything.
const LEAST_UNITS: u32 = 8;
/// A worker that takes so many times as long as the typical one is slow.
const SLOW: f64 = 2.5;

/// A worker's time over its units, beside the time that their jobs' units usually took.
#[derive(Default)]
pub(super) struct Speed {
    own: f64,
    usual: f64,
    units: u32,
}

impl Speed {
    pub(super) fn note(&mut self, took: Duration, usual: Duration) {
        let fading = 1.0 - 1.0 / MEMORY;
        self.own = self.own * fading + took.as_secs_f64();
        self.usual = self.usual * fading + usual.as_secs_f64();
        self.units = self.units.saturating_add(1);
    }

    fn slowness(&self) -> Option<f64> {
        (self.units >= LEAST_UNITS).then(|| self.own / self.usual)
    }
}

/// The slowness of a farm's median worker, or of the quicker of the two in the middle.
#[derive(Clone, Copy)]
pub(super) struct Typical(Option<f64>);

impl Typical {
    pub(super) fn of(roster: &Roster) -> Typical {
        let mut all =
            Vec::from_iter(roster.sessions.values().filter_map(|session| session.speed.slowness()));
        all.sort_by(f64::total_cmp);
        Typical(all.get(all.len().saturating_sub(1) / 2).copied())
    }

    pub(super) fn finds_slow(self, session: &Session) -> bool {
        let both = session.speed.slowness().zip(self.0);
        session.lagging || both.is_some_and(|(own, typical)| own > SLOW * typical)
    }
}
