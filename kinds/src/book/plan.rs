//! Growing a book: what it wants most goes out as units, a few more than the farm has threads.

use std::collections::{BTreeMap, HashSet, VecDeque};

use qfarm_book::{Aim, Need, Source, Want, effort_of};
use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Answer, BookFindings, BookUnit, Failure, GrowOutcome, GrowQuestion, Method, Outcome, Unit,
};
use qfarm_rules::{Player, Position};

use super::question::{root_of, roots_of};
use super::unit::{Errand, MOST_SEARCHES};
use super::{OpenBook, Volume, line_of};
use crate::{
    Agenda, Demand, Handling, Plan, Planned, Planning, Progress, Setback, Share, UnitStates,
};

/// A unit has as many searches as make so many nodes, which take about a tenth of a second. Setting one up
/// costs as much as the second figure.
const NODES_PER_UNIT: u64 = 100_000;
const NODES_PER_START: u64 = 200;
/// While the book is small its units are too, so that at most one part in so many of it is out at a time.
const PARTS_OF_BOOK: u64 = 32;
/// One unit waits for each so many threads, so that none has to.
const THREADS_PER_SPARE: usize = 4;
const SHOWN_LINES: usize = 5;

struct Growth {
    question: GrowQuestion,
    root: Position,
    aim: Aim,
    job: u64,
    book: OpenBook,
    /// The positions that were under the roots, less those that this job had added.
    found: u64,
    threads: usize,
    /// The most pressing first.
    due: VecDeque<Want>,
    /// By its index, each unit that is not yet absorbed.
    open: BTreeMap<u32, Open>,
    /// Their positions, and how many of those are not in the book.
    taken: HashSet<Position>,
    entries_out: u64,
    unit_count: u32,
    nodes: u128,
}

struct Open {
    errands: Vec<Errand>,
    entries: u64,
}

impl Planned for GrowQuestion {
    fn plan(&self, planning: &Planning<'_>) -> Result<Box<dyn Plan>, Failure> {
        let root = root_of(self)?;
        planning.networks.choose(&self.version, &root)?;
        let side = Player::ALL.into_iter().find(|player| u32::from(player.number()) == self.side);
        let mut growth = Growth {
            question: GrowQuestion { games: Vec::new(), ..self.clone() },
            root,
            aim: Aim { roots: roots_of(self)?, side, effort: effort_of(self.nodes) },
            job: planning.job,
            book: planning.book.clone(),
            found: 0,
            threads: 1,
            due: VecDeque::new(),
            open: BTreeMap::new(),
            taken: HashSet::new(),
            entries_out: 0,
            unit_count: 0,
            nodes: 0,
        };
        let volume = planning.book.lock();
        growth.found = (volume.book.size_under(&growth.aim.roots) as u64)
            .saturating_sub(growth.added(&volume));
        Ok(Box::new(growth))
    }
}

impl Growth {
    fn added(&self, volume: &Volume) -> u64 {
        volume.about.added.get(&self.job).copied().unwrap_or(0)
    }

    fn has_limit(&self) -> bool {
        self.question.positions > 0 || self.question.time_ms > 0
    }

    fn ask_for_more(&mut self, volume: &Volume) {
        let units = self.threads + self.threads.div_ceil(THREADS_PER_SPARE);
        let by_nodes = NODES_PER_UNIT / (self.question.nodes + NODES_PER_START);
        let by_size = (self.found + self.added(volume)).max(self.aim.roots.len() as u64)
            / (PARTS_OF_BOOK * units as u64);
        let searches = (by_nodes.min(by_size) as usize).clamp(1, MOST_SEARCHES);
        // The book does not change meanwhile, so to look twice would find nothing more.
        let mut has_looked = false;
        while self.open.len() < units {
            let mut unit = Open { errands: Vec::new(), entries: 0 };
            while unit.errands.len() < searches && !self.has_enough(volume) {
                let Some(want) = self.due.pop_front() else {
                    if std::mem::replace(&mut has_looked, true) {
                        break;
                    }
                    self.due = self.wants(volume, 2 * (units - self.open.len()) * searches).into();
                    continue;
                };
                self.take(want, volume, &mut unit);
            }
            if unit.errands.is_empty() {
                return;
            }
            self.open.insert(self.unit_count, unit);
            self.unit_count += 1;
        }
    }

    fn has_enough(&self, volume: &Volume) -> bool {
        (1..=self.added(volume) + self.entries_out).contains(&self.question.positions)
    }

    fn wants(&self, volume: &Volume, least: usize) -> Vec<Want> {
        match self.has_limit() {
            true => volume.book.wants(&self.aim, least, |position| self.taken.contains(position)),
            false => volume.book.missing_roots(&self.aim),
        }
    }

    fn take(&mut self, want: Want, volume: &Volume, unit: &mut Open) {
        if let Some(left_out) = volume.book.left_out_of(&want, &self.aim)
            && self.taken.insert(want.position)
        {
            let is_entry = u64::from(want.need == Need::Entry);
            self.entries_out += is_entry;
            unit.entries += is_entry;
            unit.errands.push(Errand { position: want.position, left_out });
        }
    }

    fn findings(&self, volume: &Volume, positions: u64) -> Outcome {
        let choices = volume.book.choices(&self.root).unwrap_or_default();
        let lines = choices
            .iter()
            .take(SHOWN_LINES)
            .flat_map(|choice| line_of(&volume.book, &self.root, choice));
        GrowOutcome { positions, added: self.added(volume), lines: lines.collect() }.into()
    }
}

impl Plan for Growth {
    fn heed_farm(&mut self, threads: &dyn Fn() -> usize) {
        self.threads = threads().max(1);
    }

    fn agenda(&mut self) -> Agenda {
        self.ask_for_more(&self.book.clone().lock());
        Agenda::of(self.unit_count)
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let searches = self.open.get(&index)?.errands.iter().map(Errand::to_message).collect();
        Some(
            BookUnit {
                searches,
                nodes: self.question.nodes,
                version: self.question.version.clone(),
            }
            .into(),
        )
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        self.open.contains_key(&index).then(|| Handling::awaited(Demand::by(Method::Book)))
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let Some(unit) = self.open.remove(&index) else { return };
        self.entries_out -= unit.entries;
        for errand in &unit.errands {
            self.taken.remove(&errand.position);
        }
        self.nodes += answer.arm::<BookFindings>().map_or(0, |found| u128::from(found.nodes));
    }

    fn progress(&self, _: Option<UnitStates<'_>>) -> Progress {
        let volume = self.book.lock();
        let added = self.added(&volume);
        Progress {
            nodes: self.nodes,
            steps: Share { part: added, whole: self.question.positions },
            bytes: size_of_val(&self.aim.roots[..]),
            so_far: Some(self.findings(&volume, self.found + added)),
            ..Progress::default()
        }
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        let volume = self.book.lock();
        Ok(self.findings(&volume, volume.book.size_under(&self.aim.roots) as u64))
    }
}
