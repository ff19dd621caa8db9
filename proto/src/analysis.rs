//! Checked views of the messages of analysis.

use std::fmt;

use prost::Message;
use qfarm_rules::{Board, Move, Position};
use xxhash_rust::xxh3::xxh3_128;

use crate::pb::{self, Findings, SearchUnit};
use crate::unit::MAX_DEPTH;
use crate::{Invalid, printable};

/// The most moves in one review, which keeps its outcome within a message.
pub const MAX_REVIEWED_MOVES: usize = 20_000;
/// No position has more moves.
pub const MAX_LINES: u32 = qfarm_rules::MoveSet::MAX_LEN as u32;

pub(crate) const WIN: i32 = 30_000;
pub(crate) const MOST_NODES: u64 = 1 << 56;

/// A [`pb::Game`] whose moves are legal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    /// Where it starts.
    pub start: Position,
    /// Its moves.
    pub moves: Vec<Move>,
}

impl Game {
    /// Each position, from the start to the end.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        let later = self.moves.iter().scan(self.start, |at, &mv| {
            at.make(mv);
            Some(*at)
        });
        std::iter::once(self.start).chain(later)
    }

    /// The position after the last move.
    pub fn end(&self) -> Position {
        self.positions().last().unwrap_or(self.start)
    }
}

/// The position that a board and a FEN give, either of which may be empty.
pub(crate) fn position_of(board: &str, fen: &str) -> Result<Position, Invalid> {
    let board =
        if board.is_empty() { Board::STANDARD } else { board.parse().map_err(Invalid::because)? };
    match fen {
        "" => Position::start(board, 10).map_err(Invalid::because),
        fen => Position::from_fen(board, fen).map_err(|why| Invalid(format!("FEN: {why}"))),
    }
}

