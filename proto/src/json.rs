//! The JSON forms that differ from the wire's: names for enums, FENs for positions, and strings for
//! counts. `build/json.rs` attaches them.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::pb::Counts;

pub(crate) fn write_name<E, S>(number: &i32, to: S) -> Result<S::Ok, S::Error>
where
    E: TryFrom<i32, Error: Display> + Display,
    S: Serializer,
{
    to.collect_str(&E::try_from(*number).map_err(serde::ser::Error::custom)?)
}

pub(crate) fn read_name<'de, E, D>(from: D) -> Result<i32, D::Error>
where
    E: FromStr<Err: Display> + Into<i32>,
    D: Deserializer<'de>,
{
    String::deserialize(from)?.parse::<E>().map(Into::into).map_err(Error::custom)
}

pub(crate) mod base64 {
    use ::base64::prelude::{BASE64_STANDARD, Engine};

    use super::*;

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(from)?).map_err(Error::custom)
    }
}

/// Each position as its board, a colon, and its FEN.
pub(crate) mod positions {
    use qfarm_rules::Position;

    use super::*;

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        let positions = crate::decode_positions(bytes).map_err(serde::ser::Error::custom)?;
        to.collect_seq(positions.iter().map(|at| format!("{}: {}", at.board(), at.fen())))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let mut bytes = Vec::new();
        for text in Vec::<String>::deserialize(from)? {
            let (board, fen) =
                text.split_once(':').ok_or_else(|| Error::custom("expected BOARD: FEN"))?;
            let board = board.parse().map_err(Error::custom)?;
            Position::from_fen(board, fen).map_err(Error::custom)?.encode(&mut bytes);
        }
        Ok(bytes)
    }
}

/// Decimal counts, or `null` for an overflow.
#[derive(Serialize, Deserialize)]
pub(crate) struct CountsText(Option<Vec<String>>);

impl From<Counts> for CountsText {
    fn from(counts: Counts) -> CountsText {
        CountsText(counts.values().map(|values| values.map(|n| n.to_string()).collect()))
    }
}

impl TryFrom<CountsText> for Counts {
    type Error = std::num::ParseIntError;

    fn try_from(CountsText(text): CountsText) -> Result<Counts, Self::Error> {
        let Some(text) = text else { return Ok(Counts::overflowed()) };
        Ok(Counts::new(&text.iter().map(|n| n.parse()).collect::<Result<Vec<_>, _>>()?))
    }
}
