//! Cutting a count by the walls that its lines place. Parts share their terms, so they cannot shorten
//! a count whose terms are most of its work. A slice has few of the terms.

use qfarm_rules::{Player, Position, Wall, WallSet};

use super::forecast::Forecast;
use super::part::{Ending, Part};
use super::partition::{seconds_of_batches, shuffled, time_of};
use super::walks::Walks;
use crate::Control;
use crate::perft::MoveSort;

/// Slices repeat some work, so parts are kept while no batch takes more seconds than this.
const LONG_SECONDS: f64 = 30.0;
/// Where the terms are a smaller share of the count, the search for cuts is what must be split.
const LEAST_SHARE_OF_TERMS: f64 = 0.25;
/// So many batches are enough to share and to resume, as long as none takes more seconds than the second figure.
const ENOUGH_BATCHES: usize = 32;
const BEARABLE_SECONDS: f64 = 7200.0;
/// A finer cut is refused if all of its slices take so many times as long as the whole.
const MOST_OVERHEAD: f64 = 16.0;
/// With three walls to a slice there are about 330,000.
const MOST_FIRST_WALLS: usize = 3;
/// The time of a cut is forecast from so many of its slices.
const SAMPLES: usize = 4;

/// The legal lines whose new walls begin with given ones, in the order of the slots: horizontal
/// before vertical, and each by rank and then by file. When a line places them does not matter.
///
/// ```
/// use qfarm_engine::perft::{Sets, Slice};
/// use qfarm_engine::{Control, InstructionSet};
/// use qfarm_rules::Position;
///
/// let (root, sets) = (Position::default(), Sets::new(64 << 20, InstructionSet::best()));
/// let count = |slice| sets.count_slice(&root, 2, slice, &Control::new());
/// assert_eq!(Slice::all(&root, 1).into_iter().map(count).sum::<Result<u128, _>>()?, 16_677);
/// # Ok::<(), qfarm_engine::perft::CountError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Slice {
    /// The line places all of these, and no other wall in a slot before the last of them.
    pub first_walls: WallSet,
    /// It places no later wall either.
    pub has_no_others: bool,
}

impl Slice {
    /// Every line.
    pub const WHOLE: Slice = Slice { first_walls: WallSet::EMPTY, has_no_others: false };

    /// Slices that hold each line from `root` once: by so many first `walls`, or by all of fewer.
    pub fn all(root: &Position, walls: usize) -> Vec<Slice> {
        let mut slices = vec![Slice::WHOLE];
        for _ in 0..walls {
            slices = slices.into_iter().flat_map(|slice| slice.pieces(root)).collect();
        }
        slices
    }

    /// How many first walls make the slices of a count short, or 0 if it is better left whole or cut
    /// into [`Part`]s. It depends only on the count, unless `control` is cancelled or the pawns' walks
    /// need more than `memory` bytes; a [`Partition`](super::Partition) then fails too.
    pub fn walls_to_cut_by(root: &Position, depth: u32, memory: usize, control: &Control) -> usize {
        let mut walks = Walks::start(root, depth, 0..=u8::MAX);
        if !walks.extend(memory) {
            return 0;
        }
        let whole = Forecast::new(&walks, 0).expanding() / 1e9;
        if whole <= LONG_SECONDS || whole < LEAST_SHARE_OF_TERMS * time_of(&walks) / 1e9 {
            return 0;
        }
        let batches = seconds_of_batches(&walks, control);
        drop(walks);
        let bearable = if batches.len() < ENOUGH_BATCHES { LONG_SECONDS } else { BEARABLE_SECONDS };
        if batches.iter().all(|&seconds| seconds <= bearable) {
            return 0;
        }
        let seconds = |slice: &Slice| match control.proceed() {
            true => Forecast::new(&slice.walks(root, depth, None), 0).expanding() / 1e9,
            false => 0.0,
        };
        for walls in 1..=MOST_FIRST_WALLS {
            let mut slices = Slice::all(root, walls);
            slices.retain(|slice| !slice.has_no_others);
            slices.sort_by_key(|slice| slice.last_index());
            let middles = (0..SAMPLES).map(|at| (2 * at + 1) * slices.len() / (2 * SAMPLES));
            let sampled: f64 = middles.filter_map(|at| slices.get(at)).map(seconds).sum();
            if sampled * slices.len() as f64 / SAMPLES as f64 > MOST_OVERHEAD * whole {
                return walls - 1;
            }
            if slices.first().is_none_or(|longest| seconds(longest) <= LONG_SECONDS) {
                return walls;
            }
        }
        MOST_FIRST_WALLS
    }

    /// [`all`](Slice::all), in an order in which any run of them is a fair sample of the work.
    pub fn all_shuffled(root: &Position, walls: usize) -> Vec<Slice> {
        shuffled(Slice::all(root, walls))
    }

    fn last_index(self) -> Option<usize> {
        self.first_walls.into_iter().map(Wall::index).max()
    }

    /// The slots that its lines may place beside the first walls.
    fn optional(self, root: &Position) -> WallSet {
        let free = root.board().wall_slots() - (root.walls() | self.first_walls).clashes();
        let last = self.last_index();
        let later =
            free.into_iter().filter(|wall| !self.has_no_others && Some(wall.index()) > last);
        later.fold(WallSet::EMPTY, |walls, wall| walls | WallSet::of(wall))
    }

    /// Its lines by their next wall, and those that have none.
    fn pieces(self, root: &Position) -> impl Iterator<Item = Slice> + use<> {
        let with = move |wall| Slice { first_walls: self.first_walls | WallSet::of(wall), ..self };
        self.optional(root).into_iter().map(with).chain([Slice { has_no_others: true, ..self }])
    }

    pub(super) fn walks(self, root: &Position, depth: u32, last_move: Option<MoveSort>) -> Walks {
        let fewest = self.first_walls.len() as u8;
        let mut walks = Walks::start(root, depth, fewest..=u8::MAX);
        walks.free = walks.free & (self.first_walls | self.optional(root));
        walks.required = self.first_walls;
        walks.last_move = last_move;
        walks.extend(usize::MAX);
        walks
    }

    /// Its lines along its `walks`, by where they end.
    pub(super) fn parts(self, walks: &Walks) -> Vec<Part> {
        let ends = walks.last().stops.iter().map(|stop| {
            let ending = Ending::Legal(stop.pawns[Player::One], stop.pawns[Player::Two]);
            Part { required: self.first_walls, ..Part::new(stop.placed, ending) }
        });
        let mut parts =
            Vec::from_iter(ends.filter(|part| usize::from(part.walls) >= part.required.len()));
        parts.dedup();
        parts
    }
}
