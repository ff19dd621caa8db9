//! Solves in shards: what becomes of their blobs, and of the tables that they keep.

use qfarm_blobs::{BlobError, Blobs, Draft, Want};
use qfarm_engine::solve::{Retrograde, Value};
use qfarm_engine::{Control, InstructionSet};
use qfarm_kinds::solving::solutions_of;
use qfarm_proto::Sum;
use qfarm_proto::pb::{
    Action, AnalyzeOutcome, AnalyzeQuestion, Answer, Game, Job, JobState, Method, ShardUnit,
    SolveQuestion, Unit, Winner, Written,
};
use qfarm_rules::Position;

use super::worker::Conduct;
use super::world::{STEP, World};
use crate::scheduler::JobId;
use crate::stock::blob_of;

/// `truth`, with a blob in which each layout has a result, and that is all zeros.
pub(super) fn spoilt(unit: &Unit, truth: Answer, blobs: &Blobs) -> Answer {
    let (Some(shard), Some(name)) = (unit.arm::<ShardUnit>(), blob_of(&truth)) else {
        return truth;
    };
    let present = shard.block_ranks.div_ceil(64) as usize * 8;
    let mut draft = Draft::new(name.to_string().as_bytes());
    let wants = [Want { name, pieces: (1..name.pieces()).collect() }];
    let mut spoil = |_, _, block: &[u8]| {
        let mut block = block.to_vec();
        block.iter_mut().skip(present).for_each(|byte| *byte = 0);
        draft.push(&block);
        Ok::<(), BlobError>(())
    };
    blobs.read(&wants, &|| true, &mut spoil).unwrap();
    let blob = draft.finish();
    let written = Written {
        blob: blob.name().to_bytes(),
        bytes: blob.size(),
        ..truth.arm::<Written>().unwrap().clone()
    };
    blobs.write(blob, &|| true).unwrap();
    written.into()
}

fn start() -> Position {
    Position::start("4x3".parse().unwrap(), 3).unwrap()
}

fn question(position: Position) -> SolveQuestion {
    SolveQuestion {
        board: position.board().to_string(),
        fen: position.fen(),
        method: Method::Retrograde.into(),
        all_moves: true,
        ..SolveQuestion::default()
    }
}

fn in_shards(keep: bool) -> SolveQuestion {
    SolveQuestion { shard_bytes: 1 << 10, keep, ..question(start()) }
}

fn farm(seed: u64, spot_checks: f64) -> World {
    let mut world = World::new(seed, spot_checks);
    world.hire("a", Conduct::Honest, STEP);
    world.hire("b", Conduct::Honest, STEP);
    world
}

