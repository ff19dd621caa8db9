//! What a sound worker answers, and what a job comes to without any scheduler. Both are remembered,
//! as thousands of schedules ask for the same.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use qfarm_blobs::Blobs;
use qfarm_engine::Control;
use qfarm_kinds::book::OpenBook;
use qfarm_kinds::drill::{self, Expected, Sample};
use qfarm_kinds::{
    Checking, Equipment, Mishap, Networks, NoPast, Planning, Workbench, of_job, of_outcome, of_unit,
};
use qfarm_proto::pb::{
    Answer, Job, Lesson, Method, Outcome, ProofUnit, RetrogradeUnit, Task, Unit,
};
use qfarm_proto::{Sum, UnitKey};

use crate::library::empty_volume;

/// Of every kind, those of one kind side by side.
pub(super) static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(drill::samples);

/// From empty tables, so that a schedule follows from its seed alone.
pub(super) fn true_answer(unit: &Unit) -> Answer {
    static BLOBS: LazyLock<Blobs> = LazyLock::new(Blobs::in_memory);
    static KNOWN: LazyLock<Mutex<HashMap<UnitKey, Answer>>> = LazyLock::new(Mutex::default);
    let key = of_unit(unit).key();
    if let Some(answer) = KNOWN.lock().unwrap().get(&key) {
        return answer.clone();
    }
    // A proof is given up so soon that small ones are split too.
    let hasty = unit.arm::<ProofUnit>().map(|proof| ProofUnit { budget: 300, ..proof.clone() });
    let task = Task { unit: Some(hasty.map_or(unit.clone(), Into::into)), ..Task::default() };
    let memory = if unit.arm::<RetrogradeUnit>().is_some() { 64 << 20 } else { 1 << 16 };
    let answer = compute(task, memory, &BLOBS).unwrap();
    KNOWN.lock().unwrap().entry(key).or_insert(answer).clone()
}

fn compute(task: Task, memory: usize, blobs: &Blobs) -> Result<Answer, Mishap> {
    let workbench = Workbench::new(Equipment::new(1, memory));
    workbench.use_blobs(blobs.clone());
    workbench.answer(&Task { ticket: Some(Default::default()), ..task }, &Control::new())
}

/// The same, but a unit that reads or writes blobs has those of one farm.
pub(super) fn answer_with(unit: &Unit, blobs: &Blobs) -> Result<Answer, Mishap> {
    match of_unit(unit).algorithm() {
        Method::Shards | Method::Claims | Method::Training => {
            compute(Task { unit: Some(unit.clone()), ..Task::default() }, 64 << 20, blobs)
        }
        _ => Ok(true_answer(unit)),
    }
}

pub(super) struct Undisturbed {
    pub(super) outcome: Outcome,
    /// Those that it absorbed.
    pub(super) units: Vec<Unit>,
}

/// The job's plan, with each unit answered in turn.
pub(super) fn undisturbed(job: &Job) -> Arc<Undisturbed> {
    static KNOWN: LazyLock<Mutex<HashMap<Vec<u8>, Arc<Undisturbed>>>> =
        LazyLock::new(Mutex::default);
    let verify = job.verify && of_job(job).terms().checking == Checking::InOutcome;
    let key = [of_job(job).key().unwrap(), vec![verify.into()]].concat();
    if let Some(known) = KNOWN.lock().unwrap().get(&key) {
        return known.clone();
    }
    let book = OpenBook::new(empty_volume(of_job(job).book().unwrap_or_default()));
    let planning = Planning {
        verify,
        memory: usize::MAX,
        networks: &Networks::default(),
        job: job.id,
        book: &book,
        past: &NoPast,
        control: &qfarm_kinds::Control::new(),
    };
    let mut plan = of_job(job).plan(&planning).unwrap();
    let mut units = Vec::new();
    let mut dropped = BTreeSet::new();
    for index in 0.. {
        let agenda = plan.agenda();
        dropped.extend(agenda.dropped);
        if agenda.has_ended || index == agenda.unit_count {
            break;
        } else if !dropped.contains(&index) {
            let unit = plan.unit(index).unwrap();
            let answer = true_answer(&unit);
            if let Some(lesson) = of_unit(&unit).lesson(&answer) {
                let mut volume = book.lock();
                volume.take_in(&Lesson { grown_by: job.id, ..lesson });
                volume.book.back_up();
            }
            plan.absorb(index, &answer);
            units.push(unit);
        }
    }
    let run = Arc::new(Undisturbed { outcome: plan.outcome().unwrap(), units });
    KNOWN.lock().unwrap().entry(key).or_insert(run).clone()
}

/// Whether `job`, which was asked the question of `sample`, has the right outcome.
pub(super) fn is_right(sample: &Sample, job: &Job) -> bool {
    job.outcome.as_ref().is_some_and(|outcome| match &sample.expected {
        Expected::Words(words) => of_outcome(outcome).words() == *words,
        Expected::Passing(test) => test(outcome),
        Expected::AsUndisturbed => *outcome == undisturbed(job).outcome,
    })
}
