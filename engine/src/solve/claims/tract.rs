//! Following the pawns from some claims: the holder by its strategy, and the challenger everywhere.

use std::ops::RangeInclusive;

use qfarm_rules::{ByPlayer, Player, Position, Square, Wall, WallSet};
use xxhash_rust::xxh3::xxh3_64;

use super::Thesis;
use super::chase::{Chase, NO_STATES, States};
use super::field::{Field, each};
use super::key::{Family, Key};
use super::row::{ANY_WALL, Claim, Coding, Exit, Row, merge};
use crate::Control;
use crate::solve::SolveError;

/// A piece ends with the entry that brings it to this size. That keeps it within a block of the file.
const PIECE_BYTES: usize = 64 << 10;
/// A layout with more exits has several entries.
const EXITS_PER_ENTRY: usize = 4096;

/// A range of one layer's layouts, with their claims.
pub struct Tract {
    pub(in crate::solve) thesis: Thesis,
    pub(in crate::solve) layer: usize,
    /// In order.
    pub(in crate::solve) entries: Vec<Entry>,
    pub(super) family: Family,
}

pub(in crate::solve) struct Entry {
    pub(super) key: Key,
    pub(in crate::solve) walls: WallSet,
    claims: Vec<Claim>,
}

impl Entry {
    pub(super) fn new(key: Key, walls: WallSet, claims: Vec<Claim>) -> Entry {
        Entry { key, walls, claims }
    }

    /// Its claims, by their hands.
    fn games(&self) -> impl Iterator<Item = &[Claim]> {
        self.claims.chunk_by(|(row, _), (next, _)| row.hands() == next.hands())
    }

    /// Those of each of its games.
    pub(in crate::solve) fn hands(&self) -> impl Iterator<Item = ByPlayer<u8>> {
        self.games().map(|claims| claims[0].0.hands())
    }
}

/// All that a tract has to tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trail {
    /// Blocks of the certificate, before they are compressed.
    pub claims: Vec<Vec<u8>>,
    /// The pieces from which the next layer is gathered.
    pub exits: Vec<Vec<u8>>,
    /// Which layouts each of those has.
    pub directory: Vec<u8>,
    /// Some keys of the next layer, in order. Every tract that leads to one of them has it.
    pub samples: Vec<u128>,
    /// How many positions it claims.
    pub positions: u64,
}

/// The least and the greatest key in a piece of exits, and then the same of their mirror images.
#[derive(Clone, Copy)]
pub(super) struct Extent([Key; 4]);

impl Extent {
    const EMPTY: Extent = Extent([Key::MAX, 0, Key::MAX, 0]);
    const BYTES: usize = size_of::<Extent>();

    pub(super) fn all_in(directory: &[u8]) -> Option<impl Iterator<Item = Extent>> {
        let (extents, []) = directory.as_chunks::<{ Extent::BYTES }>() else { return None };
        let read = |bytes: &[u8; Extent::BYTES]| {
            Extent(std::array::from_fn(|at| Key::from_be_bytes(bytes.as_chunks().0[at])))
        };
        Some(extents.iter().map(read))
    }

    pub(super) fn ranges(self) -> [RangeInclusive<Key>; 2] {
        let [least, greatest, least_image, greatest_image] = self.0;
        [least..=greatest, least_image..=greatest_image]
    }

    fn with(self, key: Key, image: Key) -> Extent {
        let [least, greatest, least_image, greatest_image] = self.0;
        Extent([
            least.min(key),
            greatest.max(key),
            least_image.min(image),
            greatest_image.max(image),
        ])
    }
}

impl Trail {
    /// How many pieces of exits a trail with that directory has.
    pub fn exits_in(directory: &[u8]) -> usize {
        directory.len() / Extent::BYTES
    }
}

/// A layout with given hands.
pub(in crate::solve) struct Game<'a> {
    pub(in crate::solve) thesis: &'a Thesis,
    /// Its layout's place in the tract, and its own among that one's games.
    pub(in crate::solve) place: usize,
    pub(in crate::solve) number: usize,
    pub(in crate::solve) walls: WallSet,
    pub(in crate::solve) hands: ByPlayer<u8>,
    pub(in crate::solve) field: &'a Field,
}