/// Items split by spaces.
pub fn words(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

impl TryFrom<&pb::Game> for Game {
    type Error = Invalid;

    fn try_from(game: &pb::Game) -> Result<Game, Invalid> {
        let start = position_of(&game.board, &game.fen)?;
        let moves = { start }.play_line(&game.moves).map_err(Invalid::because)?;
        Ok(Game { start, moves })
    }
}

impl From<&Game> for pb::Game {
    fn from(Game { start, moves }: &Game) -> pb::Game {
        pb::Game { board: start.board().to_string(), fen: start.fen(), moves: words(moves) }
    }
}

pub(crate) fn game_of(game: Option<&pb::Game>) -> Result<Game, Invalid> {
    Game::try_from(game.unwrap_or(&pb::Game::default()))
}

pub(crate) fn check_depth(depth: u32) -> Result<(), Invalid> {
    match depth {
        0..=MAX_DEPTH => Ok(()),
        _ => Err(Invalid(format!("the depth must be at most {MAX_DEPTH}, not {depth}"))),
    }
}

/// `kind`, the layout's version 1, a position's stable hash, and the hash of the whole message.
pub(crate) fn key_of(kind: u8, position: Option<Position>, message: &impl Message) -> Vec<u8> {
    let hashes = [position.map_or(0, |it| it.stable_hash()), xxh3_128(&message.encode_to_vec())];
    [&[kind, 1][..], &hashes.map(u128::to_be_bytes).concat()].concat()
}

impl pb::AnalyzeQuestion {
    /// The game, if the question is within every limit and has a move to analyse.
    pub fn checked_game(&self) -> Result<Game, Invalid> {
        check_depth(self.depth)?;
        if self.lines > MAX_LINES {
            return Err(Invalid(format!("there are at most {MAX_LINES} lines")));
        }
        let game = game_of(self.game.as_ref())?;
        match game.end().winner() {
            Some(winner) => Err(Invalid(format!("the game is over: {winner} has won"))),
            None => Ok(game),
        }
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        Ok(key_of(b'a', Some(self.checked_game()?.end()), self))
    }
}

impl pb::ReviewQuestion {
    /// The games, if the question is within every limit.
    pub fn checked_games(&self) -> Result<Vec<Game>, Invalid> {
        check_depth(self.depth)?;
        if (self.depth, self.nodes) == (0, 0) {
            return Err(Invalid::because("a review needs a depth or a number of nodes"));
        }
        let game = |(number, game): (u32, &pb::Game)| {
            Game::try_from(game).map_err(|why| Invalid(format!("game {number}: {why}")))
        };
        let games: Vec<Game> = (1..).zip(&self.games).map(game).collect::<Result<_, _>>()?;
        match games.iter().map(|game| game.moves.len()).sum() {
            1..=MAX_REVIEWED_MOVES => Ok(games),
            moves => {
                Err(Invalid(format!("a review has 1 to {MAX_REVIEWED_MOVES} moves, not {moves}")))
            }
        }
    }

    pub(crate) fn key(&self) -> Result<Vec<u8>, Invalid> {
        self.checked_games().map(|_| key_of(b'r', None, self))
    }
}

impl SearchUnit {
    /// The game and each probe's move, if all are legal and every probe is in range.
    pub fn checked(&self) -> Result<(Game, Vec<Move>), Invalid> {
        let game = game_of(self.game.as_ref())?;
        let position = game.end();
        let move_of = |probe: &pb::SearchProbe| {
            let mv = probe.r#move.parse().map_err(Invalid::because)?;
            position.check(mv).map_err(Invalid::because)?;
            check_depth(probe.depth)?;
            if probe.depth > 0 && probe.alpha >= probe.beta {
                return Err(Invalid(format!("the window of {mv} is empty")));
            }
            Ok(mv)
        };
        if !(1..=MAX_LINES as usize).contains(&self.probes.len()) {
            return Err(Invalid::because("the unit's size is out of range"));
        }
        let moves = self.probes.iter().map(move_of).collect::<Result<_, _>>()?;
        Ok((game, moves))
    }

    /// The variation of each finding, if all are legal and have the shape that their probes ask for.
    pub fn variations(&self, Findings { findings }: &Findings) -> Result<Vec<Vec<Move>>, Invalid> {
        let (game, moves) = self.checked()?;
        if findings.len() != moves.len() {
            return Err(Invalid(format!("{} findings for {} probes", findings.len(), moves.len())));
        }
        let position = game.end();
        let variation = |((finding, probe), mv): ((&pb::Finding, &pb::SearchProbe), Move)| {
            let line = { position }.play_line(&finding.variation);
            let line = line.map_err(|why| Invalid(format!("the variation of {mv}, {why}")))?;
            let fits = line.first() == Some(&mv)
                && finding.variation.len() <= 512
                && (-WIN..=WIN).contains(&finding.score)
                && finding.nodes <= MOST_NODES
                && (probe.depth == 0 || !finding.proven);
            fits.then_some(line)
                .ok_or_else(|| Invalid(format!("the finding for {mv} is out of range")))
        };
        findings.iter().zip(&self.probes).zip(moves).map(variation).collect()
    }

    pub(crate) fn key(&self) -> Vec<u8> {
        key_of(b'n', game_of(self.game.as_ref()).ok().map(|game| game.end()), self)
    }
}

/// Such as `'…' on 9x9`, of the position at the end.
fn describe_end(game: Option<&pb::Game>) -> String {
    game_of(game)
        .map_or("a malformed position".into(), |game| crate::question::describe(&game.end()))
}

/// Such as `a search of e2 and 3 more from '…' on 9x9`.
impl fmt::Display for SearchUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.probes.first().map(|probe| printable(&probe.r#move)).unwrap_or_default();
        let more = if self.probes.len() > 1 {
            format!(" and {} more", self.probes.len() - 1)
        } else {
            String::new()
        };
        write!(f, "a search of {first}{more} from {}", describe_end(self.game.as_ref()))
    }
}

fn describe_limits(depth: u32, nodes: u64, time_ms: u64, until_stable: bool) -> String {
    let limits = [
        (depth > 0, format!(", to depth {depth}")),
        (nodes > 0, format!(", for {nodes} nodes")),
        (time_ms > 0, format!(", for {} s", time_ms as f64 / 1000.0)),
        (until_stable, ", until stable".to_owned()),
    ];
    limits.into_iter().filter_map(|(is_set, text)| is_set.then_some(text)).collect()
}

/// Such as `analysis of the start of 9x9 with 10 walls, to depth 12`.
impl fmt::Display for pb::AnalyzeQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = describe_limits(self.depth, self.nodes, self.time_ms, self.until_stable);
        let method = if self.mcts { ", by MCTS" } else { "" };
        write!(f, "analysis of {}{limits}{method}", describe_end(self.game.as_ref()))
    }
}

/// Such as `review of 2 games, to depth 10`.
impl fmt::Display for pb::ReviewQuestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (games, limits) = (self.games.len(), describe_limits(self.depth, self.nodes, 0, false));
        write!(f, "review of {games} game{}{limits}", if games == 1 { "" } else { "s" })
    }
}

impl pb::AnalysisLine {
    /// The line's own move.
    pub fn first_move(&self) -> &str {
        self.variation.split(' ').next().unwrap_or_default()
    }
}
