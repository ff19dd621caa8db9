//! The choice of what guides a search.

use qfarm_rules::{Board, Move, Player, Position};

use super::VERSION;
use super::choices::Merits;
use super::guide::{Guide, Outlook};
use super::handwritten::Routes;
use super::score::Score;
use crate::InstructionSet;
use crate::network::{Gaps, Inference, Network};
use crate::terrain::Terrain;

/// Names the search that a network guides. It changes whenever a finding could.
const NETWORK_SEARCH: &str = "network-1";
/// The network has seen no game with more walls for each player.
const MOST_WALLS: u8 = 10;

/// What scores positions and orders moves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluation {
    /// Handwritten, from the pawns' shortest routes. It suits every board.
    #[default]
    Routes,
    /// Trained, and far stronger. On any board but 9x9 it gives way to [`Routes`](Evaluation::Routes).
    Network(Network),
}

impl Evaluation {
    /// The built-in network on 9x9 with up to ten walls each, and otherwise the routes.
    pub fn best_for(position: &Position) -> Evaluation {
        let hands = Player::ALL.map(|player| position.walls_in_hand(player));
        let is_usual = hands.iter().all(|&hand| hand <= MOST_WALLS)
            && usize::from(hands[0] + hands[1]) + position.walls().len()
                <= 2 * usize::from(MOST_WALLS);
        match position.board() {
            Board::STANDARD if is_usual => Evaluation::Network(Network::built_in()),
            _ => Evaluation::Routes,
        }
    }

    /// The evaluation that comes with this release and has that [`version`](Evaluation::version).
    #[doc(hidden)]
    pub fn of_version(version: &str) -> Option<Evaluation> {
        match version {
            VERSION => Some(Evaluation::Routes),
            _ => Some(Evaluation::Network(Network::built_in()))
                .filter(|network| network.version() == version),
        }
    }

    /// Names it together with the search that it guides. Findings of two versions must never mix.
    pub fn version(&self) -> String {
        match self {
            Evaluation::Routes => VERSION.to_owned(),
            Evaluation::Network(network) => format!("{NETWORK_SEARCH}-{}", network.name()),
        }
    }

    /// The worth of a position in which nobody has won, without any search.
    pub fn score(&self, position: &Position) -> Score {
        let terrain = &Terrain::new(position, &mut [0; _]);
        Score(match self.inference(position) {
            Some(mut inference) => inference.evaluate(position, terrain),
            None => Routes.evaluate(position, terrain),
        })
    }

    pub(super) fn network(&self, position: &Position) -> Option<&Network> {
        match self {
            Evaluation::Network(network) if position.board() == Board::STANDARD => Some(network),
            _ => None,
        }
    }

    /// How far a network's policy puts each move below its favourite. Some walls may be illegal.
    pub(crate) fn gaps(&self, position: &Position) -> Gaps {
        let (mut gaps, terrain) = (Gaps::new(), Terrain::new(position, &mut [0; _]));
        if let Some(mut inference) = self.inference(position) {
            inference.rank(position, &terrain, i16::MAX, &mut gaps);
        }
        gaps
    }

    fn inference(&self, position: &Position) -> Option<Inference> {
        Some(Inference::new(self.network(position)?.clone(), InstructionSet::PORTABLE))
    }

    /// The legal moves that a node would search, in order, each with its reduction.
    pub(super) fn plan(
        &self,
        position: &Position,
        first: Option<Move>,
        outlook: Option<Outlook>,
    ) -> Vec<(Move, u32)> {
        match self.inference(position) {
            Some(inference) => plan(inference, position, first, outlook),
            None => plan(Routes, position, first, outlook),
        }
    }
}

fn plan<G: Guide>(
    mut guide: G,
    position: &Position,
    first: Option<Move>,
    outlook: Option<Outlook>,
) -> Vec<(Move, u32)> {
    let (mut moves, mut layers) = (Vec::new(), [0; _]);
    let terrain = Terrain::new(position, &mut layers);
    let mut choices = G::choices(position, &terrain, first, outlook);
    // Nothing is known of their scores, so all that a lost node would try are there.
    while let Some((mv, rank)) = guide.next(&mut choices, (position, &terrain), &Merits::NONE, true)
    {
        let Some(next) = terrain.after(position, mv, &mut layers) else { continue };
        let (tried, ground) = (moves.len() as u32, next.ground_gained(&terrain, position.turn()));
        moves.push((
            mv,
            outlook.map_or(0, |outlook| G::reduction(outlook, tried, rank, ground) as u32),
        ));
    }
    moves
}
