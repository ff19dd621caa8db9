//! The transposition table: shared by threads without locks, and grown in place as it fills.
//!
//! An entry holds its whole position, so a hit is exact. A bucket is one cache line:
//!
//! ```text
//! word 0      bits 6 to 63, the version: odd while a writer is at work, and never the same twice
//!             bits 0 to 5, the sorts of last move of both entries
//! word 1      the tags of both entries (see `Key`); 0 where there is none
//! words 2-4   first entry: horizontal walls, vertical walls, count
//! words 5-7   second entry
//! ```
//!
//! A reader that sees the version change has a miss, and a writer that finds it odd gives up, so
//! nobody waits and no entry is ever read torn.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicUsize, fence};

use qfarm_rules::{Player, Position, WallSet};

use crate::pages::{Line, Pages, prefetch};
use crate::perft::MoveSort;

/// One huge page.
const INITIAL_BUCKETS: usize = 1 << 15;
/// 133 moves a ply cannot pass 64 bits in fewer plies than this.
const FIRST_WIDE_DEPTH: u32 = 10;

const DEPTH_SHIFT: u32 = 26;
/// A count past 64 bits is kept as two entries, told apart by these bits of the tag.
const LOW_HALF: u32 = 1 << 23;
const HIGH_HALF: u32 = 1 << 24;

const SORT_BITS: u32 = 3;
const VERSION_STEP: u64 = 1 << (2 * SORT_BITS);

/// Entries of one shelf are never found from another.
#[derive(Clone, Copy)]
pub(super) struct Shelf {
    pub(super) run: Run,
    /// The sort of move that the lines end with.
    pub(super) last_move: Option<MoveSort>,
}

/// A recount owes nothing to the count.
#[derive(Clone, Copy)]
pub(super) enum Run {
    Count = 0,
    Recount = 1 << 25,
}

#[cfg(test)]
impl Shelf {
    pub(super) const PLAIN: Shelf = Shelf { run: Run::Count, last_move: None };
}

/// A position and a depth, in full.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// Both orientations are set at each slot off the board, which no two walls could be: that
    /// records the board's size.
    walls: WallSet,
    /// Bits 0 to 22: pawns, hands and turn. 23, 24: the half. 25: the run. 26 to 31: the depth,
    /// which is 2 to 63 below a root.
    tag: u32,
    /// 0 for all lines.
    sort: u8,
}

impl Key {
    #[inline(always)]
    pub(super) fn new(position: &Position, depth: u32, shelf: Shelf) -> Key {
        let mut state = position.turn() as u32;
        for player in Player::ALL {
            state = state * 81 + position.pawn(player).index() as u32;
            state = state * 21 + u32::from(position.walls_in_hand(player));
        }
        let outside = WallSet { horizontal: !0, vertical: !0 } - position.board().wall_slots();
        Key {
            walls: position.walls() | outside,
            tag: depth << DEPTH_SHIFT | shelf.run as u32 | state,
            sort: shelf.last_move.map_or(0, |sort| sort as u8 + 1),
        }
    }

    #[inline(always)]
    fn depth(self) -> u32 {
        self.tag >> DEPTH_SHIFT
    }

    #[inline(always)]
    fn half(self, half: u32) -> Key {
        Key { tag: self.tag | half, ..self }
    }

    /// Made from the entry alone, so that growing the table needs no position.
    #[inline(always)]
    fn hash(self) -> usize {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let horizontal = fold(self.walls.horizontal ^ 0x2d35_8dcc_aa6c_78a5, 0x8bb8_4b93_962e_acc9);
        let both = fold(horizontal ^ self.walls.vertical, 0x4b33_a62e_d433_d4a3);
        fold(both ^ u64::from(self.tag) ^ u64::from(self.sort) << 32, 0x9e37_79b9_7f4a_7c15)
            as usize
    }
}

pub(super) struct Table {
    pages: Pages,
    /// How many buckets are in use. It only rises.
    len: AtomicUsize,
    /// About how many entries were written where there was none.
    filled: AtomicUsize,
    growing: Mutex<()>,
}

impl Table {
    pub(super) fn new(memory: usize) -> io::Result<Table> {
        let pages = Pages::reserve((memory / size_of::<Line>()).max(1))?;
        let len = pages.lines().len().min(INITIAL_BUCKETS);
        Ok(Table { pages, len: len.into(), filled: 0.into(), growing: Mutex::new(()) })
    }

