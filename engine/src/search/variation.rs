//! Scoring a given line. An exact score is always that of its variation's last position, which makes it
//! cheap to check, and to take from a table.

use fearless_simd::Simd;
use qfarm_rules::Move;

use super::guide::Guide;
use super::negamax::{Negamax, Place, placing};
use super::score::{INFINITE, from_root};
use super::table::{Bound, Entry};
use super::tally::{INDEPENDENT, Verdict};
use super::{Errand, History, MAX_VARIATION, Score, Search};
use crate::Control;
use crate::terrain::Terrain;

impl Search {
    /// The score that a search to `depth` has if `variation`, of legal moves, is its best line. There
    /// is none if that is too short.
    #[doc(hidden)]
    pub fn score_of(&self, history: &History, variation: &[Move], depth: u32) -> Option<Score> {
        self.do_errand(history, Following { variation, depth }, &Control::new())
    }
}

struct Following<'v> {
    variation: &'v [Move],
    depth: u32,
}

impl Errand for Following<'_> {
    type Result = Option<Score>;

    #[inline(always)]
    fn run<'a>(self, mut search: Negamax<'a, impl Simd, impl Guide>) -> Option<Score>
    where
        Self: 'a,
    {
        let terrain = Terrain::new(&search.position, &mut search.scratch.layers);
        let verdict = search.follow(&terrain, self.variation, self.depth as i32, search.root);
        verdict.map(|(score, _)| Score(score))
    }
}

impl<S: Simd, G: Guide> Negamax<'_, S, G> {
    /// The table's line from here, for as long as its entries have this exact `score`.
    pub(super) fn exact_line(&self, mut score: i32, ply: i32) -> Vec<(Move, u64, Entry)> {
        let mut position = self.position;
        let mut line = Vec::new();
        for ply in ply..MAX_VARIATION as i32 {
            let key = position.key();
            let Some(entry @ Entry { best: Some(mv), bound: Bound::Exact, .. }) =
                self.table.get(key)
            else {
                break;
            };
            if from_root(entry.score, ply) != score || position.play(mv).is_err() {
                break;
            }
            line.push((mv, key, entry));
            score = -score;
        }
        line
    }

    /// The verdict on a node whose entry has this exact `score`, if the table's line bears that out.
    #[inline(never)]
    pub(super) fn retrace(
        &mut self,
        terrain: &Terrain,
        score: i32,
        depth: i32,
        place: Place,
    ) -> Option<Verdict> {
        let line = Vec::from_iter(self.exact_line(score, place.ply).iter().map(|&(mv, ..)| mv));
        let verdict =
            self.follow(terrain, &line, depth, place).filter(|&(found, _)| found == score);
        if verdict.is_none() {
            self.scratch.variations[place.ply as usize].clear();
        }
        verdict
    }

    /// The verdict on a node that has been entered, if `line` is its variation.
    #[inline(never)]
    pub(super) fn follow(
        &mut self,
        terrain: &Terrain,
        line: &[Move],
        depth: i32,
        place: Place,
    ) -> Option<Verdict> {
        let Some((&mv, rest)) = line.split_first() else {
            let score = || self.quiesce(terrain, G::QUIET_PLIES, -INFINITE, INFINITE, place.ply);
            return (depth <= 0).then(score).map(|score| (score, INDEPENDENT));
        };
        let next = terrain.after(&self.position, mv, &mut self.scratch.layers)?;
        let below = Some(place.after(mv)).filter(|below| below.ply as usize <= MAX_VARIATION)?;
        let undo = self.position.make(mv);
        let reply = self.decided(&next, true, below).or_else(|| {
            let placing = placing(&self.position);
            let last_seen = std::mem::replace(&mut self.scratch.seen[placing], below.index);
            let reply = self.follow(&next, rest, depth - 1, below);
            self.scratch.seen[placing] = last_seen;
            reply
        });
        self.position.unmake(undo);
        self.extend_variation(place.ply as usize, mv);
        let (score, rests_on) = reply?;
        Some((-score, if rests_on < place.index { rests_on } else { INDEPENDENT }))
    }
}
