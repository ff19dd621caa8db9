//! The units that a worker must answer before it gets work. Each method has an exam.

use std::sync::LazyLock;

use qfarm_engine::Control;
use qfarm_proto::pb::{Answer, Method, Task, Unit, Way};
use qfarm_proto::position_of;
use qfarm_rules::Position;

use crate::table::{METHODS, exam};
use crate::{ComputeError, Equipment, Workbench, of_unit};

/// An offer of more methods than this is cut short, as each may cost the coordinator some work.
const MOST_METHODS: usize = 64;

/// How a worker shows that it can compute by a method.
pub(crate) enum Exam {
    /// By these cases. If one cannot be made, no worker is admitted.
    Cases(LazyLock<Result<Cases, ComputeError>>),
    /// By having these methods, of which it is made.
    MadeOf(&'static [Method]),
    /// Only a [host](crate::Host) offers it, and its answers are checked against the rules alone.
    Hosted,
}

/// At least one.
pub(crate) struct Cases(Vec<Case>);

impl Cases {
    pub(crate) fn new(first: Case, others: impl IntoIterator<Item = Case>) -> Cases {
        Cases([first].into_iter().chain(others).collect())
    }
}

pub(crate) struct Case {
    task: Task,
    expected: Answer,
    /// An answer without what another release may do differently.
    pub(crate) essence: fn(&Answer) -> Answer,
    /// A worker with another version of the method gives an empty answer, and loses only that method.
    pub(crate) may_be_declined: bool,
}

impl Case {
    pub(crate) fn new(unit: Unit, way: Way, expected: Answer) -> Case {
        let task = Task { unit: Some(unit), way: way.into(), cold: true, ..Task::default() };
        Case { task, expected, essence: Answer::clone, may_be_declined: false }
    }

    /// For a unit that has no plain answer, so that a worker's must be the coordinator's.
    pub(crate) fn as_computed_here(unit: Unit) -> Result<Case, ComputeError> {
        let case = Case::new(unit, Way::First, Answer::default());
        let expected = Workbench::new(Equipment::new(1, 0)).answer(&case.task, &Control::new())?;
        Ok(Case { expected, ..case })
    }
}

/// Jumps straight and sideways, and walls that nearly seal a pawn in.
pub(crate) fn crowded_position() -> Result<Position, ComputeError> {
    Ok(position_of("9x9", "a5c5e5h5 / d4a8 / e4 e5 / 6 6 / 1")?)
}

/// A win, and the last wall.
pub(crate) fn late_position() -> Result<Position, ComputeError> {
    Ok(position_of("5x5", "a2c3 / d1 / c4 c3 / 1 2 / 2")?)
}

/// Small enough to be solved at once.
pub(crate) fn tiny_position() -> Result<Position, ComputeError> {
    Ok(position_of("3x4", " /  / b2 b3 / 2 1 / 1")?)
}

/// The methods that a worker with `equipment` offers.
pub fn offer(equipment: &Equipment) -> Vec<Method> {
    let suits = |method: &Method| is_hosted(*method) == equipment.host.is_some();
    METHODS.iter().copied().filter(suits).collect()
}

fn is_hosted(method: Method) -> bool {
    matches!(exam(method), Some(Exam::Hosted))
}

/// The self-test of a worker that offers some methods.
pub struct SelfTest {
    methods: Vec<Method>,
    cases: Vec<(Method, &'static Case)>,
}

impl SelfTest {
    /// The error is a fault of this program.
    pub fn new(offered: impl Iterator<Item = Method>) -> Result<SelfTest, String> {
        let methods: Vec<Method> = offered.take(MOST_METHODS).collect();
        let mut cases = Vec::new();
        for &method in &methods {
            match exam(method) {
                Some(Exam::Cases(made)) => {
                    let Cases(made) = made.as_ref().map_err(|why| {
                        format!("the self-test of the {method} method cannot be made: {why}")
                    })?;
                    cases.extend(made.iter().map(|case| (method, case)));
                }
                Some(Exam::MadeOf(_) | Exam::Hosted) | None => {}
            }
        }
        Ok(SelfTest { methods, cases })
    }

    /// What the worker is to answer, in order.
    pub fn tasks(&self) -> Vec<Task> {
        self.cases.iter().map(|(_, case)| case.task.clone()).collect()
    }

    /// The methods that the worker has shown by its `answers`, or the unit that it got wrong in words.
    pub fn grade(&self, answers: &[Answer], is_host: bool) -> Result<Vec<Method>, String> {
        let mut declined = Vec::new();
        for (index, &(method, case)) in self.cases.iter().enumerate() {
            let given = answers.get(index);
            if case.may_be_declined && given == Some(&Answer::default()) {
                declined.push(method);
            } else if given.map(case.essence) != Some((case.essence)(&case.expected)) {
                let units = case.task.unit.iter();
                return Err(units.map(|unit| of_unit(unit).words()).collect());
            }
        }
        let has_passed =
            |method: &Method| self.methods.contains(method) && !declined.contains(method);
        let is_shown = |method: &Method| match exam(*method) {
            Some(Exam::Cases(_)) => has_passed(method),
            Some(Exam::MadeOf(parts)) => parts.iter().all(has_passed),
            Some(Exam::Hosted) => is_host,
            None => false,
        };
        Ok(self.methods.iter().copied().filter(is_shown).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers(test: &SelfTest) -> Vec<Answer> {
        let workbench = Workbench::new(Equipment::new(1, 16 << 20));
        test.tasks().iter().map(|task| workbench.answer(task, &Control::new()).unwrap()).collect()
    }

    #[test]
    fn a_sound_worker_keeps_every_method_that_it_offers() {
        let offered = offer(&Equipment::new(1, 0));
        let test = SelfTest::new(offered.iter().copied()).unwrap();
        assert_eq!(test.grade(&answers(&test), false), Ok(offered));
    }

    #[test]
    fn no_case_can_be_left_out_or_answered_with_another_ones_answer() {
        let test = SelfTest::new(METHODS.iter().copied()).unwrap();
        let right = answers(&test);
        for at in 0..right.len() {
            assert!(test.grade(&right[..at], false).is_err(), "only {at} answers");
            let mut wrong = right.clone();
            wrong[at] = right[(at + right.len() / 2) % right.len()].clone();
            assert!(test.grade(&wrong, false).is_err(), "answer {at}");
        }
    }

    #[test]
    fn declining_a_search_costs_that_method_and_those_made_of_it() {
        let offered =
            [Method::Tree, Method::Alphabeta, Method::Network, Method::Mcts, Method::Match];
        let test = SelfTest::new(offered.into_iter()).unwrap();
        let mut given = answers(&test);
        *given.last_mut().unwrap() = Answer::default();
        assert_eq!(test.grade(&given, false).unwrap(), offered[..3]);
        given[0] = Answer::default();
        assert!(test.grade(&given, false).is_err());
    }
}
