//! Why the rules allow a move, or do not.

use qfarm_rules::{IllegalMove, Move, MoveName, Player, Position, Square, WallSet};
use qfarm_text::Spelling;

/// Of a move that an engine has, and that is illegal.
pub(super) fn against(name: MoveName, position: &Position, spelling: Spelling) -> String {
    let mv = spelling.notation.move_of(name, spelling.board);
    let reason = match mv.map(|mv| position.check(mv)) {
        Some(Ok(())) => "it is legal".into(),
        None | Some(Err(IllegalMove::OffBoard(..))) => {
            format!("it is off the {} board", position.board())
        }
        Some(Err(why)) => match why {
            IllegalMove::GameOver(_, winner) => format!("the game is over, as {winner} has won"),
            IllegalMove::Occupied(_, owner) => format!("{owner}'s pawn stands there"),
            IllegalMove::OutOfReach(_, from, _) => format!("it is no step or jump from {from}"),
            IllegalMove::Blocked(_, wall) => format!("the wall {wall} is in the way"),
            IllegalMove::StraightJumpOpen(_, straight) => {
                format!(
                    "a pawn may not jump sideways while the straight jump to {straight} is open"
                )
            }
            IllegalMove::NoWallsLeft(_, player) => format!("{player} has no wall left"),
            IllegalMove::AlreadyPlaced(_) => "it is already on the board".into(),
            IllegalMove::Overlaps(_, other) => format!("it overlaps the wall {other}"),
            IllegalMove::Crosses(_, other) => format!("it crosses the wall {other}"),
            IllegalMove::CutsOff(_, player) => {
                format!("it would leave {player} no route to its goal")
            }
            other => other.to_string(),
        },
    };
    spelling.translate(&reason)
}

/// Of a legal move that an engine lacks.
pub(super) fn in_favour(mv: Move, position: &Position, spelling: Spelling) -> String {
    let reason = match mv {
        Move::Pawn(to) => for_pawn(to, position),
        Move::Wall(_) => {
            let after = position.after(mv);
            let is_longer = |&player: &Player| after.distance(player) > position.distance(player);
            let longer = Player::ALL.into_iter().filter(is_longer);
            let detour = |player| format!(", {player}'s now of {} steps", after.distance(player));
            let detours: String = longer.map(detour).collect();
            format!(
                "it overlaps and crosses no wall, need not touch one, and leaves both pawns a route{detours}"
            )
        }
    };
    spelling.translate(&reason)
}

fn for_pawn(to: Square, position: &Position) -> String {
    let from = position.pawn(position.turn());
    let other = position.pawn(position.turn().opponent());
    let Some(ahead) = from.direction_to(other).filter(|_| from.direction_to(to).is_none()) else {
        return format!("it is a step from {from}, with no wall in the way");
    };
    let behind = (WallSet::blocking(other, ahead) & position.walls()).into_iter().next();
    match (position.step(other, ahead), behind) {
        (Some(_), _) => format!("it is the straight jump over the pawn on {other}"),
        (None, Some(wall)) => {
            format!("it is a sideways jump, as the wall {wall} is behind the pawn on {other}")
        }
        (None, None) => format!("it is a sideways jump, as the edge is behind the pawn on {other}"),
    }
}
