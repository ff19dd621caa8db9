//! Making certificates, and checking them. Who wins is taken from a plain solver.

mod checking;
mod making;
#[path = "../../../../engine/tests/common/plain_solver.rs"]
mod plain_solver;
mod writing;

use std::collections::BTreeMap;

use qfarm_rules::{Player, Position};

/// Each position that can follow from a root and in which the game goes on, with its winner.
type Truth = BTreeMap<Position, Option<Player>>;

fn truth_of(root: Position) -> Truth {
    let winner = |position: Position, plies: u32| match plies % 2 {
        1 => position.turn(),
        _ => position.turn().opponent(),
    };
    let solved = plain_solver::solve(root).into_iter();
    let playing = solved.filter(|(position, _)| position.winner().is_none());
    playing
        .map(|(position, plies)| (position, plies.map(|plies| winner(position, plies))))
        .collect()
}

fn start(board: &str, walls: u8) -> Position {
    Position::start(board.parse().unwrap(), walls).unwrap()
}

/// Draws are rare. These walls have no symmetry, and leave a few.
fn with_draws(hands: &str) -> Position {
    Position::from_fen("3x5".parse().unwrap(), &format!(" / b1a3 / a1 a5 / {hands} / 1")).unwrap()
}

fn title(winner: Option<Player>) -> String {
    winner.map_or("Draw".into(), |winner| format!("Player{}", winner.number()))
}
