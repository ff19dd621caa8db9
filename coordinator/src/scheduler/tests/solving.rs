//! Units that need a whole worker, and units that become needless.

use std::time::Duration;

use qfarm_kinds::solving::solutions_of;
use qfarm_proto::pb::{Activity, JobState, Method};

use super::worker::Conduct;
use super::world::{STEP, World, exact, question, solve, total};

fn hire(world: &mut World, name: &str, memory: u64, pace: Duration) {
    world.hire(name, Conduct::Honest, pace);
    world.workers.last_mut().unwrap().memory = memory;
}

#[test]
fn a_long_solve_goes_to_one_worker_that_is_large_enough_and_holds_up_no_other_job() {
    let mut world = World::new(1, 0.0);
    hire(&mut world, "small", 1 << 20, STEP);
    let id = world.submit(solve("4x7", 3, Method::Retrograde), false);
    world.pass(5);
    let job = world.job(id);
    assert_eq!(
        (job.activity(), job.long_units[0].worker.as_str()),
        (Activity::WaitingForWorkers, "")
    );

    for name in ["large-1", "large-2"] {
        hire(&mut world, name, job.long_units[0].memory, Duration::from_secs(60));
    }
    world.pass(40);
    let holders = world.job(id).long_units;
    assert!(holders.len() == 1 && holders[0].worker.starts_with("large"), "{holders:?}");
    world.workers.retain(|worker| worker.name == holders[0].worker);
    let count = question("2x3", 0, 2);
    let other = world.submit(count, false);
    assert_eq!(total(&world.finish(other, 15)), Some(exact(&count)));
    assert_eq!(total(&world.finish(id, 30)).unwrap(), "Player2");
}

#[test]
fn a_proof_is_shared_out_and_needless_units_are_taken_back_through_every_fault() {
    let (mut revoked, mut crashes) = (0, 0);
    for seed in 0..25 {
        let (mut world, mut random) = (World::new(seed, 0.3), fastrand::Rng::with_seed(seed));
        for name in ["a", "b", "c"] {
            hire(&mut world, name, 0, STEP * random.u32(1..4));
        }
        let id = world.submit(solve("4x3", 3, Method::Proof), seed % 2 == 0);
        world.coordinator.mishaps = (30, 2);
        for _ in 0..100 {
            world.step();
            if random.u8(..50) == 0 {
                world.workers[random.usize(1..4)].kill(world.coordinator.now);
            }
        }
        world.coordinator.mishaps = (0, 0);
        let job = world.finish(id, 300);
        assert_eq!(job.state(), JobState::Done, "seed {seed}: {job:?}");
        let solution = &solutions_of(&job).unwrap().solutions[0];
        assert_eq!((solution.depth, solution.r#move.as_str()), (13, "b1h"), "seed {seed}");
        assert!(job.tally.unwrap().contributions.len() > 1);
        revoked += world.workers.iter().map(|worker| worker.revoked).sum::<usize>();
        crashes += world.coordinator.crashes;
    }
    assert!(revoked > 10 && crashes > 10, "{revoked}, {crashes}");
}
