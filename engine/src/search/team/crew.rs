//! The part of a team that is in one process.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::claims::Claims;
use super::note::{NOTE_BYTES, Note};
use crate::search::{Finding, MAX_DEPTH, Search};

/// Notes that nobody collects are dropped past so many bytes of each sort.
const MOST_MAIL: usize = 1 << 20;
/// The lines of so many notes are fetched into the cache together.
const NOTES_AT_ONCE: usize = 32;

/// Threads that search one analysis with one [`Search`], and their mail to and from other crews.
pub struct Crew {
    pub(super) claims: Claims,
    /// The name of its first member. The others follow.
    pub(super) name: u16,
    /// Whether deep entries are mailed to be [kept](Mail::positions).
    pub(super) keeps: bool,
    /// Shallower searches are not told of.
    pub(super) least_told: AtomicI32,
    /// About how many nodes pass until another crew hears a note.
    pub(super) delay: AtomicU64,
    /// Its number among so many crews.
    pub(super) place: AtomicUsize,
    pub(super) crews: AtomicUsize,
    /// Of all crews, as far as they have told.
    pub(super) nodes: AtomicU64,
    untold_nodes: AtomicU64,
    mail: Mutex<Mail>,
}

/// What a crew has to tell, as notes.
#[derive(Default)]
pub struct Mail {
    /// Of use only to those who search now.
    pub notes: Vec<u8>,
    /// Entries near the root, which are worth keeping for later searches too.
    pub positions: Vec<u8>,
    /// Those searched since the last mail.
    pub nodes: u64,
}

/// A name for a crew that knows of no other. If two members draw the same, they repeat some work.
pub fn any_name() -> u16 {
    RandomState::new().hash_one(0) as u16
}

impl Crew {
    /// Its members should have other names than any other crew's. It tells nothing until it is
    /// [told to](Crew::tell_from), but for the positions to keep if it `keeps` them.
    pub fn new(name: u16, keeps: bool) -> Crew {
        Crew {
            claims: Claims::default(),
            name,
            keeps,
            least_told: (MAX_DEPTH as i32 + 1).into(),
            delay: 0.into(),
            place: 0.into(),
            crews: 1.into(),
            nodes: 0.into(),
            untold_nodes: 0.into(),
            mail: Mutex::default(),
        }
    }

    /// Other crews are to hear of searches from `depth` on, which takes them about `delay` nodes.
    pub fn tell_from(&self, depth: u32, delay: u64) {
        self.least_told.store(depth.min(MAX_DEPTH + 1) as i32, Relaxed);
        self.delay.store(delay, Relaxed);
    }

    /// It has that `place`, from 0, in a team of so many `crews`. That decides which members scout.
    pub fn take_place(&self, place: usize, crews: usize) {
        self.place.store(place, Relaxed);
        self.crews.store(crews, Relaxed);
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn nodes_so_far(&self) -> u64 {
        self.nodes.load(Relaxed)
    }

    /// `findings`, of which the first has all the nodes since there were `began`.
    pub(super) fn credited(&self, mut findings: Vec<Finding>, began: u64) -> Vec<Finding> {
        if let Some(first) = findings.first_mut() {
            first.nodes = self.nodes_so_far() - began;
        }
        findings
    }

    pub(super) fn count(&self, nodes: u64) {
        self.nodes.fetch_add(nodes, Relaxed);
        self.untold_nodes.fetch_add(nodes, Relaxed);
    }

    pub(super) fn post(&self, new: &mut Mail) {
        let mail = &mut *self.mail();
        for (all, new) in
            [(&mut mail.notes, &mut new.notes), (&mut mail.positions, &mut new.positions)]
        {
            if all.len() < MOST_MAIL {
                all.extend_from_slice(new);
            }
            new.clear();
        }
    }

    /// All since this was last called.
    pub fn take_mail(&self) -> Mail {
        let mut mail = std::mem::take(&mut *self.mail());
        mail.nodes = self.untold_nodes.swap(0, Relaxed);
        if mail.nodes > 0 {
            Note::Nodes(mail.nodes).write(&mut mail.notes);
        }
        mail
    }

    /// Takes in another crew's notes, or positions that were kept, for the members of `search`.
    pub fn hear(&self, search: &Search, notes: &[u8]) {
        for notes in notes.chunks(NOTES_AT_ONCE * NOTE_BYTES) {
            let mut entries = 0;
            for note in Note::read_all(notes) {
                entries += usize::from(matches!(note, Note::Entry(..)));
                match note {
                    Note::Entry(key, _) => search.table.prefetch(key),
                    Note::Claim(job, _) => self.claims.prefetch(job),
                    Note::Nodes(_) => {}
                }
            }
            search.table.note_writes(entries);
            self.take_in(search, notes);
        }
    }

    fn take_in(&self, search: &Search, notes: &[u8]) {
        for note in Note::read_all(notes) {
            match note {
                Note::Entry(key, entry) => search.table.put_unless_deeper(key, entry),
                Note::Claim(job, claim) => self.claims.put(job, claim),
                Note::Nodes(nodes) => drop(self.nodes.fetch_add(nodes, Relaxed)),
            }
        }
    }
}
