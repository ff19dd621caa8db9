//! An engine's divide command: what it can be told, and how it is asked.

use std::time::Duration;

use qfarm_client::Result;
use qfarm_proto::Game;
use qfarm_rules::{Board, Notation, Position};
use qfarm_text::Spelling;
use qfarm_text::divide::Divide;

use super::call::Call;
use super::template::{Filling, Template};
use crate::words::uci_position;

/// With no time-out given, an engine has this long, and a second more for so many nodes, up to a limit.
const LEAST_PATIENCE: Duration = Duration::from_secs(15);
const NODES_PER_SECOND: u128 = 20_000;
const MOST_PATIENCE: Duration = Duration::from_secs(3600);

/// An engine that counts.
pub struct Engine {
    /// Its command.
    pub template: Template,
    /// In which it reads and writes moves.
    pub notation: Notation,
    /// The option that sets that.
    pub notation_flag: &'static str,
    /// The start that it has when it is told of no other.
    pub start: Position,
    /// For one run. By default it grows with the count.
    pub timeout: Option<Duration>,
}

impl Engine {
    /// Why it cannot be told of a game from `start`, if it cannot.
    pub fn cannot_take(&self, start: &Position) -> Option<&'static str> {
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
    pub async fn divide(&self, game: &Game, depth: u32, nodes: u128) -> Result<Divide> {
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
        let more = Duration::from_secs((nodes / NODES_PER_SECOND).try_into().unwrap_or(u64::MAX));
        let patience =
            self.timeout.unwrap_or(LEAST_PATIENCE.saturating_add(more).min(MOST_PATIENCE));
        self.call(game, moves, depth).run(patience).await
    }

    /// What to type to ask the same.
    pub fn command_line(&self, game: &Game, depth: u32) -> String {
        self.call(game, &self.spell(game), depth).command_line()
    }

    fn spell(&self, game: &Game) -> Vec<String> {
        Spelling::new(self.notation, &game.start).each(game.moves.iter().copied())
    }

    fn call(&self, game: &Game, moves: &[String], depth: u32) -> Call {
        let start = game.start;
        let end = game.end();
        let position = if self.template.has("moves") { &start } else { &end };
        let input = (!self.template.has("depth")).then(|| {
            let board = match start.board() {
                Board::STANDARD => String::new(),
                board => format!("setoption name Board value {board}\n"),
            };
            let position = uci_position(&start, &moves.join(" "));
            format!("uci\n{board}isready\n{position}\ngo perft {depth}\n")
        });
        let words = self.template.fill(&Filling { depth, moves, position, walls: hand(&start) });
        Call { words, input, has_moves: end.winner().is_none() }
    }
}

fn hand(position: &Position) -> u8 {
    position.walls_in_hand(position.turn())
}
