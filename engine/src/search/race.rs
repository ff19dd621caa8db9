//! Races: with no wall left in either hand, every position of a layout has an exact value.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use qfarm_rules::{Board, Direction, Move, Player, Position, Square, WallSet};

use super::score::{Score, WIN};
use crate::terrain::Terrain;

const CELLS: usize = 81;
/// With no walls to stop it, no jump makes up for a lead of this many half steps.
pub(super) const CLEAR_LEAD: i32 = 5;

pub(super) fn is_race(position: &Position) -> bool {
    Player::ALL.into_iter().all(|player| position.walls_in_hand(player) == 0)
}

/// The score, if the player who is ahead can be stopped by no wall, and either the lead is clear or the
/// routes do not meet. That is nearly always right, but no proof.
#[inline(always)]
pub(crate) fn foregone(position: &Position, terrain: &Terrain) -> Option<i32> {
    let mover = position.turn();
    let (own, theirs) = (terrain.routes[mover], terrain.routes[mover.opponent()]);
    let half_steps_ahead = 2 * terrain.lead(mover) + 1;
    let (trailer, score) = match half_steps_ahead {
        1.. => (mover.opponent(), WIN + 1 - 2 * own.length),
        _ => (mover, 2 * theirs.length - WIN),
    };
    let is_clear = half_steps_ahead.abs() >= CLEAR_LEAD || own.cells & theirs.cells == 0;
    (position.walls_in_hand(trailer) == 0 && is_clear).then_some(score)
}

/// The value of every placing of the pawns among some walls, by retrograde analysis.
pub(super) struct Race {
    layout: (Board, WallSet),
    /// By [`state`], for the side to move. What neither side can win stays 0.
    scores: Vec<i16>,
}

fn state(mover: Player, own: Square, other: Square) -> usize {
    (mover as usize * CELLS + own.index()) * CELLS + other.index()
}

/// Where a pawn on `own` can go, given the cell in each direction from each cell.
fn landings(steps: &[[Option<Square>; 4]], own: Square, other: Square) -> ArrayVec<Square, 5> {
    let mut cells = ArrayVec::new();
    for ahead in Direction::ALL {
        let beyond = |direction: Direction| steps[other.index()][direction as usize];
        match steps[own.index()][ahead as usize] {
            Some(cell) if cell != other => cells.push(cell),
            Some(_) if beyond(ahead).is_some() => cells.extend(beyond(ahead)),
            Some(_) => cells.extend(ahead.sideways().into_iter().filter_map(beyond)),
            None => {}
        }
    }
    cells
}

impl Race {
    pub(super) fn new(position: &Position) -> Race {
        let board = position.board();
        let grid = || (0..CELLS as u8).filter_map(|at| Square::new(at % 9, at / 9));
        let cells: Vec<Square> = grid().filter(|&cell| board.contains(cell)).collect();
        let steps: Vec<_> = grid()
            .map(|cell| {
                Direction::ALL.map(|to| position.step(cell, to).filter(|_| board.contains(cell)))
            })
            .collect();
        let is_home = |player: Player, cell: Square| cell.rank() == board.goal_rank(player);

        let neighbours: Vec<ArrayVec<Square, 4>> =
            steps.iter().map(|steps| steps.iter().flatten().copied().collect()).collect();

        let mut scores = vec![0; 2 * CELLS * CELLS];
        // For each state, the moves that are not yet known to lose.
        let mut hopes = vec![0_u8; scores.len()];
        let mut decided = Vec::with_capacity(scores.len());
        for mover in Player::ALL {
            for &own in cells.iter().filter(|&&own| !is_home(mover, own)) {
                let near = &neighbours[own.index()];
                for &other in &cells {
                    hopes[state(mover, own, other)] = near.len() as u8;
                }
                for &other in near {
                    hopes[state(mover, own, other)] = landings(&steps, own, other).len() as u8;
                }
                hopes[state(mover, own, own)] = 0;
                for &other in
                    cells.iter().filter(|&&other| other != own && is_home(mover.opponent(), other))
                {
                    hopes[state(mover, own, other)] = 0;
                    scores[state(mover, own, other)] = -WIN as i16;
                    decided.push((mover, own, other));
                }
            }
        }
        // In order of length, so a win is found by its shortest line and a loss by its longest.
        let mut next_to_follow = 0;
        while let Some(&(next, waiting, arrived)) = decided.get(next_to_follow) {
            next_to_follow += 1;
            let mover = next.opponent();
            let score = Score(scores[state(next, waiting, arrived)].into()).earlier();
            let mut come_from = |from: Square| {
                let at = state(mover, from, waiting);
                if hopes[at] > 0 {
                    hopes[at] = if score.0 > 0 { 0 } else { hopes[at] - 1 };
                    if hopes[at] == 0 {
                        scores[at] = score.0 as i16;
                        decided.push((mover, from, waiting));
                    }
                }
            };
            neighbours[arrived.index()].iter().for_each(|&from| come_from(from));
            if waiting.direction_to(arrived).is_some() {
                let can_jump =
                    |&&from: &&Square| landings(&steps, from, waiting).contains(&arrived);
                neighbours[waiting.index()]
                    .iter()
                    .filter(can_jump)
                    .for_each(|&from| come_from(from));
            }
        }
        Race { layout: (board, position.walls()), scores }
    }

