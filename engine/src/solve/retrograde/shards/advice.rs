//! The strategy of a [certificate](crate::solve::claims), from the results of the next layer.

use fearless_simd::prelude::*;
use qfarm_rules::{ByPlayer, Player, Wall, WallSet};

use super::super::batch::{Batch, tell};
use super::super::layouts::stands_for;
use super::super::space::Space;
use super::super::watch::Watch;
use super::block::Block;
use super::{BadBlock, Layers, Reader};
use crate::dispatch::dispatch_vector;
use crate::solve::SolveError;
use crate::solve::claims::Trail;
use crate::solve::claims::chase::{Chase, NO_STATES, States};
use crate::solve::claims::tract::{Choice, Entry, Game, Guide, Tract};
use crate::{Control, InstructionSet};

/// However much memory there is, a tract should take no more than a second or two.
const MOST_TRACT_LAYOUTS: u64 = 16_384;
/// For each layout, about what its claims and exits take.
const OTHER_BYTES: f64 = 1024.0;
/// A holder that begins with so many walls places one whenever it can, as each takes slots from the challenger.
/// That makes 3x9 with 10 walls seven times smaller. With fewer, running first halves a certificate.
const MANY_WALLS: u8 = 4;

/// A parent and one of its children.
#[derive(Clone, Copy)]
struct Link {
    /// The rank of the child, or of its mirror image if that stands for it.
    child: u64,
    is_mirrored: bool,
    parent: u32,
    /// The wall's place among the parent's open ones.
    wall: u8,
}

/// Where one game's tables are: the wins, the escapes, and then those of the holder's for each open wall.
#[derive(Clone, Copy)]
struct Shelf {
    start: usize,
    split: usize,
}

/// What the walls of a tract's games achieve. It must be given the [blocks](Reader) that it needs.
pub struct Advice<'a> {
    space: &'a Space,
    tract: &'a Tract,
    /// In the order of the children.
    links: Vec<Link>,
    /// By layout, and by game.
    shelves: Vec<Vec<Shelf>>,
    tables: Vec<u64>,
    block_ranks: u64,
    block: Block,
    /// The game that was last asked about, by its place and its number.
    chase: Box<Chase>,
    chased: Option<(usize, usize)>,
    prefers_walls: bool,
}

impl Layers {
    /// How many layouts a tract of `layer` should have, to take no more than about so many bytes.
    pub fn tract_layouts(&self, layer: usize, bytes: u64) -> u64 {
        let space = &self.space;
        let mut each = OTHER_BYTES;
        if layer < space.last_layer {
            let tables = space.hands.splits(layer).len() as f64 * (2.0 + self.children(layer));
            each += tables * (16 * space.words_per_half()) as f64;
        }
        ((bytes as f64 / each) as u64).clamp(1, MOST_TRACT_LAYOUTS)
    }
}

/// How many words a game of `tract` has on its shelf.
fn shelf_words(space: &Space, tract: &Tract, hands: ByPlayer<u8>, open: WallSet) -> usize {
    let tables = 2 + if hands[tract.thesis.holder()] > 0 { open.len() } else { 0 };
    tables * 2 * space.words_per_half()
}

impl<'a> Advice<'a> {
    /// About what one for `tract` takes.
    pub fn bytes(Layers { space }: &Layers, tract: &Tract) -> usize {
        let of_layout = |entry: &Entry| {
            let open = space.layouts.open(entry.walls - space.base);
            let shelves = entry.hands().map(|hands| 8 * shelf_words(space, tract, hands, open));
            shelves.sum::<usize>() + open.len() * size_of::<Link>()
        };
        tract.entries.iter().filter(|_| tract.layer < space.last_layer).map(of_layout).sum()
    }

