//! A unit is a bundle of whole positions, or some parts of one position's count by sets.

use qfarm_engine::perft::{Ending, Part};
use qfarm_proto::pb::{self, Answer, CountUnit, Counts, Method, PartsUnit, Unit};
use qfarm_proto::{Invalid, Sum, UnitKey, decode_positions, words};
use qfarm_rules::{Board, MAX_DEPTH, Move, Position, Square, WallSet};
use xxhash_rust::xxh3::xxh3_128;

use super::sorts::key_suffix;
use crate::{UnitKind, keys};

/// The most positions in one unit.
pub const MAX_UNIT_SIZE: usize = 4096;
pub(super) const MAX_PARTS: usize = 1 << 15;
/// The bytes of a position's encoding that come before its walls. The last has their number.
const POSITION_HEADER: usize = 6;

/// The unit that counts each of `positions` to `depth`.
pub fn count_unit(method: Method, depth: u32, positions: &[Position]) -> Unit {
    let mut bytes = Vec::with_capacity(positions.len() * 2 * POSITION_HEADER);
    for position in positions {
        position.encode(&mut bytes);
    }
    CountUnit { method: method.into(), depth, positions: bytes, last_move: 0 }.into()
}

/// The positions of a unit, each validated.
pub fn positions_of(unit: &CountUnit) -> Result<Vec<Position>, Invalid> {
    decode_positions(&unit.positions).map_err(Invalid::because)
}

/// Each position's bytes, without the cost of validating them.
pub(super) fn encodings(unit: &CountUnit) -> impl Iterator<Item = &[u8]> {
    let mut rest = &unit.positions[..];
    std::iter::from_fn(move || {
        let walls = usize::from(rest.get(POSITION_HEADER - 1)? & 127);
        rest.split_off(..POSITION_HEADER + walls)
    })
}

/// The counts of an answer, unless one overflowed.
pub(super) fn counts_of(answer: &Answer) -> Option<impl Iterator<Item = u128>> {
    answer.arm::<Counts>()?.values()
}

impl UnitKind for CountUnit {
    /// The first position keeps the units of a job near each other on disk. For one position, the
    /// hash of all is its stable hash.
    fn key(&self) -> UnitKey {
        let header = [b'c', keys::LAYOUT, self.method as u8, self.depth as u8];
        let first = encodings(self).next().unwrap_or(&[]);
        let mut key = [&header, first, &xxh3_128(&self.positions).to_be_bytes()].concat();
        key.extend(key_suffix(self.last_move));
        key.into()
    }

