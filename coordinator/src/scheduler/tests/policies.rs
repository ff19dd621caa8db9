//! One scheduling rule at a time.

use std::time::Duration;

use qfarm_kinds::counting::Perft;
use qfarm_kinds::of_unit;
use qfarm_proto::pb::{Action, ControlRequest, JobState, Method, Priority, Task, Way, difference};
use qfarm_rules::{Player, Position};

use super::worker::Conduct;
use super::world::{STEP, World, exact, question, total};

const QUICK: Duration = Duration::from_millis(20);
const LIAR: Conduct = Conduct::Lies { by: 1, one_in: 1 };

fn units_done(world: &mut World, id: u64) -> u64 {
    world.job(id).tally.unwrap().units_done
}

#[test]
fn a_restart_recomputes_nothing() {
    let mut world = World::new(1, 0.0);
    world.hire("a", Conduct::Honest, STEP * 3);
    let id = world.submit(question("3x3", 2, 3), false);
    for _ in 0..4 {
        world.pass(3);
        world.coordinator.crash();
    }
    let units = world.finish(id, 60).tally.unwrap().units;
    assert_eq!(world.workers[1].computed.len() as u64, units);
}

#[test]
fn a_slow_last_unit_is_duplicated() {
    let mut world = World::new(2, 0.0);
    world.hire("slow", Conduct::Honest, Duration::from_secs(3600));
    let id = world.submit(question("3x3", 2, 3), false);
    world.pass(1);
    world.hire("quick", Conduct::Honest, QUICK);
    assert_eq!(world.finish(id, 6).state(), JobState::Done);
}

#[test]
fn a_worker_that_leaves_hands_its_units_back_at_once() {
    let mut world = World::new(3, 0.0);
    world.hire("a", Conduct::Hoards, STEP);
    let id = world.submit(question("3x3", 2, 3), false);
    world.pass(1);
    let leases = |world: &mut World| world.coordinator.scheduler().leases.of_job(id).count();
    assert!(leases(&mut world) > 0);
    world.workers[1].terminate(&mut world.coordinator);
    assert_eq!(leases(&mut world), 0);
}

#[test]
fn jobs_share_the_workers_by_priority() {
    for (priority, expected) in [(Priority::Normal, 0.8..1.25), (Priority::High, 10.0..22.0)] {
        let mut world = World::new(4, 0.0);
        let [first, second] =
            ["8x8", "8x7"].map(|board| world.submit(question(board, 5, 2), false));
        let request = ControlRequest { id: second, action: 0, priority: Some(priority.into()) };
        world.coordinator.scheduler().control(request).unwrap();
        world.pass(1);
        world.hire("a", Conduct::Honest, STEP);
        world.pass(40);
        let ratio = units_done(&mut world, second) as f64 / units_done(&mut world, first) as f64;
        assert!(expected.contains(&ratio), "{priority}: {ratio}");
    }
}

#[test]
fn a_small_job_passes_units_that_take_hours() {
    let mut world = World::new(5, 0.0);
    world.hire("a", Conduct::Honest, Duration::from_secs(3600));
    world.workers[1].threads = 8;
    world.submit(question("5x5", 5, 3), false);
    world.pass(30);
    let small = world.submit(question("2x3", 1, 3), false);
    assert_eq!(world.finish(small, 5).state(), JobState::Done);
}

#[test]
fn a_small_job_passes_a_flood_of_quick_units() {
    let mut world = World::new(11, 0.0);
    world.hire("a", Conduct::Honest, Duration::from_millis(12));
    let large = world.submit(question("8x8", 5, 2), false);
    world.pass(2);
    let one_unit = Perft { split: None, unit_size: None, ..question("3x3", 1, 2) };
    let small = world.submit(one_unit, false);
    // A real worker reports a few units at a time, and so always holds some.
    let scheduler = world.coordinator.scheduler();
    for order in scheduler.take_load_orders() {
        scheduler.loaded(order.carry_out(&scheduler.reader()).unwrap()).unwrap();
    }
    let held: Vec<_> = scheduler.leases.of_job(large).collect();
    held[6..].iter().for_each(|&(unit, session)| drop(scheduler.leases.remove(unit, session)));
    let tasks = scheduler.lease(held[0].1).unwrap();
    assert!(tasks.iter().any(|task| task.ticket.as_ref().unwrap().job == small));
}

#[test]
fn spot_checks_grow_rarer_as_a_worker_proves_itself() {
    let mut world = World::new(6, 0.01);
    world.hire("a", Conduct::Honest, QUICK);
    world.hire("b", Conduct::Honest, QUICK);
    let shares = ["3x3", "6x6", "8x8"].map(|board| {
        let id = world.submit(question(board, 5, 2), false);
        let tally = world.finish(id, 200).tally.unwrap();
        assert_eq!(tally.checked(), tally.checked_by_another);
        tally.checked() as f64 / tally.units as f64
    });
    assert!(shares[0] > 0.15 && shares[0] > 2.0 * shares[1], "{shares:?}");
    assert!(shares[1] > shares[2] && shares[2] > 0.005, "{shares:?}");
}

#[test]
fn a_spot_check_catches_a_liar_and_its_finished_job_is_redone() {
    let mut world = World::new(7, 1e-9);
    world.hire("liar", LIAR, QUICK);
    let (old, new) = (question("3x3", 2, 3), question("3x4", 2, 3));
    let old_id = world.submit(old, false);
    assert_ne!(total(&world.finish(old_id, 10)), Some(exact(&old)));

    // With one other worker, the referee has the deciding vote.
    world.hire("honest", Conduct::Honest, QUICK);
    let new_id = world.submit(new, false);
    let job = world.finish(new_id, 20);
    assert_eq!(total(&job), Some(exact(&new)));
    assert_eq!(job.mismatches[0].outvoted, "liar");
    assert!(world.is_quarantined("liar") && !world.workers[0].computed.is_empty());
    assert_eq!(total(&world.finish(old_id, 20)), Some(exact(&old)));

    world.coordinator.crash();
    world.coordinator.scheduler().set_blocked("liar", false).unwrap();
    world.workers.remove(1);
    world.control(old_id, Action::Verify);
    assert_eq!(total(&world.finish(old_id, 20)), Some(exact(&old)));
}

