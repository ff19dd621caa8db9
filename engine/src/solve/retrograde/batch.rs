//! Some layouts of one layer, solved side by side: from their records to their results.
//!
//! A layout's *result* is what it tells a parent, and so has the shape of a parent's record.

use fearless_simd::prelude::*;
use qfarm_rules::WallSet;

use super::games::Games;
use super::hands::Shape;
use super::lanes::{LANES, Lanes, Words, bit};
use super::space::Space;
use super::watch::Watch;

/// For each lane, the first word of one of its tables among the records of a batch.
struct Places {
    words: [u32; LANES],
    /// The lanes that have such a table. The others read any table, and write to a spare record.
    present: [u64; 4],
}

impl Places {
    fn new(
        space: &Space,
        layer: usize,
        shape: &Shape,
        table: impl Fn(usize) -> Option<usize>,
    ) -> Places {
        let splits = space.hands.splits(layer);
        let half = space.words_per_half();
        let record = 2 * shape.tables() * half;
        let layouts = LANES / splits.len();
        let mut places = Places { words: [(layouts * record) as u32; LANES], present: [0; 4] };
        for lane in 0..layouts * splits.len() {
            if let Some(table) = table(splits.start + lane % splits.len()) {
                places.words[lane] = (lane / splits.len() * record + table * half) as u32;
                places.present[lane / 64] |= 1 << (lane % 64);
            }
        }
        places
    }
}

/// The records of a batch of layouts, end to end, and a spare one.
struct Records {
    words: Vec<u64>,
    /// How many words a half of one record has.
    half: usize,
    wins: Places,
    escapes: Places,
}

impl Records {
    /// In a lane of some split, `wins` is the table of that split less `placed`.
    fn new(space: &Space, layer: usize, shape: &Shape, placed: usize) -> Records {
        let half = shape.tables() * space.words_per_half();
        let layouts = LANES / space.hands.splits(layer).len();
        Records {
            words: vec![0; (layouts + 1) * 2 * half],
            half,
            wins: Places::new(space, layer, shape, |split| shape.wins(split.checked_sub(placed)?)),
            escapes: Places::new(space, layer, shape, |split| shape.escapes(split)),
        }
    }
}

/// One thread's room for a batch.
pub(super) struct Batch<'a, S: Simd> {
    simd: S,
    space: &'a Space,
    layer: usize,
    games: Games<S>,
    /// By slot, the lanes that have a horizontal wall there, and those that have a vertical one.
    walls: [Words; 2],
    words: Words,
    told: Records,
    results: Records,
}

impl<'a, S: Simd> Batch<'a, S> {
    #[inline(never)]
    pub(super) fn new(simd: S, space: &'a Space, layer: usize) -> Batch<'a, S> {
        let parent_shape = layer.checked_sub(1).map(|layer| space.shape(layer));
        Batch {
            simd,
            space,
            layer,
            games: Games::new(simd, space.board, layer < space.last_layer),
            walls: [Words::ZERO; 2],
            words: Words::ZERO,
            told: Records::new(space, layer, &space.shape(layer), 0),
            results: Records::new(space, layer, &parent_shape.unwrap_or_default(), 1),
        }
    }

    /// The most layouts that it solves at once.
    pub(super) fn capacity(&self) -> usize {
        LANES / self.space.hands.splits(self.layer).len()
    }

    /// Where the layouts' records must be put before they are solved. In the last layer they are empty.
    pub(super) fn records(&mut self) -> &mut [u64] {
        &mut self.told.words
    }

    /// Those of all layouts, end to end.
    pub(super) fn results(&self) -> &[u64] {
        &self.results.words
    }

    /// That of the layout at this place, once it is solved.
    #[inline(always)]
    pub(super) fn result(&self, place: usize) -> &[u64] {
        let words = 2 * self.results.half;
        &self.results.words[place * words..][..words]
    }

    /// Solves layouts, which are given with their ranks in rising order.
    pub(super) fn solve(&mut self, ranked: &[(u64, WallSet)], watch: &Watch) {
        // 1. The walls of each lane.
        self.walls = self.by_slot(ranked, |layout| layout | self.space.base);

        // 2. What the wall moves achieve, and from that what the pawn moves do.
        self.settle();

        // 3. The states that somebody waits for.
        self.show(ranked, watch);

        // 4. What each wall of these layouts achieves for the player who places it.
        if self.layer > 0 {
            self.write();
        }
    }

    /// Gives each of some `parents` its record as a result, by solving all of its children, which are races.
    /// A child is solved in its parent's lane, so only the sum has to leave the lanes.
    #[inline(always)]
    pub(super) fn solve_races(&mut self, parents: &[(u64, WallSet)]) {
        debug_assert!(self.layer == self.space.last_layer && self.capacity() == LANES);
        let open = self.by_slot(parents, |layout| self.space.layouts.open(layout));
        self.walls = self.by_slot(parents, |layout| layout | self.space.base);
        let mut wins = vec![Lanes::splat(self.simd, 0); self.games.defending.len()];
        let mut escapes = wins.clone();
        for (orientation, open) in open.iter().enumerate() {
            for (slot, lanes) in open.0.iter().enumerate().filter(|&(_, &lanes)| lanes != [0; 4]) {
                let lanes = Lanes::load_array_ref(self.simd, lanes);
                let walls = self.walls[orientation].0[slot];
                self.walls[orientation].0[slot] =
                    (Lanes::load_array_ref(self.simd, &walls) | lanes).to_array();
                self.settle();
                self.games.add_to(lanes, &mut wins, &mut escapes);
                self.walls[orientation].0[slot] = walls;
            }
        }
        // The parents' own walls cut off no state that a child's do not.
        self.settle();
        for state in 0..wins.len() - self.games.finished_states() {
            self.games.defending[state] = wins[state];
            self.games.attacking[state] = !escapes[state];
        }
        self.write();
    }

    /// The lanes in which some `walls` of their layouts have each horizontal slot, and each vertical one.
    #[inline(always)]
    fn by_slot(&self, ranked: &[(u64, WallSet)], walls: impl Fn(WallSet) -> WallSet) -> [Words; 2] {
        let splits = self.space.hands.splits(self.layer).len();
        let [mut horizontal, mut vertical] = [Words::ZERO; 2];
        for (at, &(_, layout)) in ranked.iter().enumerate() {
            let walls = walls(layout);
            for lane in at * splits..(at + 1) * splits {
                *horizontal.at(lane) = walls.horizontal;
                *vertical.at(lane) = walls.vertical;
            }
        }
        horizontal.transpose(self.simd);
        vertical.transpose(self.simd);
        [horizontal, vertical]
    }

    #[inline(never)]
    fn settle(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || {
                self.games.set_walls(&self.walls[0].0, &self.walls[1].0);
                self.read();
                self.games.settle();
            },
        );
    }

