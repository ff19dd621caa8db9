//! A unit of a match is one game.

use qfarm_proto::pb::{Contestant, GameEnd, GameUnit, Method, PlayedGame};
use qfarm_proto::{Game, Invalid, UnitKey};
use qfarm_rules::{ByPlayer, MAX_PLIES, Player};

use super::contestant::both;
use super::notes::{MOST_NOTE_BYTES, notes_in};
use crate::networks::named_by;
use crate::{UnitKind, keys};

const MAX_REASON_BYTES: usize = 2048;
/// With the space after it.
const MAX_MOVE_BYTES: usize = 4;

/// Whether the side to move has lost by a fault.
pub fn is_forfeit(end: GameEnd) -> bool {
    match end {
        GameEnd::Goal | GameEnd::Cap | GameEnd::Resignation | GameEnd::Truce => false,
        GameEnd::Illegal | GameEnd::Crash | GameEnd::Timeout => true,
    }
}

pub(super) fn check_plies(plies: u32) -> Result<(), Invalid> {
    match plies as usize {
        1..=MAX_PLIES => Ok(()),
        _ => Err(Invalid(format!("a game is capped at 1 to {MAX_PLIES} plies, not {plies}"))),
    }
}

/// The opening and the players of a game, if all is legal and within every limit.
pub(super) fn pairing_of(unit: &GameUnit) -> Result<(Game, ByPlayer<&Contestant>), Invalid> {
    let [one, two] = both(&unit.player1, &unit.player2)?;
    check_plies(unit.max_plies)?;
    Ok((Game::of_field(&unit.opening)?, ByPlayer::new(one, two)))
}

/// The whole game and its winner, if it is legal, follows the opening, and has ended as it says.
pub fn result_of(unit: &GameUnit, played: &PlayedGame) -> Result<(Game, Option<Player>), Invalid> {
    let (opening, _) = pairing_of(unit)?;
    let mut position = opening.start;
    let moves = position.play_line(&played.moves).map_err(Invalid::because)?;
    let plies_left = (unit.max_plies as usize).checked_sub(moves.len());
    let winner = match (GameEnd::try_from(played.end), position.winner(), plies_left) {
        (Ok(GameEnd::Goal), Some(winner), Some(_)) => Some(winner),
        (Ok(GameEnd::Cap), None, Some(0)) => None,
        (Ok(GameEnd::Truce), None, Some(1..)) if unit.truce.is_some() => None,
        (Ok(end), None, Some(1..))
            if is_forfeit(end) || end == GameEnd::Resignation && unit.resignation.is_some() =>
        {
            Some(position.turn().opponent())
        }
        _ => return Err(Invalid::because("the game has not ended as it says")),
    };
    let fits = moves.starts_with(&opening.moves)
        && played.moves.len() <= MAX_MOVE_BYTES * moves.len()
        && played.reason.len() <= MAX_REASON_BYTES
        && played.notes.len() <= MOST_NOTE_BYTES * moves.len()
        && notes_in(&played.notes)
            .is_some_and(|notes| opening.moves.len() + notes.len() <= moves.len())
        && played.efforts.len() == Player::ALL.len();
    if !fits {
        return Err(Invalid::because("the game is out of range"));
    }
    Ok((Game { start: opening.start, moves }, winner))
}

impl UnitKind for GameUnit {
    fn key(&self) -> UnitKey {
        keys::hashed(b'g', None, self).into()
    }

    fn algorithm(&self) -> Method {
        Method::Match
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn networks(&self) -> Vec<&str> {
        named_by(self.player1.iter().chain(&self.player2).map(|contestant| &contestant.version))
    }
}
