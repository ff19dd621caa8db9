//! Many threads and machines on one search.
//!
//! Every **member** of a team searches the same batch, and the first to finish answers it. They divide
//! the tree by **claims** on moves, and share their deep entries. The members in one process are a
//! [`Crew`] with one table; crews hear of each other by **notes**, which a relay carries within the
//! budget of a [`Throttle`]. docs/search.md tells why.

mod best_lines;
mod claims;
mod crew;
mod member;
mod note;
mod root;
mod shared_node;
mod simulation;
mod steps;
mod throttle;

use std::sync::OnceLock;
use std::time::Duration;

pub use self::crew::{Crew, Mail, any_name};
pub(super) use self::member::Member;
use self::member::Pace;
pub use self::note::{NOTE_BYTES, standing_of};
use self::root::{Joining, Trial};
pub use self::simulation::Simulation;
use self::steps::{Attempt, Window};
pub use self::throttle::Throttle;
pub use super::table::Standing;
use super::{Aim, Analysis, Batch, Finding, MAX_DEPTH, Probe, Report, Search, SearchError};
use crate::Control;

/// A thread looks up from its work after so many nodes.
const TICKS_PER_POLL: u64 = 48;
/// About how long a node takes.
pub const TICK: Duration = Duration::from_micros(1);
/// In ticks. The system would sleep longer than a shorter one.
const SHORTEST_SLEEP: u64 = 100;

/// The pace of a real thread, which goes on for as long as this says.
struct RealTime<F>(F);

impl<F: Fn() -> bool> Pace for RealTime<F> {
    fn proceed(&self, _: u64) -> Option<u64> {
        self.0().then_some(TICKS_PER_POLL)
    }

    fn rest(&self, ticks: u64) {
        match ticks {
            ..SHORTEST_SLEEP => std::thread::yield_now(),
            _ => std::thread::sleep(TICK * ticks as u32),
        }
    }
}

/// `None` unless all probes ask for scores, and are in range.
fn trials_of(batch: &Batch) -> Option<Vec<Trial>> {
    let position = batch.history.position();
    let trial = |&Probe { mv, aim }: &Probe| match aim {
        Aim::Score { depth: depth @ 1..=MAX_DEPTH, alpha, beta }
            if alpha < beta && position.check(mv).is_ok() =>
        {
            let key = position.after(mv).key();
            let attempt = Attempt { mv, key, depth: depth as i32, reduction: 0, is_eldest: true };
            Some(Trial { attempt, window: Window { alpha: alpha.0, beta: beta.0 } })
        }
        Aim::Score { .. } | Aim::Proof { .. } => None,
    };
    batch.probes.iter().map(trial).collect()
}

fn deepest(trials: &[Trial]) -> u32 {
    trials.iter().map(|trial| trial.attempt.depth as u32).max().unwrap_or(0)
}

impl Search {
    /// Findings for `batch`, by all threads of the current rayon pool as `crew`. Probes may be
    /// [skipped](Finding::is_skipped): after a test that surprises, once the whole team has spent
    /// `most_nodes`, or if `control` is cancelled. The first finding has the nodes of the whole team.
    #[doc(hidden)]
    pub fn answer_as(
        &self,
        crew: &Crew,
        batch: &Batch,
        most_nodes: u64,
        control: &Control,
    ) -> Result<Vec<Finding>, SearchError> {
        self.answer_on(rayon::current_num_threads(), crew, batch, most_nodes, control, true)
    }

    /// Unless it `may_stop`, a cancelled `control` only hurries it.
    fn answer_on(
        &self,
        threads: usize,
        crew: &Crew,
        batch: &Batch,
        most_nodes: u64,
        control: &Control,
        may_stop: bool,
    ) -> Result<Vec<Finding>, SearchError> {
        let Some(trials) = trials_of(batch) else { return self.answer(batch, control) };
        let began = crew.nodes_so_far();
        let answer = OnceLock::new();
        let kept = self.kept_findings(&batch.history, &trials);
        let join = |number: usize| {
            let pace = RealTime(|| {
                answer.get().is_none()
                    && crew.nodes_so_far() - began < most_nodes
                    && (!may_stop || control.proceed())
            });
            let member = Member::new(crew, number, threads, deepest(&trials), &pace);
            let joining = Joining { member, trials: &trials, kept: &kept };
            let findings = self.do_errand(&batch.history, joining, control);
            answer.get_or_init(|| findings);
        };
        if threads > 1 {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|number| scope.spawn(move |_| join(number)));
                join(0);
            });
        } else {
            join(0);
        }
        let findings = answer.into_inner().expect("a member has returned");
        if crew.keeps {
            best_lines::keep(crew, &batch.history, &trials, &findings);
        }
        Ok(crew.credited(findings, began))
    }

    /// [`run`](Search::run), with the threads as one crew.
    pub(super) fn run_as_crew(
        &self,
        analysis: &mut Analysis,
        threads: usize,
        control: &Control,
        on_report: impl FnMut(&Report),
    ) {
        // A system that has no threads to give leaves this one.
        let pool = (threads > 1)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok());
        let crew = Crew::new(0, false);
        drive(analysis, control, on_report, |batch, most_nodes, stop| {
            let answer = |threads| {
                self.answer_on(threads, &crew, batch, most_nodes, control, stop.is_some()).ok()
            };
            match &pool {
                Some(Some(pool)) => pool.install(|| answer(threads)),
                Some(None) | None => answer(1),
            }
        });
    }
}

/// Carries `analysis` out a batch at a time. `answer` is given the nodes that are left, and `control`
/// where it may stop: once there is a report, and in a proof. It gives none if it has stopped.
fn drive(
    analysis: &mut Analysis,
    control: &Control,
    mut on_report: impl FnMut(&Report),
    mut answer: impl FnMut(&Batch, u64, Option<&Control>) -> Option<Vec<Finding>>,
) {
    let mut reported = 0;
    loop {
        if let Some(report) = analysis.report().filter(|report| report.depth > reported) {
            reported = report.depth;
            on_report(report);
        }
        if analysis.has_ended() || reported > 0 && !control.proceed() {
            return;
        }
        for (number, batch) in analysis.take_batches() {
            // The first depth can do without its proofs, which may take a hundred times as long as it.
            let unproven = batch.as_unproven().filter(|_| reported == 0);
            let control = (reported > 0 || unproven.is_some()).then_some(control);
            let is_late = control.is_some_and(|control| !control.proceed());
            let found = if is_late { None } else { answer(&batch, analysis.nodes_left(), control) };
            let Some(findings) = found.or(unproven) else { return };
            analysis.absorb(number, findings);
        }
    }
}
