//! Units that many workers have at once, and the positions that they leave.

use qfarm_proto::pb::{Action, AnalyzeQuestion, Game, JobState, Mail, ShareRequest};

use super::worker::Conduct;
use super::world::{STEP, World, exact, question, total};
use crate::scheduler::SessionId;

fn analysis(moves: &str, depth: u32) -> AnalyzeQuestion {
    let game = Game { moves: moves.into(), ..Game::default() };
    AnalyzeQuestion { game: Some(game), depth, ..AnalyzeQuestion::default() }
}

/// With so many workers that hold their units for ever.
fn farm(workers: u32) -> World {
    let mut world = World::new(1, 0.0);
    (0..workers).for_each(|number| world.hire(&format!("w{number}"), Conduct::Hoards, STEP));
    world.pass(1);
    world
}

fn team_size(world: &mut World, job: u64) -> usize {
    world.coordinator.scheduler().leases.team_size(job)
}

fn session_of(world: &mut World, name: &str) -> SessionId {
    let mut sessions = world.coordinator.scheduler().roster.sessions.iter();
    *sessions.find(|(_, session)| session.name == name).unwrap().0
}

/// A lower bound at depth 9.
fn position(hash: u64) -> Vec<u8> {
    [hash, 1 << 8 | 9 << 16].map(u64::to_le_bytes).concat()
}

/// What the worker hears in return.
fn tell(world: &mut World, name: &str, job: u64, positions: Vec<u8>) -> Vec<u8> {
    let session = session_of(world, name);
    let scheduler = world.coordinator.scheduler();
    let mail = Some(Mail { positions, ..Mail::default() });
    scheduler.relay.share(ShareRequest { session, job, era: scheduler.standings.era(), mail }).notes
}

fn stored_positions(world: &mut World) -> u64 {
    world.coordinator.scheduler().reader().stats().unwrap().positions
}

#[test]
fn every_worker_joins_one_analysis_and_two_analyses_share_them_out() {
    let mut world = farm(6);
    let first = world.submit(analysis("", 9), false);
    world.pass(2);
    assert_eq!(team_size(&mut world, first), 6);
    let second = world.submit(analysis("e2", 9), false);
    world.pass(2);
    assert_eq!([first, second].map(|job| team_size(&mut world, job)), [3, 3]);
    world.control(first, Action::Pause);
    world.pass(2);
    assert_eq!([first, second].map(|job| team_size(&mut world, job)), [0, 6]);
}

#[test]
fn more_analyses_than_workers_take_turns() {
    let mut world = farm(1);
    let jobs = ["", "e2", "d1"].map(|moves| world.submit(analysis(moves, 9), false));
    let mut steps = [0; 3];
    for _ in 0..300 {
        world.step();
        (0..3).for_each(|at| steps[at] += team_size(&mut world, jobs[at]));
    }
    assert!(steps.iter().all(|steps| (70..130).contains(steps)), "{steps:?}");
}

#[test]
fn a_team_takes_none_of_the_room_that_other_jobs_need() {
    let mut world = farm(1);
    world.submit(analysis("", 9), false);
    world.pass(2);
    let count = world.submit(question("4x4", 2, 3), false);
    world.pass(1);
    assert!(world.coordinator.scheduler().leases.of_job(count).count() > 0);
    world.hire("honest", Conduct::Honest, STEP / 100);
    assert_eq!(total(&world.finish(count, 60)), Some(exact(&question("4x4", 2, 3))));
}

#[test]
fn workers_that_die_while_their_team_gets_on_do_not_fail_the_job() {
    let mut world = farm(2);
    let job = world.submit(analysis("", 9), false);
    for death in 0..8 {
        world.pass(5);
        tell(&mut world, "w0", job, position(death << 60));
        world.workers[2].kill(world.coordinator.now);
    }
    world.pass(5);
    assert_eq!((world.job(job).state(), team_size(&mut world, job)), (JobState::Running, 2));
}

#[test]
fn a_rack_that_dies_at_once_does_not_fail_the_job() {
    let mut world = farm(8);
    let job = world.submit(analysis("", 9), false);
    world.pass(2);
    let now = world.coordinator.now;
    world.workers[2..].iter_mut().for_each(|worker| worker.kill(now));
    world.pass(5);
    assert_eq!((world.job(job).state(), team_size(&mut world, job)), (JobState::Running, 8));
}

#[test]
fn a_quarantine_voids_what_a_workers_notes_may_be_in_and_gives_the_time_back() {
    let mut world = farm(2);
    let job = world.submit(AnalyzeQuestion { time_ms: 3_600_000, ..analysis("", 0) }, false);
    world.pass(2);
    tell(&mut world, "w0", job, position(1 << 60));
    world.pass(2);
    // The same position from the other worker takes the place of this.
    tell(&mut world, "w1", job, position(2 << 60));
    tell(&mut world, "w0", job, position(2 << 60));
    world.pass(2);
    assert_eq!(stored_positions(&mut world), 2);
    world.workers[1].conduct = Conduct::Honest;
    while world.job(job).so_far.is_none() {
        world.step();
    }
    world.workers[1].conduct = Conduct::Hoards;
    world.pass(60);
    assert!(world.job(job).spent_ms > 60_000);

    world.workers[2].conduct = Conduct::Lies { by: 1, one_in: 1 };
    world.submit(analysis("e2", 3), false);
    world.pass(3);
    assert!(world.is_quarantined("w1"));
    assert!(stored_positions(&mut world) == 1 && world.job(job).spent_ms < 5000);
}

#[test]
fn only_a_teams_own_workers_are_heard_and_never_by_themselves() {
    let mut world = farm(2);
    let job = world.submit(analysis("", 9), false);
    world.pass(2);
    assert!(tell(&mut world, "w0", job, position(7)).is_empty());
    assert_eq!(tell(&mut world, "w1", job, Vec::new()), position(7));
    world.coordinator.scheduler().set_blocked("w0", true).unwrap();
    tell(&mut world, "w0", job, position(8 << 50));
    assert!(tell(&mut world, "w1", job, Vec::new()).is_empty());
    world.pass(2);
    world.coordinator.crash();
    assert_eq!(stored_positions(&mut world), 1);
}

#[test]
fn an_invented_score_costs_its_worker_all_that_it_told_and_all_that_rests_on_that() {
    let mut world = farm(2);
    let job = world.submit(analysis("e2 e8 c3h", 3), false);
    for (number, name) in (1..).zip(["w0", "w1", "w0"]) {
        world.pass(2);
        tell(&mut world, name, job, position(number << 60));
    }
    world.workers[1].conduct = Conduct::Honest;
    let before = world.finish(job, 60);
    assert_eq!(stored_positions(&mut world), 3);

    // It has answered none of that job's units, but its notes may be in every one.
    world.workers[1].conduct = Conduct::Hoards;
    world.workers[2].conduct = Conduct::Lies { by: 1, one_in: 1 };
    world.submit(analysis("e2", 3), false);
    world.pass(2);
    assert!(world.is_quarantined("w1") && !world.is_quarantined("w0"));
    assert_eq!((world.job(job).state(), stored_positions(&mut world)), (JobState::Running, 1));
    world.workers[1].conduct = Conduct::Honest;
    let after = world.finish(job, 60);
    assert!(after.outcome == before.outcome && after.tally.unwrap().units_reused == 0);
}
