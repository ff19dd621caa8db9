//! Busy farms: who gets the workers, and whose clock runs.

use prost::Message;
use qfarm_proto::pb::{Action, AnalyzeQuestion, ControlRequest, Game, JobState, Method, Priority};

use super::worker::Conduct;
use super::world::{STEP, World, question, solve};

fn timed_analysis(seconds: u64) -> AnalyzeQuestion {
    let game = Game { board: "5x5".into(), ..Game::default() };
    AnalyzeQuestion { game: Some(game), time_ms: 1000 * seconds, ..AnalyzeQuestion::default() }
}

fn set_priority(world: &mut World, id: u64, priority: Priority) {
    let request =
        ControlRequest { id, action: Action::None.into(), priority: Some(priority.into()) };
    world.coordinator.scheduler().control(request).unwrap();
}

fn leases(world: &mut World, id: u64) -> usize {
    world.coordinator.scheduler().leases.of_job(id).count()
}

/// Its one worker is full of the units of job 1, which never end.
fn busy_world() -> World {
    let mut world = World::new(1, 0.0);
    world.hire("a", Conduct::Hoards, STEP);
    world.submit(question("5x5", 5, 3), false);
    world.pass(1);
    world
}

#[test]
fn urgent_work_gets_a_full_worker_within_a_second_and_other_work_waits() {
    for (priority, is_served) in [(Priority::High, true), (Priority::Normal, false)] {
        let mut world = busy_world();
        let id = world.submit(question("4x4", 2, 3), false);
        set_priority(&mut world, id, priority);
        (0..6).for_each(|_| world.step());
        assert_eq!(leases(&mut world, id) > 0, is_served, "{priority}");
    }
}

#[test]
fn a_time_limit_runs_down_by_the_share_of_the_workers() {
    for (priority, expected) in
        [(Priority::High, 8500..9500), (Priority::Normal, 4500..5100), (Priority::Low, 300..600)]
    {
        let mut world = busy_world();
        let id = world.submit(timed_analysis(100), false);
        set_priority(&mut world, id, priority);
        world.pass(10);
        let spent = world.job(id).spent_ms;
        assert!(expected.contains(&spent), "{priority}: {spent}");
    }
}

#[test]
fn a_time_limit_is_reached_under_a_coordinator_that_keeps_crashing() {
    let mut world = World::new(2, 0.0);
    world.hire("a", Conduct::Honest, STEP * 4);
    let id = world.submit(timed_analysis(8), false);
    let lives = (0..12).take_while(|_| {
        world.pass(3);
        world.coordinator.crash();
        world.job(id).state() != JobState::Done
    });
    assert!((2..11).contains(&lives.count()));
}

#[test]
fn a_long_unit_gives_its_worker_up_to_a_more_urgent_one() {
    let mut world = World::new(3, 0.0);
    world.hire("a", Conduct::Hoards, STEP);
    world.workers[1].memory = 1 << 40;
    let [first, second] = [6, 7].map(|walls| {
        let id = world.submit(solve("5x5", walls, Method::Retrograde), false);
        world.pass(3);
        id
    });
    assert_eq!([leases(&mut world, first), leases(&mut world, second)], [1, 0]);
    set_priority(&mut world, second, Priority::High);
    world.pass(1);
    assert_eq!([leases(&mut world, first), leases(&mut world, second)], [0, 1]);
    world.control(second, Action::Cancel);
    world.pass(1);
    assert_eq!(leases(&mut world, first), 1);
}

#[test]
fn a_worker_that_takes_several_times_as_long_is_called_slow() {
    let mut world = World::new(4, 0.0);
    for (name, steps) in [("a", 1), ("b", 2), ("c", 7)] {
        world.hire(name, Conduct::Honest, STEP * steps);
    }
    world.submit(question("8x8", 5, 2), false);
    world.pass(15);
    let workers = world.coordinator.scheduler().list_workers("");
    assert_eq!(
        Vec::from_iter(workers.iter().map(|worker| worker.sessions[0].slow)),
        [false, false, true]
    );
}

#[test]
fn large_jobs_are_listed_in_pages_that_fit_a_message() {
    let mut world = World::new(5, 0.0);
    let game = Game { moves: "d1 d9 e1 e9 ".repeat(2500), ..Game::default() };
    let question = AnalyzeQuestion { game: Some(game), ..AnalyzeQuestion::default() };
    let scheduler = world.coordinator.scheduler();
    for id in 1..=150 {
        let question = Some(question.clone().into());
        scheduler.store.put_job(&qfarm_proto::pb::Job { id, question, ..Default::default() });
    }
    let mut last = 0;
    while last < 150 {
        let page = scheduler.list_jobs(last).unwrap();
        assert!(page.iter().map(Message::encoded_len).sum::<usize>() < 1 << 20);
        assert_eq!(page[0].id, last + 1);
        last = page[page.len() - 1].id;
    }
}
