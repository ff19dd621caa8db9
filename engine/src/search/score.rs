//! What a position or a move is worth.

use std::fmt;
use std::ops::Neg;

use crate::network::SCORE_PER_LOGIT;

/// A win at once. Each ply that it takes is one less.
pub(super) const WIN: i32 = 30_000;
/// Scores beyond this are wins, which take fewer than a thousand plies.
pub(super) const DECISIVE: i32 = WIN - 1000;
pub(super) const INFINITE: i32 = WIN + 1;
/// What a win is shown as until it is proven. No evaluation reaches it.
pub(super) const UNPROVEN: i32 = 9_999;

/// A score whose win is counted from a node `ply` plies down, with it counted from the root.
#[inline(always)]
pub(super) fn from_root(score: i32, ply: i32) -> i32 {
    score - if score.abs() > DECISIVE { score.signum() * ply } else { 0 }
}

/// The reverse of [`from_root`].
#[inline(always)]
pub(super) fn from_node(score: i32, ply: i32) -> i32 {
    from_root(score, -ply)
}

/// An estimate for the side to move, on its [evaluation](super::Evaluation)'s scale; or a win or a
/// loss in so many plies.
///
/// ```
/// use qfarm_engine::search::Score;
///
/// assert!(Score::win_in(3) > Score::win_in(5) && Score::win_in(5) > Score::new(250));
/// assert_eq!(Score::new(250).to_string(), "+250");
/// assert_eq!((-Score::win_in(4)).to_string(), "loss in 4");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Score(pub(super) i32);

impl Score {
    /// Below every score, as a bound.
    pub const MIN: Score = Score(-INFINITE);
    /// Above every score, as a bound.
    pub const MAX: Score = Score(INFINITE);

    /// A win of unknown length. Its negative is such a loss.
    pub const WON: Score = Score(DECISIVE);

    /// The score whose [`value`](Score::value) this is, or the nearest bound.
    pub fn new(value: i32) -> Score {
        Score(value.clamp(-INFINITE, INFINITE))
    }

    /// A win in so many plies.
    pub fn win_in(plies: u32) -> Score {
        Score(WIN - plies.min(999) as i32)
    }

    /// The estimate itself. A win in N plies is 30,000 − N, and a loss its negative.
    pub const fn value(self) -> i32 {
        self.0
    }

    /// The plies to the end of the game, if it is a win or a loss.
    pub fn plies(self) -> Option<u32> {
        (self.0.abs() > DECISIVE).then(|| (WIN - self.0.abs()).max(0) as u32)
    }

    /// The chance of winning that it stands for on a network's scale, which is MCTS's too.
    ///
    /// ```
    /// # use qfarm_engine::search::Score;
    /// assert_eq!((Score::new(100).chance() * 100.0).round(), 62.0);
    /// ```
    pub fn chance(self) -> f64 {
        1.0 / (1.0 + (-f64::from(self.0) / f64::from(SCORE_PER_LOGIT)).exp())
    }

    /// The reverse of [`chance`](Score::chance). It is never a proven one.
    pub fn of_chance(chance: f64) -> Score {
        let points = f64::from(SCORE_PER_LOGIT) * (chance / (1.0 - chance)).ln();
        Score((points.round() as i32).clamp(-UNPROVEN, UNPROVEN))
    }

    /// The same result as the other player sees it one ply earlier.
    #[must_use]
    pub fn earlier(self) -> Score {
        Score(-self.0 + if self.plies().is_some() { self.0.signum() } else { 0 })
    }

    /// The same bound as the other player sees it one ply later.
    pub(super) fn later(self) -> Score {
        Score::new(-self.0 - if self.plies().is_some() { self.0.signum() } else { 0 })
    }

    /// With a win or a loss cut down to a number that claims no proof.
    pub(super) fn unproven(self) -> Score {
        Score(self.0.clamp(-UNPROVEN, UNPROVEN))
    }
}

impl Neg for Score {
    type Output = Score;

    fn neg(self) -> Score {
        Score(-self.0)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.plies() {
            Some(plies) if self.0 > 0 => format!("win in {plies}"),
            Some(plies) => format!("loss in {plies}"),
            None if self.0 == DECISIVE => "win".to_owned(),
            None if self.0 == -DECISIVE => "loss".to_owned(),
            None if self.0 == 0 => "0".to_owned(),
            None => format!("{:+}", self.0),
        })
    }
}
