//! `engine --protocol uci`: a protocol in the style of UCI.

mod go;
mod input;
mod query;
mod thinking;

use std::sync::{Arc, Mutex};

use clap::ValueEnum;
use qfarm_client::{Error, Result};
use qfarm_engine::play::Thinker;
use qfarm_engine::search::History;
use qfarm_kinds::analysis::MAX_LINES;
use qfarm_kinds::games::MAX_THINKING_THREADS;
use qfarm_proto::printable;
use qfarm_rules::{MAX_PLIES, MAX_WALLS, Position};

use self::go::Go;
use self::input::Input;
use self::query::{Draws, Game};
use self::thinking::Thinking;
use super::settings::Settings;
use super::stdio::say;
use crate::options::search::Method;
use crate::options::values::{from_one_to, up_to};

const MAX_HASH_MIB: u32 = 1 << 20;

struct Engine {
    settings: Settings,
    /// `None` after a position that was refused: a move for the one before would be worse than none.
    game: Option<Game>,
    draws: Draws,
    /// Kept from move to move, and made anew when it is next needed.
    thinker: Option<Arc<Mutex<Thinker>>>,
    thinking: Option<Thinking>,
}

pub(super) fn run(settings: Settings) -> Result<()> {
    let mut engine =
        Engine { settings, game: None, draws: Draws::default(), thinker: None, thinking: None };
    engine.set_position("startpos").map_err(Error::Usage)?;
    let mut input = Input::from_stdin();
    while let Some(line) = input.next() {
        let (command, rest) = line.split_once(' ').unwrap_or((&line, ""));
        if matches!(command, "ucinewgame" | "uginewgame" | "setoption" | "position" | "go")
            && let Some(thinking) = engine.thinking.take()
        {
            thinking.wait(&mut input);
        }
        if let Err(why) = engine.obey(command, rest) {
            say(format_args!("info string error: {}", printable(&why)));
        }
        if command == "quit" {
            break;
        }
    }
    engine.thinking.into_iter().for_each(Thinking::finish);
    Ok(())
}

impl Engine {
    fn obey(&mut self, command: &str, rest: &str) -> Result<(), String> {
        match command {
            "" => {}
            "uci" | "ugi" => self.introduce(command),
            "isready" => say("readyok"),
            "ucinewgame" | "uginewgame" => {
                self.thinker = None;
                self.set_position("startpos")?;
            }
            "setoption" => self.set_option(rest)?,
            "position" => self.set_position(rest)?,
            "go" => self.go(rest).inspect_err(|_| {
                if !rest.starts_with("perft") {
                    say("bestmove (none)")
                }
            })?,
            "query" => self.query(rest),
            "ponderhit" => self.thinking.iter_mut().for_each(Thinking::ponder_hit),
            "stop" | "quit" => {
                if let Some(thinking) = self.thinking.take() {
                    thinking.obey(command);
                }
            }
            _ => return Err(format!("there is no command {command}")),
        }
        Ok(())
    }

    fn introduce(&self, protocol: &str) {
        let Settings { board, walls, threads, memory, .. } = self.settings;
        let Draws { repetitions, max_plies } = Draws::default();
        let method = if self.settings.search.is_mcts() { "mcts" } else { "alphabeta" };
        say(format_args!(
            "id name qfarm {}\nid author the qfarm project\n\
             option name Threads type spin default {threads} min 1 max {MAX_THINKING_THREADS}\n\
             option name Hash type spin default {} min 1 max {MAX_HASH_MIB}\n\
             option name MultiPV type spin default 1 min 1 max {MAX_LINES}\n\
             option name Board type string default {board}\n\
             option name Walls type spin default {walls} min 0 max {MAX_WALLS}\n\
             option name Method type combo default {method} var alphabeta var mcts\n\
             option name Seed type string default {}\n\
             option name Evaluation type string default auto\n\
             option name Ponder type check default false\n\
             option name DrawRepetitions type spin default {repetitions} min 0 max {MAX_PLIES}\n\
             option name DrawPlies type spin default {max_plies} min 0 max {MAX_PLIES}\n\
             {protocol}ok",
            env!("CARGO_PKG_VERSION"),
            (memory >> 20).max(1),
            self.settings.search.seed,
        ));
    }

