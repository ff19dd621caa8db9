//! Finding where an outside engine first departs from the rules.
//!
//! - `oracle`: the right counts. `compare`: one divide beside them. `dialect`: other names for moves.
//! - `reasons`, `report`: what the rules say, and the finding as text and JSON.

mod compare;
mod dialect;
mod oracle;
mod reasons;
mod report;

use std::time::{Duration, Instant};

use qfarm_proto::Game;
use qfarm_rules::{Move, Position};
use qfarm_text::Spelling;

use self::compare::{Comparison, Counts, Moves, compare};
use self::dialect::Dialect;
use self::oracle::Oracle;
use crate::error::{Error, Result};
use crate::farm::Farm;
use crate::output::note;
use crate::outside::Engine;

/// So many wrong lines are tried on their own before a mismatch is said to vanish.
const LINES_TRIED: usize = 8;
/// The lists of moves below the root are compared for up to so many positions, or for this long.
const LISTS: (usize, Duration) = (150, Duration::from_secs(30));
/// A depth that has taken this long is announced.
const SLOW: Duration = Duration::from_secs(1);

/// The first thing that is wrong.
pub(crate) struct Finding {
    /// The line that leads to it.
    game: Game,
    /// Of the engine's divide at its end.
    depth: u32,
    fault: Fault,
}

enum Fault {
    Moves(Moves),
    /// The lines are right.
    Total(Counts),
    /// An engine that prints no lines has the wrong number of moves.
    Unlisted(Counts),
    /// Under a move, or else in the total.
    Overflow(Option<Move>, Counts, u32),
    /// The game is over after the move, or the divide is.
    LastMove(Move, Counts),
    /// Under the move or in the total, and not one ply down.
    Vanishes(Option<Move>, Counts),
    Dialect(Dialect, Position),
}

/// What has been compared, where nothing is wrong.
#[derive(Default)]
pub(crate) struct Agreement {
    pub(crate) nodes: u128,
    /// The positions whose moves were compared by name.
    pub(crate) lists: usize,
}

pub(crate) struct Differ<'a, 'f> {
    engine: &'a Engine,
    oracle: Oracle<'f>,
    /// Whether the engine has printed more than totals.
    has_named_moves: bool,
}

fn after(game: &Game, mv: Move) -> Game {
    Game { start: game.start, moves: [&game.moves[..], &[mv]].concat() }
}

impl<'a, 'f> Differ<'a, 'f> {
    pub(crate) fn new(engine: &'a Engine, farm: &'f mut Farm) -> Result<Differ<'a, 'f>> {
        Ok(Differ { engine, oracle: Oracle::new(farm)?, has_named_moves: false })
    }

    /// Depth by depth, so that the line to a fault is a shortest one.
    pub(crate) async fn diff(
        &mut self,
        game: &Game,
        depth: u32,
    ) -> Result<Result<Agreement, Finding>> {
        let found = self.deepen(game, depth).await;
        let may_be_notation = match &found {
            Ok(found) => found.is_err(),
            // Moves in the wrong notation can crash an engine.
            Err(error) => matches!(error, Error::Failed(_)) && !game.moves.is_empty(),
        };
        let dialect = if may_be_notation { self.dialect(game).await } else { None };
        dialect.map_or(found, |finding| Ok(Err(finding)))
    }

    pub(crate) fn note_if_only_totals(&self) {
        if !self.has_named_moves {
            note!("only totals were compared: the engine printed no line like 'e2: 131'");
        }
    }

    /// The finding that the engine writes its moves in another notation, if it does.
    pub(crate) async fn dialect(&self, game: &Game) -> Option<Finding> {
        let walls = game.start.walls_in_hand(game.start.turn());
        let start = Position::start(game.start.board(), walls).ok()?;
        let fault = Fault::Dialect(dialect::recognise(self.engine, start).await?, start);
        Some(Finding { game: Game { start, moves: Vec::new() }, depth: 1, fault })
    }

