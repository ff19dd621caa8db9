//! The random words whose XOR is a position's key.

use crate::{Board, Player, Square, Wall};

// Where each feature's words begin. Each range is a power of two long, so that a masked index
// needs no bounds check.
const WALLS: usize = 0;
const PAWNS: usize = WALLS + 128;
const HANDS: usize = PAWNS + 2 * 128;
const BOARDS: usize = HANDS + 2 * 32;
const END: usize = BOARDS + 256;

static WORDS: [u64; END] = {
    let mut words = [0; END];
    let mut index = 0;
    while index < END {
        words[index] = split_mix(index as u64);
        index += 1;
    }
    words
};

pub(crate) const SECOND_PLAYER_TO_MOVE: u64 = split_mix(END as u64);

/// The `index`th output of the SplitMix64 generator.
const fn split_mix(index: u64) -> u64 {
    let word = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

#[inline]
pub(crate) fn wall(wall: Wall) -> u64 {
    WORDS[WALLS + wall.index()]
}

#[inline]
pub(crate) fn pawn(player: Player, square: Square) -> u64 {
    WORDS[PAWNS + player as usize * 128 + (square.index() & 127)]
}

#[inline]
pub(crate) fn hand(player: Player, walls: u8) -> u64 {
    WORDS[HANDS + player as usize * 32 + usize::from(walls & 31)]
}

#[inline]
pub(crate) fn board(board: Board) -> u64 {
    WORDS[BOARDS + usize::from(board.width() << 4 | board.height())]
}
