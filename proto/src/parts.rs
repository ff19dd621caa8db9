//! The units of the sets method.

use std::fmt;

use qfarm_rules::{Board, Move, Position, Square, WallSet};
use xxhash_rust::xxh3::xxh3_128;

use crate::pb::{self, Ending, PartsUnit, Unit, unit};
use crate::unit::MAX_DEPTH;
use crate::{Invalid, printable, words};

/// The most parts in one unit.
pub const MAX_PARTS: usize = 1 << 15;

/// A [`pb::Part`] whose cells and walls are on its board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// How many of a line's moves are walls.
    pub walls: u8,
    /// What it asks of the last position.
    pub ending: Ending,
    /// As many cells as the ending asks for.
    pub pawns: Vec<Square>,
    /// A line places all of these walls.
    pub required: WallSet,
    /// A line places none of these.
    pub forbidden: WallSet,
}

impl Unit {
    /// The unit that counts each of `parts` among the lines of `depth` plies from `position`.
    pub fn parts(position: &Position, depth: u32, parts: impl Iterator<Item = Part>) -> Unit {
        let spelt = |part: Part| pb::Part {
            walls: part.walls.into(),
            ending: part.ending.into(),
            pawns: words(part.pawns),
            required: words(part.required),
            forbidden: words(part.forbidden),
        };
        let (board, fen) = (position.board().to_string(), position.fen());
        let unit = PartsUnit { board, fen, depth, parts: parts.map(spelt).collect() };
        Unit { kind: Some(unit::Kind::Parts(unit)) }
    }
}

impl PartsUnit {
    /// The position that the lines start from.
    pub fn position(&self) -> Result<Position, Invalid> {
        let board = self.board.parse().map_err(Invalid::because)?;
        Position::from_fen(board, &self.fen).map_err(Invalid::because)
    }

    /// The position and the parts, each validated.
    pub fn decode_parts(&self) -> Result<(Position, Vec<Part>), Invalid> {
        if self.depth > MAX_DEPTH || !(1..=MAX_PARTS).contains(&self.parts.len()) {
            return Err(Invalid::because("the unit's depth or size is out of range"));
        }
        let position = self.position()?;
        let decode = |(number, part): (u32, &pb::Part)| {
            decode(part, position.board())
                .ok_or_else(|| Invalid(format!("part {number} is malformed")))
        };
        Ok((position, (1..).zip(&self.parts).map(decode).collect::<Result<_, _>>()?))
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        let line = |part: &pb::Part| {
            let pb::Part { walls, ending, pawns, required, forbidden } = part;
            format!("{walls}/{ending}/{pawns}/{required}/{forbidden}\n")
        };
        let position = self.position().map_or(0, |position| position.stable_hash());
        let parts = xxh3_128(self.parts.iter().map(line).collect::<String>().as_bytes());
        [&[b's', 1, self.depth as u8][..], &position.to_be_bytes(), &parts.to_be_bytes()].concat()
    }
}

fn decode(part: &pb::Part, board: Board) -> Option<Part> {
    let cell = |word: &str| match word.parse() {
        Ok(Move::Pawn(cell)) if board.contains(cell) => Some(cell),
        _ => None,
    };
    let add_wall = |walls: WallSet, word: &str| match word.parse() {
        Ok(Move::Wall(wall)) if board.wall_slots().contains(wall) => {
            Some(walls | WallSet::of(wall))
        }
        _ => None,
    };
    let walls = |text: &str| text.split_whitespace().try_fold(WallSet::EMPTY, add_wall);
    let ending = Ending::try_from(part.ending).ok()?;
    let cells = match ending {
        Ending::Any => 0,
        Ending::SecondCut => 1,
        Ending::Legal | Ending::OnlyFirstCut => 2,
    };
    let pawns: Vec<Square> = part.pawns.split_whitespace().map(cell).collect::<Option<_>>()?;
    let (required, forbidden) = (walls(&part.required)?, walls(&part.forbidden)?);
    let walls = part.walls.try_into().ok()?;
    (pawns.len() == cells).then_some(Part { walls, ending, pawns, required, forbidden })
}

/// Such as `12 parts of perft 9 from '…' on 9x9`.
impl fmt::Display for PartsUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let PartsUnit { board, fen, depth, parts } = self;
        let noun = if parts.len() == 1 { "part" } else { "parts" };
        f.write_str(&printable(&format!(
            "{} {noun} of perft {depth} from '{fen}' on {board}",
            parts.len()
        )))
    }
}

/// Such as `the lines with 8 wall moves that cut off Player 2 on e8, with d8v, without e7h`.
impl fmt::Display for pb::Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pb::Part { walls, pawns, required, forbidden, .. } = self;
        write!(f, "the lines with {walls} wall moves that ")?;
        match self.ending() {
            Ending::Legal => write!(f, "are legal and end on {pawns}"),
            Ending::Any => write!(f, "need not leave a route"),
            Ending::SecondCut => write!(f, "cut off Player 2 on {pawns}"),
            Ending::OnlyFirstCut => write!(f, "end on {pawns} and cut off only Player 1"),
        }?;
        let mut lists = [("with", required), ("without", forbidden)].into_iter();
        lists.try_for_each(
            |(word, walls)| if walls.is_empty() { Ok(()) } else { write!(f, ", {word} {walls}") },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(ending: Ending, pawns: &str, required: &str) -> PartsUnit {
        let (pawns, required) = (pawns.to_owned(), required.to_owned());
        let part =
            pb::Part { walls: 2, ending: ending.into(), pawns, required, ..Default::default() };
        PartsUnit {
            board: "5x5".into(),
            fen: " /  / c1 c5 / 3 3 / 1".into(),
            depth: 3,
            parts: vec![part],
        }
    }

    #[test]
    fn parts_survive_the_wire_and_have_a_fixed_key() {
        let unit = unit(Ending::OnlyFirstCut, "c2 c5", "a1h d3v");
        let (position, parts) = unit.decode_parts().unwrap();
        let again = Unit::parts(&position, 3, parts.into_iter());
        assert_eq!(again.kind, Some(unit::Kind::Parts(unit)));
        let hashes = [position.stable_hash(), xxh3_128(b"2/3/c2 c5/a1h d3v/\n")];
        assert_eq!(
            again.key().as_ref(),
            [b"s\x01\x03", &hashes.map(u128::to_be_bytes).concat()[..]].concat()
        );
    }

    #[test]
    fn malformed_parts_are_refused() {
        for (ending, pawns, required) in [
            (Ending::Legal, "c2", ""),
            (Ending::Any, "c2", ""),
            (Ending::SecondCut, "f5", ""),
            (Ending::SecondCut, "a1h", ""),
            (Ending::Any, "", "e1h"),
            (Ending::Any, "", "c2"),
        ] {
            assert_eq!(
                unit(ending, pawns, required).decode_parts().unwrap_err().0,
                "part 1 is malformed"
            );
        }
    }
}
