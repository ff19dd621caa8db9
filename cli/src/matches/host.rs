//! The outside engines of this command. What a coordinator sends only picks one of them: no word of it
//! is ever run.

use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault};
use qfarm_proto::pb::{self, MatchQuestion};
use qfarm_proto::printable;
use qfarm_rules::Position;
use qfarm_worker::Host;

use super::child::Groups;
use super::entrant::Entrant;
use super::protocols::Outsider;
use crate::error::{Error, Result};

#[derive(Debug)]
pub(super) struct Engines {
    id: u64,
    entrants: [Entrant; 2],
    groups: Groups,
}

impl Engines {
    pub(super) fn new(entrants: &[Entrant; 2], question: &MatchQuestion) -> Option<Engines> {
        Some(Engines {
            id: question.host()?,
            entrants: entrants.clone(),
            groups: Groups::default(),
        })
    }

    /// A mistyped command or protocol must not pass for an engine that loses every game.
    pub(super) fn try_each(&self, start: &Position) -> Result<()> {
        for Entrant { description, .. } in self.entrants.iter().filter(|it| it.outside.is_some()) {
            let mut engine = self.engine(description).map_err(Error::Usage)?;
            engine.prepare(start, &[], &Control::new()).map_err(|fault| {
                let (Fault::Illegal(why) | Fault::Crash(why) | Fault::Timeout(why)) = fault;
                Error::Usage(does_not_start(description, &why))
            })?;
        }
        Ok(())
    }

    pub(super) fn end_all(&self) {
        self.groups.end_all();
    }
}

impl Host for Engines {
    fn id(&self) -> u64 {
        self.id
    }

    fn engine(&self, description: &pb::Contestant) -> Result<Box<dyn Contestant>, String> {
        let entrant = self.entrants.iter().find(|it| it.description == *description);
        let Some(Entrant { description, outside: Some((protocol, command, files)), .. }) = entrant
        else {
            return Err("this worker runs no command that it is sent".into());
        };
        let engine = Outsider::start((*protocol, command), description.clone(), &self.groups);
        if let Some(file) = files.replaced() {
            return Err(format!("{} was replaced during the match", file.display()));
        }
        match engine {
            Ok(engine) => Ok(Box::new(engine)),
            Err(why) => Err(does_not_start(description, &format!("it cannot be run: {why}"))),
        }
    }
}

fn does_not_start(engine: &pb::Contestant, why: &str) -> String {
    format!("the {} engine {engine} does not start: {}", engine.protocol, printable(why))
}
