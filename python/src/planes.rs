//! A position as planes of bytes, and its legal moves as a mask. docs/python.md has the layout.
//!
//! Each is seen from one player's side, the `view`. For Player 2 the board is turned half round, which
//! reverses the order of the cells and of each orientation's slots, and the players swap planes.

use qfarm_rules::{Board, Move, MoveSet, Player, Position};
use qfarm_text::actions::Actions;

const OWN_PAWN: usize = 0;
const OTHER_PAWN: usize = 1;
/// That of the vertical ones follows it.
const HORIZONTAL_WALLS: usize = 2;
const OWN_HAND: usize = 4;
const OTHER_HAND: usize = 5;
const OTHER_TO_MOVE: usize = 6;
const PLANES: usize = 7;

/// Eight flags for each byte, lowest bit first.
const FLAGS: [[u8; 8]; 256] = {
    let mut flags = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        flags[at / 8][at % 8] = ((at / 8) >> (at % 8)) as u8 & 1;
        at += 1;
    }
    flags
};

/// The layout for one board.
#[derive(Clone, Copy)]
pub(crate) struct Planes {
    pub(crate) actions: Actions,
    width: usize,
    height: usize,
}

impl Planes {
    pub(crate) fn of(board: Board) -> Planes {
        Planes {
            actions: Actions::of(board),
            width: board.width().into(),
            height: board.height().into(),
        }
    }

    pub(crate) fn shape(self) -> [usize; 3] {
        [PLANES, self.height, self.width]
    }

    pub(crate) fn bytes(self) -> usize {
        PLANES * self.cells()
    }

    fn cells(self) -> usize {
        self.width * self.height
    }

    fn slots(self) -> usize {
        (self.width - 1) * (self.height - 1)
    }

    /// The number that a move has in `view`, given that from Player 1's side; and the other way round.
    fn seen(self, action: usize, view: Player) -> usize {
        let [cells, slots] = [self.cells(), self.slots()];
        match view {
            Player::One => action,
            Player::Two if action < cells => cells - 1 - action,
            Player::Two if action < cells + slots => 2 * cells + slots - 1 - action,
            Player::Two => 2 * cells + 3 * slots - 1 - action,
        }
    }

    pub(crate) fn number(self, mv: Move, view: Player) -> usize {
        self.seen(self.actions.number(mv), view)
    }

    /// The reverse.
    pub(crate) fn r#move(self, action: i64, view: Player) -> Result<Move, String> {
        let count = self.actions.count();
        let number = usize::try_from(action).ok().filter(|&number| number < count);
        let mv = number.and_then(|number| self.actions.get(self.seen(number, view)));
        mv.ok_or_else(|| format!("an action must be from 0 to {}, not {action}", count - 1))
    }

    /// Into `planes` that are all zero.
    pub(crate) fn observe(self, position: &Position, view: Player, planes: &mut [u8]) {
        let cells = self.cells();
        let other = view.opponent();
        for (plane, player) in [(OWN_PAWN, view), (OTHER_PAWN, other)] {
            planes[plane * cells + self.number(Move::Pawn(position.pawn(player)), view)] = 1;
        }
        let walls = position.walls();
        for (plane, walls) in (HORIZONTAL_WALLS..).zip([walls.horizontal, walls.vertical]) {
            self.spread(walls, view, self.width, &mut planes[plane * cells..][..cells]);
        }
        for (plane, value) in [
            (OWN_HAND, position.walls_in_hand(view)),
            (OTHER_HAND, position.walls_in_hand(other)),
            (OTHER_TO_MOVE, u8::from(position.turn() == other)),
        ] {
            if value > 0 {
                planes[plane * cells..][..cells].fill(value);
            }
        }
    }

    /// Into a `mask` that is all zero.
    pub(crate) fn mask(self, legal: MoveSet, view: Player, mask: &mut [u8]) {
        for cell in legal.pawn {
            mask[self.number(Move::Pawn(cell), view)] = 1;
        }
        if !legal.walls.is_empty() {
            let (horizontal, vertical) = mask[self.cells()..].split_at_mut(self.slots());
            self.spread(legal.walls.horizontal, view, self.width - 1, horizontal);
            self.spread(legal.walls.vertical, view, self.width - 1, vertical);
        }
    }

    /// A byte for each slot of one orientation, in ranks that begin `stride` apart.
    fn spread(self, walls: u64, view: Player, stride: usize, bytes: &mut [u8]) {
        let [files, ranks] = [self.width - 1, self.height - 1];
        let walls = match view {
            Player::One => walls,
            Player::Two => walls.reverse_bits() >> ((8 - ranks) * 8 + (8 - files)),
        };
        for (rank, bits) in walls.to_le_bytes().into_iter().take(ranks).enumerate() {
            let flags = &FLAGS[usize::from(bits)];
            let rest = &mut bytes[rank * stride..];
            // A whole word is one store. What it writes past the rank is zero, and comes before the next.
            match rest.first_chunk_mut() {
                Some(word) => *word = *flags,
                None => rest[..files].copy_from_slice(&flags[..files]),
            }
        }
    }
}