    async fn deepen(&mut self, game: &Game, most: u32) -> Result<Result<Agreement, Finding>> {
        let (mut agreement, mut level) = (Agreement::default(), vec![game.clone()]);
        for depth in 1..=most {
            let began = Instant::now();
            let comparison;
            (comparison, agreement.nodes) = self.compare(game, depth).await?;
            if let Some(finding) = self.descend(game.clone(), depth, comparison).await? {
                return Ok(Err(finding));
            }
            // A missing move and an extra one leave the count of their position as it should be.
            let children = |game: &Game| {
                Vec::from_iter(game.end().legal_moves().into_iter().map(|mv| after(game, mv)))
            };
            if depth > 1 {
                level = level.iter().flat_map(children).take(LISTS.0 + 1).collect();
                level.truncate(if agreement.lists + level.len() > LISTS.0 { 0 } else { LISTS.0 });
            }
            let listing = Instant::now();
            for child in level.iter().take_while(|_| depth > 1 && listing.elapsed() < LISTS.1) {
                let comparison = self.compare(child, 1).await?.0;
                if let Some(finding) = self.descend(child.clone(), 1, comparison).await? {
                    return Ok(Err(finding));
                }
                agreement.lists += 1;
            }
            if began.elapsed() > SLOW && depth < most {
                note!("depth {depth} agrees");
            }
        }
        agreement.lists = if self.has_named_moves { agreement.lists + 1 } else { 0 };
        Ok(Ok(agreement))
    }

    /// Whether the engine's divide is right, and the right total.
    pub(crate) async fn agrees(&mut self, game: &Game, depth: u32) -> Result<(bool, u128)> {
        let (comparison, nodes) = self.compare(game, depth).await?;
        Ok((matches!(comparison, Comparison::Equal), nodes))
    }

    async fn compare(&mut self, game: &Game, depth: u32) -> Result<(Comparison, u128)> {
        let ours = self.oracle.divide(&game.end(), depth).await?;
        let nodes = ours.iter().map(|line| line.1).fold(0, u128::saturating_add);
        let theirs = self.engine.divide(game, depth, nodes).await?;
        self.has_named_moves |= !theirs.lines.is_empty();
        let comparison =
            compare(&theirs, &ours, depth, Spelling::new(self.engine.notation, &game.start));
        // An engine that prints only totals is asked for each line in turn, up to the first wrong one.
        if depth > 1 && matches!(comparison, Comparison::Unlisted(it) if it.overflow().is_none()) {
            for &(mv, below) in &ours {
                let total = self.engine.divide(&after(game, mv), depth - 1, below).await?.total;
                if let Some(counts) = total.and_then(|total| Counts::of(total, below)) {
                    return Ok((Comparison::Lines(vec![(mv, counts)]), nodes));
                }
            }
        }
        Ok((comparison, nodes))
    }

    /// Follows a difference down to where it starts.
    async fn descend(
        &mut self,
        mut game: Game,
        mut depth: u32,
        mut comparison: Comparison,
    ) -> Result<Option<Finding>> {
        let overflow = |mv, counts: Counts| Some(Fault::Overflow(mv, counts, counts.overflow()?));
        let fault = 'down: loop {
            let lines = match comparison {
                Comparison::Equal => return Ok(None),
                Comparison::Moves(moves) => break Fault::Moves(moves),
                Comparison::Total(counts) => {
                    break overflow(None, counts).unwrap_or(Fault::Total(counts));
                }
                Comparison::Unlisted(counts) if depth == 1 => break Fault::Unlisted(counts),
                Comparison::Unlisted(counts) => {
                    break overflow(None, counts).unwrap_or(Fault::Vanishes(None, counts));
                }
                Comparison::Lines(lines) => lines,
            };
            let is_real = |line: &&(Move, Counts)| line.1.overflow().is_none();
            let (mv, counts) = *lines.iter().find(is_real).unwrap_or(&lines[0]);
            if let Some(fault) = overflow(Some(mv), counts) {
                break fault;
            }
            for &(mv, _) in lines.iter().filter(is_real).take(LINES_TRIED).filter(|_| depth > 1) {
                let child = after(&game, mv);
                let below = self.compare(&child, depth - 1).await?.0;
                if !matches!(below, Comparison::Equal) {
                    (game, depth, comparison) = (child, depth - 1, below);
                    continue 'down;
                }
            }
            let is_last = depth == 1 || game.end().after(mv).winner().is_some();
            break if is_last {
                Fault::LastMove(mv, counts)
            } else {
                Fault::Vanishes(Some(mv), counts)
            };
        };
        Ok(Some(Finding { game, depth, fault }))
    }
}
