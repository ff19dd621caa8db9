//! One version's book in memory, and the lessons that it is made of.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use qfarm_book::{About, Book, Certainty, Estimate, Finding};
use qfarm_engine::search::{Score, VERSION};
use qfarm_proto::Invalid;
use qfarm_proto::pb::{AnalysisLine, Lesson};
use qfarm_rules::{Board, Move};

const MAX_VERSION_BYTES: usize = 64;

/// A book, and which lessons it has learnt.
#[derive(Default)]
pub struct Volume {
    /// Its positions.
    pub book: Book,
    /// Its version, and how far it has got.
    pub about: About,
    /// The findings that it has learnt since it was last in a file.
    pub unsaved: usize,
}

impl Volume {
    /// Takes in the next `lesson`, as far as that concerns it. Its book is then due to be backed up.
    pub fn take_in(&mut self, lesson: &Lesson) {
        let version = self.about.version.as_str();
        if !["", version].contains(&lesson.version.as_str()) {
            return;
        }
        let has_all_boards = ["", VERSION].contains(&version);
        // A store checks each lesson that it takes from outside, and `store check` all of them.
        for finding in findings_of(lesson).unwrap_or_default() {
            if has_all_boards || finding.position.board() == Board::STANDARD {
                self.unsaved += 1;
                if self.book.take_in(&finding) && lesson.grown_by != 0 {
                    *self.about.added.entry(lesson.grown_by).or_default() += 1;
                }
            }
        }
    }
}

/// A volume that the scheduler, its plans and its lookups share.
#[derive(Clone, Default)]
pub struct OpenBook(Arc<Mutex<Volume>>);

impl OpenBook {
    /// Shares `volume`.
    pub fn new(volume: Volume) -> OpenBook {
        OpenBook(Arc::new(Mutex::new(volume)))
    }

    /// Waits until nobody else has it.
    pub fn lock(&self) -> MutexGuard<'_, Volume> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if somebody else has it.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, Volume>> {
        self.0.try_lock().ok()
    }
}

/// For the book of `version`, unless there are no `findings`.
pub fn lesson_of(version: &str, findings: &[Finding]) -> Option<Lesson> {
    let findings = Finding::encode_all(findings.iter().filter(|finding| !finding.moves.is_empty()));
    (!findings.is_empty()).then(|| Lesson {
        version: version.into(),
        findings,
        ..Lesson::default()
    })
}

/// A version is part of its file's name.
pub fn check_version(version: &str) -> Result<(), Invalid> {
    let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    match version.len() <= MAX_VERSION_BYTES && version.bytes().all(is_fit) {
        true => Ok(()),
        false => Err(Invalid::because("a book's version is a word of letters, digits and hyphens")),
    }
}

/// Those of a lesson, if all are legal and in range.
pub fn findings_of(lesson: &Lesson) -> Result<Vec<Finding>, Invalid> {
    check_version(&lesson.version)?;
    let findings = Finding::decode_all(&lesson.findings).map_err(Invalid::because)?;
    let mut estimates = findings.iter().flat_map(|finding| &finding.moves);
    if lesson.version.is_empty() && estimates.any(|(_, own)| own.certainty() != Certainty::Proven) {
        return Err(Invalid::because("a score that is not exact has no version"));
    }
    Ok(findings)
}

/// A line's own move, as a search of that `effort` has scored it.
pub(crate) fn estimate_of(line: &AnalysisLine, effort: u8) -> Option<(Move, Estimate)> {
    let mv = crate::analysis::first_move(line).parse().ok()?;
    Some((mv, Estimate::new(Score::new(line.score), line.proven, line.depth, effort)))
}
