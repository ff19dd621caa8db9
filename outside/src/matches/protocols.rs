//! Playing through an outside engine's protocol.

use std::io;
use std::time::Duration;

use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault, Opinion, Turn};
use qfarm_engine::search::History;
use qfarm_proto::{pb, words};
use qfarm_rules::{Board, Move, Notation, Player, Position};
use qfarm_text::Spelling;

use super::arena::url_of;
use super::dialogue::{Dialogue, Wait};
use super::opinions;
use super::options::Options;
use crate::process::Supervisor;
use crate::words::{command_of, uci_position};

/// For anything but a move, such as loading its weights; unless a move may take longer.
pub(super) const SETUP: Duration = Duration::from_secs(15);
/// UCI has no reply to an option, but engines say these of one that they refuse.
const REFUSALS: [&str; 2] = ["info string error", "No such option"];

/// How an engine is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// In the style of UCI.
    Uci,
    /// The same under the name of the Universal Game Interface.
    Ugi,
    /// The text protocol of the University of Athens.
    Qtp,
    /// That of the engine Titanium.
    Titanium,
    /// That of Claustrophobia's arena. Its command is a URL, and nothing is run.
    Arena,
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
            Protocol::Ugi => "ugi",
            Protocol::Qtp => "qtp",
            Protocol::Titanium => "titanium",
            Protocol::Arena => "arena",
        }
    }

    /// The command that runs `words`, with anything else that an engine of this protocol needs.
    pub fn command(self, words: &[String]) -> std::process::Command {
        let mut command = command_of(words);
        if self == Protocol::Titanium {
            command.env("TITANIUM_PONDERING", "0");
        }
        command
    }

    /// Whether it has words for that command and those settings, and for a game from `start`.
    pub(super) fn check(
        self,
        command: &[String],
        engine: &pb::Contestant,
        start: &Position,
    ) -> Result<(), &'static str> {
        let is_square = start.board().width() == start.board().height();
        match self {
            Protocol::Uci | Protocol::Ugi => Ok(()),
            Protocol::Qtp | Protocol::Titanium | Protocol::Arena if !engine.options.is_empty() => {
                Err("--option is for uci and ugi")
            }
            Protocol::Qtp if !is_square || walls_at_start(start).is_none() => {
                Err("QTP plays only from the start of a square board")
            }
            Protocol::Titanium if *start != Position::default() => {
                Err("Titanium's protocol plays only from the start of 9x9 with 10 walls")
            }
            Protocol::Titanium
                if engine.depth > 0 || engine.nodes > 0 && engine.time_ms + engine.clock_ms > 0 =>
            {
                Err("Titanium's protocol takes either --movetime or --nodes, or else --tc")
            }
            Protocol::Qtp | Protocol::Titanium => Ok(()),
            Protocol::Arena if *start != Position::default() => {
                Err("the arena's protocol plays only from the start of 9x9 with 10 walls")
            }
            Protocol::Arena if engine.depth > 0 || engine.nodes > 0 => {
                Err("the arena's protocol takes --tc or --movetime")
            }
            Protocol::Arena if command.len() > 1 => {
                Err("the arena's protocol takes one URL, after any options")
            }
            Protocol::Arena => url_of(&command[0]).map(drop),
        }
    }
}

/// How an engine of QTP spells a wall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Walls {
    /// `D7 horizontal`, as the protocol has it.
    TwoWords,
    /// `d6h` for the same, as zquoridor has it.
    OneWord,
}

impl Walls {
    fn notation(self) -> Notation {
        match self {
            Walls::TwoWords => Notation::Qtp,
            Walls::OneWord => Notation::Glendenning,
        }
    }
}

/// One side of one game. Each game has a new process, so that none owes anything to another.
pub(super) struct Outsider {
    protocol: Protocol,
    settings: pb::Contestant,
    walls: Walls,
    dialogue: Dialogue,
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
        (words.next() == Some(word)).then(|| words.next().unwrap_or("").to_owned())
    }
}

fn ask_qtp(dialogue: &mut Dialogue, line: &str, wait: Wait<'_>) -> Result<String, Fault> {
    let reply = dialogue
        .ask(line, wait, |reply| reply.starts_with(['=', '?']).then(|| reply.to_owned()))?;
    let result = reply.strip_prefix('=').map(|result| result.trim().to_owned());
    result.ok_or_else(|| Fault::Crash(format!("it answered '{line}' with '{reply}'")))
}

impl Outsider {
    pub(super) fn start(
        protocol: Protocol,
        words: &[String],
        settings: pb::Contestant,
        walls: Walls,
        supervisor: &Supervisor,
    ) -> io::Result<Outsider> {
        let dialogue = Dialogue::start(protocol.command(words), supervisor)?;
        Ok(Outsider { protocol, settings, walls, dialogue, known: None })
    }

    /// Whether an engine of QTP, which has been prepared at `start`, takes a wall there.
    pub(super) fn takes_wall(&mut self, start: &Position) -> bool {
        let wall = start.wall_moves().into_iter().next().map(Move::Wall);
        self.known = Some(0);
        wall.is_none_or(|wall| self.prepare(start, &[wall], &Control::new()).is_ok())
    }

