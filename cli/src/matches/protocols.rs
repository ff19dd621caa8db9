//! Playing through an outside engine's protocol.

use std::io;
use std::process::Command;
use std::time::Duration;

use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault};
use qfarm_engine::search::History;
use qfarm_proto::{pb, words};
use qfarm_rules::{Board, Move, Notation, Player, Position};
use qfarm_text::Spelling;

use super::child::{Child, Groups};

/// For anything but a move, such as loading its weights; unless a move may take longer.
const SETUP: Duration = Duration::from_secs(15);
/// UCI has no reply to an option, but engines say these of one that they refuse.
const REFUSALS: [&str; 2] = ["info string error", "No such option"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Uci,
    Qtp,
    Titanium,
}

/// The walls in each hand, if `position` is the start of a game.
fn walls_at_start(position: &Position) -> Option<u8> {
    let walls = position.walls_in_hand(Player::One);
    (Position::start(position.board(), walls) == Ok(*position)).then_some(walls)
}

impl Protocol {
    pub(super) fn name(self) -> &'static str {
        match self {
            Protocol::Uci => "uci",
            Protocol::Qtp => "qtp",
            Protocol::Titanium => "titanium",
        }
    }

    /// Whether it has words for those settings, and for a game from `start`.
    pub(super) fn check(
        self,
        engine: &pb::Contestant,
        start: &Position,
    ) -> Result<(), &'static str> {
        let is_square = start.board().width() == start.board().height();
        match self {
            Protocol::Uci => Ok(()),
            _ if !engine.options.is_empty() => Err("--option is for uci"),
            Protocol::Qtp if !is_square || walls_at_start(start).is_none() => {
                Err("QTP plays only from the start of a square board")
            }
            Protocol::Titanium if *start != Position::default() => {
                Err("Titanium's protocol plays only from the start of 9x9 with 10 walls")
            }
            Protocol::Titanium if engine.depth > 0 || engine.nodes > 0 && engine.time_ms > 0 => {
                Err("Titanium's protocol takes either --movetime or --nodes")
            }
            _ => Ok(()),
        }
    }
}

/// One side of one game. Each game has a new process, so that none owes anything to another.
pub(super) struct Outsider {
    protocol: Protocol,
    settings: pb::Contestant,
    child: Child,
    /// How many plies it knows of, once it has been greeted.
    known: Option<usize>,
}

fn colour(player: Player) -> &'static str {
    if player == Player::One { "black" } else { "white" }
}

/// What follows `word` in a line that starts with it.
fn after(word: &str) -> impl Fn(&str) -> Option<String> {
    move |line| {
        let mut words = line.split_whitespace();
        (words.next() == Some(word)).then(|| words.next().unwrap_or_default().to_owned())
    }
}

fn ask_qtp(child: &mut Child, line: &str, wait: (Duration, &Control)) -> Result<String, Fault> {
    let reply = child.ask(line, wait, |it| it.starts_with(['=', '?']).then(|| it.to_owned()))?;
    let result = reply.strip_prefix('=').map(|it| it.trim().to_owned());
    result.ok_or_else(|| Fault::Crash(format!("it answered '{line}' with '{reply}'")))
}

impl Outsider {
    pub(super) fn start(
        (protocol, words): (Protocol, &[String]),
        settings: pb::Contestant,
        groups: &Groups,
    ) -> io::Result<Outsider> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        if protocol == Protocol::Titanium {
            command.env("TITANIUM_PONDERING", "0");
        }
        Ok(Outsider { protocol, settings, child: Child::start(command, groups)?, known: None })
    }

    fn greet(&mut self, start: &Position, wait: (Duration, &Control)) -> Result<(), Fault> {
        let (child, board) = (&mut self.child, start.board());
        match self.protocol {
            Protocol::Uci => {
                child.ask("uci", wait, after("uciok"))?;
                let variant = (board != Board::STANDARD).then(|| format!("Board={board}"));
                for option in variant.iter().chain(&self.settings.options) {
                    child.tell(&format!("setoption name {}", option.replacen('=', " value ", 1)));
                }
                let refusal = |line: &str| match line {
                    "readyok" => Some(None),
                    _ => REFUSALS.iter().any(|it| line.contains(it)).then(|| Some(line.to_owned())),
                };
                if let Some(line) = child.ask("isready", wait, refusal)? {
                    return Err(Fault::Crash(format!("it answered its options with '{line}'")));
                }
                child.tell("ucinewgame");
            }
            Protocol::Qtp => {
                let walls = format!("walls {}", start.walls_in_hand(Player::One));
                // Engines differ on whether clearing the board also clears the walls in hand.
                for line in [&format!("boardsize {}", board.width()), "clear_board", &walls] {
                    ask_qtp(child, line, wait)?;
                }
            }
            Protocol::Titanium => {}
        }
        Ok(())
    }
}

impl Contestant for Outsider {
    fn prepare(
        &mut self,
        start: &Position,
        moves: &[Move],
        control: &Control,
    ) -> Result<(), Fault> {
        let wait = (SETUP.max(Duration::from_millis(self.settings.timeout_ms)), control);
        if self.known.is_none() {
            self.greet(start, wait)?;
        }
        let (child, known) = (&mut self.child, self.known.unwrap_or(0));
        match self.protocol {
            Protocol::Uci => {
                let from = match *start == Position::default() {
                    true => "startpos".to_owned(),
                    false => format!("fen {}", start.fen().trim()),
                };
                let moves = if moves.is_empty() {
                    String::new()
                } else {
                    format!(" moves {}", words(moves))
                };
                child.tell(&format!("position {from}{moves}"));
                child.ask("isready", wait, after("readyok"))?;
            }
            Protocol::Qtp => {
                for (ply, &mv) in moves.iter().enumerate().skip(known) {
                    let verb = if matches!(mv, Move::Pawn(_)) { "playmove" } else { "playwall" };
                    let (colour, mv) =
                        (colour(Player::ALL[ply % 2]), Notation::Qtp.write(mv, start.board()));
                    ask_qtp(child, &format!("{verb} {colour} {mv}"), wait)?;
                }
            }
            Protocol::Titanium => {
                child.ask(format!("position {}", words(moves)).trim(), wait, after("ready"))?;
            }
        }
        // QTP plays the move that it is about to give.
        self.known = Some(moves.len() + 1);
        Ok(())
    }

    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        let child = &mut self.child;
        let pb::Contestant { depth, nodes, time_ms, timeout_ms, .. } = self.settings;
        let (wait, mut position) =
            ((Duration::from_millis(timeout_ms), control), *history.position());
        let limits = [("movetime", time_ms), ("nodes", nodes), ("depth", depth.into())];
        let limits =
            words(limits.iter().filter(|it| it.1 > 0).map(|(name, most)| format!("{name} {most}")));
        let (text, notation) = match self.protocol {
            Protocol::Qtp => (
                ask_qtp(child, &format!("genmove {}", colour(position.turn())), wait)?,
                Notation::Qtp,
            ),
            Protocol::Titanium if time_ms > 0 => {
                let go = format!("go {}", time_ms as f64 / 1000.0);
                (child.ask(&go, wait, after("bestmove"))?, Notation::Modern)
            }
            _ => (child.ask(&format!("go {limits}"), wait, after("bestmove"))?, Notation::Modern),
        };
        Spelling::new(notation, &position).play(&mut position, &text).map_err(Fault::Illegal)
    }
}
