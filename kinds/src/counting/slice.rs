//! A unit that is a slice of one position's count by sets: the lines that begin with some walls.

use qfarm_engine::perft::Slice;
use qfarm_proto::pb::{Method, SliceUnit, Unit};
use qfarm_proto::{Invalid, UnitKey, position_of, words};
use qfarm_rules::Position;

use super::unit::walls_of;
use crate::positions::check_depth;
use crate::{UnitKind, keys};

pub(super) fn slice_unit(root: &Position, depth: u32, slice: Slice) -> Unit {
    let unit = SliceUnit {
        board: root.board().to_string(),
        fen: root.fen(),
        depth,
        first_walls: words(slice.first_walls),
        has_no_others: slice.has_no_others,
        last_move: 0,
    };
    unit.into()
}

/// The root and the slice of a unit, both validated.
pub(super) fn slice_of(unit: &SliceUnit) -> Result<(Position, Slice), Invalid> {
    check_depth(unit.depth)?;
    let root = position_of(&unit.board, &unit.fen)?;
    let first_walls = walls_of(&unit.first_walls, root.board());
    let first_walls =
        first_walls.ok_or_else(|| Invalid::because("the slice's walls are malformed"))?;
    Ok((root, Slice { first_walls, has_no_others: unit.has_no_others }))
}

impl UnitKind for SliceUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'l', position_of(&self.board, &self.fen).ok(), self).into()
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
