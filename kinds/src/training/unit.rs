//! A unit is some games of practice, one step of a study, or some pairs of a trial.

use qfarm_blobs::BlobName;
use qfarm_proto::pb::{Guide, Method, PracticeUnit, StudyUnit, TrialUnit};
use qfarm_proto::{Invalid, UnitKey};

use crate::games::MAX_SELF_PLAY_NODES;
use crate::networks::named_by;
use crate::{UnitKind, keys};

/// It rises whenever the search, self-play or the study would give other bytes.
pub(super) const EDITION: u32 = 1;
/// In one unit.
pub(super) const MOST_GAMES: u32 = 64;
pub(super) const MOST_BLOBS_STUDIED: usize = 4096;

pub(super) fn check_edition(edition: u32) -> Result<(), Invalid> {
    let why = format!("the training is of edition {edition}, and this qfarm has edition {EDITION}");
    (edition == EDITION).then_some(()).ok_or(Invalid(why))
}

pub(super) fn check_nodes(nodes: u64) -> Result<(), Invalid> {
    let why = || Invalid(format!("a move has 1 to {MAX_SELF_PLAY_NODES} nodes, not {nodes}"));
    (1..=MAX_SELF_PLAY_NODES).contains(&nodes).then_some(()).ok_or_else(why)
}

pub(super) fn check_rate(rate: f32) -> Result<(), Invalid> {
    let why = || Invalid::because("the rate of learning is above 0 and at most 0.1");
    (rate > 0.0 && rate <= 0.1).then_some(()).ok_or_else(why)
}

/// The blobs whose games a step studies.
pub(super) fn blobs_of(unit: &StudyUnit) -> Result<Vec<BlobName>, Invalid> {
    if unit.games.len() > MOST_BLOBS_STUDIED * BlobName::BYTES {
        return Err(Invalid::because("the step has too many games"));
    }
    unit.games.chunks(BlobName::BYTES).map(BlobName::from_bytes).collect()
}

fn networks_of<const N: usize>(guides: [&Option<Guide>; N]) -> Vec<&str> {
    named_by(guides.into_iter().flatten().map(|guide| &guide.version))
}

macro_rules! units {
    ($($unit:ty: $letter:literal, $($guide:ident),+;)+) => {$(
        impl UnitKind for $unit {
            fn key(&self) -> UnitKey {
                keys::hashed($letter, None, self).into()
            }

            fn algorithm(&self) -> Method {
                Method::Training
            }

            fn is_repeatable(&self) -> bool {
                true
            }

            fn networks(&self) -> Vec<&str> {
                networks_of([$(&self.$guide),+])
            }
        }
    )+};
}

units! {
    PracticeUnit: b'p', guide;
    StudyUnit: b'd', from;
    TrialUnit: b'r', candidate, champion;
}
