//! Retrograde analysis by wall layout. docs/retrograde.md tells the whole of it.
//!
//! - `layouts`, `states`, `hands`, `space`: what there is to solve, and where each bit lies.
//! - `games`, `lanes`, `batch`: the pawn moves of 256 games at once.
//! - `sweep`: one layer. `pass`: all layers, for one player's wins.
//! - `shards`: the same in pieces, for tables that no one memory holds.
//! - `watch`, `root`, `audit`: the values that are kept, the move to play, and the checks.

mod audit;
mod batch;
mod checkpoint;
mod games;
mod hands;
mod lanes;
mod layouts;
mod pass;
mod root;
pub mod shards;
mod space;
mod states;
mod sweep;
#[cfg(test)]
mod tests;
mod watch;

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use qfarm_rules::{ByPlayer, Move, Player, Position};

use self::checkpoint::Checkpoint;
use self::pass::Pass;
use self::space::Space;
use super::{SolveError, Value};
use crate::{Control, InstructionSet};

/// A checkpoint comes no sooner than this after the last, nor than so many times the time it takes to
/// write: at the end of a layer, and within one, where it holds two layers.
const BETWEEN_LAYERS: (Duration, f64) = (Duration::from_millis(250), 5.0);
const WITHIN_A_LAYER: (Duration, f64) = (Duration::from_secs(10), 10.0);

/// Solves positions by going through every layout of walls that can follow from them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Retrograde {
    /// The vector instructions to use.
    pub instructions: InstructionSet,
    /// Whether to test a sample of each layer, and all of the root's layout, against the ordinary move
    /// generator.
    pub audits: bool,
    /// A folder for checkpoints. A solve carries on from those that it finds, and removes them when done.
    pub scratch: Option<PathBuf>,
}

/// What a retrograde solve will take.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The most bytes of its tables, or `u64::MAX` if they are more.
    pub memory: u64,
    /// Roughly the seconds of one thread.
    pub seconds: f64,
}

/// The value of a position and of each of its moves, for the player to move.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// Every legal move, best first. If the position is won, the first makes progress: a player who
    /// always plays that move wins. If it is lost, the first holds out as long as any pawn move.
    pub moves: Vec<(Move, Value)>,
    /// How many positions the audit tested.
    pub audited: u64,
}

