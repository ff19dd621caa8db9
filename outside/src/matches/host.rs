//! The outside engines of one match. What a coordinator sends only picks one of them: no word of it is
//! ever run.

use std::sync::Arc;

use qfarm_client::{Error, Result};
use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault};
use qfarm_kinds::games::host_of;
use qfarm_kinds::{Host, Words};
use qfarm_proto::{pb, printable};
use qfarm_rules::Position;

use super::engine_files::EngineFiles;
use super::protocols::{Outsider, Protocol};
use crate::process::Supervisor;
use crate::words::quoted;

/// An engine that this machine's user has named.
#[derive(Clone, Debug)]
pub struct OutsideEngine {
    description: pb::Contestant,
    protocol: Protocol,
    command: Vec<String>,
    files: EngineFiles,
}

impl OutsideEngine {
    /// `settings` has its options and its limits. They are refused if the protocol has no words for them,
    /// or for a game from `start`.
    pub fn new(
        protocol: Protocol,
        command: Vec<String>,
        settings: pb::Contestant,
        start: &Position,
    ) -> Result<OutsideEngine, &'static str> {
        debug_assert!(!command.is_empty());
        protocol.check(&settings, start)?;
        let files = EngineFiles::of(&command, &settings.options);
        let description = pb::Contestant {
            protocol: protocol.name().into(),
            command: quoted(&command),
            fingerprint: files.fingerprint(),
            ..settings
        };
        Ok(OutsideEngine { description, protocol, command, files })
    }

    /// What stands for it in a question.
    pub fn description(&self) -> &pb::Contestant {
        &self.description
    }

    fn does_not_start(&self, why: &str) -> String {
        let engine = self.description.words();
        format!(
            "the {} engine {engine} does not start: {}",
            self.description.protocol,
            printable(why)
        )
    }

    fn start(&self, supervisor: &Supervisor) -> Result<Outsider, String> {
        let started =
            Outsider::start(self.protocol, &self.command, self.description.clone(), supervisor);
        if let Some(file) = self.files.replaced() {
            return Err(format!("{} was replaced during the match", file.display()));
        }
        started.map_err(|why| self.does_not_start(&format!("it cannot be run: {why}")))
    }
}

/// Lets a worker of this process play the games of one match.
#[derive(Debug)]
pub struct Engines {
    id: u64,
    engines: Vec<OutsideEngine>,
    supervisor: Supervisor,
}

impl Engines {
    /// `None` if the match has no outside engine.
    pub fn new(engines: Vec<OutsideEngine>, question: &pb::MatchQuestion) -> Option<Arc<Engines>> {
        Some(Arc::new(Engines {
            id: host_of(question)?,
            engines,
            supervisor: Supervisor::default(),
        }))
    }

    /// A mistyped command or protocol must not pass for an engine that loses every game.
    pub async fn try_each(&self, start: Position) -> Result<()> {
        let engines = self.engines.clone();
        let try_each = move |supervisor: &Supervisor| {
            for engine in engines {
                let mut outsider = engine.start(supervisor).map_err(Error::Usage)?;
                outsider.prepare(&start, &[], &Control::new()).map_err(|fault| {
                    let (Fault::Illegal(why) | Fault::Crash(why) | Fault::Timeout(why)) = fault;
                    Error::Usage(engine.does_not_start(&why))
                })?;
            }
            Ok(())
        };
        Supervisor::default().run(try_each).await
    }

    /// Kills the engines of any games that are under way.
    pub fn end_all(&self) {
        self.supervisor.end_all();
    }
}

impl Host for Engines {
    fn id(&self) -> u64 {
        self.id
    }

    fn engine(&self, description: &pb::Contestant) -> Result<Box<dyn Contestant>, String> {
        let engine = self.engines.iter().find(|engine| engine.description == *description);
        let engine = engine.ok_or("this worker runs no command that it is sent")?;
        Ok(Box::new(engine.start(&self.supervisor)?))
    }
}