    #[inline(always)]
    fn read(&mut self) {
        let Batch { simd, space, games, words, told, .. } = self;
        if told.half == 0 {
            return games.attacking.fill(Lanes::splat(*simd, 0));
        }
        for (offset, states) in space.table_words(told.half) {
            for (places, is_wins) in [(&told.wins, true), (&told.escapes, false)] {
                let source = &told.words[offset..];
                for (lane, &place) in places.words.iter().enumerate() {
                    *words.at(lane) = source[place as usize];
                }
                words.transpose(*simd);
                let present = Lanes::load_array_ref(*simd, &places.present);
                for (&cells, lanes) in states.iter().zip(&words.0) {
                    let state = games.state(cells);
                    let table = if is_wins { &mut games.attacking } else { &mut games.escapes };
                    table[state] = Lanes::load_array_ref(*simd, lanes) & present;
                }
            }
        }
    }

    fn show(&self, ranked: &[(u64, WallSet)], watch: &Watch) {
        let Batch { space, layer, games, .. } = self;
        let splits = space.hands.splits(*layer);
        watch.note(*layer, ranked, |at, spot| {
            let table = if spot.is_attackers_turn { &games.attacking } else { &games.defending };
            let lane = at * splits.len() + usize::from(spot.split) - splits.start;
            bit(table[games.state(spot.cells)], lane)
        });
    }

    #[inline(never)]
    fn write(&mut self) {
        self.simd.vectorize(
            #[inline(always)]
            || self.write_results(),
        );
    }

    /// An illegal state is neither a win nor an escape, so a parent needs no test of its walls.
    #[inline(always)]
    fn write_results(&mut self) {
        let Batch { simd, space, games, words, results, .. } = self;
        for (offset, states) in space.table_words(results.half) {
            for (places, is_wins) in [(&results.wins, true), (&results.escapes, false)] {
                for (&cells, lanes) in states.iter().zip(&mut words.0) {
                    let state = games.state(cells);
                    let good =
                        if is_wins { games.defending[state] } else { !games.attacking[state] };
                    *lanes = (good & games.legal(cells)).to_array();
                }
                words.transpose(*simd);
                let target = &mut results.words[offset..];
                for (lane, &place) in places.words.iter().enumerate() {
                    target[place as usize] = *words.at(lane);
                }
            }
        }
    }
}

/// Tells a parent's `record` of a child's `result`.
#[inline(always)]
pub(super) fn tell(record: &mut [u64], result: &[u64]) {
    record.iter_mut().zip(result).for_each(|(record, result)| *record |= result);
}

/// Tells it of the mirror image of that child.
#[inline(always)]
pub(super) fn tell_mirrored(record: &mut [u64], result: &[u64]) {
    let (first, second) = record.split_at_mut(record.len() / 2);
    tell(first, &result[second.len()..]);
    tell(second, result);
}