    fn algorithm(&self) -> Method {
        self.method()
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

/// The unit that counts each of `parts` among the lines of `depth` plies from `position`.
pub(super) fn parts_unit(position: &Position, depth: u32, parts: &[Part]) -> Unit {
    let parts = parts.iter().map(encode_part).collect();
    PartsUnit {
        board: position.board().to_string(),
        fen: position.fen(),
        depth,
        parts,
        last_move: 0,
    }
    .into()
}

/// The position that the lines of a unit start from.
pub(super) fn root_of(unit: &PartsUnit) -> Result<Position, Invalid> {
    let board = unit.board.parse().map_err(Invalid::because)?;
    Position::from_fen(board, &unit.fen).map_err(Invalid::because)
}

/// The root and the parts of a unit, each validated.
pub(super) fn parts_of(unit: &PartsUnit) -> Result<(Position, Vec<Part>), Invalid> {
    if unit.depth > MAX_DEPTH || !(1..=MAX_PARTS).contains(&unit.parts.len()) {
        return Err(Invalid::because("the unit's depth or size is out of range"));
    }
    let root = root_of(unit)?;
    let decode = |(number, part): (u32, &pb::Part)| {
        decode_part(part, root.board())
            .ok_or_else(|| Invalid(format!("part {number} is malformed")))
    };
    Ok((root, (1..).zip(&unit.parts).map(decode).collect::<Result<_, _>>()?))
}

fn encode_part(part: &Part) -> pb::Part {
    let (ending, pawns) = match part.ending {
        Ending::Legal(one, two) => (pb::Ending::Legal, words([one, two])),
        Ending::Any => (pb::Ending::Any, String::new()),
        Ending::SecondCut(two) => (pb::Ending::SecondCut, two.to_string()),
        Ending::OnlyFirstCut(one, two) => (pb::Ending::OnlyFirstCut, words([one, two])),
    };
    pb::Part {
        walls: part.walls.into(),
        ending: ending.into(),
        pawns,
        required: words(part.required),
        forbidden: words(part.forbidden),
    }
}

pub(super) fn walls_of(text: &str, board: Board) -> Option<WallSet> {
    let add = |walls: WallSet, word: &str| match word.parse().ok()? {
        Move::Wall(wall) => board.wall_slots().contains(wall).then(|| walls | WallSet::of(wall)),
        Move::Pawn(_) => None,
    };
    text.split_whitespace().try_fold(WallSet::EMPTY, add)
}

fn decode_part(part: &pb::Part, board: Board) -> Option<Part> {
    let cell = |word: &str| match word.parse().ok()? {
        Move::Pawn(cell) => board.contains(cell).then_some(cell),
        Move::Wall(_) => None,
    };
    let pawns: Vec<Square> = part.pawns.split_whitespace().map(cell).collect::<Option<_>>()?;
    let ending = match (part.ending.try_into().ok()?, &pawns[..]) {
        (pb::Ending::Legal, &[one, two]) => Ending::Legal(one, two),
        (pb::Ending::Any, []) => Ending::Any,
        (pb::Ending::SecondCut, &[two]) => Ending::SecondCut(two),
        (pb::Ending::OnlyFirstCut, &[one, two]) => Ending::OnlyFirstCut(one, two),
        _ => return None,
    };
    Some(Part {
        walls: part.walls.try_into().ok()?,
        ending,
        required: walls_of(&part.required, board)?,
        forbidden: walls_of(&part.forbidden, board)?,
    })
}

impl UnitKind for PartsUnit {
    fn key(&self) -> UnitKey {
        let line = |part: &pb::Part| {
            let pb::Part { walls, ending, pawns, required, forbidden } = part;
            format!("{walls}/{ending}/{pawns}/{required}/{forbidden}\n")
        };
        let header = [b's', keys::LAYOUT, self.depth as u8];
        let of_root = root_of(self).map_or(0, |root| root.stable_hash());
        let of_parts = xxh3_128(self.parts.iter().map(line).collect::<String>().as_bytes());
        let mut key = [&header[..], &of_root.to_be_bytes(), &of_parts.to_be_bytes()].concat();
        key.extend(key_suffix(self.last_move));
        key.into()
    }

    fn algorithm(&self) -> Method {
        Method::Sets
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::of_unit;

    fn unit(ending: pb::Ending, pawns: &str, required: &str) -> PartsUnit {
        let part = pb::Part {
            walls: 2,
            ending: ending.into(),
            pawns: pawns.into(),
            required: required.into(),
            forbidden: String::new(),
        };
        let fen = " /  / c1 c5 / 3 3 / 1".into();
        PartsUnit { board: "5x5".into(), fen, depth: 3, parts: vec![part], last_move: 0 }
    }

    #[test]
    fn a_lone_position_is_stored_under_its_stable_hash() {
        let start = Position::default();
        let head = [b'c', 1, 1, 5, 0x99, 4, 76, 10, 10, 0];
        let key = of_unit(&count_unit(Method::Tree, 5, &[start])).key();
        assert_eq!(key.as_ref(), [&head[..], &start.stable_hash().to_be_bytes()].concat());
    }

    #[test]
    fn parts_survive_the_wire_and_have_a_fixed_key() {
        let unit = unit(pb::Ending::OnlyFirstCut, "c2 c5", "a1h d3v");
        let (root, parts) = parts_of(&unit).unwrap();
        assert_eq!(parts_unit(&root, 3, &parts).arm(), Some(&unit));
        let hashes = [root.stable_hash(), xxh3_128(b"2/3/c2 c5/a1h d3v/\n")];
        assert_eq!(
            unit.key().as_ref(),
            [b"s\x01\x03", &hashes.map(u128::to_be_bytes).concat()[..]].concat()
        );
    }

    #[test]
    fn malformed_parts_are_refused() {
        for (ending, pawns, required) in [
            (pb::Ending::Legal, "c2", ""),
            (pb::Ending::Any, "c2", ""),
            (pb::Ending::SecondCut, "f5", ""),
            (pb::Ending::SecondCut, "a1h", ""),
            (pb::Ending::Any, "", "e1h"),
            (pb::Ending::Any, "", "c2"),
        ] {
            let refusal = parts_of(&unit(ending, pawns, required)).unwrap_err();
            assert_eq!(refusal.0, "part 1 is malformed");
        }
    }
}
