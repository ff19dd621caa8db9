//! A count of the lines that end with one sort of move. It is cut up just as that of all lines.

use qfarm_proto::pb::{Answer, Method, Outcome, Unit, difference};

use crate::counting::sorts::{ending_with, words_of};
use crate::{Agenda, Handling, Plan, Progress, Setback, UnitStates};

pub(super) struct Sorted {
    /// It leaves at least one ply to its units.
    pub(super) of_all_lines: Box<dyn Plan>,
    pub(super) last_move: i32,
}

impl Plan for Sorted {
    fn agenda(&mut self) -> Agenda {
        self.of_all_lines.agenda()
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        Some(ending_with(self.of_all_lines.unit(index)?, self.last_move))
    }

    /// An older worker would overlook the sort, and count all lines.
    fn handling(&self, index: u32) -> Option<Handling> {
        let mut handling = self.of_all_lines.handling(index)?;
        handling.demand.method = Method::Stats;
        Some(handling)
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        self.of_all_lines.absorb(index, answer);
    }

    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress {
        self.of_all_lines.progress(states)
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        let mut outcome = self.of_all_lines.outcome();
        if let Err(Setback::Disputed(difference)) = &mut outcome
            && let Some(difference::Kind::Count(difference)) = &mut difference.kind
        {
            difference.part = format!("the lines{}", words_of(self.last_move));
        }
        outcome
    }
}