    /// What follows `go`.
    fn limits(&self, turn: Turn<'_>) -> String {
        let pb::Contestant { depth, nodes, time_ms, .. } = self.settings;
        if self.protocol == Protocol::Titanium && nodes == 0 {
            // It has no word for a clock, and gets what qfarm would give itself.
            let share = turn.clock().map(|clock| clock.share(turn.history.position()));
            return (share.map_or(time_ms, |share| share.as_millis().max(1) as u64) as f64
                / 1000.0)
                .to_string();
        }
        let clocks = turn.clock().into_iter().flat_map(|own| {
            let names = if self.protocol == Protocol::Ugi { ["p1", "p2"] } else { ["w", "b"] };
            Player::ALL.into_iter().zip(names).map(move |(player, name)| {
                let clock = turn.clocks[player].unwrap_or(own);
                format!(
                    "{name}time {} {name}inc {}",
                    clock.left.as_millis().max(1),
                    clock.increment.as_millis()
                )
            })
        });
        let limits = [("movetime", time_ms), ("nodes", nodes), ("depth", depth.into())];
        let limits = limits.into_iter().filter(|&(_, most)| most > 0);
        words(clocks.chain(limits.map(|(name, most)| format!("{name} {most}"))))
    }

    fn greet(&mut self, start: &Position, wait: Wait<'_>) -> Result<(), Fault> {
        let dialogue = &mut self.dialogue;
        let board = start.board();
        match self.protocol {
            Protocol::Uci | Protocol::Ugi => {
                let name = self.protocol.name();
                let end_of_list = format!("{name}ok");
                let mut listed = Options::default();
                dialogue.ask(name, wait, |line| {
                    listed.hear(line);
                    after(&end_of_list)(line)
                })?;
                self.settings
                    .options
                    .iter()
                    .try_for_each(|option| listed.check(option))
                    .map_err(Fault::Crash)?;
                let variant = (board != Board::STANDARD).then(|| format!("Board={board}"));
                for option in variant.iter().chain(&self.settings.options) {
                    dialogue
                        .tell(&format!("setoption name {}", option.replacen('=', " value ", 1)));
                }
                let refusal = |line: &str| match line {
                    "readyok" => Some(None),
                    _ => REFUSALS
                        .iter()
                        .any(|refusal| line.contains(refusal))
                        .then(|| Some(line.to_owned())),
                };
                if let Some(line) = dialogue.ask("isready", wait, refusal)? {
                    return Err(Fault::Crash(format!("it answered its options with '{line}'")));
                }
                dialogue.tell(&format!("{name}newgame"));
            }
            Protocol::Qtp => {
                let walls = format!("walls {}", start.walls_in_hand(Player::One));
                // Engines differ on whether clearing the board also clears the walls in hand.
                for line in [&format!("boardsize {}", board.width()), "clear_board", &walls] {
                    ask_qtp(dialogue, line, wait)?;
                }
            }
            Protocol::Titanium | Protocol::Arena => {}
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
        let patience = SETUP.max(Duration::from_millis(self.settings.timeout_ms));
        let wait = Wait { patience, control };
        if self.known.is_none() {
            self.greet(start, wait)?;
        }
        let dialogue = &mut self.dialogue;
        let known = self.known.unwrap_or(0);
        match self.protocol {
            Protocol::Uci | Protocol::Ugi => {
                dialogue.tell(&uci_position(start, &words(moves)));
                dialogue.ask("isready", wait, after("readyok"))?;
            }
            Protocol::Qtp => {
                for (ply, &mv) in moves.iter().enumerate().skip(known) {
                    let verb = if matches!(mv, Move::Pawn(_)) { "playmove" } else { "playwall" };
                    let colour = colour(Player::ALL[ply % 2]);
                    let mv = self.walls.notation().write(mv, start.board());
                    ask_qtp(dialogue, &format!("{verb} {colour} {mv}"), wait)?;
                }
            }
            Protocol::Titanium | Protocol::Arena => {
                dialogue.ask(format!("position {}", words(moves)).trim(), wait, after("ready"))?;
            }
        }
        // QTP plays the move that it is about to give.
        self.known = Some(moves.len() + 1);
        Ok(())
    }

    fn choose(&mut self, history: &History, control: &Control) -> Result<Move, Fault> {
        Ok(self.reply(Turn::new(history), control)?.0)
    }

    fn reply(&mut self, turn: Turn<'_>, control: &Control) -> Result<(Move, Opinion), Fault> {
        let wait = Wait::for_move(&self.settings, turn, control);
        let mut position = *turn.history.position();
        let mut opinion = Opinion::default();
        let (text, notation) = if self.protocol == Protocol::Qtp {
            let genmove = format!("genmove {}", colour(position.turn()));
            (ask_qtp(&mut self.dialogue, &genmove, wait)?, self.walls.notation())
        } else {
            let go = format!("go {}", self.limits(turn));
            let best = self.dialogue.ask(&go, wait, |line| {
                opinions::hear(&mut opinion, line);
                after("bestmove")(line)
            });
            (best?, Notation::Modern)
        };
        let mv = Spelling::new(notation, &position)
            .play(&mut position, &text)
            .map_err(Fault::Illegal)?;
        Ok((mv, opinion))
    }
}
