//! A dispute reaches every job that holds the disputed answer, and no other.

use std::collections::BTreeSet;

use qfarm_kinds::counting::{Perft, suite_of};
use qfarm_kinds::drill::falsify;
use qfarm_kinds::{PAGES, of_job, of_unit, page_of};
use qfarm_proto::pb::{
    Action, AnalyzeQuestion, FrontierQuestion, Game, JobState, Method, Question, SelfPlayQuestion,
};
use qfarm_rules::Position;

use super::reference::{SAMPLES, is_right, true_answer, undisturbed};
use super::worker::Conduct;
use super::world::{STEP, World, question, solve};
use crate::scheduler::JobId;

fn farm(conduct: Conduct) -> World {
    let mut world = World::new(1, 0.0);
    world.workers[0].conduct = conduct.clone();
    for name in ["a", "b"] {
        world.hire(name, conduct.clone(), STEP / 10);
    }
    world
}

fn finished(world: &mut World, question: impl Into<Question>) -> JobId {
    let id = world.submit(question, false);
    assert_eq!(world.finish(id, 300).state(), JobState::Done);
    id
}

fn states(world: &mut World, jobs: &[JobId]) -> Vec<JobState> {
    jobs.iter().map(|&id| world.finish(id, 300).state()).collect()
}

#[test]
fn two_ways_that_differ_dispute_every_holder_of_the_unit_in_every_kind() {
    let mut kinds_with_shared_units = BTreeSet::new();
    for checked in 0..SAMPLES.len() {
        let kind = page_of(&SAMPLES[checked].question).unwrap();
        // A book keeps no unit that it has learnt from.
        if kind == "book" {
            continue;
        }
        let samples: Vec<_> =
            SAMPLES.iter().filter(|other| page_of(&other.question) == Some(kind)).collect();
        let mut world = farm(Conduct::Honest);
        let jobs: Vec<JobId> =
            samples.iter().map(|sample| finished(&mut world, sample.question.clone())).collect();
        let id = world.submit(SAMPLES[checked].question.clone(), false);
        let units = &undisturbed(&world.job(id)).units;
        // A training's first units write blobs, and its last are games.
        let unit = units[if kind == "training" { units.len() - 1 } else { 0 }].clone();
        if !of_unit(&unit).is_repeatable() || falsify(&unit, &true_answer(&unit), 1).is_none() {
            continue;
        }
        for worker in &mut world.workers {
            worker.conduct = Conduct::ErrsInTheSecondWayOf(Box::new(unit.clone()));
        }
        assert!(world.control(id, Action::Verify));
        assert_eq!(world.finish(id, 300).state(), JobState::Disputed);

        for (&other, sample) in jobs.iter().zip(samples) {
            let job = world.finish(other, 300);
            if undisturbed(&job).units.contains(&unit) {
                assert_eq!((job.state(), &job.outcome), (JobState::Disputed, &None), "{job:?}");
                let explanation = of_job(&job).explain_dispute(&job);
                let is_count = ["perft", "suite"].contains(&of_job(&job).command());
                assert_eq!(explanation.contains("counting"), is_count, "{explanation}");
                kinds_with_shared_units.extend((other != id).then_some(kind));
            } else {
                assert!(is_right(sample, &job), "{job:?}");
            }
        }
        assert!(!world.is_quarantined("a") && !world.is_quarantined("b"));
    }
    // Nobody votes on the units of a solve.
    let kinds =
        PAGES.iter().map(|&(kind, _)| kind).filter(|kind| !["solving", "book"].contains(kind));
    assert_eq!(kinds_with_shared_units, kinds.collect());
}

#[test]
fn disputed_games_are_not_served() {
    let mut world = farm(Conduct::Honest);
    let self_play = |games| SelfPlayQuestion {
        games,
        nodes: 5001,
        seed: 1,
        version: "routes-1".into(),
        ..Default::default()
    };
    let shorter = finished(&mut world, self_play(2));
    assert_eq!(world.coordinator.scheduler().list_answers(shorter, 0).unwrap().len(), 2);
    let unit = undisturbed(&world.job(shorter)).units[1].clone();
    for worker in &mut world.workers {
        worker.conduct = Conduct::ErrsInTheSecondWayOf(Box::new(unit.clone()));
    }
    let longer = world.submit(self_play(4), true);
    assert_eq!(states(&mut world, &[longer, shorter]), [JobState::Disputed; 2]);
    assert!(world.coordinator.scheduler().list_answers(shorter, 0).is_err());
    // Asking again changes nothing.
    assert_eq!(world.submit(self_play(2), false), shorter);
    assert_eq!(world.finish(shorter, 300).state(), JobState::Disputed);
}

#[test]
fn two_methods_that_differ_dispute_every_job_with_that_count() {
    let mut world = farm(Conduct::MissesJumpsBy(Method::Sets));
    let by_tree = Perft { method: Method::Tree, ..question("4x5", 0, 7) };
    let by_sets = Perft { method: Method::Sets, ..by_tree };
    let innocent = Perft { depth: 2, ..by_sets };
    let earlier = [by_sets.into(), suite_of([innocent, by_sets]), innocent.into()]
        .map(|question| finished(&mut world, question));

    let checked = world.submit(by_tree, true);
    assert_eq!(world.finish(checked, 300).state(), JobState::Disputed);
    assert_eq!(
        states(&mut world, &earlier),
        [JobState::Disputed, JobState::Disputed, JobState::Done]
    );

    world.coordinator.crash();
    let later = world.submit(suite_of([by_sets]), false);
    assert_eq!(world.finish(later, 300).state(), JobState::Disputed);
}

#[test]
fn a_contradicted_winner_disputes_the_solves_frontiers_and_analyses_that_rest_on_it() {
    let mut world = farm(Conduct::SwapsWinsAndLosses);
    let frontier = |walls: &[u32]| FrontierQuestion {
        boards: vec!["4x3".into()],
        walls: walls.into(),
        ..FrontierQuestion::default()
    };
    let fen = Position::start("4x3".parse().unwrap(), 3).unwrap().fen();
    let game = Some(Game { board: "4x3".into(), fen, moves: String::new() });
    let analysis = AnalyzeQuestion { game, depth: 2, ..AnalyzeQuestion::default() };
    let earlier = [solve("4x3", 3, Method::Retrograde), frontier(&[2, 3]).into(), analysis.into()]
        .map(|question| finished(&mut world, question));
    let innocent = finished(&mut world, frontier(&[1, 2]));

    let checked = world.submit(solve("4x3", 3, Method::Proof), true);
    assert_eq!(world.finish(checked, 300).state(), JobState::Disputed);
    assert_eq!(states(&mut world, &earlier), [JobState::Disputed; 3]);
    assert_eq!(world.job(innocent).state(), JobState::Done);

    world.coordinator.crash();
    for id in earlier {
        assert!(world.control(id, Action::Resume));
        assert_eq!(world.finish(id, 300).state(), JobState::Disputed);
    }
    let later = world.submit(frontier(&[3]), false);
    assert_eq!(world.finish(later, 300).state(), JobState::Disputed);
}
