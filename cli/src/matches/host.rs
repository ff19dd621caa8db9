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
        for Entrant { description, .. } in &self.entrants {
            let Some(mut engine) = self.engine(description) else { continue };
            engine.prepare(start, &[], &Control::new()).map_err(|fault| {
                let (Fault::Illegal(why) | Fault::Crash(why) | Fault::Timeout(why)) = fault;
                let protocol = &description.protocol;
                Error::Usage(format!(
                    "the {protocol} engine {description} does not start: {}",
                    printable(&why)
                ))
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

    fn engine(&self, description: &pb::Contestant) -> Option<Box<dyn Contestant>> {
        let entrant = self.entrants.iter().find(|it| it.description == *description)?;
        let ((protocol, command), settings) =
            (entrant.outside.clone()?, entrant.description.clone());
        Some(Box::new(Outsider {
            protocol,
            command,
            settings,
            groups: self.groups.clone(),
            running: None,
        }))
    }
}
