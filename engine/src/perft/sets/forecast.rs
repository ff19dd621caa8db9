//! How long a count by sets will take, in nanoseconds of one core, as measured on an AMD Zen 3.
//!
//! Forecasts only shape units and choose methods; no count rests on them. They use no arithmetic
//! but the exactly rounded kind, so that every machine makes the same units.

use fearless_simd::Simd;
use qfarm_rules::{Player, Square, WallSet};

use super::branches::branches;
use super::part::{Ending, Part};
use super::siege::Siege;
use super::walks::Walks;
use super::worth::{Pawn, optional_walls};
use crate::InstructionSet;
use crate::dispatch::dispatch_vector;

/// Carrying a term along one move.
const PER_MOVE: f64 = 24.0;
/// Setting a part up, and valuing one of its terms short of any search.
const PER_PART: f64 = 1500.0;
const PER_TERM: f64 = 90.0;
/// One node of the search for cuts, and how much dearer it is beside a pawn that must be spared.
const PER_NODE: f64 = 50.0;
const SPARING: f64 = 1.7;
/// Counting the compatible sets of 5 walls, and of more on each free vertical slot.
const PER_FIVE: f64 = 1000.0;
const PER_RANK_SLOT: f64 = 1000.0;
/// What a search costs with one of its walls named.
const NAMED_SHARE: f64 = 0.22;
/// A search gets a few probes, and then one for each so much of its time.
const FIRST_PROBES: u32 = 3;
const SEARCH_PER_PROBE: f64 = 400_000.0;
/// Terms with more named walls than this are reckoned with those that have this many.
const MOST_NAMED: usize = 7;

/// Numbers that look random, and that no release of a dependency can change.
#[derive(Default)]
pub(super) struct Dice(u32);

impl Dice {
    /// A number below `sides`, or 0.
    pub(super) fn roll(&mut self, sides: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 16) % sides.max(1)
    }
}

/// The terms at one stop.
#[derive(Clone, Copy, Default)]
struct Census {
    /// By the number of walls that they name.
    terms: [f32; MOST_NAMED + 1],
    /// The walls that any of them may name.
    nameable: WallSet,
}

impl Census {
    /// Adds the terms of `other`, each of which may name one more of `blockers`.
    fn add(&mut self, other: &Census, blockers: WallSet, placed: u8) {
        self.nameable |= other.nameable | blockers;
        for (named, terms) in other.terms.into_iter().enumerate() {
            self.terms[named] += terms;
            if named < placed.into() {
                self.terms[MOST_NAMED.min(named + 1)] += terms * blockers.len() as f32;
            }
        }
    }

    /// Equal terms merge, so there are fewer than were added, and fewer than could be named.
    fn merge(&mut self) {
        let (walls, mut possible) = (self.nameable.len() as f32, 1.0);
        for (named, terms) in (0_u8..).map(f32::from).zip(&mut self.terms) {
            *terms = if *terms > 0.0 { terms.min(possible) } else { 0.0 };
            // Each wall that is named clashes with two or so of the others.
            possible *= (walls - 3.0 * named).max(0.0) / (named + 1.0);
        }
    }

    fn total(&self) -> f64 {
        self.terms.iter().sum::<f32>().into()
    }
}

pub(super) struct Forecast<'w> {
    walks: &'w Walks,
    /// By ply and stop, the time to work out its terms.
    arriving: Vec<Vec<f32>>,
    ends: Vec<Census>,
    most_probes: u32,
}

