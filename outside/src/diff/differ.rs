//! Comparing depth by depth, and following a difference down to where it starts.

use std::time::{Duration, Instant};

use qfarm_client::{Error, Farm, Result};
use qfarm_proto::Game;
use qfarm_rules::{Move, Position};
use qfarm_text::Spelling;

use super::compare::{Comparison, Counts, compare, total_of};
use super::dialect;
use super::finding::{Fault, Finding};
use super::oracle::Oracle;
use crate::counts::Engine;

/// So many wrong lines are tried on their own before a mismatch is said to vanish.
const LINES_TRIED: usize = 8;
/// The lists of moves below the root are compared for up to so many positions, or for this long.
const MOST_LISTS: usize = 150;
const LONGEST_LISTING: Duration = Duration::from_secs(30);
/// A depth that has taken this long is announced.
const SLOW: Duration = Duration::from_secs(1);

/// What has been compared, where nothing is wrong.
#[derive(Default)]
pub struct Agreement {
    /// At the greatest depth.
    pub nodes: u128,
    /// The positions whose moves were compared by name.
    pub lists: usize,
}

/// One divide of the engine's, judged.
pub(crate) struct Compared {
    comparison: Comparison,
    /// The right total.
    pub(crate) nodes: u128,
}

impl Compared {
    pub(crate) fn agrees(&self) -> bool {
        matches!(self.comparison, Comparison::Equal)
    }
}

/// Compares one engine with the rules.
pub struct Differ<'a, 'f> {
    engine: &'a Engine,
    oracle: Oracle<'f>,
    /// Whether the engine has printed more than totals.
    has_named_moves: bool,
}

fn after(game: &Game, mv: Move) -> Game {
    Game { start: game.start, moves: [&game.moves[..], &[mv]].concat() }
}

impl<'a, 'f> Differ<'a, 'f> {
    /// Large counts become jobs of `farm`, whose observer also gets the notices.
    pub fn new(engine: &'a Engine, farm: &'f mut Farm) -> Result<Differ<'a, 'f>> {
        Ok(Differ { engine, oracle: Oracle::new(farm)?, has_named_moves: false })
    }

    /// Depth by depth, so that the line to a fault is a shortest one.
    pub async fn diff(&mut self, game: &Game, depth: u32) -> Result<Result<Agreement, Finding>> {
        let found = self.deepen(game, depth).await;
        let may_be_notation = match &found {
            Ok(found) => found.is_err(),
            // Moves in the wrong notation can crash an engine.
            Err(error) => matches!(error, Error::Failed(_)) && !game.moves.is_empty(),
        };
        let dialect = if may_be_notation { self.dialect(game).await } else { None };
        dialect.map_or(found, |finding| Ok(Err(finding)))
    }

    pub(crate) fn notice(&self, text: &str) {
        self.oracle.farm.notice(text);
    }

    /// Warns if the engine has never named a move.
    pub fn note_if_only_totals(&self) {
        if !self.has_named_moves {
            self.notice("only totals were compared: the engine printed no line like 'e2: 131'");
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
        let mut agreement = Agreement::default();
        let mut level = vec![game.clone()];
        for depth in 1..=most {
            let began = Instant::now();
            let Compared { comparison, nodes } = self.compare(game, depth).await?;
            agreement.nodes = nodes;
            if let Some(finding) = self.descend(game.clone(), depth, comparison).await? {
                return Ok(Err(finding));
            }
            // A missing move and an extra one leave the count of their position as it should be.
            let children = |game: &Game| {
                Vec::from_iter(game.end().legal_moves().into_iter().map(|mv| after(game, mv)))
            };
            if depth > 1 {
                level = level.iter().flat_map(children).take(MOST_LISTS + 1).collect();
                level.truncate(if agreement.lists + level.len() > MOST_LISTS {
                    0
                } else {
                    MOST_LISTS
                });
            }
            let listing = Instant::now();
            for child in
                level.iter().take_while(|_| depth > 1 && listing.elapsed() < LONGEST_LISTING)
            {
                let comparison = self.compare(child, 1).await?.comparison;
                if let Some(finding) = self.descend(child.clone(), 1, comparison).await? {
                    return Ok(Err(finding));
                }
                agreement.lists += 1;
            }
            if began.elapsed() > SLOW && depth < most {
                self.notice(&format!("depth {depth} agrees"));
            }
        }
        agreement.lists = if self.has_named_moves { agreement.lists + 1 } else { 0 };
        Ok(Ok(agreement))
    }

    pub(crate) async fn compare(&mut self, game: &Game, depth: u32) -> Result<Compared> {
        let ours = self.oracle.divide(&game.end(), depth).await?;
        let nodes = total_of(&ours);
        let theirs = self.engine.divide(game, depth, nodes).await?;
        self.has_named_moves |= !theirs.lines.is_empty();
        let comparison =
            compare(&theirs, &ours, depth, Spelling::new(self.engine.notation, &game.start));
        // An engine that prints only totals is asked for each line in turn, up to the first wrong one.
        if depth > 1
            && matches!(comparison, Comparison::Unlisted(counts) if counts.overflow().is_none())
        {
            for &(mv, below) in &ours {
                let total = self.engine.divide(&after(game, mv), depth - 1, below).await?.total;
                if let Some(counts) = total.and_then(|total| Counts::of(total, below)) {
                    return Ok(Compared {
                        comparison: Comparison::Lines(vec![(mv, counts)]),
                        nodes,
                    });
                }
            }
        }
        Ok(Compared { comparison, nodes })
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
            debug_assert!(!lines.is_empty());
            let is_real = |(_, counts): &&(Move, Counts)| counts.overflow().is_none();
            let (mv, counts) = *lines.iter().find(is_real).unwrap_or(&lines[0]);
            if let Some(fault) = overflow(Some(mv), counts) {
                break fault;
            }
            for &(mv, _) in lines.iter().filter(is_real).take(LINES_TRIED).filter(|_| depth > 1) {
                let child = after(&game, mv);
                let below = self.compare(&child, depth - 1).await?.comparison;
                if !matches!(below, Comparison::Equal) {
                    game = child;
                    depth -= 1;
                    comparison = below;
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
