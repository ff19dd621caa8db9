use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

const CANCELLED: u8 = 1;
const GIVES_WAY: u8 = 2;
/// A computation that gives way works for one of these, and then sleeps for the others of a cycle.
const SLICE: Duration = Duration::from_millis(2);

/// Lets another thread stop a computation, and see that it is getting on. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<Flags>);

#[derive(Debug, Default)]
struct Flags {
    /// `CANCELLED` and `GIVES_WAY`.
    orders: AtomicU8,
    advanced: AtomicBool,
    /// In units of `1 / u32::MAX`.
    progress: AtomicU32,
    lookups: AtomicU64,
    hits: AtomicU64,
}

/// One thread's use of a table, which its control hears of when this is dropped.
pub(crate) struct Lookups<'c> {
    control: &'c Control,
    all: u64,
    hits: u64,
}

impl Lookups<'_> {
    /// Passes on what a lookup has found.
    #[inline(always)]
    pub(crate) fn note<T>(&mut self, found: Option<T>) -> Option<T> {
        (self.all, self.hits) = (self.all + 1, self.hits + u64::from(found.is_some()));
        found
    }
}

impl Drop for Lookups<'_> {
    fn drop(&mut self) {
        self.control.0.lookups.fetch_add(self.all, Relaxed);
        self.control.0.hits.fetch_add(self.hits, Relaxed);
    }
}

/// Clones are equal.
impl PartialEq for Control {
    fn eq(&self, other: &Control) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Control {}

impl Control {
    /// A computation that gives way works for one part in so many of the time.
    #[doc(hidden)]
    pub const SLOWDOWN: u32 = 16;

    /// A control that is not cancelled.
    pub fn new() -> Control {
        Control::default()
    }

    /// Asks every computation under this control to stop.
    pub fn cancel(&self) {
        self.0.orders.fetch_or(CANCELLED, Relaxed);
    }

    /// Has the computations under this control leave their cores to others, or take them back. They
    /// never stop altogether, as they may hold a lock that the others need.
    #[doc(hidden)]
    pub fn give_way(&self, gives_way: bool) {
        match gives_way {
            true => self.0.orders.fetch_or(GIVES_WAY, Relaxed),
            false => self.0.orders.fetch_and(!GIVES_WAY, Relaxed),
        };
    }

    /// Whether a computation has advanced since this was last asked.
    #[doc(hidden)]
    pub fn take_advanced(&self) -> bool {
        self.0.advanced.swap(false, Relaxed)
    }

    /// How much of a retrograde solve is done, from 0 to 1. Other computations leave it at 0.
    pub fn progress(&self) -> f64 {
        f64::from(self.0.progress.load(Relaxed)) / f64::from(u32::MAX)
    }

    /// How many positions the computations that have ended sought in a table, and how many they found.
    #[doc(hidden)]
    pub fn table_use(&self) -> (u64, u64) {
        (self.0.lookups.load(Relaxed), self.0.hits.load(Relaxed))
    }

    pub(crate) fn lookups(&self) -> Lookups<'_> {
        Lookups { control: self, all: 0, hits: 0 }
    }

    pub(crate) fn note_progress(&self, share: f64) {
        self.0.progress.fetch_max((share * f64::from(u32::MAX)) as u32, Relaxed);
    }

    /// Called at each step of a computation, which must stop if this is false.
    #[inline(always)]
    pub fn proceed(&self) -> bool {
        // Writing only when needed keeps the cache line shared between threads.
        if !self.0.advanced.load(Relaxed) {
            self.0.advanced.store(true, Relaxed);
        }
        self.0.orders.load(Relaxed) == 0 || self.obey()
    }

    #[cold]
    #[inline(never)]
    fn obey(&self) -> bool {
        thread_local!(static AWOKE: Cell<Option<Instant>> = const { Cell::new(None) });
        let gives_way = || self.0.orders.load(Relaxed) == GIVES_WAY;
        if AWOKE.get().is_none_or(|awoke| awoke.elapsed() >= SLICE) {
            (1..Control::SLOWDOWN)
                .take_while(|_| gives_way())
                .for_each(|_| std::thread::sleep(SLICE));
            AWOKE.set(Some(Instant::now()));
        }
        self.0.orders.load(Relaxed) & CANCELLED == 0
    }
}
