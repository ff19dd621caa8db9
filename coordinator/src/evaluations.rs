//! From the version of a search to the evaluation that it names.

use qfarm_engine::network::Network;
use qfarm_engine::search::Evaluation;
use qfarm_proto::pb::{self, Method, Question};
use qfarm_proto::{Invalid, network_named_by, printable};
use qfarm_rules::{Board, Position};
use qfarm_store::{Records, StoreError};

/// Those that are built in, and those of some networks.
#[derive(Default)]
pub(crate) struct Evaluations(Vec<Evaluation>);

impl Evaluations {
    /// With the stored networks that `question` names.
    pub(crate) fn of(
        question: &Question,
        records: &impl Records,
    ) -> Result<Evaluations, StoreError> {
        let mut evaluations = Evaluations::default();
        for name in question.versions().into_iter().filter_map(network_named_by) {
            let stored = records.network(name)?.and_then(|it| Network::from_bytes(&it.file).ok());
            evaluations.0.extend(stored.map(Evaluation::Network));
        }
        Ok(evaluations)
    }

    pub(crate) fn add(&mut self, network: &pb::Network) -> Result<(), Invalid> {
        let network = Network::from_bytes(&network.file).map_err(Invalid::because)?;
        self.0.push(Evaluation::Network(network));
        Ok(())
    }

    /// For games from `position`. An empty version is the best for it.
    pub(crate) fn get(&self, version: &str, position: &Position) -> Result<Evaluation, Invalid> {
        let added = self.0.iter().find(|it| it.version() == version).cloned();
        match added.or_else(|| Evaluation::of_version(version)) {
            _ if version.is_empty() => Ok(Evaluation::best_for(position)),
            Some(Evaluation::Network(_)) if position.board() != Board::STANDARD => {
                Err(Invalid(format!("a network is for 9x9, and the board is {}", position.board())))
            }
            Some(evaluation) => Ok(evaluation),
            None => Err(unknown_version(version)),
        }
    }
}

pub(crate) fn unknown_version(version: &str) -> Invalid {
    Invalid(format!(
        "the job is for the search {:?}, which this qfarm does not have: ask the question anew",
        printable(version)
    ))
}

/// What a worker must offer to search with `evaluation`.
pub(crate) fn method_of(evaluation: &Evaluation) -> Method {
    if *evaluation == Evaluation::Routes { Method::Alphabeta } else { Method::Network }
}

/// The file of a network that is stored or built in.
pub(crate) fn network(
    name: &str,
    records: &impl Records,
) -> Result<Option<pb::Network>, StoreError> {
    let built_in = || Some(Network::built_in()).filter(|it| it.name() == name);
    Ok(records.network(name)?.or_else(|| built_in().map(|it| pb::Network { file: it.to_bytes() })))
}