    /// The table at its present size. Using it after the table has grown only costs hits.
    #[inline(always)]
    pub(super) fn view(&self) -> View<'_> {
        self.view_of(self.len.load(Relaxed))
    }

    #[inline(always)]
    fn view_of(&self, len: usize) -> View<'_> {
        View { lines: &self.pages.lines()[..len], mask: len.next_power_of_two() - 1 }
    }

    /// Takes note of newly filled places, and grows the table if it is crowded.
    pub(super) fn note_filled(&self, places: usize) {
        let filled = self.filled.fetch_add(places, Relaxed) + places;
        let crowded = || filled > self.len.load(Relaxed) / 4 * 3;
        if crowded()
            && let Ok(_only_grower) = self.growing.try_lock()
            && crowded()
        {
            self.double();
        }
    }

    /// Linear hashing: each new bucket takes over some entries of one old bucket. The new size is
    /// published a stretch at a time, so other threads go on finding nearly everything.
    fn double(&self) {
        let (lines, old) = (self.pages.lines(), self.len.load(Relaxed));
        let target = lines.len().min(old * 2);
        for start in (old..target).step_by(INITIAL_BUCKETS) {
            let end = target.min(start + INITIAL_BUCKETS);
            for new in start..end {
                Bucket(&lines[new - old]).split(Bucket(&lines[new]), old);
            }
            self.len.store(end, Relaxed);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct View<'t> {
    lines: &'t [Line],
    mask: usize,
}

/// A key together with its bucket.
#[derive(Clone, Copy)]
pub(super) struct Place<'t> {
    key: Key,
    bucket: Bucket<'t>,
}

impl<'t> View<'t> {
    /// Finds where `key` belongs, and starts loading that.
    #[inline(always)]
    pub(super) fn place(self, key: Key) -> Place<'t> {
        let index = key.hash() & self.mask;
        let line =
            &self.lines[if index < self.lines.len() { index } else { index & self.mask >> 1 }];
        prefetch(line);
        Place { key, bucket: Bucket(line) }
    }

    #[inline(always)]
    pub(super) fn get(self, place: Place<'t>) -> Option<u128> {
        match place.bucket.get(place.key) {
            None if place.key.depth() >= FIRST_WIDE_DEPTH => self.get_wide(place.key),
            narrow => narrow.map(u128::from),
        }
    }

    /// Returns how many empty places were filled.
    #[inline(always)]
    pub(super) fn put(self, place: Place<'t>, count: u128) -> usize {
        match u64::try_from(count) {
            Ok(count) => place.bucket.put(place.key, count),
            Err(_) => self.put_wide(place.key, count),
        }
    }

    #[cold]
    fn get_wide(self, key: Key) -> Option<u128> {
        let half = |half| self.place(key.half(half)).bucket.get(key.half(half)).map(u128::from);
        Some(half(HIGH_HALF)? << 64 | half(LOW_HALF)?)
    }

    #[cold]
    fn put_wide(self, key: Key, count: u128) -> usize {
        let half = |half, bits| self.place(key.half(half)).bucket.put(key.half(half), bits);
        half(HIGH_HALF, (count >> 64) as u64) + half(LOW_HALF, count as u64)
    }
}

#[derive(Clone, Copy)]
struct Bucket<'t>(&'t Line);

#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    count: u64,
}

impl Entry {
    const NONE: Entry = Entry { key: Key { walls: WallSet::EMPTY, tag: 0, sort: 0 }, count: 0 };
}

