//! Cutting a count into batches of parts that take about equally long.

use std::ops::Range;

use bnum::types::I256;
use qfarm_rules::{MoveSet, Player, Position, WallSet};

use super::branches::branches;
use super::forecast::Forecast;
use super::part::{Ending, Part};
use super::slots::Singles;
use super::walks::{Ancestors, Walks};
use super::worth::{Pawn, optional_walls};
use crate::dispatch::dispatch_vector;
use crate::perft::{CountError, MAX_DEPTH, SplitError};
use crate::{Control, InstructionSet};

/// From this many walls on, the search for cuts outweighs the terms.
const WALLS_FOR_SEARCHING: u8 = 6;
/// A batch grows to this many times the terms that its first part needs, as the next batch will
/// need many of them again.
const WORTH_EXPANDING: f64 = 3.0;
/// Past this many parts none is split, so that planning a hopeless count ends too.
const MOST_PARTS: usize = 100_000;
/// How closely a long search is looked at, to make the batches even.
const MOST_PROBES: u32 = 64;

/// A count as a signed sum of [`Part`]s, in batches that can be counted anywhere and in any order.
///
/// It depends only on the arguments that it is made from, and not on the machine.
///
/// ```
/// use qfarm_engine::perft::{Partition, Sets};
/// use qfarm_engine::{Control, InstructionSet};
/// use qfarm_rules::Position;
///
/// let (root, sets) = (Position::default(), Sets::new(64 << 20, InstructionSet::best()));
/// let partition = Partition::new(&root, 6, |_| 1e-4, usize::MAX)?;
/// let mut counts = vec![0; partition.parts().len()];
/// for batch in partition.batches() {
///     let parts = &partition.parts()[batch.clone()];
///     counts[batch.clone()].copy_from_slice(&sets.count_parts(&root, 6, parts, &Control::new())?);
/// }
/// assert_eq!(partition.total(&counts), Some(3_257_436_276_501));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Partition {
    parts: Vec<Part>,
    /// What each part's count is multiplied by: its sign, and 2 if it stands for its mirror image.
    factors: Vec<i8>,
    batches: Vec<Range<usize>>,
}

/// A part, its factor, and the forecast of its time.
#[derive(Clone, Copy)]
struct Entry {
    part: Part,
    factor: i8,
    time: f64,
}

struct Batch {
    parts: Range<usize>,
    time: f64,
}

impl Partition {
    /// The most parts in one batch.
    pub const LARGEST_BATCH: usize = 1 << 15;

    /// Cuts up the count of `depth` plies from `root`, using about `memory` bytes at most.
    ///
    /// `batch_seconds` is given the forecast for the whole count, and says what a batch should take.
    ///
    /// # Panics
    ///
    /// If `depth` is past [`MAX_DEPTH`].
    pub fn new(
        root: &Position,
        depth: u32,
        batch_seconds: impl FnOnce(f64) -> f64,
        memory: usize,
    ) -> Result<Partition, SplitError> {
        Partition::under(&Control::new(), root, depth, batch_seconds, memory)
    }

    /// The same, but it ends with [`SplitError::Cancelled`] soon after `control` is cancelled.
    pub fn under(
        control: &Control,
        root: &Position,
        depth: u32,
        batch_seconds: impl FnOnce(f64) -> f64,
        memory: usize,
    ) -> Result<Partition, SplitError> {
        assert!(depth <= MAX_DEPTH, "{}", CountError::TooDeep(depth));
        let mut walks = Walks::start(root, depth, 0..=u8::MAX);
        if !walks.extend(memory) {
            return Err(SplitError::Memory(
                walks.bytes() / walks.plies.len() * (depth as usize + 1),
            ));
        }
        let planner = Planner::new(&walks, MOST_PROBES, control);
        let mut entries = planner.coarsest();
        let batch_time = batch_seconds(planner.time_of(&entries) / 1e9) * 1e9;
        entries = planner.refine(entries, batch_time);
        let batches = planner.batches(&entries, batch_time);
        if !control.proceed() {
            return Err(SplitError::Cancelled);
        }
        Ok(Partition {
            batches: shuffled(batches.into_iter().map(|batch| batch.parts).collect()),
            parts: entries.iter().map(|entry| entry.part).collect(),
            factors: entries.iter().map(|entry| entry.factor).collect(),
        })
    }

    /// Every part.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The ranges of [`parts`](Partition::parts) that are best counted together. Any run of them is
    /// a fair sample of the work, so the share that is done tells the time that is left.
    pub fn batches(&self) -> &[Range<usize>] {
        &self.batches
    }

    /// Whether some part is taken away. The count is then sure to fit in 128 bits.
    pub fn has_negative_parts(&self) -> bool {
        self.factors.iter().any(|&factor| factor < 0)
    }

    /// The count, given one for each part. `None` unless it is 0 to `u128::MAX`.
    pub fn total(&self, counts: &[u128]) -> Option<u128> {
        let terms = self.factors.iter().zip(counts);
        terms
            .map(|(&factor, &count)| I256::from(factor) * I256::from(count))
            .sum::<I256>()
            .try_into()
            .ok()
    }
}

/// A quick forecast in nanoseconds for the plies that `walks` has.
pub(super) fn time_of(walks: &Walks) -> f64 {
    let control = Control::new();
    let planner = Planner::new(walks, 0, &control);
    planner.time_of(&planner.coarsest())
}

/// A quick forecast in seconds for each batch, if they aim at one second.
pub(super) fn seconds_of_batches(walks: &Walks, control: &Control) -> Vec<f64> {
    let planner = Planner::new(walks, 0, control);
    let batches = planner.batches(&planner.coarsest(), 1e9);
    batches.iter().map(|batch| batch.time / 1e9).collect()
}