    /// `layers` are those of the tract's root. The next has blocks of `block_ranks`, if it is stored.
    pub fn new(layers: &'a Layers, tract: &'a Tract, block_ranks: u64) -> Advice<'a> {
        let space = &layers.space;
        let has_children = tract.layer < space.last_layer;
        let mut links = Vec::new();
        let mut shelves = Vec::new();
        let mut words = 0;
        for (parent, entry) in (0..).zip(&tract.entries).filter(|_| has_children) {
            let layout = entry.walls - space.base;
            let open = space.layouts.open(layout);
            for (place, wall) in (0..).zip(open) {
                let child = layout | WallSet::of(wall);
                let image = space.layouts.mirrored(child);
                let is_mirrored = !stands_for(child, image);
                let child = space.layouts.rank(if is_mirrored { image } else { child });
                links.push(Link { child, is_mirrored, parent, wall: place });
            }
            let shelf = |hands: ByPlayer<u8>| {
                let start = words;
                words += shelf_words(space, tract, hands, open);
                Shelf {
                    start,
                    split: space.hands.attacker.saturating_sub(hands[Player::One].into()),
                }
            };
            shelves.push(entry.hands().map(shelf).collect());
        }
        links.sort_unstable_by_key(|link| link.child);
        Advice {
            space,
            tract,
            links,
            shelves,
            tables: vec![0; words],
            block_ranks,
            block: Block::new(block_ranks, space.record_words(tract.layer.min(space.last_layer))),
            chase: Chase::new(),
            chased: None,
            prefers_walls: tract.thesis.root.walls_in_hand(tract.thesis.holder()) >= MANY_WALLS,
        }
    }

    /// About one in so many layouts of the next layer is a sample.
    pub fn follow(
        mut self,
        instructions: InstructionSet,
        sample_one_in: u64,
        control: &Control,
    ) -> Result<Trail, SolveError> {
        if self.has_races() {
            dispatch_vector!(instructions, simd => self.solve_races(simd, control));
        }
        self.tract.follow(&mut self, sample_one_in, control)
    }

    /// Whether the next layer is not stored.
    fn has_races(&self) -> bool {
        self.space.is_race(self.tract.layer + 1) && !self.links.is_empty()
    }

    #[inline(always)]
    fn solve_races<S: Simd>(&mut self, simd: S, control: &Control) {
        let &mut Advice { space, tract, ref links, ref shelves, ref mut tables, .. } = self;
        let mut batch = Batch::new(simd, space, tract.layer + 1);
        let watch = Watch::new(space, std::iter::empty());
        let by_child = Vec::from_iter(links.chunk_by(|link, next| link.child == next.child));
        for by_child in by_child.chunks(batch.capacity()).take_while(|_| control.proceed()) {
            let ranked = |links: &&[Link]| (links[0].child, child_of(space, tract, links[0]));
            batch.solve(&Vec::from_iter(by_child.iter().map(ranked)), &watch);
            for (place, &links) in by_child.iter().enumerate() {
                for &link in links {
                    file(
                        space,
                        tract,
                        &shelves[link.parent as usize],
                        link,
                        batch.result(place),
                        tables,
                    );
                }
            }
        }
    }

    /// The table with that number on the shelf of `game`.
    fn table(&self, game: &Game<'_>, number: usize) -> Option<&[u64]> {
        let words = 2 * self.space.words_per_half();
        let start = self.shelves.get(game.place)?[game.number].start + number * words;
        Some(&self.tables[start..][..words])
    }

    fn states(&self, table: Option<&[u64]>) -> States {
        let mut states = NO_STATES;
        let words = table.into_iter().flatten().zip(self.space.states.bits.as_chunks::<64>().0);
        for (&word, cells) in words {
            let mut rest = word;
            while rest != 0 {
                let [attacker, defender] = cells[rest.trailing_zeros() as usize];
                states[usize::from(attacker)] |= 1 << defender;
                rest &= rest - 1;
            }
        }
        states
    }

    /// Always the first of them, so that the strategy keeps coming to the same few layouts.
    fn good_wall(&self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Option<Wall> {
        let holder = game.thesis.holder();
        let cells = Player::ALL.map(|player| pawns[player] as u8);
        let has = |number: usize| {
            self.table(game, number).is_some_and(|table| self.space.states.read(table, 0, cells))
        };
        if game.hands[holder] == 0 || !has(holder as usize) {
            return None;
        }
        let open = self.space.layouts.open(game.walls - self.space.base);
        open.into_iter().enumerate().find(|&(place, _)| has(2 + place)).map(|(_, wall)| wall)
    }

    fn good_step(&mut self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Option<usize> {
        if self.chased.replace((game.place, game.number)) != Some((game.place, game.number)) {
            let [wins, escapes] = [0, 1].map(|number| self.states(self.table(game, number)));
            self.chase.begin(game.field);
            if !self.prefers_walls {
                self.chase.settle(game.field, &escapes);
            }
            self.chase.add_walls(game.field, &wins);
            self.chase.settle(game.field, &escapes);
        }
        self.chase.good_step(game.field, game.thesis.holder(), pawns)
    }
}

/// The layout that stands for the child of `link`.
fn child_of(space: &Space, tract: &Tract, link: Link) -> WallSet {
    let layout = tract.entries[link.parent as usize].walls - space.base;
    let wall = space.layouts.open(layout).into_iter().nth(link.wall.into());
    let child = wall.map_or(layout, |wall| layout | WallSet::of(wall));
    if link.is_mirrored { space.layouts.mirrored(child) } else { child }
}

/// Puts a child's `result` on the shelves of its parent's games.
fn file(
    space: &Space,
    tract: &Tract,
    shelves: &[Shelf],
    link: Link,
    result: &[u64],
    tables: &mut [u64],
) {
    let half = space.words_per_half();
    let shape = space.shape(tract.layer);
    let (first, second) = result.split_at(result.len() / 2);
    let halves = if link.is_mirrored { [second, first] } else { [first, second] };
    for &Shelf { start, split } in shelves {
        for (mover, source) in
            Player::ALL.into_iter().zip([shape.wins(split), shape.escapes(split)])
        {
            let Some(source) = source else { continue };
            let own = (mover == tract.thesis.holder()).then_some(2 + usize::from(link.wall));
            for number in own.into_iter().chain([mover as usize]) {
                let table = &mut tables[start + number * 2 * half..][..2 * half];
                for (table, results) in table.chunks_mut(half).zip(halves) {
                    tell(table, &results[source * half..]);
                }
            }
        }
    }
}

impl Reader for Advice<'_> {
    fn blocks(&self) -> Vec<u64> {
        let stored = self.links.iter().filter(|_| !self.has_races());
        let mut blocks = Vec::from_iter(stored.map(|link| link.child / self.block_ranks));
        blocks.dedup();
        blocks
    }

    fn take(&mut self, number: u64, bytes: &[u8]) -> Result<(), BadBlock> {
        let Advice { space, tract, links, shelves, tables, block, .. } = self;
        block.read(number, bytes).ok_or(BadBlock(number))?;
        let ranks = block.ranks();
        let start = links.partition_point(|link| link.child < ranks.start);
        for &link in links[start..].iter().take_while(|link| link.child < ranks.end) {
            let result = block.result(link.child).ok_or(BadBlock(number))?;
            file(space, tract, &shelves[link.parent as usize], link, result, tables);
        }
        Ok(())
    }
}

impl Guide for Advice<'_> {
    fn choose(&mut self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Result<Choice, SolveError> {
        let wall = |advice: &Advice<'_>| advice.good_wall(game, pawns).map(Choice::Wall);
        let choice = if self.prefers_walls { wall(self) } else { None };
        let choice =
            choice.or_else(|| self.good_step(game, pawns).map(Choice::Pawn)).or_else(|| wall(self));
        choice.ok_or_else(|| game.fault(pawns, game.thesis.holder()))
    }
}
