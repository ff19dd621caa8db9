//! The outside engines of one match. What a coordinator sends only picks one of them: no word of it is
//! ever run.

use std::sync::Arc;

use qfarm_book::BookFile;
use qfarm_client::{Error, Result};
use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Fault};
use qfarm_engine::search::History;
use qfarm_kinds::games::{host_of, name_of_book};
use qfarm_kinds::{Host, Words};
use qfarm_proto::{pb, printable};
use qfarm_rules::Position;

use super::arena::ArenaEngine;
use super::protocols::{Outsider, Protocol, Walls};
use crate::engine_files::EngineFiles;
use crate::process::Supervisor;
use crate::words::quoted;

/// An engine that this machine's user has named.
#[derive(Clone, Debug)]
pub struct OutsideEngine {
    description: pb::Contestant,
    protocol: Protocol,
    command: Vec<String>,
    files: EngineFiles,
    walls: Walls,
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
        protocol.check(&command, &settings, start)?;
        let files = EngineFiles::of(&command, &settings.options);
        let description = pb::Contestant {
            protocol: protocol.name().into(),
            command: if protocol == Protocol::Arena {
                command[0].clone()
            } else {
                quoted(&command)
            },
            ..settings
        };
        Ok(OutsideEngine { description, protocol, command, files, walls: Walls::TwoWords })
    }

    /// Tries it out from `start`, as a mistyped command or protocol must not pass for an engine that
    /// loses every game. That also shows how it spells walls, and which of its files it writes.
    pub async fn examined(mut self, start: Position) -> Result<OutsideEngine> {
        let examine = move |supervisor: &Supervisor| {
            let mut files = self.files.clone();
            self.walls =
                files.without_output(|| self.try_out(&start, supervisor)).map_err(Error::Usage)?;
            self.description.fingerprint = files.fingerprint();
            Ok(OutsideEngine { files, ..self })
        };
        Supervisor::default().run(examine).await
    }

    fn try_out(&self, start: &Position, supervisor: &Supervisor) -> Result<Walls, String> {
        let refusal = |fault| {
            let (Fault::Illegal(why) | Fault::Crash(why) | Fault::Timeout(why)) = fault;
            self.does_not_start(&why)
        };
        if self.protocol == Protocol::Arena {
            return self.connect()?.check_health().map(|()| self.walls).map_err(refusal);
        }
        let prepared = |walls| {
            let mut outsider = self.spawn(walls, supervisor)?;
            outsider.prepare(start, &[], &Control::new()).map_err(refusal)?;
            Ok::<_, String>(outsider)
        };
        let takes = |walls| prepared(walls).map(|mut outsider| outsider.takes_wall(start));
        let is_one_word =
            self.protocol == Protocol::Qtp && !takes(Walls::TwoWords)? && takes(Walls::OneWord)?;
        let walls = if is_one_word { Walls::OneWord } else { Walls::TwoWords };
        let mut outsider = prepared(walls)?;
        if self.files.may_have_output() {
            // A bad move is for a game to punish.
            let _ = outsider.choose(&History::new(*start), &Control::new());
        }
        Ok(walls)
    }

    /// What stands for it in a question, once it has been [examined](OutsideEngine::examined).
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

    fn spawn(&self, walls: Walls, supervisor: &Supervisor) -> Result<Outsider, String> {
        Outsider::start(self.protocol, &self.command, self.description.clone(), walls, supervisor)
            .map_err(|why| self.does_not_start(&format!("it cannot be run: {why}")))
    }

    fn connect(&self) -> Result<ArenaEngine, String> {
        ArenaEngine::new(&self.command[0], self.description.clone())
            .map_err(|why| self.does_not_start(&why))
    }

    fn start(&self, supervisor: &Supervisor) -> Result<Box<dyn Contestant>, String> {
        if self.protocol == Protocol::Arena {
            return Ok(Box::new(self.connect()?));
        }
        let started = self.spawn(self.walls, supervisor);
        match self.files.replaced() {
            Some(file) => Err(format!("{} was replaced during the match", file.display())),
            None => Ok(Box::new(started?)),
        }
    }
}

/// Lets a worker of this process play the games of one match.
#[derive(Debug)]
pub struct Engines {
    id: u64,
    engines: Vec<OutsideEngine>,
    books: Vec<Arc<BookFile>>,
    supervisor: Supervisor,
}

impl Engines {
    /// `None` if the match has no outside engine and no book.
    pub fn new(
        engines: Vec<OutsideEngine>,
        books: Vec<Arc<BookFile>>,
        question: &pb::MatchQuestion,
    ) -> Option<Arc<Engines>> {
        Some(Arc::new(Engines {
            id: host_of(question)?,
            engines,
            books,
            supervisor: Supervisor::default(),
        }))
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
        engine.start(&self.supervisor)
    }

    fn book(&self, name: &str) -> Option<Arc<BookFile>> {
        self.books.iter().find(|book| name_of_book(book) == name).cloned()
    }
}
