//! A unit is one tract. Its strategy is fixed, so it has one right answer.

use std::ops::RangeInclusive;

use qfarm_blobs::BlobName;
use qfarm_engine::solve::claims::{EDITION, Thesis};
use qfarm_engine::solve::shards;
use qfarm_proto::pb::{Answer, ClaimsUnit, Method, StoredLayer, Unit, Written};
use qfarm_proto::{Invalid, UnitKey, position_of};

use super::FIRST_EXITS;
use crate::blobs::written;
use crate::positions::{describe, unfinished};
use crate::solving::shards::Stored;
use crate::{CheckUnit, Narrowed, UnitKind, Words, keys};

/// Where the holder's moves come from.
#[derive(Clone)]
pub(crate) enum Strategy {
    Search,
    /// With the next layer's results, if those are stored.
    Tables(Option<StoredLayer>),
}

/// `parents` is the index of the layer before.
pub(crate) fn claims_unit(
    thesis: &Thesis,
    layer: usize,
    keys: RangeInclusive<u128>,
    parents: Option<BlobName>,
    strategy: Strategy,
    sample_one_in: u64,
) -> Unit {
    let unit = ClaimsUnit {
        board: thesis.root.board().to_string(),
        fen: thesis.root.fen(),
        wins: thesis.wins,
        edition: EDITION,
        shards_edition: shards::EDITION,
        layer: layer as u32,
        first_key: keys.start().to_be_bytes().into(),
        last_key: keys.end().to_be_bytes().into(),
        parents: parents.map_or(Vec::new(), BlobName::to_bytes),
        by_search: matches!(strategy, Strategy::Search),
        children: match strategy {
            Strategy::Search => None,
            Strategy::Tables(children) => children,
        },
        sample_one_in,
    };
    unit.into()
}

/// A [`ClaimsUnit`] that is in range.
pub(super) struct Task {
    pub(super) thesis: Thesis,
    pub(super) keys: RangeInclusive<u128>,
    pub(super) parents: Option<BlobName>,
    pub(super) children: Option<Stored>,
}

impl Task {
    pub(super) fn of(unit: &ClaimsUnit) -> Result<Task, Invalid> {
        if (unit.edition, unit.shards_edition) != (EDITION, shards::EDITION) {
            return Err(Invalid::because("its claims are of another edition"));
        }
        let root = unfinished(position_of(&unit.board, &unit.fen)?)?;
        let key =
            |bytes: &[u8]| bytes.try_into().map(u128::from_be_bytes).map_err(Invalid::because);
        let parents = (unit.layer > 0).then(|| BlobName::from_bytes(&unit.parents)).transpose()?;
        if unit.sample_one_in == 0 || unit.by_search && !unit.wins {
            return Err(Invalid::because("the unit's strategy or samples are out of range"));
        }
        Ok(Task {
            thesis: Thesis { root, wins: unit.wins },
            keys: key(&unit.first_key)?..=key(&unit.last_key)?,
            parents,
            children: unit.children.as_ref().map(Stored::of).transpose()?,
        })
    }
}

/// The keys of the next layer that an answer has drawn.
pub(crate) fn samples_of(written: &Written) -> impl Iterator<Item = u128> {
    written.samples.as_chunks().0.iter().map(|&key| u128::from_be_bytes(key))
}

impl UnitKind for ClaimsUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'x', position_of(&self.board, &self.fen).ok(), self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Claims
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn networks(&self) -> Vec<&str> {
        Vec::new()
    }
}

impl CheckUnit for ClaimsUnit {
    fn check(&self) -> Result<(), Invalid> {
        Task::of(self).map(drop)
    }

    fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let (blob, written) = written(answer)?;
        let is_trail =
            blob.pieces() >= FIRST_EXITS && written.samples.len() % size_of::<u128>() == 0;
        is_trail.then_some(()).ok_or_else(|| Invalid::because("the blob is not of a tract"))
    }

    fn narrow(&self, _: &Answer, _: &Answer) -> Narrowed {
        Narrowed::whole(self)
    }
}

/// Such as `claims in layer 5 of a certificate for the start of 5x5 with 5 walls`.
impl Words for ClaimsUnit {
    fn words(&self) -> String {
        let root = describe(position_of(&self.board, &self.fen));
        format!("claims in layer {} of a certificate for {root}", self.layer)
    }
}
