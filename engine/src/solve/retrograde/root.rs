//! The root's own layout, solved once more with the ordinary move generator.
//!
//! One bit holds no distance, and moves that merely keep a win can go round for ever. So here each won
//! state gets a *round*, which falls with every move of the winner's and of the loser's until a wall
//! is placed.

use hashbrown::HashMap;
use qfarm_rules::{Move, Player, Position};

/// The round of a win by a wall. It is later than any run, so that a pawn that can run home does.
const BY_WALL: u32 = 1 << 16;

/// The positions that pawn moves lead to from a root.
pub(super) struct RootLayout {
    pub(super) positions: Vec<Position>,
    numbers: HashMap<Position, usize>,
    /// For each position, those that it follows from.
    parents: Vec<Vec<usize>>,
    rounds: Vec<Option<u32>>,
}

impl RootLayout {
    pub(super) fn new(root: Position) -> RootLayout {
        let (mut positions, mut parents) = (vec![root], vec![Vec::new()]);
        let mut numbers = HashMap::from([(root, 0)]);
        let mut next = 0;
        while let Some(&position) = positions.get(next) {
            for child in position.pawn_moves().into_iter().map(|to| position.after(Move::Pawn(to)))
            {
                let number = *numbers.entry(child).or_insert_with(|| {
                    positions.push(child);
                    parents.push(Vec::new());
                    positions.len() - 1
                });
                parents[number].push(next);
            }
            next += 1;
        }
        RootLayout { rounds: vec![None; positions.len()], positions, numbers, parents }
    }

    /// Finds Player 1's wins, given where the player to move has a wall that wins or escapes.
    pub(super) fn solve(&mut self, has_good_wall: impl Fn(&Position) -> bool) {
        // How many more children must be won before each position is.
        let wanted = |position: &Position| match position.turn() {
            Player::One => 1,
            Player::Two if position.winner().is_none() && has_good_wall(position) => usize::MAX,
            Player::Two => position.pawn_moves().len(),
        };
        let mut wanted: Vec<usize> = self.positions.iter().map(wanted).collect();
        let is_home = |position: &Position| position.winner() == Some(Player::One);
        let wins_by_wall = |position: &Position| {
            position.winner().is_none() && position.turn() == Player::One && has_good_wall(position)
        };
        for (first, is_won) in [(0, &is_home as &dyn Fn(&_) -> _), (BY_WALL, &wins_by_wall)] {
            let is_new = |&it: &usize| self.rounds[it].is_none() && is_won(&self.positions[it]);
            let mut won: Vec<usize> = (0..self.positions.len()).filter(is_new).collect();
            let mut round = first;
            while !won.is_empty() {
                won.iter()
                    .for_each(|&it| (self.rounds[it], wanted[it]) = (Some(round), usize::MAX));
                let parents = won.iter().flat_map(|&it| &self.parents[it]).copied();
                let is_decided = |&parent: &usize| {
                    wanted[parent] = wanted[parent].wrapping_sub(1);
                    wanted[parent] == 0
                };
                (won, round) = (parents.filter(is_decided).collect(), round + 1);
            }
        }
    }

    /// For each legal move of the root after which Player 1 wins, a round. `is_won` knows the wall moves.
    pub(super) fn rounds_after(
        &self,
        children: impl Iterator<Item = Position>,
        is_won: impl Fn(&Position) -> bool,
    ) -> Vec<Option<u32>> {
        let round = |child: Position| match self.numbers.get(&child) {
            Some(&number) => self.rounds[number],
            // The winner's wall counts as a step to the round before.
            None => is_won(&child).then_some(BY_WALL - 1),
        };
        children.map(round).collect()
    }

    /// The round of a position of this layout, if Player 1 wins it.
    pub(super) fn round(&self, position: &Position) -> Option<u32> {
        self.rounds[*self.numbers.get(position)?]
    }
}