impl Bucket<'_> {
    #[inline(always)]
    fn get(self, key: Key) -> Option<u64> {
        let version = self.0[0].load(Acquire);
        let [first, second] = self.load(version);
        fence(Acquire);
        let intact = version & !VERSION_STEP == self.0[0].load(Relaxed);
        let (in_first, in_second) = (first.key == key, second.key == key);
        (intact & (in_first | in_second)).then_some(if in_first {
            first.count
        } else {
            second.count
        })
    }

    /// The first place keeps the deeper entry, the second the newest.
    #[inline(always)]
    fn put(self, key: Key, count: u64) -> usize {
        let (new, mut filled) = (Entry { key, count }, 0);
        self.update(|[first, second]| {
            filled = usize::from(second.key.tag == 0);
            if key.depth() >= first.key.depth() { [new, first] } else { [first, new] }
        });
        filled
    }

    /// Moves the entries whose hash has `bit` set to `other`, which nobody else uses yet.
    fn split(self, other: Bucket<'_>, bit: usize) {
        self.update(|entries| {
            let (mut stay, mut leave) = ([Entry::NONE; 2], [Entry::NONE; 2]);
            for entry in entries.into_iter().rev().filter(|entry| entry.key.tag != 0) {
                let side = if entry.key.hash() & bit == 0 { &mut stay } else { &mut leave };
                *side = [entry, side[0]];
            }
            other.update(|_| leave);
            stay
        });
    }

    #[inline(always)]
    fn update(self, change: impl FnOnce([Entry; 2]) -> [Entry; 2]) {
        let version = self.0[0].load(Relaxed) & !VERSION_STEP;
        if self.0[0].compare_exchange(version, version + VERSION_STEP, Acquire, Relaxed).is_ok() {
            fence(Release);
            let [first, second] = change(self.load(version));
            self.store([first, second]);
            let sorts = u64::from(second.key.sort << SORT_BITS | first.key.sort);
            self.0[0].store((version / VERSION_STEP + 2) * VERSION_STEP + sorts, Release);
        }
    }

    #[inline(always)]
    fn load(self, version: u64) -> [Entry; 2] {
        let word = |index: usize| self.0[index].load(Relaxed);
        let entry = |tag: u64, sort: u64, at: usize| {
            let sort = (sort % (1 << SORT_BITS)) as u8;
            let walls = WallSet { horizontal: word(at), vertical: word(at + 1) };
            Entry { key: Key { walls, tag: tag as u32, sort }, count: word(at + 2) }
        };
        let tags = word(1);
        [entry(tags, version, 2), entry(tags >> 32, version >> SORT_BITS, 5)]
    }

    #[inline(always)]
    fn store(self, [first, second]: [Entry; 2]) {
        self.0[1].store(u64::from(second.key.tag) << 32 | u64::from(first.key.tag), Relaxed);
        for (entry, at) in [(first, 2), (second, 5)] {
            self.0[at].store(entry.key.walls.horizontal, Relaxed);
            self.0[at + 1].store(entry.key.walls.vertical, Relaxed);
            self.0[at + 2].store(entry.count, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u64, depth: u32) -> Key {
        let walls = WallSet { horizontal: number, vertical: !number };
        Key { walls, tag: depth << DEPTH_SHIFT | (number % 1000) as u32, sort: (number % 7) as u8 }
    }

    fn put(table: &Table, key: Key, count: u128) {
        table.note_filled(table.view().put(table.view().place(key), count));
    }

    fn get(table: &Table, key: Key) -> Option<u128> {
        table.view().get(table.view().place(key))
    }

    #[test]
    fn threads_that_fight_over_one_bucket_never_read_a_torn_entry() {
        let table = Table::new(1).unwrap();
        let count = |number: u64| u128::from(number.wrapping_mul(0x1234_5678_9abc_def1));
        let hammer = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut hits = 0;
            for _ in 0..1_000_000 {
                let number = random.u64(1..5);
                match get(&table, key(number, 3)) {
                    Some(found) => {
                        assert_eq!(found, count(number));
                        hits += 1;
                    }
                    None => put(&table, key(number, 3), count(number)),
                }
            }
            assert!(hits > 0);
        };
        std::thread::scope(|scope| {
            for seed in 0..4 {
                scope.spawn(move || hammer(seed));
            }
        });
    }

    #[test]
    fn it_grows_to_its_limit_and_keeps_its_entries() {
        let buckets = 5 * INITIAL_BUCKETS + 17;
        let table = Table::new(buckets * 64).unwrap();
        assert_eq!(table.view().lines.len(), INITIAL_BUCKETS);
        let entries = 4 * INITIAL_BUCKETS as u64;
        (0..entries).for_each(|number| put(&table, key(number, 3), number.into()));
        assert_eq!(table.view().lines.len(), buckets);
        let kept = (0..entries).filter(|&n| get(&table, key(n, 3)) == Some(n.into())).count();
        assert!(kept as u64 > entries * 85 / 100, "{kept} of {entries}");
    }

    #[test]
    fn a_wide_count_comes_back_whole() {
        let table = Table::new(1 << 20).unwrap();
        put(&table, key(7, 63), u128::MAX - 5);
        assert_eq!(get(&table, key(7, 63)), Some(u128::MAX - 5));
    }

    #[test]
    fn boards_depths_and_shelves_do_not_mix() {
        let on = |board: &str| Position::from_fen(board.parse().unwrap(), "//a1 b2/3 3/1").unwrap();
        let table = Table::new(1).unwrap();
        put(&table, Key::new(&on("5x5"), 3, Shelf::PLAIN), 1);
        assert_eq!(get(&table, Key::new(&on("5x5"), 3, Shelf::PLAIN)), Some(1));
        assert_eq!(get(&table, Key::new(&on("5x6"), 3, Shelf::PLAIN)), None);
        assert_eq!(get(&table, Key::new(&on("5x5"), 4, Shelf::PLAIN)), None);
        let recount = Shelf { run: Run::Recount, ..Shelf::PLAIN };
        let of_steps = Shelf { last_move: Some(MoveSort::Step), ..Shelf::PLAIN };
        for shelf in [recount, of_steps] {
            assert_eq!(get(&table, Key::new(&on("5x5"), 3, shelf)), None);
        }
    }
}
