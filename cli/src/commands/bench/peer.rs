//! Another engine's perft command.

use std::process::Command;
use std::str::FromStr;

use qfarm_client::{Error, Result};
use qfarm_outside::command_of;
use qfarm_outside::counts::{Filling, Template};
use qfarm_rules::Position;

#[derive(Clone)]
pub(super) struct Peer(Template);

impl FromStr for Peer {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Peer, Self::Err> {
        let template = Some(text.parse::<Template>()?).filter(|template| template.has("depth"));
        template.map(Peer).ok_or("it must have {depth}, and {moves} or {fen}")
    }
}

impl Peer {
    /// The command that counts to `depth` after `moves` from the standard start.
    pub(super) fn command(&self, depth: u32, moves: &str) -> Result<Command> {
        let mut position = Position::default();
        position.play_line(moves).map_err(Error::failed)?;
        let moves: Vec<String> = moves.split_whitespace().map(str::to_owned).collect();
        let words = self.0.fill(&Filling { depth, moves: &moves, position: &position, walls: 10 });
        Ok(command_of(&words))
    }
}
