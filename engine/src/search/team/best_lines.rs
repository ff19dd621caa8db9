//! Best lines, kept under the game that leads to each of their positions.
//!
//! Where pawns move, some side line mostly repeats an earlier position, so the entries of a best line have no
//! score under their positions' own keys. They still hold for the same game, and for its mirror image.

use qfarm_rules::{Move, Position};

use super::crew::{Crew, Mail};
use super::note::Note;
use super::root::Trial;
use crate::search::score::{from_node, from_root};
use crate::search::table::{Bound, Entry};
use crate::search::{Finding, History, MAX_VARIATION, Score, Search};

/// A shallower line is sooner searched again than stored.
const LEAST_KEPT: i32 = 8;
/// Any number but 0 parts a game's key from that of its position.
const SALT: u64 = 0x9e37_79b9_7f4a_7c15;

/// What a game and its mirror image are both known by.
#[derive(Clone, Copy)]
struct Name {
    key: u64,
    is_mirrored: bool,
}

impl Name {
    fn of(history: &History) -> Name {
        let key_as = |image: fn(&Position) -> Position| {
            let earlier = history.earlier().map(|earlier| image(&earlier).key());
            image(history.position()).key() ^ earlier.fold(1, u64::wrapping_add).wrapping_mul(SALT)
        };
        let plain = key_as(|position| *position);
        let mirrored = key_as(Position::mirrored);
        Name { key: plain.min(mirrored), is_mirrored: mirrored < plain }
    }

    /// A move of the game as it is stored, or the reverse.
    fn turn(self, mv: Move, history: &History) -> Move {
        if self.is_mirrored { mv.mirrored(history.position().board()) } else { mv }
    }
}

/// Offers the store what follows the first move of each exact finding.
pub(super) fn keep(crew: &Crew, history: &History, trials: &[Trial], findings: &[Finding]) {
    let mut mail = Mail::default();
    for (Trial { attempt, window }, finding) in trials.iter().zip(findings) {
        let mut score = finding.score.0;
        if attempt.depth < LEAST_KEPT || score <= window.alpha || score >= window.beta {
            continue;
        }
        let mut history = history.clone();
        for (ply, &mv) in (0..).zip(&finding.variation) {
            let name = Name::of(&history);
            let entry = Entry {
                best: Some(name.turn(mv, &history)),
                score: from_node(score, ply),
                depth: (attempt.depth - ply).max(0),
                bound: Bound::Exact,
            };
            if ply > 0 {
                Note::Entry(name.key, entry).write(&mut mail.positions);
            }
            history.make(mv);
            score = -score;
        }
    }
    crew.post(&mut mail);
}

impl Search {
    /// For each trial, the finding that a kept line gives, or one that is skipped.
    pub(super) fn kept_findings(&self, history: &History, trials: &[Trial]) -> Vec<Finding> {
        let root = self.kept_entry(history);
        let finding = |trial: &Trial| self.kept_finding(history, root?, trial);
        trials.iter().map(|trial| finding(trial).unwrap_or_default()).collect()
    }

    fn kept_entry(&self, history: &History) -> Option<Entry> {
        let name = Name::of(history);
        let entry = self.table.get(name.key).filter(|entry| entry.bound == Bound::Exact)?;
        Some(Entry { best: entry.best.map(|mv| name.turn(mv, history)), ..entry })
    }

    fn kept_finding(&self, history: &History, root: Entry, trial: &Trial) -> Option<Finding> {
        let Trial { attempt, window } = trial;
        let finding =
            |variation| Finding { score: Score(root.score), variation, ..Finding::default() };
        if root.depth < attempt.depth {
            return None;
        } else if root.score <= window.alpha {
            return Some(finding(vec![attempt.mv]));
        }
        let twin = attempt.mv.mirrored(history.position().board());
        let is_best =
            root.best == Some(attempt.mv) || history.is_symmetric() && root.best == Some(twin);
        let line = is_best.then(|| self.kept_line(history, attempt.mv, root.score))?;
        let is_borne_out =
            self.score_of(history, &line, attempt.depth as u32) == Some(Score(root.score));
        is_borne_out.then(|| finding(line))
    }

    /// From the `first` move on, for as long as its entries have the root's `score`.
    fn kept_line(&self, history: &History, first: Move, mut score: i32) -> Vec<Move> {
        let mut history = history.clone();
        let mut line = Vec::new();
        let mut next = Some(first);
        while let Some(mv) = next
            && line.len() < MAX_VARIATION
            && history.play(mv).is_ok()
        {
            line.push(mv);
            score = -score;
            let has_score = |entry: &Entry| from_root(entry.score, line.len() as i32) == score;
            next = self.kept_entry(&history).filter(has_score).and_then(|entry| entry.best);
        }
        line
    }
}