impl Game<'_> {
    pub(super) fn position(&self, pawns: ByPlayer<usize>, turn: Player) -> Option<Position> {
        let width = self.field.width;
        let [attacker, defender] = Player::ALL.map(|player| {
            Square::new((pawns[player] % width) as u8, (pawns[player] / width) as u8)
        });
        let pawns = ByPlayer::new(attacker?, defender?);
        Position::new(self.thesis.root.board(), self.walls, pawns, self.hands, turn).ok()
    }

    /// The strategy has come to a position that it does not hold.
    pub(in crate::solve) fn fault(&self, pawns: ByPlayer<usize>, turn: Player) -> SolveError {
        SolveError::Fault(self.position(pawns, turn).unwrap_or(self.thesis.root))
    }
}

pub(in crate::solve) enum Choice {
    Pawn(usize),
    Wall(Wall),
}

/// The holder's strategy. If it is to win, its pawn moves go round in no circle.
pub(in crate::solve) trait Guide {
    /// It is asked about one game after another.
    fn choose(&mut self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Result<Choice, SolveError>;
}

impl Tract {
    /// About one in so many layouts of the next layer is a sample.
    pub(in crate::solve) fn follow(
        &self,
        guide: &mut dyn Guide,
        sample_one_in: u64,
        control: &Control,
    ) -> Result<Trail, SolveError> {
        let board = self.thesis.root.board();
        let empty = Field::empty(board);
        let mut walk = Walk::new();
        let mut writer = Writer::new(Coding::new(board), &self.family, sample_one_in);
        for (place, entry) in self.entries.iter().enumerate() {
            if !control.proceed() {
                return Err(SolveError::Cancelled);
            }
            let field = &empty.with(entry.walls);
            walk.exits.clear();
            walk.has_raced = false;
            for (number, (hands, claims)) in entry.hands().zip(entry.games()).enumerate() {
                let game =
                    Game { thesis: &self.thesis, place, number, walls: entry.walls, hands, field };
                walk.through(&game, claims, guide)?;
            }
            writer.add(entry, &walk.exits);
        }
        Ok(writer.finish())
    }
}

struct Walk {
    /// By turn.
    reached: ByPlayer<States>,
    due: Vec<(ByPlayer<usize>, Player)>,
    /// Of the layout, once that `has_raced`: its game with no walls in hand.
    race: Box<Chase>,
    has_raced: bool,
    exits: Vec<Exit>,
}

impl Walk {
    fn new() -> Walk {
        Walk {
            reached: ByPlayer::new(NO_STATES, NO_STATES),
            due: Vec::new(),
            race: Chase::new(),
            has_raced: false,
            exits: Vec::new(),
        }
    }

    #[inline]
    fn reach(&mut self, pawns: ByPlayer<usize>, turn: Player) {
        let row = &mut self.reached[turn][pawns[Player::One]];
        if *row >> pawns[Player::Two] & 1 == 0 {
            *row |= 1 << pawns[Player::Two];
            self.due.push((pawns, turn));
        }
    }

