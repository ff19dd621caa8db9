//! One member's search of a batch. All members have the same, and each comes to all its findings.

use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Simd;

use super::member::{Frame, Member};
use super::steps::{Attempt, Open, Picking, Role, Step, Window};
use crate::search::guide::Guide;
use crate::search::negamax::Negamax;
use crate::search::score::INFINITE;
use crate::search::table::{Bound, Entry};
use crate::search::tally::INDEPENDENT;
use crate::search::{Errand, Finding, MAX_DEPTH, MAX_VARIATION, Score};
use crate::terrain::Terrain;

/// A test that surprises changes the others' windows. The batch ends there, unless it has taken fewer
/// nodes than this, or than so many delays: asking again has its price too.
const WORTH_ENDING: u64 = 2000;
const DELAYS_WORTH_ENDING: u64 = 4;

/// A probe for a score.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub(super) attempt: Attempt,
    pub(super) window: Window,
}

pub(super) struct Joining<'a> {
    pub(super) member: Member<'a>,
    pub(super) trials: &'a [Trial],
    /// For the first so many trials, what a [kept line](super::best_lines) gives.
    pub(super) kept: &'a [Finding],
}

impl Errand for Joining<'_> {
    /// With no nodes. If the member was stopped, those that it has come to.
    type Result = Vec<Finding>;

    #[inline(always)]
    fn run<'a>(self, mut search: Negamax<'a, impl Simd, impl Guide>) -> Vec<Finding>
    where
        Self: 'a,
    {
        search.member = Some(self.member);
        search.poll_if_due();
        if search.member().is_scout {
            search.scout(self.trials);
        }
        let findings = search.try_all(self.trials, self.kept);
        let nodes = search.nodes;
        search.member().report(nodes);
        findings
    }
}

impl<S: Simd, G: Guide> Negamax<'_, S, G> {
    /// One depth has too little to do side by side for a large team. So scouts begin on the next, and
    /// leave its entries in the table.
    fn scout(&mut self, trials: &[Trial]) {
        let deeper = |trial: &Trial| {
            let depth = (trial.attempt.depth + 1).min(MAX_DEPTH as i32);
            Trial { attempt: Attempt { depth, ..trial.attempt }, ..*trial }
        };
        self.try_all(&Vec::from_iter(trials.iter().map(deeper)), &[]);
    }

    #[inline(never)]
    fn try_all(&mut self, trials: &[Trial], kept: &[Finding]) -> Vec<Finding> {
        let terrain = Terrain::new(&self.position, &mut self.scratch.layers);
        let key = self.position.key();
        let member = self.member();
        member.frames.push(Frame {
            key,
            depth: i32::MAX,
            alpha: -INFINITE,
            beta: INFINITE,
            ply: 0,
            watched: None,
        });
        let crew = member.crew;
        let began = crew.nodes.load(Relaxed);

        let known = |(at, trial): (usize, &Trial)| match kept.get(at) {
            Some(finding) if !finding.is_skipped() => finding.clone(),
            Some(_) | None => self.foreknown(trial),
        };
        let mut findings = Vec::from_iter(trials.iter().enumerate().map(known));
        let mut numbers: Vec<usize> =
            (0..trials.len()).filter(|&at| findings[at].is_skipped()).collect();
        let mut open: Vec<Open> = numbers.iter().map(|&at| Open::new(trials[at].attempt)).collect();
        while !open.is_empty() && !self.cancelled {
            let window_of = |at: usize| trials[numbers[at]].window;
            let picking =
                if self.member().has_company() { Picking::Claimable } else { Picking::InOrder };
            let step = match self.next_step(&open, window_of, self.root, picking) {
                Step::Wait => self.wait(&mut open),
                step => step,
            };
            let scored =
                self.take_step(step, &mut open, window_of, &terrain, self.root, Role::Owner);
            let is_void = self.was_recalled_here() || self.cancelled;
            let Some((at, (reply, rests_on))) = scored.filter(|_| !is_void) else { continue };
            open.remove(at);
            let number = numbers.remove(at);
            let window = trials[number].window;
            findings[number] = self.finding_of(&trials[number], -reply, &terrain);
            if -reply > window.alpha && rests_on == INDEPENDENT {
                self.keep_root(trials[number].attempt, -reply);
            }
            // That may have met a poll.
            self.was_recalled_here();
            let worth_ending = WORTH_ENDING.max(DELAYS_WORTH_ENDING * crew.delay.load(Relaxed));
            if !window.is_wide()
                && -reply > window.alpha
                && crew.nodes.load(Relaxed) - began > worth_ending
            {
                break;
            }
        }
        self.member().frames.pop();
        findings
    }

    /// No move does better than the position, which may have been searched below another root.
    fn foreknown(&self, &Trial { attempt, window }: &Trial) -> Finding {
        let entry = self.table.get(self.position.key());
        let bound = entry.filter(|entry| {
            matches!(entry.bound, Bound::Upper | Bound::Exact)
                && entry.depth >= attempt.depth
                && entry.score <= window.alpha
        });
        bound.map_or(Finding::default(), |entry| Finding {
            score: Score(entry.score),
            variation: vec![attempt.mv],
            ..Finding::default()
        })
    }

    /// For a trial that has just been scored.
    fn finding_of(
        &mut self,
        &Trial { attempt, window }: &Trial,
        mut score: i32,
        terrain: &Terrain,
    ) -> Finding {
        let rest = self.scratch.variations[1].iter().copied();
        let mut variation =
            Vec::from_iter([attempt.mv].into_iter().chain(rest).take(MAX_VARIATION));
        if window.alpha < score && score < window.beta {
            // Quiescence depends a little on its window. The line's own score is what others can check.
            let own = self.follow(terrain, &variation, attempt.depth, self.root);
            debug_assert!(own.is_some(), "an exact score has a whole variation");
            score = own.map_or(score, |(own, _)| own);
            self.keep_line(attempt, score);
        } else if variation.len() == 1 {
            let after = self.position.after(attempt.mv);
            let reply = self.table.get(attempt.key).and_then(|entry| entry.best);
            variation.extend(reply.filter(|&reply| after.check(reply).is_ok()));
        }
        Finding { score: Score(score), variation, ..Finding::default() }
    }

    /// The root is worth at least its best move so far. A search of its parent might not even try that.
    fn keep_root(&mut self, Attempt { mv, depth, .. }: Attempt, score: i32) {
        let key = self.position.key();
        let entry = Entry { best: Some(mv), score, depth, bound: Bound::Lower };
        let is_better = |old: Entry| (entry.standing(), score) > (old.standing(), old.score);
        if self.member().crew.keeps && self.table.get(key).is_none_or(is_better) {
            self.table.put(key, entry);
            self.member().keep(key, entry);
        }
    }

    /// The end of a variation is too shallow to be kept for itself, but its score is believed only with it.
    fn keep_line(&mut self, attempt: Attempt, score: i32) {
        let undo = self.position.make(attempt.mv);
        let line = self.exact_line(-score, 1);
        self.position.unmake(undo);
        let member = self.member();
        for (_, key, entry) in line.into_iter().filter(|_| member.crew.keeps) {
            member.keep(key, entry);
        }
    }
}