    fn set_option(&mut self, text: &str) -> Result<(), String> {
        let named = text.strip_prefix("name ").and_then(|rest| rest.split_once(" value "));
        let (name, value) = named.ok_or("it is: setoption name NAME value VALUE")?;
        let number = |most: u32| {
            from_one_to(most)(value)
                .map(|number| number as usize)
                .map_err(|why| format!("{name}: {why}"))
        };
        let plies = || up_to(MAX_PLIES as u32)(value).map_err(|why| format!("{name}: {why}"));
        let style = self.settings.style();
        let search = &mut self.settings.search;
        match name.to_ascii_lowercase().as_str() {
            "method" => {
                search.method = Method::from_str(value, true)
                    .map_err(|_| format!("{name}: it must be alphabeta or mcts"))?
            }
            "seed" => search.seed = value.parse().map_err(|why| format!("{name}: {why}"))?,
            "evaluation" => {
                search.guide.evaluation = value.parse().map_err(|why| format!("{name}: {why}"))?
            }
            "threads" => self.settings.threads = number(MAX_THINKING_THREADS)?,
            "ponder" => {
                let ponders = value.to_ascii_lowercase().parse();
                self.settings.ponders =
                    ponders.map_err(|_| format!("{name}: it must be true or false"))?;
            }
            "drawrepetitions" => self.draws.repetitions = plies()?,
            "drawplies" => self.draws.max_plies = plies()?,
            "multipv" => self.settings.lines = number(MAX_LINES)?,
            "hash" => {
                self.settings.memory = number(MAX_HASH_MIB)? << 20;
                self.thinker = None;
            }
            "board" => {
                self.settings.board = value.parse().map_err(|why| format!("{name}: {why}"))?;
                self.set_position("startpos")?;
            }
            "walls" => {
                self.settings.walls =
                    up_to(MAX_WALLS.into())(value).map_err(|why| format!("{name}: {why}"))? as u8;
                self.set_position("startpos")?;
            }
            _ => return Err(format!("there is no option {name}")),
        }
        self.thinker.take_if(|_| style != self.settings.style());
        Ok(())
    }

    fn set_position(&mut self, text: &str) -> Result<(), String> {
        self.game = None;
        let (start, moves) = text.split_once("moves").unwrap_or((text, ""));
        let Settings { board, walls, .. } = self.settings;
        let start = match start.strip_prefix("fen ") {
            Some(fen) => Position::from_fen(board, fen).map_err(|why| format!("FEN: {why}"))?,
            None if start.trim() == "startpos" => {
                Position::start(board, walls).map_err(|why| why.to_string())?
            }
            None => return Err("it is: position startpos|fen FEN [moves MOVE…]".into()),
        };
        let moves = { start }.play_line(moves).map_err(|why| why.to_string())?;
        let history = History::of_game(start, &moves).map_err(|why| why.to_string())?;
        self.game = Some(Game { history, plies: moves.len() });
        Ok(())
    }

    fn history(&self) -> Result<&History, &'static str> {
        self.game.as_ref().map(|game| &game.history).ok_or("the last position was refused")
    }

    fn go(&mut self, text: &str) -> Result<(), String> {
        let history = self.history()?.clone();
        let settings = self.settings.clone();
        let go = Go::parse(text, history.position());
        if !go.ignored.is_empty() {
            say(format_args!("info string error: go ignores {}", printable(&go.ignored.join(" "))));
        }
        let thinker =
            self.thinker.get_or_insert_with(|| Arc::new(Thinker::new(settings.style()).into()));
        self.thinking = Some(Thinking::start(go, history, settings, thinker.clone()));
        Ok(())
    }

    fn query(&self, what: &str) {
        let response = query::response(what, self.game.as_ref(), self.draws);
        let checked =
            response.as_ref().ok_or("it is: query p1turn|gameover|result").and(self.history());
        if let Err(why) = checked {
            say(format_args!("info string error: {why}"));
        }
        say(format_args!("response {}", response.as_deref().unwrap_or("none")));
    }
}
