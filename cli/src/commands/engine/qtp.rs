//! `engine --protocol qtp`: the text protocol of the University of Athens. Black is Player 1.

use std::time::{Duration, Instant};

use qfarm_client::{Error, Result};
use qfarm_engine::play::{Clock, Thinker};
use qfarm_engine::search::History;
use qfarm_proto::printable;
use qfarm_rules::{Board, ByPlayer, MAX_WALLS, Move, MoveName, Notation, Player, Position};
use qfarm_text::{Spelling, diagram};

use super::settings::Settings;
use super::stdio::commands;
use crate::terminal::output::print;

const COMMANDS: [&str; 13] = [
    "name",
    "known_command",
    "list_commands",
    "quit",
    "boardsize",
    "clear_board",
    "walls",
    "playmove",
    "playwall",
    "genmove",
    "undo",
    "winner",
    "showboard",
];
/// The protocol tells no clock. Its referee allows 20 s for each file in a whole game, and 30 s a move.
const TIME_PER_FILE: Duration = Duration::from_secs(16);
const LONGEST_MOVE: Duration = Duration::from_secs(20);

struct Engine {
    settings: Settings,
    game_time: Option<Duration>,
    thinker: Thinker,
    /// At the start, and after each move.
    game: Vec<History>,
    spent: ByPlayer<Duration>,
}

pub(super) fn run(settings: Settings, game_time: Option<Duration>) -> Result<()> {
    let thinker = Thinker::new(settings.style());
    let mut engine =
        Engine { settings, game_time, thinker, game: Vec::new(), spent: ByPlayer::default() };
    engine.clear().map_err(Error::Usage)?;
    for line in commands() {
        let command = line.split_once('#').map_or(&*line, |(command, _)| command).to_lowercase();
        let words: Vec<&str> = command.split_whitespace().collect();
        if words.is_empty() {
            continue;
        }
        print(match engine.obey(&words) {
            Ok(result) => format!("= {result}\n"),
            Err(why) => format!("? {}\n", printable(&why)),
        })?;
        if words == ["quit"] {
            break;
        }
    }
    Ok(())
}

fn player(colour: &str) -> Result<Player, String> {
    match colour {
        "black" | "b" => Ok(Player::One),
        "white" | "w" => Ok(Player::Two),
        _ => Err(format!("invalid syntax: {colour} is not black or white")),
    }
}

impl Engine {
    fn obey(&mut self, words: &[&str]) -> Result<String, String> {
        match *words {
            ["name"] => return Ok("qfarm".into()),
            ["known_command", command] => return Ok(COMMANDS.contains(&command).to_string()),
            ["list_commands"] => return Ok(COMMANDS.join("\n")),
            ["genmove", colour] => return self.generate(player(colour)?),
            ["winner"] => {
                let names = ByPlayer::new("true black", "true white");
                return Ok(self.position().winner().map_or("false", |winner| names[winner]).into());
            }
            ["showboard"] => return Ok(self.picture()),
            ["quit"] => {}
            ["boardsize", size] => {
                let board = size.parse().ok().and_then(|size| Board::new(size, size).ok());
                self.settings.board = board.ok_or("unacceptable size: it must be 3 to 9")?;
                self.clear()?;
            }
            ["clear_board"] => self.clear()?,
            ["walls", walls] => {
                let walls = walls.parse().ok().filter(|&walls| walls <= MAX_WALLS);
                self.settings.walls =
                    walls.ok_or(format!("unacceptable walls: 0 to {MAX_WALLS}"))?;
                let hands = ByPlayer::new(self.settings.walls, self.settings.walls);
                let turn = self.position().turn();
                self.game = vec![History::new(self.changed(hands, turn)?)];
            }
            ["playmove", colour, cell]
                if MoveName::read(cell).is_some_and(|name| name.orientation.is_none()) =>
            {
                self.play(player(colour)?, cell)?;
            }
            ["playwall", colour, cell, way] => {
                self.play(player(colour)?, &format!("{cell} {way}"))?
            }
            ["undo"] => self.undo("1")?,
            ["undo", moves] => self.undo(moves)?,
            [command, ..] if COMMANDS.contains(&command) => return Err("invalid syntax".into()),
            _ => return Err("unknown command".into()),
        }
        Ok(String::new())
    }

    fn history(&self) -> &History {
        self.game.last().expect("the start is never undone")
    }

    fn position(&self) -> &Position {
        self.history().position()
    }

    fn clear(&mut self) -> Result<(), String> {
        let start = Position::start(self.settings.board, self.settings.walls);
        self.game = vec![History::new(start.map_err(|why| why.to_string())?)];
        self.spent = ByPlayer::default();
        Ok(())
    }

    fn changed(&self, hands: ByPlayer<u8>, turn: Player) -> Result<Position, String> {
        let now = self.position();
        let pawns = ByPlayer::new(Player::One, Player::Two).map(|player| now.pawn(player));
        Position::new(now.board(), now.walls(), pawns, hands, turn).map_err(|why| why.to_string())
    }

    /// The protocol lets a player move twice running.
    fn with_turn(&self, mover: Player) -> Result<History, String> {
        let now = self.position();
        if now.turn() == mover || now.winner().is_some() {
            return Ok(self.history().clone());
        }
        let hands = ByPlayer::new(Player::One, Player::Two).map(|player| now.walls_in_hand(player));
        Ok(History::new(self.changed(hands, mover)?))
    }

    fn play(&mut self, mover: Player, text: &str) -> Result<(), String> {
        let history = self.with_turn(mover)?;
        let mut position = *history.position();
        let mv = Spelling::new(Notation::Qtp, &position).play(&mut position, text);
        self.push(history, mv.map_err(|why| format!("illegal move: {why}"))?)
    }

    fn push(&mut self, mut history: History, mv: Move) -> Result<(), String> {
        history.play(mv).map_err(|why| why.to_string())?;
        self.game.push(history);
        Ok(())
    }

    fn undo(&mut self, moves: &str) -> Result<(), String> {
        let moves = moves.parse().ok().filter(|&moves: &usize| moves < self.game.len());
        self.game.truncate(self.game.len() - moves.ok_or("cannot undo")?);
        Ok(())
    }

    fn generate(&mut self, mover: Player) -> Result<String, String> {
        let history = self.with_turn(mover)?;
        let started = Instant::now();
        let board = self.position().board();
        let all = self.game_time.unwrap_or(TIME_PER_FILE * board.width().into());
        let clock = Clock::new(all.saturating_sub(self.spent[mover]), Duration::ZERO);
        let mut limits = clock.limits(history.position());
        if self.game_time.is_none() {
            limits.time = limits.time.min(LONGEST_MOVE);
        }
        let mv = self.settings.decide(&history, limits, &mut self.thinker)?.mv;
        self.spent[mover] += started.elapsed();
        self.push(history, mv)?;
        // A reply has the letter of a wall, and not its word.
        Ok(Notation::Qtp.write(mv, board).chars().take("E7 v".len()).collect())
    }

    fn picture(&self) -> String {
        let [black, white] = Player::ALL.map(|player| self.position().walls_in_hand(player));
        let board = diagram::draw(self.position(), Notation::Qtp);
        format!("\n{board}\nblack (1) walls: {black}\nwhite (2) walls: {white}")
    }
}