    pub(super) fn covers(&self, position: &Position) -> bool {
        self.layout == (position.board(), position.walls())
    }

    pub(super) fn score(&self, position: &Position) -> Score {
        let mover = position.turn();
        Score(
            self.scores[state(mover, position.pawn(mover), position.pawn(mover.opponent()))].into(),
        )
    }

    /// Best play to the end of the game, or for `most` plies.
    pub(super) fn line(&self, mut position: Position, most: usize) -> impl Iterator<Item = Move> {
        let best = move || {
            let mover = position.turn();
            let moves = position.pawn_moves().into_iter().map(Move::Pawn);
            let mv = moves.min_by_key(|&mv| {
                (self.score(&position.after(mv)), position.after(mv).distance(mover))
            })?;
            position.make(mv);
            Some(mv)
        };
        std::iter::from_fn(best).take(most)
    }
}

/// The races that were last needed.
#[derive(Default)]
pub(super) struct Races(VecDeque<Race>);

impl Races {
    /// Enough for every place of a last wall, which each depth and each later move tries again.
    const KEPT: usize = 128 + 16;

    pub(super) fn of(&mut self, position: &Position) -> &Race {
        let at = self.0.iter().position(|race| race.covers(position)).unwrap_or_else(|| {
            self.0.truncate(Races::KEPT - 1);
            self.0.push_front(Race::new(position));
            0
        });
        &self.0[at]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{Analysis, Evaluation, History, Options, Search};
    use crate::{Control, InstructionSet};

    /// How many races a first depth leaves, where one wall is left and most places for it keep the game close.
    fn races_kept(control: &Control) -> usize {
        let fen = "b1d1b3d3h3a4f4d5c6 / e2a3f3g4e5b6d7e7b8f8 / b1 d8 / 1 0 / 1";
        let position = Position::from_fen(Board::STANDARD, fen).unwrap();
        let evaluation = Evaluation::best_for(&position);
        let search = Search::new(1 << 20, InstructionSet::best()).unwrap().with(evaluation.clone());
        let options =
            Options { depth: 1, keeps_unfinished: true, evaluation, ..Options::default() };
        let mut analysis = Analysis::new(History::new(position), options).unwrap();
        search.run(&mut analysis, 1, control, |_| {});
        let gains = |&to: &Square| {
            position.after(Move::Pawn(to)).distance(Player::One) < position.distance(Player::One)
        };
        let steps = Vec::from_iter(position.pawn_moves().into_iter().filter(gains).map(Move::Pawn));
        assert_eq!(steps, [analysis.report().unwrap().lines[0].mv]);
        search.spare.lock().unwrap()[0].0.races.0.len()
    }

    #[test]
    fn the_races_after_a_last_wall_are_all_kept_and_a_late_search_does_without_most() {
        let late = Control::new();
        late.cancel();
        let (in_time, late) = (races_kept(&Control::new()), races_kept(&late));
        assert!(in_time > 30 && late < 5, "{in_time} and {late}");
    }
}
