//! An estimate of a count, from random lines. docs/counts.md says what it can and cannot find.

mod plan;
mod question;
mod unit;

pub(super) use self::plan::{Goal, Sampling};
pub(super) use self::unit::estimate_unit;
#[cfg(feature = "testing")]
pub(super) use self::unit::moments_of;
