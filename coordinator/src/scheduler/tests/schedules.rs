//! Seeded schedules that mix every fault. `QFARM_SCHEDULES=from..to` runs other seeds.

use qfarm_proto::pb::{Action, JobState};

use super::worker::Conduct;
use super::world::{STEP, World, exact, question, total};
use crate::kinds;

/// How often the rarer things happened, to show that the schedules reach them.
#[derive(Debug, Default)]
struct Seen {
    crashes: u32,
    quarantines: u32,
    corrected_totals: u32,
    poisoned_jobs: u32,
}

fn hire_a_crew(world: &mut World, random: &mut fastrand::Rng) {
    for number in 0..random.u32(1..4) {
        // Now and then two share a name.
        let name = format!("honest-{}", if random.u8(..4) == 0 { 0 } else { number });
        world.hire(&name, Conduct::Honest, STEP * random.u32(1..30) / 10);
    }
    let one_in = random.u128(1..6);
    for (name, conduct) in [
        ("liar-1", Conduct::Lies { by: 1, one_in }),
        ("liar-2", Conduct::Lies { by: 2, one_in: 1 }),
        ("staller", Conduct::Stalls),
        ("hoarder", Conduct::Hoards),
        ("garbler", Conduct::Garbles),
    ] {
        if random.u8(..4) == 0 {
            world.hire(name, conduct, STEP / 2);
        }
    }
}

fn strike(world: &mut World, jobs: &[u64], random: &mut fastrand::Rng) {
    let (now, job) = (world.coordinator.now, jobs[random.usize(..jobs.len())]);
    let (victim, spell) = (random.usize(1..world.workers.len()), STEP * random.u32(1..60));
    let worker = &mut world.workers[victim];
    match random.u32(..100) {
        0..3 => worker.kill(now),
        3..5 => worker.terminate(&mut world.coordinator),
        5..7 => worker.frozen_until = now + spell,
        7..9 => worker.cut_off_until = now + spell,
        9 => world.coordinator.crash(),
        10 => world.coordinator.damage_a_record(),
        11 => drop(world.control(job, Action::Pause)),
        12 => drop(world.control(job, Action::Cancel)),
        13..19 => drop(world.control(job, Action::Resume)),
        19 => drop(world.coordinator.scheduler().set_blocked(&worker.name, true)),
        20..24 => drop(world.coordinator.scheduler().set_blocked(&worker.name, false)),
        _ => {}
    }
}

fn run_schedule(seed: u64, seen: &mut Seen) {
    let mut random = fastrand::Rng::with_seed(!seed);
    let mut world = World::new(seed, *random.choice(&[0.0, 0.01, 0.3]).unwrap());
    hire_a_crew(&mut world, &mut random);
    let has_liar =
        world.workers.iter().any(|worker| matches!(worker.conduct, Conduct::Lies { .. }));

    // The last two share every unit.
    let twin = qfarm_proto::Perft { unit_size: Some(2), ..question("2x5", 2, 4) };
    let mirrored = qfarm_proto::Perft { root: twin.root.mirrored(), ..twin };
    let questions = [question("3x3", 2, 3), twin, mirrored];
    let jobs = questions.map(|question| world.submit(question, random.bool()));
    let poisoned = (random.u8(..5) == 0).then(|| {
        let question = question("2x4", 1, 3);
        let unit = kinds::plan(&question.into(), false, usize::MAX, &Default::default())
            .unwrap()
            .unit(random.u32(..5));
        world.workers.iter_mut().for_each(|worker| worker.poison = Some(unit.clone()));
        world.submit(question, false)
    });

    world.coordinator.mishaps = (random.u32(..100), random.u32(..6));
    for _ in 0..random.u32(20..150) {
        strike(&mut world, &jobs, &mut random);
        world.step();
        for (id, question) in jobs.into_iter().zip(&questions) {
            let found = total(&world.job(id));
            assert!(has_liar || found.is_none_or(|found| found == exact(question)));
        }
    }

    // The storm is over, but the bad workers stay.
    world.coordinator.mishaps = (0, 0);
    for name in ["honest-0", "honest-1", "honest-2"] {
        assert!(!world.is_quarantined(name));
        let _ = world.coordinator.scheduler().set_blocked(name, false);
    }
    world.pass(7);
    if let Some(id) = poisoned {
        let failure = world.finish(id, 300).failure.unwrap();
        assert!(failure.reason.contains("was tried 5 times"), "{failure:?}");
        seen.poisoned_jobs += 1;
    }
    for (id, question) in jobs.into_iter().zip(&questions) {
        world.control(id, Action::Resume);
        let mut job = world.finish(id, 300);
        if has_liar {
            seen.corrected_totals += u32::from(total(&job) != Some(exact(question)));
            job = verify_until_independent(&mut world, id);
        }
        assert_eq!((job.state(), total(&job)), (JobState::Done, Some(exact(question))), "{job:?}");
    }
    assert!(
        ["honest-0", "honest-1", "honest-2", "garbler"].iter().all(|it| !world.is_quarantined(it))
    );
    seen.quarantines += u32::from(world.is_quarantined("liar-1"));
    world.coordinator.crash();
    seen.crashes += world.coordinator.crashes - 1;
}

/// A liar that was the only one at hand may have checked itself, and the job says so.
fn verify_until_independent(world: &mut World, id: u64) -> qfarm_proto::pb::Job {
    world.hire("honest-9", Conduct::Honest, STEP / 4);
    world.pass(1);
    world.control(id, Action::Verify);
    world.finish(id, 300)
}

#[test]
fn every_even_schedule_ends_in_the_exact_totals() {
    run_half(0);
}

#[test]
fn every_odd_schedule_ends_in_the_exact_totals() {
    run_half(1);
}

fn run_half(parity: u64) {
    let range = std::env::var("QFARM_SCHEDULES").unwrap_or("0..1000".into());
    let (from, to) = range.split_once("..").unwrap();
    let mut seen = Seen::default();
    for seed in (from.parse::<u64>().unwrap()..to.parse().unwrap()).filter(|it| it % 2 == parity) {
        let run = std::panic::AssertUnwindSafe(|| run_schedule(seed, &mut seen));
        assert!(std::panic::catch_unwind(run).is_ok(), "the schedule of seed {seed} failed");
    }
    let Seen { crashes, quarantines, corrected_totals, poisoned_jobs } = seen;
    assert!(
        [crashes, quarantines, corrected_totals, poisoned_jobs].iter().all(|&n| n > 5),
        "{seen:?}"
    );
}
