//! Who is searching which move, and what came of it.
//!
//! A claim is advice. One that is lost, late or stale costs some work, and never a result.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::pages::{Line, prefetch};
use crate::search::score::INFINITE;

const LINES: usize = 1 << 14;
/// A job's lowest bits are its depth's, so the many shallow jobs cannot push a deep one out.
const DEPTH_MASK: u64 = 31;

/// The search of one move, to a depth before any reduction and within a window.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Job(pub(super) u64);

impl Job {
    /// For the move that leads to the position with `key`.
    #[inline(always)]
    pub(super) fn new(key: u64, depth: i32, alpha: i32, beta: i32) -> Job {
        let terms = (depth as u64) << 32 | u64::from(alpha as u16) << 16 | u64::from(beta as u16);
        let mixed = terms.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Job((key ^ mixed ^ mixed >> 29) & !DEPTH_MASK | depth as u64 & DEPTH_MASK)
    }
}

/// How far the search of a move has come. Each follows only if the one before has surprised.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// With a null window, and perhaps less depth.
    Test,
    /// With a null window and all the depth.
    Retest,
    /// With the node's own window.
    Score,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    /// The member `owner` is searching the position after the move to `depth`.
    Taken { owner: u16, stage: Stage, depth: u8 },
    /// It has given that up.
    Dropped { owner: u16 },
    /// The move's score, with a win counted from the node. It rests on repeating the position so
    /// many `plies_back` from the one after the move, if that is not 0.
    Done { score: i16, plies_back: u8 },
}

impl Claim {
    /// From the lowest bit: 2 for the variant, 16 for the owner or the score, 8, and 2 for the stage.
    pub(super) fn to_bits(self) -> u32 {
        let pack = |variant: u32, wide: u16, narrow: u8| {
            variant | u32::from(wide) << 2 | u32::from(narrow) << 18
        };
        match self {
            Claim::Taken { owner, stage, depth } => pack(1, owner, depth) | (stage as u32) << 26,
            Claim::Dropped { owner } => pack(2, owner, 0),
            Claim::Done { score, plies_back } => pack(3, score as u16, plies_back),
        }
    }

    #[inline(always)]
    pub(super) fn from_bits(bits: u32) -> Option<Claim> {
        let wide = (bits >> 2) as u16;
        let narrow = (bits >> 18) as u8;
        match bits % 4 {
            1 => {
                let stage = *[Stage::Test, Stage::Retest, Stage::Score].get(bits as usize >> 26)?;
                Some(Claim::Taken { owner: wide, stage, depth: narrow })
            }
            2 => Some(Claim::Dropped { owner: wide }),
            3 if i32::from(wide as i16).abs() < INFINITE => {
                Some(Claim::Done { score: wide as i16, plies_back: narrow })
            }
            _ => None,
        }
    }

    /// Whatever order claims arrive in, all members come to the same one.
    fn overrules(self, old: Claim) -> bool {
        match (self, old) {
            (Claim::Done { .. }, _) | (Claim::Taken { .. }, Claim::Dropped { .. }) => true,
            (
                Claim::Taken { owner, stage, .. },
                Claim::Taken { owner: rival, stage: theirs, .. },
            ) => (stage, owner) >= (theirs, rival),
            (Claim::Dropped { owner }, Claim::Taken { owner: holder, .. }) => owner == holder,
            (_, Claim::Done { .. }) | (Claim::Dropped { .. }, Claim::Dropped { .. }) => false,
        }
    }
}

/// A slot is the upper half of a job, and then its claim. A member that is alone needs none.
#[derive(Default)]
pub(super) struct Claims(OnceLock<Box<[Aligned]>>);

#[derive(Default)]
#[repr(align(64))]
struct Aligned(Line);

impl Claims {
    #[inline(always)]
    pub(super) fn get(&self, job: Job) -> Option<Claim> {
        self.0.get()?[job.0 as usize % LINES]
            .0
            .iter()
            .find_map(|slot| read(slot.load(Relaxed), job))
    }

    pub(super) fn prefetch(&self, job: Job) {
        if let Some(lines) = self.0.get() {
            prefetch(&lines[job.0 as usize % LINES].0);
        }
    }

    /// A claim that is taken keeps its slot: two members would otherwise take it from each other for ever.
    pub(super) fn put(&self, job: Job, claim: Claim) {
        let lines = self.0.get_or_init(|| (0..LINES).map(|_| Aligned::default()).collect());
        let line = &lines[job.0 as usize % LINES].0;
        let own = line.iter().find(|slot| slot.load(Relaxed) >> 32 == job.0 >> 32);
        let spare = || {
            let is_taken = |slot: &AtomicU64| {
                matches!(Claim::from_bits(slot.load(Relaxed) as u32), Some(Claim::Taken { .. }))
            };
            let first = (job.0 >> 32) as usize;
            let mut slots = (0..line.len()).map(|at| &line[(first + at) % line.len()]);
            slots.find(|slot| !is_taken(slot)).unwrap_or(&line[first % line.len()])
        };
        let slot = own.unwrap_or_else(spare);
        if read(slot.load(Relaxed), job).is_none_or(|old| claim.overrules(old)) {
            slot.store(job.0 >> 32 << 32 | u64::from(claim.to_bits()), Relaxed);
        }
    }
}

#[inline(always)]
fn read(slot: u64, job: Job) -> Option<Claim> {
    if slot >> 32 == job.0 >> 32 { Claim::from_bits(slot as u32) } else { None }
}