struct Planner<'w> {
    walks: &'w Walks,
    forecast: Forecast<'w>,
    is_symmetric: bool,
    /// Once it is cancelled, every step is cut short and its result is of no use.
    control: &'w Control,
}

impl<'w> Planner<'w> {
    fn new(walks: &'w Walks, most_probes: u32, control: &'w Control) -> Planner<'w> {
        let is_symmetric = walks.root == walks.root.mirrored();
        Planner { walks, forecast: Forecast::new(walks, most_probes), is_symmetric, control }
    }

    fn time_of(&self, entries: &[Entry]) -> f64 {
        let expanding = self.forecast.expanding() / if self.is_symmetric { 1.5 } else { 1.0 };
        entries.iter().fold(expanding, |sum, entry| sum + entry.time)
    }

    /// The parts that require and forbid nothing.
    fn coarsest(&self) -> Vec<Entry> {
        // Lines that ignore routes outnumber the count, and must not overflow where it does not.
        let all_lines_fit = (MoveSet::MAX_LEN as u128).checked_pow(self.walks.depth()).is_some();
        let mut parts = Vec::new();
        for stop in &self.walks.last().stops {
            let [one, two] = Player::ALL.map(|player| stop.pawns[player]);
            let mut add = |ending, factor| parts.push((Part::new(stop.placed, ending), factor));
            if stop.placed >= WALLS_FOR_SEARCHING && all_lines_fit {
                add(Ending::Any, 1);
                add(Ending::SecondCut(two), -1);
                add(Ending::OnlyFirstCut(one, two), -1);
            } else {
                add(Ending::Legal(one, two), 1);
            }
        }
        parts.sort_unstable();
        parts.dedup();
        self.entries(parts)
    }

    /// Of two parts that are mirror images, one is counted for both.
    fn entries(&self, mut parts: Vec<(Part, i8)>) -> Vec<Entry> {
        if self.is_symmetric {
            let board = self.walks.root.board();
            parts.iter_mut().for_each(|(part, _)| *part = part.mirrored(board).min(*part));
            parts.sort_unstable();
        }
        let entry = |images: &[(Part, i8)]| Entry {
            part: images[0].0,
            factor: images.iter().map(|&(_, factor)| factor).sum(),
            time: self.forecast.valuing(&images[0].0),
        };
        parts
            .chunk_by(|a, b| a.0 == b.0)
            .take_while(|_| self.control.proceed())
            .map(entry)
            .collect()
    }

    /// Splits the parts that would overfill a batch.
    fn refine(&self, mut open: Vec<Entry>, batch_time: f64) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(open.len());
        while let Some(entry) = open.pop().filter(|_| self.control.proceed()) {
            let has_room = entries.len() + open.len() < MOST_PARTS;
            match (has_room && entry.time > batch_time).then(|| self.pieces(&entry.part)).flatten()
            {
                Some(pieces) => {
                    let pieces = pieces.into_iter().map(|piece| (piece, entry.factor));
                    open.extend(self.entries(pieces.collect()));
                }
                None => entries.push(entry),
            }
        }
        entries
    }

    /// The lines of `part` by the first wall that they place, of those that its search branches on.
    fn pieces(&self, part: &Part) -> Option<Vec<Part>> {
        let (player, cell) = part.ending.target()?;
        let k = u32::from(part.walls).checked_sub(part.required.len() as u32).filter(|&k| k > 4)?;
        let firsts: Vec<WallSet> = dispatch_vector!(InstructionSet::best(), simd => {
            let Pawn::Besieged(mut siege) = Pawn::new(simd, self.walks, part, player, cell) else {
                return None;
            };
            let free = optional_walls(self.walks, part);
            let (sealing, branches) = branches(simd, &mut siege, free, k);
            Some(Singles::of(sealing).chain(branches).collect())
        })?;
        let (mut pieces, mut rest) = (Vec::new(), *part);
        for &first in &firsts {
            let forbidden = rest.forbidden - first.clashes();
            pieces.push(Part { required: rest.required | first, forbidden, ..rest });
            rest.forbidden |= first;
        }
        // The rest holds no line, if the search is right. Keeping it lets a check find that out.
        pieces.push(rest);
        (!firsts.is_empty()).then_some(pieces)
    }

    fn batches(&self, entries: &[Entry], batch_time: f64) -> Vec<Batch> {
        let (mut batches, mut start) = (Vec::new(), 0);
        while start < entries.len() && self.control.proceed() {
            let mut needed = Ancestors::of_none(self.walks);
            let (mut end, mut time, mut enough) = (start, 0.0, batch_time);
            for entry in entries[start..].iter().take(Partition::LARGEST_BATCH) {
                // Stop on whichever side of the aim is nearer.
                if end > start && time + entry.time / 2.0 > enough {
                    break;
                }
                needed.add(self.walks, &entry.part, |ply, stop| {
                    time += self.forecast.arriving(ply, stop)
                });
                if end == start {
                    enough = enough.max(time * WORTH_EXPANDING);
                }
                (end, time) = (end + 1, time + entry.time);
            }
            batches.push(Batch { parts: start..end, time });
            start = end;
        }
        batches
    }
}

/// In the order of the golden ratio's multiples, which spreads neighbours evenly.
pub(super) fn shuffled<T>(items: Vec<T>) -> Vec<T> {
    let mut keyed: Vec<_> = (0_u32..).map(|at| at.wrapping_mul(0x9e37_79b9)).zip(items).collect();
    keyed.sort_unstable_by_key(|&(key, _)| key);
    keyed.into_iter().map(|(_, item)| item).collect()
}