    /// Adds the exits of `game` that can follow from its `claims`.
    fn through(
        &mut self,
        game: &Game<'_>,
        claims: &[Claim],
        guide: &mut dyn Guide,
    ) -> Result<(), SolveError> {
        let field = game.field;
        let holder = game.thesis.holder();
        let challenger = holder.opponent();
        let after_wall = |mover: Player, attacker: usize| {
            let mut hands = game.hands;
            hands[mover] -= 1;
            Row::new(hands, mover.opponent(), attacker)
        };
        // Where the challenger has no wall and loses the race, the strategy ends without another layout.
        let is_race = game.hands[challenger] == 0;
        if is_race && !std::mem::replace(&mut self.has_raced, true) {
            self.race.begin(field);
            self.race.settle(field, &NO_STATES);
        }

        Player::ALL.iter().for_each(|&turn| self.reached[turn][..field.cells].fill(0));
        for &(row, defenders) in claims {
            for defender in each(defenders) {
                self.reach(ByPlayer::new(row.attacker(), defender), row.turn());
            }
        }
        while let Some((pawns, turn)) = self.due.pop() {
            let moves = field.moves(pawns[turn], pawns[turn.opponent()]);
            let is_home_next = moves & field.goal(turn) != 0;
            let moves = if turn == challenger {
                (!is_home_next).then_some(moves).ok_or_else(|| game.fault(pawns, turn))?
            } else if is_home_next || is_race && self.race.good_step(field, turn, pawns).is_some() {
                0
            } else {
                match guide.choose(game, pawns)? {
                    Choice::Pawn(to) => 1 << to,
                    Choice::Wall(wall) => {
                        let row = after_wall(holder, pawns[Player::One]);
                        merge(&mut self.exits, (wall.index() as u8, row), 1 << pawns[Player::Two]);
                        0
                    }
                }
            };
            for to in each(moves) {
                let mut next = pawns;
                next[turn] = to;
                self.reach(next, turn.opponent());
            }
        }

        let rows = self.reached[challenger][..field.cells].iter().enumerate();
        for (attacker, &defenders) in rows.filter(|&(_, &defenders)| defenders != 0 && !is_race) {
            merge(&mut self.exits, (ANY_WALL, after_wall(challenger, attacker)), defenders);
        }
        Ok(())
    }
}

/// Makes a trail, a layout at a time.
struct Writer<'a> {
    coding: Coding,
    family: &'a Family,
    sample_one_in: u64,
    trail: Trail,
    /// Of each piece of exits.
    extents: Vec<Extent>,
}

/// The last of `pieces`, or a new one if that is full.
fn open_piece(pieces: &mut Vec<Vec<u8>>) -> &mut Vec<u8> {
    if pieces.last().is_none_or(|piece| piece.len() >= PIECE_BYTES) {
        pieces.push(Vec::new());
    }
    let last = pieces.len() - 1;
    &mut pieces[last]
}

impl<'a> Writer<'a> {
    fn new(coding: Coding, family: &'a Family, sample_one_in: u64) -> Writer<'a> {
        Writer { coding, family, sample_one_in, trail: Trail::default(), extents: Vec::new() }
    }

    fn add(&mut self, &Entry { key, walls, ref claims }: &Entry, exits: &[Exit]) {
        let Writer { coding, family, trail, extents, .. } = self;
        coding.write_claims(key, claims, open_piece(&mut trail.claims));
        trail.positions +=
            claims.iter().map(|(_, cells)| u64::from(cells.count_ones())).sum::<u64>();

        let is_placed = |wall: &Wall| {
            exits
                .iter()
                .rev()
                .any(|&((placed, _), _)| placed == ANY_WALL || placed == wall.index() as u8)
        };
        let mut placed = family.open(walls).into_iter().filter(is_placed).peekable();
        if placed.peek().is_none() {
            return;
        }
        let image = family.image(walls);
        let children = placed.map(|wall| family.child(key, image, wall).key);
        let is_sample = |key: &Key| xxh3_64(&key.to_le_bytes()).is_multiple_of(self.sample_one_in);
        trail.samples.extend(children.filter(is_sample));
        for exits in exits.chunks(EXITS_PER_ENTRY) {
            coding.write_exits(key, exits, open_piece(&mut trail.exits));
            extents.resize(trail.exits.len(), Extent::EMPTY);
            extents.iter_mut().rev().take(1).for_each(|extent| *extent = extent.with(key, image));
        }
    }

    fn finish(self) -> Trail {
        let Writer { mut trail, extents, .. } = self;
        trail.samples.sort_unstable();
        trail.samples.dedup();
        trail.directory =
            extents.iter().flat_map(|extent| extent.0).flat_map(Key::to_be_bytes).collect();
        trail
    }
}
