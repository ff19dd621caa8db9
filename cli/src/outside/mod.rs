//! Asking an outside engine for counts. Every question gets a new process, so no table outlives one.

mod process;
mod template;

use std::time::Duration;

use qfarm_proto::Game;
use qfarm_rules::{Board, Notation, Position};
use qfarm_text::Spelling;
use qfarm_text::divide::Divide;

use self::process::Call;
pub(crate) use self::template::{Filling, Template};
use crate::error::Result;

pub(crate) const ENGINE_HELP: &str = "\
In COMMAND, words split and quote as in a shell, but no shell runs. {depth} is the depth, {moves} one \
argument for each move, and {fen} one argument; {board}, {width}, {height} and {walls} give the variant. \
It must print 'MOVE N' or 'MOVE: N' lines. A COMMAND with no {depth} is sent 'position …' and 'go perft N'.";

/// Without --timeout an engine has this long, and a second for so many nodes, up to a limit.
const PATIENCE: (Duration, u128, Duration) =
    (Duration::from_secs(15), 20_000, Duration::from_secs(3600));

pub(crate) struct Engine {
    pub(crate) template: Template,
    pub(crate) notation: Notation,
    /// The option that sets that.
    pub(crate) notation_flag: &'static str,
    /// The start that it has when it is told of no other.
    pub(crate) start: Position,
    pub(crate) timeout: Option<Duration>,
}

impl Engine {
    /// Why it cannot be told of a game from `start`, if it cannot.
    pub(crate) fn cannot_take(&self, start: &Position) -> Option<&'static str> {
        let has = |place| self.template.has(place);
        let is_start = Position::start(start.board(), hand(start)) == Ok(*start);
        if start.board() != self.start.board() && has("depth") && !(has("board") || has("width")) {
            Some("another board needs {board} or {width} in the command")
        } else if has("fen") || !has("depth") {
            None
        } else if !is_start {
            Some("a FEN needs {fen} in the command")
        } else {
            (hand(start) != hand(&self.start) && !has("walls"))
                .then_some("another number of walls needs {walls} or {fen} in the command")
        }
    }

    /// Its counts at the end of `game`, where the rules give so many `nodes`.
    pub(crate) async fn divide(&self, game: &Game, depth: u32, nodes: u128) -> Result<Divide> {
        self.divide_as(game, &self.spell(game), depth, nodes).await
    }

    /// The same, with the game's moves written in some other way.
    pub(crate) async fn divide_as(
        &self,
        game: &Game,
        moves: &[String],
        depth: u32,
        nodes: u128,
    ) -> Result<Divide> {
        let more = Duration::from_secs((nodes / PATIENCE.1).try_into().unwrap_or(u64::MAX));
        let patience = self.timeout.unwrap_or(PATIENCE.0.saturating_add(more).min(PATIENCE.2));
        Call { patience, ..self.call(game, moves, depth) }.run().await
    }

    /// What to type to ask the same.
    pub(crate) fn command_line(&self, game: &Game, depth: u32) -> String {
        self.call(game, &self.spell(game), depth).command_line()
    }

    fn spell(&self, game: &Game) -> Vec<String> {
        Spelling::new(self.notation, &game.start).each(game.moves.iter().copied())
    }

    fn call(&self, game: &Game, moves: &[String], depth: u32) -> Call {
        let (start, end, walls) = (game.start, game.end(), hand(&game.start));
        let position = if self.template.has("moves") { &start } else { &end };
        let input = (!self.template.has("depth")).then(|| {
            let board = match start.board() {
                Board::STANDARD => String::new(),
                board => format!("setoption name Board value {board}\n"),
            };
            let from = if start == Position::default() {
                "startpos".into()
            } else {
                format!("fen {}", start.fen().trim())
            };
            let moves = if moves.is_empty() {
                String::new()
            } else {
                format!(" moves {}", moves.join(" "))
            };
            format!("uci\n{board}isready\nposition {from}{moves}\ngo perft {depth}\n")
        });
        let words = self.template.fill(&Filling { depth, moves, position, walls });
        Call { words, input, has_moves: end.winner().is_none(), patience: Duration::ZERO }
    }
}

fn hand(position: &Position) -> u8 {
    position.walls_in_hand(position.turn())
}
