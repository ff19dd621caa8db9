//! What a quarantine does to a book.

use qfarm_book::Source;
use qfarm_proto::Sum;
use qfarm_proto::pb::{GrowOutcome, GrowQuestion};
use qfarm_rules::Position;
use qfarm_store::Lessons;

use super::worker::Conduct;
use super::world::{STEP, World};

#[test]
fn a_quarantine_takes_a_liars_scores_out_of_the_book_and_the_job_makes_up_for_them() {
    let mut world = World::new(1, 0.0);
    world.hire("liar", Conduct::Lies { by: 200, one_in: 1 }, STEP);
    let grow = |positions| GrowQuestion {
        positions,
        nodes: 100,
        version: "routes-1".into(),
        ..GrowQuestion::default()
    };
    let first = world.submit(grow(20), false);
    world.finish(first, 60);
    let own_scores = |world: &mut World| {
        let book = world.coordinator.scheduler().library().unwrap().open("routes-1").unwrap();
        let choices = book.lock().book.choices(&Position::default()).unwrap();
        choices.iter().map(|choice| choice.own.value().score().value()).max().unwrap()
    };
    let with_lies = own_scores(&mut world);

    for name in ["a", "b"] {
        world.hire(name, Conduct::Honest, STEP);
    }
    let second = world.submit(grow(30), true);
    world.finish(second, 60);
    assert!(world.is_quarantined("liar"));
    let redone = world.finish(first, 60);
    assert_eq!(redone.outcome.unwrap().arm::<GrowOutcome>().unwrap().added, 20);
    assert_eq!(own_scores(&mut world), with_lies - 200);

    let reader = world.coordinator.scheduler().reader();
    let lessons =
        (1..=reader.syllabus().unwrap().last).filter_map(|number| reader.lesson(number).unwrap());
    assert!(
        lessons.flat_map(|lesson| lesson.informants).all(|informant| informant.worker != "liar")
    );
    assert_eq!(world.problems(), [""; 0]);
}
