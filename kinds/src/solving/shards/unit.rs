//! A unit is one shard, the index of a layer, or one position's values. Each has one right answer.

use qfarm_engine::solve::shards::EDITION;
use qfarm_proto::pb::{
    Answer, IndexUnit, Method, ShardUnit, TableUnit, Tables, Unit, Values, Winner,
};
use qfarm_proto::{Invalid, UnitKey, position_of};
use qfarm_rules::{Move, Position};

use super::stored::{Stored, check_cut, names_in};
use super::tables::Table;
use crate::blobs::written;
use crate::contract::check::answer_as;
use crate::positions::{describe, unfinished};
use crate::solving::unit::winners_of;
use crate::{CheckUnit, Narrowed, UnitKind, Words, keys, of_unit};

/// Whether it is one of these.
pub(crate) fn is_sharded(unit: &Unit) -> bool {
    of_unit(unit).algorithm() == Method::Shards
}

pub(super) fn check_edition(edition: u32) -> Result<(), Invalid> {
    let refuse = || Invalid(format!("its shards are of edition {edition}, and not of {EDITION}"));
    (edition == EDITION).then_some(()).ok_or_else(refuse)
}

/// The root of a shard's pass, and its children's layer, if all that can be told without ranking is in range.
pub(super) fn parts_of(unit: &ShardUnit) -> Result<(Position, Option<Stored>), Invalid> {
    check_edition(unit.edition)?;
    check_cut(unit.ranks, unit.block_ranks)?;
    if !unit.first_rank.is_multiple_of(unit.block_ranks) || unit.first_rank >= 1 << 62 {
        return Err(Invalid::because("a shard must begin where a block does"));
    }
    let children = unit.children.as_ref().map(Stored::of).transpose()?;
    Ok((unfinished(position_of(&unit.board, &unit.fen)?)?, children))
}

pub(crate) fn table_unit(tables: Tables, position: &Position, wants_line: bool) -> Unit {
    TableUnit { tables: Some(tables), fen: position.fen(), wants_line }.into()
}

/// Its tables and its position, if they have that.
pub(super) fn table_of(unit: &TableUnit) -> Result<(Table, Position), Invalid> {
    let tables = unit.tables.as_ref().ok_or_else(|| Invalid::because("the unit has no tables"))?;
    let table = Table::of(tables)?;
    let position = position_of(&tables.board, &unit.fen)?;
    let is_covered = table.has(&position);
    is_covered
        .then_some((table, position))
        .ok_or_else(|| Invalid::because("the tables lack the position"))
}

/// Each move with the winner after it, best first, if those are all the legal ones and the line is a game.
pub(crate) fn winners_by_table(
    unit: &TableUnit,
    values: &Values,
) -> Result<Vec<(Move, Winner)>, Invalid> {
    let (_, position) = table_of(unit)?;
    let winners = winners_of(&position, values)?;
    let mut end = position;
    let line = end.play_line(&values.line).map_err(Invalid::because)?;
    let fits = match winners[0] {
        (best, winner) if unit.wants_line && winner != Winner::Draw => {
            line.first() == Some(&best)
                && end.winner().map(crate::solving::winner_of) == Some(winner)
        }
        _ => line.is_empty(),
    };
    fits.then_some(winners).ok_or_else(|| Invalid::because("the line does not end in the win"))
}

/// The three differ only in their keys.
macro_rules! unit_kind {
    ($unit:ident, $key:expr) => {
        impl UnitKind for $unit {
            fn key(&self) -> UnitKey {
                let key: fn(&$unit) -> Vec<u8> = $key;
                key(self).into()
            }

            fn algorithm(&self) -> Method {
                Method::Shards
            }

            fn is_repeatable(&self) -> bool {
                true
            }

            fn networks(&self) -> Vec<&str> {
                Vec::new()
            }
        }
    };
}

unit_kind!(ShardUnit, |unit| keys::hashed(b'h', position_of(&unit.board, &unit.fen).ok(), unit));
unit_kind!(IndexUnit, |unit| keys::hashed(b'i', None, unit));
unit_kind!(TableUnit, |unit| keys::hashed(b'u', None, unit));

impl CheckUnit for ShardUnit {
    fn check(&self) -> Result<(), Invalid> {
        parts_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let blocks = self.ranks.div_ceil(self.block_ranks.max(1));
        let has_all_blocks = u64::from(written(answer)?.0.pieces()) == 1 + blocks;
        has_all_blocks
            .then_some(())
            .ok_or_else(|| Invalid::because("the blob is not of that shard"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for IndexUnit {
    fn check(&self) -> Result<(), Invalid> {
        names_in(&self.shards).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        written(answer).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

impl CheckUnit for TableUnit {
    fn check(&self) -> Result<(), Invalid> {
        table_of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        winners_by_table(self, answer_as(answer)?).map(drop)
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

/// Such as `the shard from rank 4096 of layer 5 of the start of 5x5 with 5 walls`.
impl Words for ShardUnit {
    fn words(&self) -> String {
        let ShardUnit { first_rank, layer, .. } = self;
        let root = describe(position_of(&self.board, &self.fen));
        format!("the shard from rank {first_rank} of layer {layer} of {root}")
    }
}

/// Such as `the index of 120 shards`.
impl Words for IndexUnit {
    fn words(&self) -> String {
        format!("the index of {} shards", self.shards.len() / qfarm_blobs::BlobName::BYTES)
    }
}

/// Such as `the values of the start of 5x5 with 5 walls, from tables`.
impl Words for TableUnit {
    fn words(&self) -> String {
        let position = describe(table_of(self).map(|(_, position)| position));
        format!("the values of {position}, from tables")
    }
}