#[test]
fn a_check_goes_to_another_worker_and_is_resumed() {
    let mut world = World::new(8, 0.0);
    world.hire("a", Conduct::Honest, STEP);
    let id = world.submit(question("3x3", 2, 3), false);
    world.finish(id, 20);
    world.hire("b", Conduct::Honest, STEP);
    world.pass(1);
    world.control(id, Action::Verify);
    world.pass(1);
    world.coordinator.crash();
    let tally = world.finish(id, 20).tally.unwrap();
    assert_eq!(tally.checked_by_another, tally.units);
    assert!(tally.cross_check.unwrap().agreed);
    let by_tree = |task: &&Task| of_unit(task.unit.as_ref().unwrap()).algorithm() == Method::Tree;
    let checks: Vec<&Task> = world.workers[2].computed.iter().filter(by_tree).collect();
    assert!(
        checks.len() as u64 == tally.units && checks.iter().all(|task| task.way() == Way::Second)
    );
}

#[test]
fn a_bug_in_one_way_is_a_dispute_narrowed_by_divide() {
    let mut world = World::new(9, 0.0);
    world.hire("a", Conduct::MissesJumps, QUICK);
    world.hire("b", Conduct::MissesJumps, QUICK);
    let asked = question("4x5", 0, 7);
    let twin = world.submit(Perft { root: asked.root.mirrored(), ..asked }, false);
    assert_eq!(world.finish(twin, 60).state(), JobState::Done);
    let id = world.submit(asked, true);
    let job = world.finish(id, 60);
    assert_eq!(world.finish(twin, 60).state(), JobState::Disputed);
    assert_eq!((job.state(), &job.outcome), (JobState::Disputed, &None));
    assert!(!world.is_quarantined("a") && !world.is_quarantined("b"));

    let Some(difference::Kind::Count(found)) = job.dispute.unwrap().kind else { unreachable!() };
    let position = Position::from_fen(found.board.parse().unwrap(), &found.fen).unwrap();
    assert!(position.pawn(Player::One).direction_to(position.pawn(Player::Two)).is_some());
    assert!(found.depth < 5 && found.first != found.second, "{found:?}");
}

#[test]
fn a_bug_in_one_method_is_a_dispute_narrowed_by_divide() {
    let mut world = World::new(9, 0.0);
    world.workers[0].conduct = Conduct::MissesJumpsBy(Method::Sets);
    world.hire("a", Conduct::MissesJumpsBy(Method::Sets), QUICK);
    world.hire("b", Conduct::MissesJumpsBy(Method::Sets), QUICK);
    let asked = question("4x5", 0, 7);
    let id = world.submit(asked, true);
    while !world.job(id).tally.unwrap_or_default().is_contradicted() {
        world.step();
    }
    // Stopping the inquiry does not make the contradiction forgotten.
    assert!(world.control(id, Action::Cancel));
    world.submit(asked, false);
    let job = world.finish(id, 60);
    assert_eq!((job.state(), &job.outcome), (JobState::Disputed, &None));
    assert!(!world.is_quarantined("a") && !world.is_quarantined("b"));

    let Some(difference::Kind::Count(found)) = job.dispute.unwrap().kind else { unreachable!() };
    let position = Position::from_fen(found.board.parse().unwrap(), &found.fen).unwrap();
    assert!(position.pawn(Player::One).direction_to(position.pawn(Player::Two)).is_some());
    assert!(found.between_methods && found.depth < 5, "{found:?}");
    assert_eq!(found.first, exact(&Perft::new(position, found.depth)));

    // Neither a restart nor asking without a check brings a total out.
    world.coordinator.crash();
    assert_eq!(world.submit(asked, false), id);
    assert_eq!(world.finish(id, 60).state(), JobState::Disputed);
}

#[test]
fn a_worker_that_lies_only_in_the_other_method_is_outvoted() {
    let mut world = World::new(9, 0.0);
    world.hire("a", Conduct::Honest, STEP * 20);
    world.hire("liar", Conduct::MissesJumpsBy(Method::Sets), QUICK);
    let asked = question("4x5", 0, 7);
    // The quick worker takes the check's one unit, sooner or later.
    for depth in 5..=7 {
        let asked = Perft { depth, ..asked };
        let id = world.submit(asked, true);
        let job = world.finish(id, 600);
        assert_eq!(total(&job), Some(exact(&asked)));
        assert!(job.tally.unwrap().cross_check.unwrap().agreed);
    }
    assert!(world.is_quarantined("liar") && !world.is_quarantined("a"));
}

#[test]
fn a_paused_job_keeps_what_was_under_way_and_hands_out_no_more() {
    let mut world = World::new(10, 0.0);
    world.hire("a", Conduct::Honest, STEP * 5);
    let id = world.submit(question("3x3", 2, 3), false);
    world.pass(2);
    world.control(id, Action::Pause);
    world.pass(10);
    let done = units_done(&mut world, id);
    assert!(done == world.workers[1].computed.len() as u64 && (2..8).contains(&done), "{done}");
    world.control(id, Action::Resume);
    assert_eq!(world.finish(id, 60).tally.unwrap().units_reused, done);
}
