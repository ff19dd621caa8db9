//! Claims and exits, and their bytes.
//!
//! An *entry* is a layout's key (16 bytes, big-endian), the number of its items (2, little-endian), and those.
//! A claim is a row (4) and the defender's cells (a bit for each). An exit is a wall (1) and the claim after it.

use qfarm_rules::{Board, ByPlayer, Player, Position};

use super::field::{Cells, cell_of};
use super::key::Key;

/// In an exit, for every wall that fits. Any other is a wall's index.
pub(super) const ANY_WALL: u8 = u8::MAX;

/// All of a position but its walls and the defender's cell. As a number, it orders claims.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row(u32);

pub(super) type Claim = (Row, Cells);
pub(super) type Exit = ((u8, Row), Cells);

impl Row {
    pub(super) fn new(hands: ByPlayer<u8>, turn: Player, attacker: usize) -> Row {
        let bytes = [hands[Player::One], hands[Player::Two], turn as u8, attacker as u8];
        Row(u32::from_be_bytes(bytes))
    }

    pub(super) fn of(position: &Position) -> Claim {
        let players = ByPlayer::new(Player::One, Player::Two);
        let cells = players.map(|player| cell_of(position.board(), position.pawn(player)));
        let hands = players.map(|player| position.walls_in_hand(player));
        (Row::new(hands, position.turn(), cells[Player::One]), 1 << cells[Player::Two])
    }

    pub(super) fn hands(self) -> ByPlayer<u8> {
        let [attacker, defender, ..] = self.to_bytes();
        ByPlayer::new(attacker, defender)
    }

    pub(super) fn turn(self) -> Player {
        if self.to_bytes()[2] == 0 { Player::One } else { Player::Two }
    }

    pub(super) fn attacker(self) -> usize {
        self.to_bytes()[3].into()
    }

    pub(super) fn with_attacker(self, cell: usize) -> Row {
        Row(self.0 & !0xff | cell as u32)
    }

    pub(super) fn to_bytes(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }
}

/// Adds `cells` to a list that is in order.
#[inline]
pub(super) fn merge<K: Ord + Copy>(list: &mut Vec<(K, Cells)>, place: K, cells: Cells) {
    match list.binary_search_by_key(&place, |&(place, _)| place) {
        Ok(at) => list[at].1 |= cells,
        Err(at) => list.insert(at, (place, cells)),
    }
}

/// The bytes of one board's entries.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    cells: usize,
    set_bytes: usize,
}

impl Coding {
    pub(super) fn new(board: Board) -> Coding {
        let cells = usize::from(board.width() * board.height());
        Coding { cells, set_bytes: cells.div_ceil(8) }
    }

    pub(super) fn write_claims(self, key: Key, claims: &[Claim], bytes: &mut Vec<u8>) {
        write_head(key, claims.len(), bytes);
        claims.iter().for_each(|&claim| self.write_claim(claim, bytes));
    }

    pub(super) fn write_exits(self, key: Key, exits: &[Exit], bytes: &mut Vec<u8>) {
        write_head(key, exits.len(), bytes);
        for &((wall, row), cells) in exits {
            bytes.push(wall);
            self.write_claim((row, cells), bytes);
        }
    }

    fn write_claim(self, (row, cells): Claim, bytes: &mut Vec<u8>) {
        bytes.extend(row.to_bytes());
        bytes.extend(&cells.to_le_bytes()[..self.set_bytes]);
    }

    /// Takes the first entry of exits off `bytes`: its key, and its items as they are.
    pub(super) fn split_exits<'b>(self, bytes: &mut &'b [u8]) -> Option<(Key, &'b [u8])> {
        let (&key, rest) = bytes.split_first_chunk()?;
        let (&count, rest) = rest.split_first_chunk()?;
        *bytes = rest;
        let items =
            bytes.split_off(..usize::from(u16::from_le_bytes(count)) * (5 + self.set_bytes))?;
        Some((Key::from_be_bytes(key), items))
    }

    /// `None` if a pawn is off the board.
    pub(super) fn read_exits(self, items: &[u8]) -> impl Iterator<Item = Option<Exit>> {
        items.chunks(5 + self.set_bytes).map(move |item| {
            let (&[wall, ref row @ ..], set) = item.split_first_chunk::<5>()?;
            let row = Row(u32::from_be_bytes(*row));
            let cells = set.iter().rfold(0, |cells, &byte| cells << 8 | Cells::from(byte));
            (row.attacker() < self.cells && cells >> self.cells == 0)
                .then_some(((wall, row), cells))
        })
    }
}

fn write_head(key: Key, items: usize, bytes: &mut Vec<u8>) {
    debug_assert!(u16::try_from(items).is_ok());
    bytes.extend(key.to_be_bytes());
    bytes.extend((items as u16).to_le_bytes());
}