/// What a solve does with its scratch folder.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// It carries on from this file, with so much of its work done, from 0 to 1.
    Resumed(&'a Path, f64),
    /// This file is damaged, so its work is done again.
    Damaged(&'a Path),
    /// It has written this file.
    Saved(&'a Path),
    /// This file could not be written. The solve goes on.
    NotSaved(&'a Path, io::Error),
}

/// What one player's pass has found: for each move that the player wins after, a round.
type Rounds = Vec<Option<u32>>;

impl Retrograde {
    /// With no audit and no checkpoints.
    pub fn new(instructions: InstructionSet) -> Retrograde {
        Retrograde { instructions, audits: false, scratch: None }
    }

    /// Takes a few milliseconds at most.
    pub fn forecast(position: &Position) -> Forecast {
        // Turning the board and swapping the hands changes no size.
        let (space, passes) = (Space::new(position), passes(position).len());
        Forecast { memory: space.bytes(), seconds: space.work_of_all() * passes as f64 / 1e9 }
    }

    /// Solves `position` with all threads of the current rayon pool. [`Control::progress`] tells how
    /// far it is.
    pub fn solve(
        &self,
        position: &Position,
        control: &Control,
        mut notice: impl FnMut(Notice<'_>),
    ) -> Result<Solution, SolveError> {
        if let Some(winner) = position.winner() {
            return Err(SolveError::GameOver(winner));
        }
        let (passes, moves) = (passes(position), Vec::from_iter(position.legal_moves()));
        let (mut rounds, mut audited) = (ByPlayer::<Rounds>::default(), 0);
        let mut checkpoints = Vec::new();
        for (number, players) in passes.iter().enumerate() {
            let roots: Vec<Position> = players.iter().map(|&it| view(position, it)).collect();
            let mut pass = Pass::new(&roots, self.audits)?;
            let audit = if self.audits { "-audit" } else { "" };
            let name = format!("{}-{:032x}{audit}", position.board(), roots[0].stable_hash());
            let mut checkpoint = self.scratch.as_ref().map(|it| Checkpoint::new(it, &name));
            let share = |done: f64| (number as f64 + done) / passes.len() as f64;
            let outcome = self.run(&mut pass, checkpoint.as_mut(), control, &share, &mut notice);
            checkpoints.extend(checkpoint);
            if let Err(SolveError::Fault(_)) = outcome {
                checkpoints.iter().for_each(Checkpoint::remove);
            }
            outcome?;

            audited += pass.audit.len() as u64;
            for (&player, root) in players.iter().zip(&pass.roots) {
                let children = moves.iter().map(|&mv| view(&position.after(mv), player));
                rounds[player] = root.rounds_after(children, |child| pass.is_won(child));
            }
        }
        checkpoints.iter().for_each(Checkpoint::remove);
        Ok(Solution { moves: ranked(position, moves, &rounds)?, audited })
    }

    /// `share` turns a share of this pass into one of the whole solve.
    fn run(
        &self,
        pass: &mut Pass,
        mut checkpoint: Option<&mut Checkpoint>,
        control: &Control,
        share: &(dyn Fn(f64) -> f64 + Sync),
        notice: &mut dyn FnMut(Notice<'_>),
    ) -> Result<(), SolveError> {
        let space = &pass.space;
        let layers: Vec<(f64, u64)> =
            (0..=space.last_layer).map(|it| (space.work(it), space.layouts.count(it))).collect();
        let all = space.work_of_all();
        let done = |layer: usize, next: u64| {
            let later: f64 = layers[layer + 1..].iter().map(|&(work, _)| work).sum();
            share((later + layers[layer].0 * next as f64 / layers[layer].1 as f64) / all)
        };
        if let Some((checkpoint, saved)) = checkpoint.as_ref().and_then(|it| Some((it, it.open()?)))
        {
            match pass.restore(saved, control) {
                true => notice(Notice::Resumed(checkpoint.path(), done(pass.layer, pass.next))),
                false if control.proceed() => notice(Notice::Damaged(checkpoint.path())),
                false => {}
            }
        }
        while !pass.is_done() {
            let (layer, most) = (pass.layer, 8 * pass.space.most_words_at(pass.layer) as usize);
            let pause = checkpoint.as_ref().map(|it| it.due(most, WITHIN_A_LAYER));
            pass.advance(self.instructions, control, &|next| {
                control.note_progress(done(layer, next));
                control.proceed() && pause.is_none_or(|pause| Instant::now() < pause)
            })?;
            if !control.proceed() {
                return Err(SolveError::Cancelled);
            }
            let bytes = 8 * pass.live_records().iter().map(|it| it.len()).sum::<usize>();
            if let Some(checkpoint) = &mut checkpoint
                && Instant::now() >= checkpoint.due(bytes, BETWEEN_LAYERS)
            {
                match pass.save(checkpoint, control) {
                    Ok(()) => notice(Notice::Saved(checkpoint.path())),
                    Err(why) if control.proceed() => {
                        notice(Notice::NotSaved(checkpoint.path(), why))
                    }
                    Err(_) => {}
                }
            }
        }
        pass.solve_roots()
    }
}

/// For each pass, the players whose wins it finds.
fn passes(position: &Position) -> Vec<Vec<Player>> {
    match Space::serves_both(position) {
        true => vec![Player::ALL.into()],
        false => Player::ALL.map(|player| vec![player]).into(),
    }
}

/// The same game with `attacker` as Player 1.
fn view(position: &Position, attacker: Player) -> Position {
    if attacker == Player::One { *position } else { position.rotated() }
}

/// The moves with their values, best first.
fn ranked(
    position: &Position,
    moves: Vec<Move>,
    rounds: &ByPlayer<Rounds>,
) -> Result<Vec<(Move, Value)>, SolveError> {
    let (mover, other) = (position.turn(), position.turn().opponent());
    let mut ranked = Vec::new();
    for ((mv, &won), &lost) in moves.into_iter().zip(&rounds[mover]).zip(&rounds[other]) {
        let after = position.after(mv);
        let (value, haste) = match (won, lost) {
            (Some(round), None) => (Value::Win, i64::from(round)),
            (None, Some(round)) => (Value::Loss, -i64::from(round)),
            (None, None) => (Value::Draw, 0),
            (Some(_), Some(_)) => return Err(SolveError::Fault(after)),
        };
        let lead = i64::from(after.distance(other)) - i64::from(after.distance(mover));
        ranked.push(((Reverse(value), haste, Reverse(lead)), (mv, value)));
    }
    ranked.sort_by_key(|&(order, _)| order);
    Ok(ranked.into_iter().map(|(_, valued)| valued).collect())
}
