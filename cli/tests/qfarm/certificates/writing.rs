//! A plain writer of certificates, from docs/certificates.md alone. It lists whatever it is told to.

use std::collections::BTreeMap;

use qfarm_rules::{Orientation, Player, Position};

/// Its walls, and its number.
type Layout = (usize, u128);

fn layout_of(position: &Position) -> Layout {
    let digit = |wall: qfarm_rules::Wall| {
        let value: u128 = if wall.orientation() == Orientation::Horizontal { 2 } else { 1 };
        value * 4_u128.pow(63 - u32::from(8 * wall.rank() + wall.file()))
    };
    (position.walls().len(), position.walls().into_iter().map(digit).sum())
}

/// The hands, the turn, and the cells.
fn state_of(position: &Position) -> [u8; 5] {
    let [first, second] = Player::ALL.map(|player| position.pawn(player));
    let [first, second] =
        [first, second].map(|at| at.rank() * position.board().width() + at.file());
    let hands = Player::ALL.map(|player| position.walls_in_hand(player));
    [hands[0], hands[1], position.turn().number() - 1, first, second]
}

pub(super) fn header(position: &Position, winner: Option<Player>) -> Vec<u8> {
    let board = position.board();
    let sizes = [board.width(), board.height(), winner.map_or(0, Player::number)];
    let layout = layout_of(position).1.to_be_bytes();
    [&b"qfarm certificate 1\n"[..], &sizes, &layout, &state_of(position)].concat()
}

pub(super) fn block(entries: &[u8]) -> Vec<u8> {
    let frame = zstd::bulk::compress(entries, 1).unwrap();
    [&(frame.len() as u32).to_le_bytes()[..], &frame].concat()
}

/// It has a block for each layout.
pub(super) struct Section {
    attacker: Player,
    set_bytes: usize,
    claims: BTreeMap<Layout, BTreeMap<[u8; 4], u128>>,
    blocks: BTreeMap<Layout, Vec<u8>>,
}

impl Section {
    pub(super) fn new(attacker: Player, positions: &[Position]) -> Section {
        let board = positions[0].board();
        let set_bytes = usize::from(board.width() * board.height()).div_ceil(8);
        let mut section =
            Section { attacker, set_bytes, claims: BTreeMap::new(), blocks: BTreeMap::new() };
        for position in positions {
            let (layout, row, cell) = section.place(position);
            *section.claims.entry(layout).or_default().entry(row).or_default() |= cell;
        }
        let blocks = section
            .claims
            .iter()
            .map(|(&layout, claims)| (layout, block(&section.entry(layout, claims))));
        Section { blocks: blocks.collect(), ..section }
    }

    fn place(&self, position: &Position) -> (Layout, [u8; 4], u128) {
        let view = if self.attacker == Player::One { *position } else { position.rotated() };
        let [row @ .., defender] = state_of(&view);
        (layout_of(&view), row, 1 << defender)
    }

    fn entry(&self, (_, number): Layout, claims: &BTreeMap<[u8; 4], u128>) -> Vec<u8> {
        let mut bytes = [&number.to_be_bytes()[..], &(claims.len() as u16).to_le_bytes()].concat();
        for (row, cells) in claims {
            bytes.extend(row);
            bytes.extend(&cells.to_le_bytes()[..self.set_bytes]);
        }
        bytes
    }

    /// Its bytes, with some positions claimed or not.
    pub(super) fn with(&self, positions: &[Position], are_claimed: bool) -> Vec<u8> {
        let mut changed = BTreeMap::new();
        for position in positions {
            let (layout, row, cell) = self.place(position);
            let claims = changed
                .entry(layout)
                .or_insert_with(|| self.claims.get(&layout).cloned().unwrap_or_default());
            let cells = claims.entry(row).or_default();
            *cells = if are_claimed { *cells | cell } else { *cells & !cell };
        }
        self.with_entries(
            changed.iter().map(|(&layout, claims)| (layout, self.entry(layout, claims))),
        )
    }

    /// Its bytes with `root` claimed, and only the layouts that can follow from there.
    pub(super) fn under(&self, root: &Position) -> Vec<u8> {
        let (layout, row, cell) = self.place(root);
        let mut claims = self.claims.get(&layout).cloned().unwrap_or_default();
        *claims.entry(row).or_default() |= cell;
        let follows = |&(later, _): &(&Layout, &Vec<u8>)| {
            later.0 > layout.0 && later.1 & layout.1 == layout.1
        };
        let later = self.blocks.iter().filter(follows).map(|(_, block)| &block[..]);
        [&block(&self.entry(layout, &claims))[..], &Vec::from_iter(later).concat(), &[0; 4]]
            .concat()
    }

    /// Its bytes, with one bit of one entry flipped before that is compressed.
    pub(super) fn with_a_flip(&self, random: &mut fastrand::Rng) -> Vec<u8> {
        let (&layout, claims) = random.choice(&self.claims).unwrap();
        let mut entry = self.entry(layout, claims);
        let at = random.usize(..entry.len());
        entry[at] ^= 1 << random.u8(..8);
        self.with_entries([(layout, entry)].into_iter())
    }

    fn with_entries(&self, entries: impl Iterator<Item = (Layout, Vec<u8>)>) -> Vec<u8> {
        let mut blocks = self.blocks.clone();
        blocks.extend(entries.map(|(layout, entry)| (layout, block(&entry))));
        Vec::from_iter(blocks.into_values().chain([vec![0; 4]])).concat()
    }
}
