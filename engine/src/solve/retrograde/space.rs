//! All the states that can follow from a root, and what solving them takes.

use qfarm_rules::{Board, Player, Position, WallSet};

use super::hands::{Hands, Shape};
use super::layouts::{Indices, Layouts};
use super::states::{Cells, States, cells_of};

/// Nanoseconds of one thread, fitted to runs with AVX2: for each state of each game, and for each
/// parent that a layout tells, with so much more for each word.
const PER_STATE: f64 = 0.17;
const PER_PARENT: f64 = 55.0;
const PER_TOLD_WORD: f64 = 0.9;

/// Player 1 is the attacker, whose wins are sought.
pub(super) struct Space {
    pub(super) board: Board,
    /// The root's walls.
    pub(super) base: WallSet,
    pub(super) hands: Hands,
    pub(super) layouts: Layouts,
    pub(super) states: States,
    pub(super) last_layer: usize,
}

impl Space {
    pub(super) fn new(root: &Position) -> Space {
        let [attacker, defender] = Player::ALL.map(|it| usize::from(root.walls_in_hand(it)));
        let (board, base) = (root.board(), root.walls());
        let layouts = Layouts::new(board, base, attacker + defender);
        let (hands, last_layer) = (Hands { attacker, defender }, layouts.last_layer());
        Space { board, base, hands, layouts, states: States::new(board), last_layer }
    }

    /// Whether Player 2's wins can be read from Player 1's, by turning the board.
    pub(super) fn serves_both(root: &Position) -> bool {
        let hands = Player::ALL.map(|player| root.walls_in_hand(player));
        root.rotated().walls() == root.walls() && hands[0] == hands[1]
    }

    /// Whether both hands are empty in `layer`.
    pub(super) fn is_race(&self, layer: usize) -> bool {
        layer == self.hands.attacker + self.hands.defender
    }

    pub(super) fn words_per_half(&self) -> usize {
        self.states.words_per_half
    }

    pub(super) fn shape(&self, layer: usize) -> Shape {
        if layer < self.last_layer { self.hands.shape(layer) } else { Shape::default() }
    }

    pub(super) fn record_words(&self, layer: usize) -> usize {
        2 * self.shape(layer).tables() * self.words_per_half()
    }

    /// How many walls the attacker has placed on the way to `position`.
    pub(super) fn split_of(&self, position: &Position) -> usize {
        self.hands.attacker - usize::from(position.walls_in_hand(Player::One))
    }

    /// Whether the player to move has a wall that wins or escapes, by the `record` of its layout.
    pub(super) fn has_good_wall(&self, record: &[u64], position: &Position) -> bool {
        let shape = self.shape((position.walls() - self.base).len());
        let table = match position.turn() {
            Player::One => shape.wins(self.split_of(position)),
            Player::Two => shape.escapes(self.split_of(position)),
        };
        table.is_some_and(|table| self.states.read(record, table, cells_of(position)))
    }

    /// Each word of a table: how far it is from the table's first, in a record whose halves are `half`
    /// words long, and its states.
    #[inline(always)]
    pub(super) fn table_words(&self, half: usize) -> impl Iterator<Item = (usize, &[Cells; 64])> {
        let words = self.words_per_half();
        let offsets = (0..words).chain(half..half + words);
        offsets.zip(self.states.bits.as_chunks().0)
    }

    /// The most words of records while `layer` is solved.
    pub(super) fn most_words_at(&self, layer: usize) -> u64 {
        let words = |layer| {
            self.layouts.most_indices(layer).saturating_mul(self.record_words(layer) as u64)
        };
        words(layer).saturating_add(layer.checked_sub(1).map_or(0, words))
    }

    pub(super) fn most_words(&self) -> u64 {
        (0..=self.last_layer).map(|layer| self.most_words_at(layer)).max().unwrap_or(0)
    }

    pub(super) fn bytes(&self) -> u64 {
        let ranks = (0..self.last_layer).map(|layer| self.layouts.count(layer)).max().unwrap_or(0);
        self.most_words().saturating_mul(8).saturating_add(2 * (ranks / 8) * Indices::BITS_PER_RANK)
    }

    /// The nanoseconds that one thread takes to solve a layout of `layer`.
    pub(super) fn solving(&self, layer: usize) -> f64 {
        PER_STATE * (self.hands.splits(layer).len() * self.states.bits.len()) as f64
    }

    /// Those to tell one parent of it.
    pub(super) fn telling(&self, layer: usize) -> f64 {
        let words = layer.checked_sub(1).map_or(0, |layer| self.record_words(layer));
        PER_PARENT + PER_TOLD_WORD * words as f64
    }

    /// Those for the whole layer.
    pub(super) fn work(&self, layer: usize) -> f64 {
        let each = self.solving(layer) + layer as f64 * self.telling(layer);
        self.layouts.most_indices(layer) as f64 * each
    }

    pub(super) fn work_of_all(&self) -> f64 {
        (0..=self.last_layer).map(|layer| self.work(layer)).sum()
    }
}