/// Against the solve in one memory.
fn assert_right(job: &Job, position: Position) {
    assert_eq!(job.state(), JobState::Done, "{job:?}");
    let solution =
        Retrograde::new(InstructionSet::best()).solve(&position, &Control::new(), |_| {}).unwrap();
    let [mover, other] =
        [position.turn(), position.turn().opponent()].map(qfarm_kinds::solving::winner_of);
    let winner = |value| match value {
        Value::Win => mover,
        Value::Draw => Winner::Draw,
        Value::Loss => other,
    };
    let expected = solution.moves.iter().map(|&(mv, value)| (mv.to_string(), winner(value)));
    let found = solutions_of(job).unwrap().solutions[0].moves.iter();
    assert_eq!(
        Vec::from_iter(found.map(|mv| (mv.r#move.clone(), mv.winner()))),
        Vec::from_iter(expected)
    );
}

fn blob_count(world: &mut World) -> usize {
    world.step();
    world.coordinator.blobs.list().unwrap().len()
}

fn computed(world: &World) -> usize {
    world.workers.iter().map(|worker| worker.computed.len()).sum()
}

fn run_to_layer(world: &mut World, id: JobId, layer: u32) {
    let layer_of = |job: &Job| Some(solutions_of(job)?.solutions[0].attempts[0].shards?.layer);
    while layer_of(&world.job(id)) != Some(layer) {
        assert!(!world.job(id).state().has_ended());
        world.step();
    }
}

#[test]
fn each_unit_is_computed_once_and_no_blob_outlives_its_use() {
    let mut world = farm(1, 0.0);
    let id = world.submit(in_shards(false), false);
    for layer in [5, 2] {
        run_to_layer(&mut world, id, layer);
        (0..3).for_each(|_| world.step());
        world.coordinator.crash();
    }
    let job = world.finish(id, 100);
    assert_right(&job, start());
    let units = job.tally.unwrap().units as usize;
    assert!(units > 20 && computed(&world) <= units + 2, "{} for {units}", computed(&world));
    assert_eq!(blob_count(&mut world), 0);
}

#[test]
fn a_lost_blob_is_made_again_though_its_children_are_gone() {
    for seed in 0..20 {
        let mut world = farm(seed, 0.0);
        let id = world.submit(in_shards(false), false);
        run_to_layer(&mut world, id, 1 + seed as u32 % 3);
        world.step();
        world.coordinator.lose_a_blob();
        let job = world.finish(id, 100);
        assert_right(&job, start());
        assert!(computed(&world) <= 2 * job.tally.unwrap().units as usize + 4);
        assert!(!world.is_quarantined("a") && !world.is_quarantined("b"));
    }
}

#[test]
fn a_spot_check_finds_a_worker_that_spoils_shards() {
    for seed in 0..10 {
        let mut world = farm(seed, 0.01);
        world.hire("liar", Conduct::SpoilsShards, STEP / 2);
        world.pass(1);
        let id = world.submit(in_shards(false), false);
        assert_right(&world.finish(id, 200), start());
        assert!(world.is_quarantined("liar"));
    }
}

#[test]
fn verifying_a_finished_solve_redoes_the_tables_of_a_liar_and_all_that_read_them() {
    let mut world = World::new(3, 0.0);
    world.hire("liar", Conduct::SpoilsShards, STEP / 8);
    let kept = world.submit(in_shards(true), false);
    world.finish(kept, 100);
    let position = start().after("b2".parse().unwrap());
    let reader = world.submit(question(position), false);
    let wrong = world.finish(reader, 100).outcome;

    world.hire("a", Conduct::Honest, STEP / 4);
    world.hire("b", Conduct::Honest, STEP / 4);
    world.pass(1);
    world.control(kept, Action::Verify);
    assert_right(&world.finish(kept, 300), start());
    assert!(world.is_quarantined("liar"));
    let right = world.finish(reader, 100);
    assert_right(&right, position);
    assert!(wrong.is_some() && wrong != right.outcome);
}

#[test]
fn tables_that_have_lost_their_blobs_are_made_again_and_mislead_nobody() {
    let mut world = farm(4, 0.0);
    let kept = world.submit(in_shards(true), false);
    world.finish(kept, 100);
    let blobs = blob_count(&mut world);
    let before = computed(&world);
    world.submit(in_shards(true), false);
    world.finish(kept, 100);
    assert_eq!((computed(&world), blob_count(&mut world)), (before, blobs));

    (0..blobs).for_each(|_| world.coordinator.lose_a_blob());
    let position = start().after("b2".parse().unwrap());
    let reader = world.submit(question(position), false);
    assert!(world.job(reader).question.unwrap().arm::<SolveQuestion>().unwrap().from_tables);
    assert_right(&world.finish(reader, 100), position);
    assert_right(&world.finish(kept, 100), start());
    assert_eq!(blob_count(&mut world), blobs);
}

#[test]
fn an_analysis_that_starts_from_a_liar_s_shards_is_redone_and_then_asks_for_the_true_values() {
    let mut world = World::new(5, 0.0);
    world.hire("liar", Conduct::SpoilsShards, STEP / 8);
    let solve = world.submit(in_shards(false), false);
    world.finish(solve, 100);
    world.coordinator.scheduler().set_blocked("liar", true).unwrap();
    world.hire("a", Conduct::Honest, STEP / 4);
    world.hire("b", Conduct::Honest, STEP / 4);
    world.pass(1);
    let game = Some(Game { board: "4x3".into(), fen: start().fen(), ..Game::default() });
    let question = AnalyzeQuestion { game, depth: 1, ..AnalyzeQuestion::default() };
    let score =
        |job: &Job| job.outcome.as_ref().unwrap().arm::<AnalyzeOutcome>().unwrap().lines[0].score;
    let analysis = world.submit(question.clone(), false);
    let misled = world.finish(analysis, 100);
    assert!(misled.rests_on == [solve] && score(&misled) < -10_000, "{misled:?}");

    world.control(solve, Action::Verify);
    assert_right(&world.finish(solve, 300), start());
    assert!(score(&world.finish(analysis, 100)).abs() < 10_000);
    let again = world.submit(question, false);
    assert!(score(&world.finish(again, 100)) > 10_000);
}

#[test]
fn shards_wait_for_a_worker_that_has_room_for_them() {
    let mut world = farm(6, 0.0);
    let large = Position::start("6x5".parse().unwrap(), 8).unwrap();
    let id = world.submit(SolveQuestion { shard_bytes: 96 << 20, ..question(large) }, false);
    world.pass(3);
    assert!(world.job(id).long_units[0].memory > 16 << 20 && computed(&world) == 0);
}
