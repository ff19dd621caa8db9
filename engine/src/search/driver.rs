//! Running an analysis on this machine's threads.

use std::collections::VecDeque;
use std::sync::mpsc;

use super::Search;
use super::analysis::{Analysis, Report};
use crate::Control;

impl Search {
    /// Carries `analysis` out on `threads` new threads, until it ends or `control` is
    /// cancelled. `on_report` is called for each whole depth. The first is finished whatever happens,
    /// so there is always a report.
    ///
    /// Several threads search each probe together, unless the analysis [splits](super::Options::splits) them.
    pub fn run(
        &self,
        analysis: &mut Analysis,
        threads: usize,
        control: &Control,
        mut on_report: impl FnMut(&Report),
    ) {
        let options = analysis.options();
        if self.prunes && !options.splits && (threads > 1 || options.keeps_unfinished) {
            return self.run_as_crew(analysis, threads, control, on_report);
        }
        let (mut waiting, mut reported, mut running) = (VecDeque::new(), 0, 0);
        let (sender, answers) = mpsc::channel();
        let uncancelled = Control::new();
        std::thread::scope(|scope| {
            loop {
                if let Some(report) = analysis.report().filter(|report| report.depth > reported) {
                    reported = report.depth;
                    on_report(report);
                }
                if analysis.has_ended() || reported > 0 && !control.proceed() {
                    return;
                }
                waiting.extend(analysis.take_batches());
                let control = if reported > 0 { control } else { &uncancelled };
                while running < threads.max(1)
                    && let Some((number, batch)) = waiting.pop_front()
                {
                    let sender = sender.clone();
                    let answer = move || drop(sender.send((number, self.answer(&batch, control))));
                    // A thread is not worth starting for the only thing that there is to do.
                    if threads <= 1 || running == 0 && waiting.is_empty() {
                        answer();
                    } else {
                        scope.spawn(answer);
                    }
                    running += 1;
                }
                let Ok((number, Ok(findings))) = answers.recv() else { return };
                running -= 1;
                analysis.absorb(number, findings);
            }
        });
    }
}
