//! No bytes may make the checker panic or hang, and whatever it accepts must be true.
//!
//! Random bytes are never a block, so they are read as a position of a tiny board and some claims about it.
#![no_main]

#[path = "../../engine/tests/common/plain_solver.rs"]
mod plain_solver;

use std::collections::BTreeMap;
use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use qfarm_checker::check;
use qfarm_rules::{Board, Position};

const MAGIC: &[u8] = b"qfarm certificate 1\n";
const BOARDS: [[u8; 2]; 4] = [[2, 3], [3, 3], [2, 5], [3, 4]];

/// Four points, on the first two ranks.
fn layout(byte: u8) -> u128 {
    u128::from(byte & 0xf0) << 120 | u128::from(byte & 0x0f) << 108
}

/// The hands, of up to three walls, and the turn.
fn hands_and_turn(byte: u8) -> [u8; 3] {
    [byte & 3, byte >> 2 & 3, byte >> 4 & 1]
}

fn block(entries: &[u8]) -> Vec<u8> {
    let frame = zstd::bulk::compress(entries, 1).unwrap();
    [&(frame.len() as u32).to_le_bytes()[..], &frame, &[0; 4]].concat()
}

fn section(claims: &[u8], cells: u8) -> Vec<u8> {
    let mut entries: BTreeMap<(u32, u128), Vec<Vec<u8>>> = BTreeMap::new();
    for &[walls, state, attacker, low, high] in claims.as_chunks().0 {
        let defenders = (u16::from_le_bytes([low, high]) % (1 << cells)).to_le_bytes();
        let defenders = &defenders[..cells.div_ceil(8).into()];
        let claim = [&hands_and_turn(state)[..], &[attacker % cells], defenders].concat();
        entries.entry((walls.count_ones(), layout(walls))).or_default().push(claim);
    }
    let entry = |((_, layout), claims): ((u32, u128), Vec<Vec<u8>>)| {
        [&layout.to_be_bytes()[..], &(claims.len() as u16).to_le_bytes(), &claims.concat()].concat()
    };
    block(&Vec::from_iter(entries.into_iter().flat_map(entry)))
}

fuzz_target!(|bytes: &[u8]| {
    let Some((&[choice, walls, state, pawns], claims)) = bytes.split_first_chunk() else { return };
    let [width, height] = BOARDS[usize::from(choice % 4)];
    let result = choice / 4 % 3;
    let mut file = [MAGIC, &[width, height, result], &layout(walls).to_be_bytes()].concat();
    file.extend(hands_and_turn(state).into_iter().chain([pawns % 16, pawns / 16]));

    // As they are: a whole file, its sections, and one block.
    for file in
        [[MAGIC, bytes].concat(), [&file, claims].concat(), [file.clone(), block(claims)].concat()]
    {
        let _ = check(Cursor::new(file), 0, &mut |_| {});
    }

    let (first, second) = claims.split_at(if result == 0 { claims.len() / 10 * 5 } else { 0 });
    for claims in [first, second].into_iter().filter(|claims| !claims.is_empty()) {
        file.extend(section(claims, width * height));
    }
    let Ok(theorem) = check(Cursor::new(file), 0, &mut |_| {}) else { return };
    let board = Board::new(width.into(), height.into()).unwrap();
    let root = Position::from_fen(board, &theorem.position.to_string()).unwrap();
    let winner = plain_solver::solve(root)[0].1.map(|plies| match plies % 2 {
        1 => root.turn() as usize,
        _ => root.turn().opponent() as usize,
    });
    assert_eq!(theorem.winner, winner);
});
