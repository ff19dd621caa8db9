//! A player's clock, and how much of it a move is given.

use std::time::Duration;

use qfarm_rules::{Player, Position};

use super::Limits;

/// It is kept back for the times that a busy machine does not run the search at all.
const RESERVE: Duration = Duration::from_millis(250);
/// A clock that has little more than the reserve still spends one part in so many of itself.
const LEAST_PART: u32 = 10;
/// A game is reckoned to need thought for so many more moves, and one more for each two walls in hand.
const MOVES_WITHOUT_WALLS: u32 = 8;

/// What a player has for the rest of a game.
///
/// ```
/// use std::time::Duration;
///
/// use qfarm_engine::play::Clock;
/// use qfarm_rules::Position;
///
/// let clock = Clock::new(Duration::from_secs(180), Duration::from_secs(2));
/// let limits = clock.limits(&Position::default());
/// assert!(limits.soft_time < limits.time && limits.time < clock.left / 4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clock {
    /// The player loses when this runs out.
    pub left: Duration,
    /// It is added after each move.
    pub increment: Duration,
    /// If the clock is filled again after so many moves.
    pub moves_to_go: Option<u32>,
}

impl Clock {
    /// For the whole of a game.
    pub fn new(left: Duration, increment: Duration) -> Clock {
        Clock { left, increment, moves_to_go: None }
    }

    /// What a move in `position` should take on average.
    pub fn share(&self, position: &Position) -> Duration {
        let walls: u8 = Player::ALL.map(|player| position.walls_in_hand(player)).iter().sum();
        let moves = self.moves_to_go.unwrap_or(MOVES_WITHOUT_WALLS + u32::from(walls) / 2);
        // A clock that is short saves some of each increment, and so climbs back to its reserve.
        let ease = self.left.div_duration_f64(2 * RESERVE).min(1.0);
        let share =
            (self.usable() / moves.max(1)).saturating_add((self.increment / 4).mul_f64(3.0 * ease));
        share.min(self.most())
    }

    /// For a move in `position`.
    pub fn limits(&self, position: &Position) -> Limits {
        let share = self.share(position);
        Limits {
            // The depth that is under way then takes about a third as long again.
            soft_time: share / 4 * 3,
            time: share.saturating_mul(3).min(self.most()),
            is_elastic: true,
            ..Limits::default()
        }
    }

    fn usable(&self) -> Duration {
        self.left.saturating_sub(RESERVE).max(self.left / LEAST_PART)
    }

    fn most(&self) -> Duration {
        self.usable() / 3 * 2
    }
}
