//! Games of the search against itself, with some moves by chance so that no two are alike.

use std::io;

use fastrand::Rng;
use qfarm_rules::{Board, ByPlayer, Move, Player, Position};

use super::openings::plausible_move;
use super::{ScoredGame, ScoredMove};
use crate::network::{POLICY_ONE, SCORE_PER_LOGIT, Shape};
use crate::search::{Evaluation, History, Search};
use crate::{Control, InstructionSet};

/// One game in so many starts with other hands than ten walls each.
const ODD_HANDS: u8 = 12;
/// A game starts with up to so many moves by chance, on a board of nine ranks.
const OPENING_PLIES: u32 = 12;
/// Of a hundred later moves, so many are by chance: if the mover is behind, if the game is even, and if
/// the mover is ahead. That keeps games close, and close games teach the most.
const STRAYS: [u8; 3] = [1, 5, 14];
/// A network of the second shape knows its openings so well that half of its games would start like
/// another. So its last move of the opening, and each later one by chance, is never its favourite; and
/// up to this ply, so many more of a hundred are by chance.
const RESTLESS_PLIES: usize = 18;
const RESTLESS_STRAYS: u8 = 10;
/// A move by the policy is half as likely for each so much of its gap.
const HALVING_GAP: i32 = POLICY_ONE;
/// A game is broken off at this length, or when a position comes for the third time.
const LONGEST: usize = 200;
/// For each node of a move.
const TABLE_BYTES: u64 = 64;

/// The rules of some self-play. Each game depends only on these and on its number.
#[derive(Clone, Debug)]
pub struct SelfPlay {
    /// What guides both sides.
    pub evaluation: Evaluation,
    /// A move's search deepens until it has passed so many nodes.
    pub nodes: u64,
    /// Another seed gives other games.
    pub seed: u64,
}

impl SelfPlay {
    /// The game on 9x9 with that number, and the nodes that it took; or `None` if `control` stops it. Once no
    /// wall is left, its moves and scores are exact.
    pub fn game(
        &self,
        number: u64,
        instructions: InstructionSet,
        control: &Control,
    ) -> io::Result<Option<(ScoredGame, u64)>> {
        self.game_from(Position::default(), number, instructions, control)
    }

    /// The same from any position. Only from the usual start do some games begin with fewer walls.
    pub fn game_from(
        &self,
        start: Position,
        number: u64,
        instructions: InstructionSet,
        control: &Control,
    ) -> io::Result<Option<(ScoredGame, u64)>> {
        let memory = self.nodes.saturating_mul(TABLE_BYTES).clamp(1 << 18, 1 << 24) as usize;
        let search = Search::new(memory, instructions)?.with(self.evaluation.clone());
        let mut random = Rng::with_seed(super::mixed([self.seed, number]));
        let mut game = ScoredGame { start: varied(start, &mut random), plies: Vec::new() };
        let (mut history, mut nodes, mut lead) = (History::new(game.start), 0, 0);
        let opening =
            random.u32(1..=OPENING_PLIES * u32::from(start.board().height()) / 9) as usize;
        let is_wild = random.bool();
        let is_restless = matches!(&self.evaluation, Evaluation::Network(network) if network.shape() != Shape::First);
        while game.plies.len() < LONGEST
            && history.position().winner().is_none()
            && history.repetitions() < 2
        {
            let position = *history.position();
            let strays = STRAYS
                [usize::from(lead > -SCORE_PER_LOGIT) + usize::from(lead > SCORE_PER_LOGIT)]
                + RESTLESS_STRAYS * u8::from(is_restless && game.plies.len() < RESTLESS_PLIES);
            let has_walls = Player::ALL.iter().any(|&player| position.walls_in_hand(player) > 0);
            let is_opening = game.plies.len() < opening;
            let ply = if is_opening || has_walls && random.u8(..100) < strays {
                let is_wild = if is_opening { is_wild } else { random.u8(..4) == 0 };
                let deviates = is_restless && game.plies.len() + 1 >= opening;
                let likely = (!is_wild)
                    .then(|| self.likely_move(&position, deviates, &mut random))
                    .flatten();
                lead = 0;
                likely
                    .or_else(|| plausible_move(&position, &mut random))
                    .map(|mv| ScoredMove { mv, score: None })
            } else {
                let finding = search.choose(&history, self.nodes, control);
                (nodes, lead) = (nodes + finding.nodes, -finding.score.value());
                finding.variation.first().map(|&mv| ScoredMove { mv, score: Some(finding.score) })
            };
            if !control.proceed() {
                return Ok(None);
            }
            let Some(ply) = ply.filter(|ply| history.play(ply.mv).is_ok()) else { break };
            game.plies.push(ply);
        }
        Ok(Some((game, nodes)))
    }

    /// A legal move drawn from a flattened policy, if there is a network. One that `deviates` is not the favourite.
    fn likely_move(&self, position: &Position, deviates: bool, random: &mut Rng) -> Option<Move> {
        let weight = |gap: i16| {
            let (halvings, rest) = (i32::from(gap) / HALVING_GAP, i32::from(gap) % HALVING_GAP);
            (((2 * HALVING_GAP - rest) << 12) as u32).unbounded_shr(halvings as u32)
        };
        let mut gaps = self.evaluation.gaps(position);
        if deviates {
            gaps.retain(|&mut (_, gap)| gap > 0);
            let least = gaps.iter().map(|&(_, gap)| gap).min()?;
            gaps.iter_mut().for_each(|(_, gap)| *gap -= least);
        }
        let total: u32 = gaps.iter().map(|it| weight(it.1)).sum();
        let mut left = random.u32(..total.max(1));
        let is_drawn = |it: &&(Move, i16)| {
            left.checked_sub(weight(it.1)).inspect(|&less| left = less).is_none()
        };
        gaps.iter().find(is_drawn).map(|it| it.0).filter(|&mv| position.check(mv).is_ok())
    }
}

fn varied(start: Position, random: &mut Rng) -> Position {
    let usual = Position::default();
    if start != usual || random.u8(..ODD_HANDS) > 0 {
        return start;
    }
    let walls = random.u8(1..=10);
    let hands = ByPlayer::new(walls, walls).map(|hand| hand - random.u8(..2));
    let pawns = ByPlayer::new(Player::One, Player::Two).map(|player| usual.pawn(player));
    Position::new(Board::STANDARD, usual.walls(), pawns, hands, Player::One).unwrap_or(usual)
}
