//! The choice of what guides a search.

use qfarm_rules::{Board, Move, Player, Position};

use super::VERSION;
use super::choices::Merits;
use super::guide::{Candidate, Guide, Hints, Outlook};
use super::handwritten::Routes;
use super::learnt::Learnt;
use super::score::Score;
use crate::InstructionSet;
use crate::network::{Gaps, Inference, Network};
use crate::terrain::Terrain;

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

    /// The evaluation that comes with this or an earlier release and has that [`version`](Evaluation::version).
    #[doc(hidden)]
    pub fn of_version(version: &str) -> Option<Evaluation> {
        match version {
            VERSION => Some(Evaluation::Routes),
            _ => Network::released(version.rsplit('-').next()?)
                .map(Evaluation::Network)
                .filter(|network| network.version() == version),
        }
    }

    /// Names it together with the search that it guides. Findings of two versions must never mix.
    pub fn version(&self) -> String {
        match self {
            Evaluation::Routes => VERSION.to_owned(),
            // Each shape has margins of its own.
            Evaluation::Network(network) => {
                format!("network-{}-{}", network.shape() as u8, network.name())
            }
        }
    }

    /// The worth of a position in which nobody has won, without any search.
    pub fn score(&self, position: &Position) -> Score {
        let terrain = &Terrain::new(position, &mut [0; _]);
        Score(match self.learnt(position) {
            Some(mut learnt) => learnt.evaluate(position, terrain).score,
            None => Routes.evaluate(position, terrain).score,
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
        if let Some(network) = self.network(position) {
            let mut inference = Inference::new(network.clone(), InstructionSet::PORTABLE);
            inference.rank(position, &terrain, i16::MAX, &mut gaps);
        }
        gaps
    }

    fn learnt(&self, position: &Position) -> Option<Learnt> {
        Some(Learnt::new(self.network(position)?, 0, InstructionSet::PORTABLE))
    }

    /// The legal moves that a node would search, in order, each with its reduction.
    pub(super) fn plan(
        &self,
        position: &Position,
        first: Option<Move>,
        outlook: Option<Outlook>,
    ) -> Vec<(Move, u32)> {
        match self.learnt(position) {
            Some(learnt) => plan(learnt, position, first, outlook),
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
    let mut choices =
        guide.choices(position, &terrain, Hints { first, ..Hints::default() }, outlook);
    // Nothing is known of their scores, so all that a lost node would try are there.
    while let Some((mv, rank)) = guide.next(&mut choices, (position, &terrain), &Merits::NONE, true)
    {
        let Some(next) = terrain.after(position, mv, &mut layers) else { continue };
        let candidate = Candidate {
            rank,
            tried: moves.len() as u32,
            ground: next.ground_gained(&terrain, position.turn()),
            position: &position.after(mv),
            terrain: &next,
            alpha: None,
        };
        moves.push((mv, outlook.map_or(0, |outlook| guide.reduction(outlook, &candidate) as u32)));
    }
    moves
}
