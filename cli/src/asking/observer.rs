//! A farm's doings, on standard error.

use qfarm_client::{Observer, Progress};
use qfarm_rules::Notation;

use super::progress::Meter;
use crate::terminal::output::note;

#[derive(Clone, Copy, Default)]
pub(crate) struct Terminal {
    /// For the moves that progress shows.
    pub(crate) notation: Notation,
    /// Whether this command runs outside engines.
    pub(crate) is_host: bool,
}

impl Observer for Terminal {
    fn notice(&self, text: &str) {
        note!("{text}");
    }

    fn progress(&self) -> Box<dyn Progress> {
        Box::new(Meter::new(self.notation, self.is_host))
    }
}
