//! Opponents for people, from a beginner to full strength.
//!
//! A weak one errs as people do: it overlooks moves that do not catch the eye, looks only a few plies
//! ahead, and misjudges what it sees. It never plays a move for no reason.

use std::time::Duration;

use qfarm_rules::{Move, Position, Square, Wall, WallSet};

use super::{Contestant, Fault, Limits, Style, Thinker, mixed};
use crate::Control;
use crate::search::{History, Line};

/// It misjudges so many of the best moves that it has noticed, and sees that the others are worse.
const MOVES_WEIGHED: usize = 5;
const EXPERT_NODES: u64 = 30_000;
const FULL_TIME: Duration = Duration::from_secs(1);

/// How strongly an [`Opponent`] plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level(u8);

/// How much a move catches the eye.
#[derive(Clone, Copy)]
enum Salience {
    /// A step or a jump towards the goal.
    Advance,
    /// A wall beside the other pawn that costs it more steps than the player's own.
    Block,
    /// Such a wall anywhere else.
    FarBlock,
    /// Any other pawn move, or a wall that joins another or lies beside a pawn, and costs the player nothing.
    Preparation,
    Obscure,
}

/// The limits of a weak player.
#[derive(Clone, Copy)]
struct Mind {
    /// The chance that it notices a move, by [`Salience`].
    attention: [f64; 5],
    depth: u32,
    /// The scale of its errors of judgement, in points.
    noise: f64,
}

impl Level {
    /// The weakest first.
    pub const ALL: [Level; 8] =
        [Level(1), Level(2), Level(3), Level(4), Level(5), Level(6), Level(7), Level(8)];
    /// The search as it is, for a second.
    pub const FULL: Level = Level(8);

    /// From 1 to 8.
    pub fn new(number: u32) -> Option<Level> {
        Level::ALL.into_iter().find(|level| level.number() == number)
    }

    /// From 1.
    pub fn number(self) -> u32 {
        self.0.into()
    }

    /// For its whole search, or for that among the moves which it has noticed.
    pub fn limits(self) -> Limits {
        match self.mind() {
            Some(Mind { depth, .. }) => Limits { depth, ..Limits::default() },
            None if self == Level::FULL => Limits { time: FULL_TIME, ..Limits::default() },
            None => Limits { nodes: EXPERT_NODES, ..Limits::default() },
        }
    }

    fn mind(self) -> Option<Mind> {
        Some(match self.0 {
            1 => Mind { attention: [1.0, 0.2, 0.02, 0.0, 0.0], depth: 1, noise: 300.0 },
            2 => Mind { attention: [1.0, 0.5, 0.1, 0.0, 0.0], depth: 1, noise: 150.0 },
            3 => Mind { attention: [1.0, 0.8, 0.3, 0.03, 0.0], depth: 2, noise: 90.0 },
            4 => Mind { attention: [1.0, 1.0, 0.6, 0.15, 0.0], depth: 2, noise: 60.0 },
            5 => Mind { attention: [1.0, 1.0, 0.9, 0.45, 0.03], depth: 3, noise: 35.0 },
            6 => Mind { attention: [1.0, 1.0, 1.0, 0.9, 0.25], depth: 4, noise: 20.0 },
            _ => return None,
        })
    }
}

/// Plays at one level. Below [`Level::FULL`] and on one thread, a seed always gives the same game.
pub struct Opponent {
    level: Level,
    seed: u64,
    thinker: Thinker,
}

impl Opponent {
    /// It searches in `style`, as far as its level lets it.
    pub fn new(level: Level, seed: u64, style: Style) -> Opponent {
        Opponent { level, seed, thinker: Thinker::new(style) }
    }
}

impl Contestant for Opponent {
    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        let position = history.position();
        // The steps differ when a position comes again, so it does not go round for ever.
        let seed = mixed([self.seed, position.key(), history.steps().len() as u64]);
        let mut random = fastrand::Rng::with_seed(seed);
        let mind = self.level.mind();
        let noticed = mind.map_or(Vec::new(), |mind| mind.notice(position, &mut random));
        let aim = (self.level.limits(), if mind.is_some() { MOVES_WEIGHED } else { 1 });
        let mut lines = Vec::new();
        self.thinker
            .think_among(history, &noticed, aim, control, |report| lines.clone_from(&report.lines))
            .map_err(|why| Fault::Crash(why.to_string()))?;
        let best = match mind {
            Some(mind) => mind.misjudge(&lines, &mut random),
            None => lines.first().map(|line| line.mv),
        };
        best.ok_or_else(|| Fault::Crash("it found no move".into()))
    }
}

impl Mind {
    /// There is always a pawn move among them.
    fn notice(&self, position: &Position, random: &mut fastrand::Rng) -> Vec<Move> {
        let mover = position.turn();
        let steps = position.legal_moves().into_iter().filter(|mv| matches!(mv, Move::Pawn(_)));
        let nearest = steps.map(|mv| position.after(mv).distance(mover)).min();
        let salience = |mv| match mv {
            Move::Wall(wall) => salience_of(position, wall),
            Move::Pawn(_) if Some(position.after(mv).distance(mover)) == nearest => {
                Salience::Advance
            }
            Move::Pawn(_) => Salience::Preparation,
        };
        let moves = position.legal_moves().into_iter();
        moves.filter(|&mv| random.f64() < self.attention[salience(mv) as usize]).collect()
    }

    /// With Gumbel noise, the odds of a move fall by e for each `noise` that it is worse.
    fn misjudge(&self, lines: &[Line], random: &mut fastrand::Rng) -> Option<Move> {
        // Whoever sees the end of the game goes there by the best way.
        if let Some(best) = lines.first().filter(|best| best.proven) {
            return Some(best.mv);
        }
        let seeming = lines.iter().map(|line| {
            let error = -(-random.f64().ln()).ln();
            (f64::from(line.score.value()) + self.noise * error, line.mv)
        });
        seeming.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, mv)| mv)
    }
}

fn salience_of(position: &Position, wall: Wall) -> Salience {
    let mover = position.turn();
    let after = position.after(Move::Wall(wall));
    let detour = |player| after.distance(player) - position.distance(player);
    let is_beside = |player| touches(wall, position.pawn(player));
    if detour(mover.opponent()) > detour(mover) {
        if is_beside(mover.opponent()) { Salience::Block } else { Salience::FarBlock }
    } else if detour(mover) == 0
        && (is_beside(mover) || is_beside(mover.opponent()) || joins(wall, position.walls()))
    {
        Salience::Preparation
    } else {
        Salience::Obscure
    }
}

/// Whether `cell` is one of the four round the wall's centre.
fn touches(wall: Wall, cell: Square) -> bool {
    cell.file().wrapping_sub(wall.file()) <= 1 && cell.rank().wrapping_sub(wall.rank()) <= 1
}

/// Whether one of `walls` has its centre near enough to meet this one.
fn joins(wall: Wall, walls: WallSet) -> bool {
    let steps =
        |other: Wall| wall.file().abs_diff(other.file()) + wall.rank().abs_diff(other.rank());
    walls.into_iter().any(|other| steps(other) <= 2)
}
