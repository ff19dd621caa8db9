//! From the version of a search to the evaluation that it names.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_proto::{Invalid, pb, printable};
use qfarm_rules::{Board, Position};

/// Each takes about three megabytes. The one that was needed longest ago makes room.
const KEPT: usize = 32;

/// The networks at hand beside the built-in ones: those of a question, or those that a worker has fetched.
#[derive(Default)]
pub struct Networks(Mutex<VecDeque<Network>>);

impl Networks {
    /// The file of the network with `name`, if this or an earlier release has that built in.
    pub fn built_in_file(name: &str) -> Option<pb::Network> {
        Network::released(name).map(|network| pb::Network { file: network.to_bytes() })
    }

    /// Takes the network in `file`.
    pub fn add(&self, file: &pb::Network) -> Result<(), Invalid> {
        let network = Network::from_bytes(&file.file).map_err(Invalid::because)?;
        let mut known = self.known();
        known.retain(|other| *other != network);
        known.push_front(network);
        known.truncate(KEPT);
        Ok(())
    }

    /// Notes that the network with `name` is needed, and says whether it is at hand.
    pub fn keep(&self, name: &str) -> bool {
        let mut known = self.known();
        let Some(at) = known.iter().position(|network| network.name() == name) else {
            return Network::released(name).is_some();
        };
        known.make_contiguous()[..=at].rotate_right(1);
        true
    }

    /// For a worker, which is sent only versions that are settled.
    pub(crate) fn evaluation(&self, version: &str) -> Result<Evaluation, String> {
        self.find(version).ok_or_else(|| worker_lacks(version))
    }

    /// For games from `position`. An empty version is the best for it.
    pub(crate) fn choose(&self, version: &str, position: &Position) -> Result<Evaluation, Invalid> {
        if version.is_empty() {
            return Ok(Evaluation::best_for(position));
        }
        let evaluation = self.find(version).ok_or_else(|| unknown_version(version))?;
        if evaluation != Evaluation::Routes && position.board() != Board::STANDARD {
            let board = position.board();
            return Err(Invalid(format!("a network is for 9x9, and the board is {board}")));
        }
        Ok(evaluation)
    }

    fn find(&self, version: &str) -> Option<Evaluation> {
        Evaluation::of_version(version).or_else(|| {
            let known = self.known();
            let mut evaluations = known.iter().cloned().map(Evaluation::Network);
            evaluations.find(|evaluation| evaluation.version() == version)
        })
    }

    fn known(&self) -> MutexGuard<'_, VecDeque<Network>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The names of the networks in versions such as `network-1-NAME`.
pub(crate) fn named_by<'v>(versions: impl IntoIterator<Item = &'v String>) -> Vec<&'v str> {
    let name = |version: &'v String| Some(version.strip_prefix("network-")?.split_once('-')?.1);
    versions.into_iter().filter_map(name).collect()
}

pub(crate) fn unknown_version(version: &str) -> Invalid {
    Invalid(format!(
        "the job is for the search {:?}, which this qfarm does not have: ask the question anew",
        printable(version)
    ))
}

pub(crate) fn worker_lacks(version: &str) -> String {
    format!("this worker does not have the search {:?}", printable(version))
}
