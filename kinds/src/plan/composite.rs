//! One plan made of others. Their units are numbered here, as they come up, and nowhere else.

use std::collections::VecDeque;

use qfarm_proto::pb::{Answer, Outcome, Unit};

use super::{Agenda, Handling, Plan, Progress, Role, Setback, UnitStates};

/// Says which parts run when, and what they come to.
pub(crate) trait Director: Send + 'static {
    /// Called once for each part that ends or has no open unit, with the answer that brought that about.
    fn part_ended(&mut self, parts: &mut Parts, part: PartId, last_answer: Option<&Answer>);

    fn progress(&self, parts: &Parts, states: Option<UnitStates<'_>>) -> Progress;

    fn outcome(&self, parts: &Parts) -> Result<Outcome, Setback>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PartId(usize);

/// The plans of a composite, which ends when all that are started have.
#[derive(Default)]
pub(crate) struct Parts {
    parts: Vec<Part>,
    /// All units, in the order of their numbers.
    spans: Vec<Span>,
    /// Of the composite.
    agenda: Agenda,
    running: usize,
    /// Those whose end the director has yet to hear of.
    ended: VecDeque<PartId>,
}

struct Part {
    source: Source,
    /// It takes the place of its units' own.
    role: Option<Role>,
    is_running: bool,
    /// How many units it has asked for, how many have a number, and how many are absorbed or dropped.
    asked: u32,
    numbered: u32,
    closed: u32,
    has_ended: bool,
    /// Its places among the composite's spans.
    spans: Vec<usize>,
}

enum Source {
    Plan(Box<dyn Plan>),
    /// The units of that part, asked for again. Nothing takes their answers.
    Echo(PartId),
}

/// Units of one part with consecutive numbers. It reaches to the next span.
#[derive(Clone, Copy)]
struct Span {
    part: PartId,
    /// The number of its first unit in the composite, and in the part.
    outer: u32,
    inner: u32,
}

impl Parts {
    /// The plan asks for nothing until it is [started](Parts::start).
    pub(crate) fn add(&mut self, plan: Box<dyn Plan>, role: Option<Role>) -> PartId {
        let part = self.push(Source::Plan(plan), role, 0);
        let dropped = self.consult(part);
        debug_assert!(dropped.is_empty(), "a plan drops units only after an answer");
        part
    }

    pub(crate) fn start(&mut self, part: PartId) {
        debug_assert!(self.parts[part.0].numbered == 0 && !self.parts[part.0].is_running);
        self.parts[part.0].is_running = true;
        self.running += 1;
        self.number_new_units(part);
        self.note_if_ended(part);
    }

    /// Adds a plan, and starts it.
    pub(crate) fn run(&mut self, plan: Box<dyn Plan>, role: Option<Role>) -> PartId {
        let part = self.add(plan, role);
        self.start(part);
        part
    }

    /// Asks for all units of a part again, in another role. Its plan must not have forgotten them.
    pub(crate) fn echo(&mut self, original: PartId, role: Role) -> PartId {
        let part = self.push(Source::Echo(original), Some(role), self.parts[original.0].asked);
        self.start(part);
        part
    }

    /// Marks the composite as contradicted by a check. A disputed part does that by itself.
    pub(crate) fn dispute(&mut self) {
        self.agenda.is_disputed = true;
    }

    pub(crate) fn plan(&self, part: PartId) -> &dyn Plan {
        match &self.parts[part.0].source {
            Source::Plan(plan) => &**plan,
            Source::Echo(original) => self.plan(*original),
        }
    }

    /// How many units of a part are absorbed or dropped, of how many.
    pub(crate) fn units(&self, part: PartId) -> crate::Share {
        let Part { closed, asked, .. } = self.parts[part.0];
        crate::Share { part: closed.into(), whole: asked.into() }
    }

    /// The progress of a part, given the `states` of the composite's units.
    pub(crate) fn progress(&self, part: PartId, states: Option<UnitStates<'_>>) -> Progress {
        match states {
            Some(states) => {
                self.plan(part).progress(Some(&|inner| states(self.outer(part, inner))))
            }
            None => self.plan(part).progress(None),
        }
    }

    fn push(&mut self, source: Source, role: Option<Role>, asked: u32) -> PartId {
        self.parts.push(Part {
            source,
            role,
            is_running: false,
            asked,
            numbered: 0,
            closed: 0,
            has_ended: false,
            spans: Vec::new(),
        });
        PartId(self.parts.len() - 1)
    }

    /// Takes up a part's agenda, and returns the units that it has dropped.
    fn consult(&mut self, id: PartId) -> Vec<u32> {
        let part = &mut self.parts[id.0];
        let Source::Plan(plan) = &mut part.source else { return Vec::new() };
        let agenda = plan.agenda();
        debug_assert!(agenda.unit_count >= part.asked, "a plan's count of units never falls");
        debug_assert!(agenda.released.is_empty(), "no part writes blobs");
        part.asked = agenda.unit_count;
        part.closed += agenda.dropped.len() as u32;
        part.has_ended = agenda.has_ended;
        self.agenda.is_disputed |= agenda.is_disputed;
        agenda.dropped
    }

    fn number_new_units(&mut self, id: PartId) {
        let part = &mut self.parts[id.0];
        let is_latest = self.spans.last().is_some_and(|span| span.part == id);
        if part.asked > part.numbered && !is_latest {
            part.spans.push(self.spans.len());
            self.spans.push(Span { part: id, outer: self.agenda.unit_count, inner: part.numbered });
        }
        self.agenda.unit_count += part.asked - part.numbered;
        part.numbered = part.asked;
    }

    fn note_if_ended(&mut self, id: PartId) {
        let part = &mut self.parts[id.0];
        if part.is_running && (part.has_ended || part.closed == part.asked) {
            part.is_running = false;
            self.running -= 1;
            self.ended.push_back(id);
        }
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        let (id, inner) = self.inner(index);
        let part = &mut self.parts[id.0];
        part.closed += 1;
        if let Source::Plan(plan) = &mut part.source {
            plan.absorb(inner, answer);
        }
        let dropped = self.consult(id);
        self.number_new_units(id);
        for inner in dropped {
            self.agenda.dropped.push(self.outer(id, inner));
        }
        self.note_if_ended(id);
    }

    /// The part that a unit belongs to, and its number there.
    fn inner(&self, outer: u32) -> (PartId, u32) {
        debug_assert!(outer < self.agenda.unit_count);
        let span = self.spans[self.spans.partition_point(|span| span.outer <= outer) - 1];
        (span.part, span.inner + (outer - span.outer))
    }

    fn outer(&self, part: PartId, inner: u32) -> u32 {
        let Part { spans, numbered, .. } = &self.parts[part.0];
        debug_assert!(inner < *numbered);
        let later = spans.partition_point(|&at| self.spans[at].inner <= inner);
        let span = self.spans[spans[later - 1]];
        span.outer + (inner - span.inner)
    }
}

/// The plan of `parts`, some of which are started, under `director`.
pub(crate) fn compose(parts: Parts, director: impl Director) -> Box<dyn Plan> {
    let mut composite = Composite { parts, director };
    composite.tell_of_ends(None);
    Box::new(composite)
}

struct Composite<D> {
    parts: Parts,
    director: D,
}

impl<D: Director> Composite<D> {
    /// Only the first end can be the answer's doing. Others are of parts that had no unit.
    fn tell_of_ends(&mut self, mut answer: Option<&Answer>) {
        while let Some(part) = self.parts.ended.pop_front() {
            self.director.part_ended(&mut self.parts, part, answer.take());
        }
    }
}

impl<D: Director> Plan for Composite<D> {
    fn agenda(&mut self) -> Agenda {
        Agenda {
            dropped: std::mem::take(&mut self.parts.agenda.dropped),
            released: Vec::new(),
            has_ended: self.parts.running == 0,
            ..self.parts.agenda
        }
    }

    fn unit(&self, index: u32) -> Option<Unit> {
        let (part, inner) = self.parts.inner(index);
        self.parts.plan(part).unit(inner)
    }

    fn handling(&self, index: u32) -> Option<Handling> {
        let (part, inner) = self.parts.inner(index);
        let own = self.parts.plan(part).handling(inner)?;
        Some(Handling { role: self.parts.parts[part.0].role.unwrap_or(own.role), ..own })
    }

    fn absorb(&mut self, index: u32, answer: &Answer) {
        self.parts.absorb(index, answer);
        self.tell_of_ends(Some(answer));
    }

    fn progress(&self, states: Option<UnitStates<'_>>) -> Progress {
        self.director.progress(&self.parts, states)
    }

    fn outcome(&self) -> Result<Outcome, Setback> {
        self.director.outcome(&self.parts)
    }
}