impl<'w> Forecast<'w> {
    pub(super) fn new(walks: &'w Walks, most_probes: u32) -> Forecast<'w> {
        let mut root = Census::default();
        root.terms[0] = 1.0;
        let (mut arriving, mut before) = (vec![vec![0.0]], vec![root]);
        for (ply, stops) in walks.plies.iter().enumerate().skip(1) {
            let at_stop = |stop: usize| {
                let mut census = Census::default();
                for &arrival in stops.arrivals(stop) {
                    let (from, conditions) = walks.departure(ply, arrival);
                    let blockers = conditions.open[0] | conditions.open[1];
                    census.add(&before[arrival.from as usize], blockers, walks.most_named(from));
                }
                let moves = census.total() + 4.0 * stops.arrivals(stop).len() as f64;
                census.merge();
                ((moves * PER_MOVE) as f32, census)
            };
            let (times, censuses) = (0..stops.stops.len()).map(at_stop).unzip();
            arriving.push(times);
            before = censuses;
        }
        Forecast { walks, arriving, ends: before, most_probes }
    }

    /// Working out the terms of one stop.
    pub(super) fn arriving(&self, ply: usize, stop: usize) -> f64 {
        self.arriving[ply][stop].into()
    }

    /// Working out the terms of every stop.
    pub(super) fn expanding(&self) -> f64 {
        self.arriving.iter().flatten().copied().map(f64::from).sum()
    }

    /// Valuing the terms of `part`.
    pub(super) fn valuing(&self, part: &Part) -> f64 {
        let mut census = Census::default();
        for end in &self.ends[self.walks.last().ends_of(part)] {
            census.add(end, WallSet::EMPTY, 0);
        }
        let merging = census.total() * PER_MOVE;
        census.merge();
        let k = u32::from(part.walls).saturating_sub(part.required.len() as u32);
        let free = optional_walls(self.walks, part);
        let search = |player, cell| self.searching(part, player, cell, k);
        let unnamed = match part.ending {
            Ending::Any => choosing(free, k),
            Ending::SecondCut(two) => search(Player::Two, two),
            Ending::OnlyFirstCut(one, _) => SPARING * search(Player::One, one),
            Ending::Legal(one, two) => {
                choosing(free, k) + search(Player::Two, two) + SPARING * search(Player::One, one)
            }
        };
        let searches =
            census.terms.iter().rev().fold(0.0, |sum, &terms| sum * NAMED_SHARE + f64::from(terms));
        PER_PART + merging + census.total() * PER_TERM + searches * unnamed
    }

    fn searching(&self, part: &Part, player: Player, cell: Square, k: u32) -> f64 {
        let free = optional_walls(self.walks, part);
        // So short a search is cheaper than a look at it.
        if k <= 4 {
            return [0.0, 0.0, 0.2, 1.0, 6.0][k as usize] * PER_NODE;
        }
        dispatch_vector!(InstructionSet::best(), simd => {
            match Pawn::new(simd, self.walks, part, player, cell) {
                Pawn::Safe => 0.0,
                Pawn::CutOff => choosing(free, k),
                Pawn::Besieged(mut siege) => {
                    let mut look = |probes| sample(simd, &mut siege, free, k, probes, &mut Dice::default());
                    let first = look(FIRST_PROBES);
                    match ((first / SEARCH_PER_PROBE) as u32).min(self.most_probes) {
                        probes if probes > FIRST_PROBES => look(probes),
                        _ => first,
                    }
                }
            }
        })
    }
}

/// Counting the compatible `k`-sets of `free`.
fn choosing(free: WallSet, k: u32) -> f64 {
    match k {
        0..=4 => 10.0,
        5 => PER_FIVE * free.len() as f64 / 128.0,
        _ => PER_RANK_SLOT * f64::from(free.vertical.count_ones()),
    }
}

/// The time of the search below a node, from `probes` paths that are spread evenly over its branches
/// (Knuth's estimate, stratified).
fn sample<S: Simd>(
    simd: S,
    siege: &mut Siege,
    mut free: WallSet,
    k: u32,
    probes: u32,
    dice: &mut Dice,
) -> f64 {
    if k <= 2 {
        return PER_NODE;
    }
    let (sealing, branches) = branches(simd, siege, free, k);
    free = free - sealing;
    let own = 2.0 * PER_NODE + sealing.len() as f64 * choosing(free, k - 1);
    let count = branches.clone().count() as u32;
    let taken = probes.min(count);
    let offset = dice.roll(count);
    let mut below = 0.0;
    for (index, wall) in (0..).zip(branches) {
        free = free - wall;
        if (index * taken + offset) % count < taken {
            let mut next = siege.clone();
            next.place(wall.into());
            below += sample(simd, &mut next, free - wall.clashes(), k - 1, probes / taken, dice);
        }
    }
    own + below * f64::from(count) / f64::from(taken.max(1))
}
