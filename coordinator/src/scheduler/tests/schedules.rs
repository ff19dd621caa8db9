//! Seeded schedules that mix every fault, over the jobs of every kind's drill.
//! `QFARM_SCHEDULES=from..to` runs other seeds.

use std::collections::BTreeMap;

use qfarm_kinds::drill::{Sample, falsify};
use qfarm_kinds::{Checking, PAGES, of_job, of_question, page_of};
use qfarm_proto::pb::{Action, Job, JobState};

use super::reference::{SAMPLES, is_right, true_answer, undisturbed};
use super::worker::Conduct;
use super::world::{STEP, World};

/// So many neighbouring samples run side by side. They often share units.
const JOBS: usize = 3;

/// How often the rarer things happened to one kind, to show that the schedules reach them.
#[derive(Debug, Default)]
struct Seen {
    crashes: u32,
    quarantines: u32,
    corrected_outcomes: u32,
    poisoned_jobs: u32,
    /// Workers vote on some of its units.
    has_votes: bool,
    /// Some of its jobs can be verified once they have ended.
    is_verifiable: bool,
}

fn hire_a_crew(world: &mut World, random: &mut fastrand::Rng) {
    for number in 0..random.u32(1..4) {
        // Now and then two share a name.
        let name = format!("honest-{}", if random.u8(..4) == 0 { 0 } else { number });
        world.hire(&name, Conduct::Honest, STEP * random.u32(1..30) / 10);
    }
    let one_in = random.u64(1..6);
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
    let now = world.coordinator.now;
    let job = jobs[random.usize(..jobs.len())];
    let victim = random.usize(1..world.workers.len());
    let spell = STEP * random.u32(1..60);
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
        24 => world.coordinator.lose_a_blob(),
        _ => {}
    }
}

fn run_schedule(seed: u64, samples: [&Sample; JOBS], seen: &mut Seen) {
    let mut random = fastrand::Rng::with_seed(!seed);
    let mut world = World::new(seed, *random.choice(&[0.0, 0.01, 0.3]).unwrap());
    hire_a_crew(&mut world, &mut random);
    let has_liar =
        world.workers.iter().any(|worker| matches!(worker.conduct, Conduct::Lies { .. }));

    let jobs = samples.map(|sample| {
        let checking = of_question(Some(&sample.question)).terms().checking;
        let verify = random.u8(..3) == 0 && !matches!(checking, Checking::Impossible(_));
        world.submit(sample.question.clone(), verify)
    });
    let first_unit = undisturbed(&world.job(jobs[0])).units[0].clone();
    seen.has_votes |= falsify(&first_unit, &true_answer(&first_unit), 1).is_some();
    seen.is_verifiable |=
        of_question(Some(&samples[0].question)).terms().checking == Checking::OfUnits;
    let poison = (random.u8(..5) == 0).then_some(first_unit);
    for worker in &mut world.workers {
        worker.poison = poison.clone();
    }

    world.coordinator.mishaps = (random.u32(..100), random.u32(..6));
    for _ in 0..random.u32(20..150) {
        strike(&mut world, &jobs, &mut random);
        world.step();
        for (id, sample) in jobs.into_iter().zip(samples) {
            let job = world.job(id);
            assert!(has_liar || job.outcome.is_none() || is_right(sample, &job), "{job:?}");
        }
    }

    // The storm is over, but the bad workers stay.
    world.coordinator.mishaps = (0, 0);
    for name in ["honest-0", "honest-1", "honest-2"] {
        assert!(!world.is_quarantined(name));
        let _ = world.coordinator.scheduler().set_blocked(name, false);
    }
    world.pass(7);
    if poison.is_some() {
        world.control(jobs[0], Action::Resume);
        let failure = world.finish(jobs[0], 300).failure.unwrap();
        assert!(failure.reason.contains("was tried 5 times"), "{failure:?}");
        seen.poisoned_jobs += 1;
    }
    // The jobs that do not need the poisoned unit go on, and the others do once it is harmless.
    let is_poisoned = |world: &mut World, id| {
        let job = world.job(id);
        poison.as_ref().is_some_and(|unit| job.verify || undisturbed(&job).units.contains(unit))
    };
    let mut order: Vec<_> = jobs.into_iter().zip(samples).collect();
    order.sort_by_cached_key(|&(id, _)| is_poisoned(&mut world, id));
    for (id, sample) in order {
        if is_poisoned(&mut world, id) && world.workers[0].poison.is_some() {
            world.workers.iter_mut().for_each(|worker| worker.poison = None);
            world.pass(7);
        }
        world.control(id, Action::Resume);
        let mut job = world.finish(id, 300);
        if has_liar && of_job(&job).terms().checking == Checking::OfUnits {
            let is_of_kind = page_of(&sample.question) == page_of(&samples[0].question);
            seen.corrected_outcomes += u32::from(is_of_kind && !is_right(sample, &job));
            job = verify_until_independent(&mut world, id);
        }
        assert!(job.state() == JobState::Done && is_right(sample, &job), "{job:?}");
    }
    for name in ["honest-0", "honest-1", "honest-2", "garbler"] {
        assert!(!world.is_quarantined(name));
    }
    seen.quarantines += u32::from(world.is_quarantined("liar-1"));
    assert_eq!(world.problems(), [""; 0]);
    world.coordinator.crash();
    seen.crashes += world.coordinator.crashes - 1;
}

/// A liar that was the only one at hand may have checked itself, and the job says so.
fn verify_until_independent(world: &mut World, id: u64) -> Job {
    world.hire("honest-9", Conduct::Honest, STEP / 4);
    world.pass(1);
    world.control(id, Action::Verify);
    world.finish(id, 300)
}

#[test]
fn every_schedule_ends_in_the_right_outcomes() {
    let range = std::env::var("QFARM_SCHEDULES").unwrap_or("0..750".into());
    let (from, to) = range.split_once("..").unwrap();
    let mut by_kind: BTreeMap<_, _> =
        PAGES.iter().map(|&(kind, _)| (kind, Seen::default())).collect();
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let first = seed as usize;
        let samples = std::array::from_fn(|at| &SAMPLES[(first + at) % SAMPLES.len()]);
        let seen = by_kind.get_mut(page_of(&samples[0].question).unwrap()).unwrap();
        let run = std::panic::AssertUnwindSafe(|| run_schedule(seed, samples, seen));
        assert!(std::panic::catch_unwind(run).is_ok(), "the schedule of seed {seed} failed");
    }
    for (kind, seen) in by_kind {
        let has_met_liars =
            seen.quarantines > 0 && (seen.corrected_outcomes > 0 || !seen.is_verifiable);
        assert!(seen.crashes > 5 && seen.poisoned_jobs > 2, "{kind}: {seen:?}");
        assert!(has_met_liars || !seen.has_votes, "{kind}: {seen:?}");
    }
}
