//! The values of one position's moves, from the stored layer after it.

use qfarm_rules::{ByPlayer, Player, Position};

use super::super::audit::children;
use super::super::root::RootLayout;
use super::super::space::Space;
use super::super::watch::Watch;
use super::super::{Solution, ranked, view};
use super::parents::Parents;
use super::{BadBlock, Layers, Reader};
use crate::solve::SolveError;

/// `position` or its mirror image, whichever has the walls and the hands to follow from `root`.
pub fn covering_view(root: &Position, position: &Position) -> Option<Position> {
    let placed =
        |player: Player| root.walls_in_hand(player).checked_sub(position.walls_in_hand(player));
    let placed = usize::from(placed(Player::One)? + placed(Player::Two)?);
    let follows = |view: &Position| {
        (root.walls() - view.walls()).is_empty()
            && view.walls().len() == root.walls().len() + placed
    };
    [*position, position.mirrored()]
        .into_iter()
        .filter(|_| root.board() == position.board())
        .find(follows)
}

/// One player's wins around a position. It must be given the [blocks](Reader) that it needs.
pub struct Probe<'a> {
    space: &'a Space,
    /// With that player as the attacker.
    position: Position,
    parents: Parents<'a>,
    watch: Watch,
}

impl<'a> Probe<'a> {
    /// `layers` are those of the `player`'s pass, and `position` follows from their root. The layer after it
    /// is stored, in blocks of `block_ranks`.
    pub fn new(
        layers: &'a Layers,
        position: &Position,
        player: Player,
        block_ranks: u64,
    ) -> Result<Probe<'a>, SolveError> {
        let space = &layers.space;
        let position = view(position, player);
        let layout = position.walls() - space.base;
        assert!(layers.stored().contains(&(layout.len() + 1)));
        let ranked = [(space.layouts.rank(layout), layout)];
        let later = children(position).filter(|child| child.walls() != position.walls());
        let parents = Parents::new(space, layout.len(), &ranked, block_ranks)?;
        Ok(Probe { space, position, parents, watch: Watch::new(space, later) })
    }

    /// Of the position of both `probes`, in which the game goes on.
    pub fn solution(mut probes: ByPlayer<Probe<'_>>) -> Result<Solution, SolveError> {
        let position = probes[Player::One].position;
        let moves = Vec::from_iter(position.legal_moves());
        let mut rounds = ByPlayer::default();
        for player in Player::ALL {
            let children = moves.iter().map(|&mv| view(&position.after(mv), player));
            rounds[player] = probes[player].rounds_after(children)?;
        }
        Ok(Solution { moves: ranked(&position, moves, &rounds)?, audited: 0 })
    }

    fn rounds_after(
        &mut self,
        children: impl Iterator<Item = Position>,
    ) -> Result<Vec<Option<u32>>, SolveError> {
        let Probe { space, position, parents, watch } = self;
        let mut layout = RootLayout::new(*position);
        let record =
            &parents.records()[..space.record_words((position.walls() - space.base).len())];
        layout.solve(|position| space.has_good_wall(record, position));
        let rounds = layout.rounds_after(children, |child| watch.is_won(space, child));
        let is_won = match position.turn() {
            Player::One => rounds.iter().any(Option::is_some),
            Player::Two => rounds.iter().all(Option::is_some),
        };
        let follows = is_won == layout.round(position).is_some();
        follows.then_some(rounds).ok_or(SolveError::Fault(*position))
    }
}

impl Reader for Probe<'_> {
    fn blocks(&self) -> Vec<u64> {
        self.parents.blocks()
    }

    fn take(&mut self, block: u64, bytes: &[u8]) -> Result<(), BadBlock> {
        self.parents.take(block, bytes, &self.watch)
    }
}
