//! A solve in shards, with its blocks in memory.

use qfarm_engine::solve::shards::{BadBlock, Layers, Probe, Reader, Shard, covering_view};
use qfarm_engine::solve::{Solution, SolveError};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{ByPlayer, Player, Position};
use rayon::prelude::*;

use super::{Truth, retrograde, start, with_draws};

const BLOCK_RANKS: u64 = 3;
const SHARD_RANKS: u64 = 4 * BLOCK_RANKS;

struct Pass {
    layers: Layers,
    /// By layer.
    blocks: Vec<Vec<Vec<u8>>>,
}

fn feed(reader: &mut dyn Reader, blocks: &[Vec<u8>]) {
    for block in reader.blocks().into_iter().rev() {
        reader.take(block, &blocks[block as usize]).unwrap();
    }
}

impl Pass {
    fn solve(root: &Position, instructions: InstructionSet) -> Pass {
        let layers = Layers::new(root);
        let mut blocks = vec![Vec::new(); layers.stored().end + 1];
        for layer in layers.stored().rev() {
            let count = layers.ranks(layer);
            for first in (0..count).step_by(SHARD_RANKS as usize) {
                let ranks = first..count.min(first + SHARD_RANKS);
                let mut shard =
                    Shard::new(&layers, layer, ranks.clone(), BLOCK_RANKS, instructions).unwrap();
                feed(&mut shard, &blocks[layer + 1]);
                let mut written = Vec::new();
                shard
                    .solve(BLOCK_RANKS, &Control::new(), &mut |block| written.push(block.to_vec()))
                    .unwrap();
                assert_eq!(written.len() as u64, (ranks.end - first).div_ceil(BLOCK_RANKS));
                assert!(layers.may_have_results(layer, ranks) || written.concat().is_empty());
                blocks[layer].extend(written);
            }
        }
        Pass { layers, blocks }
    }
}

fn probe(passes: &[Pass], position: &Position, layer: usize) -> Solution {
    let probe = |player: Player| {
        let pass = &passes[player as usize % passes.len()];
        let mut probe = Probe::new(&pass.layers, position, player, BLOCK_RANKS).unwrap();
        feed(&mut probe, &pass.blocks[layer + 1]);
        probe
    };
    Probe::solution(ByPlayer::new(probe(Player::One), probe(Player::Two))).unwrap()
}

/// Among the roots are boards that fill up before the hands are empty, draws, and unequal hands.
#[test]
fn stored_layers_value_every_move_as_the_plain_solver_does() {
    let uneven = Position::from_fen("4x3".parse().unwrap(), " /  / c1 c3 / 1 2 / 1").unwrap();
    let roots = [start("2x3", 2), start("3x3", 3), start("2x5", 2), uneven, with_draws("1 3")];
    for root in roots {
        let truth = Truth::of(&[root]);
        let passes = Vec::from_iter(
            Layers::roots(&root).iter().map(|root| Pass::solve(root, InstructionSet::best())),
        );
        let layer_of = |position: &Position| position.walls().len() - root.walls().len();
        let mut positions = truth.positions();
        assert!(positions.iter().all(|position| covering_view(&root, position) == Some(*position)));
        positions.retain(|position| passes[0].layers.stored().contains(&(layer_of(position) + 1)));
        assert!(positions.len() > 20, "{root:?}");
        positions.par_iter().for_each(|position| {
            let solution = probe(&passes, position, layer_of(position));
            truth.check_solution(position, &solution);
            // The first move of that one is shown to make progress.
            assert_eq!(solution.moves, retrograde(position).moves);
        });
    }
}

#[test]
fn every_instruction_set_writes_the_same_bytes() {
    let root = start("5x4", 2);
    let passes = Vec::from_iter(
        InstructionSet::available().into_iter().map(|set| Pass::solve(&root, set).blocks),
    );
    assert!(passes.len() > 1 && passes.iter().all(|blocks| *blocks == passes[0]));
}

#[test]
fn only_what_can_follow_from_a_root_is_covered() {
    let position = |fen| Position::from_fen("3x5".parse().unwrap(), fen).unwrap();
    let root = with_draws("1 1");
    assert_eq!(covering_view(&root, &root.mirrored()), Some(root));
    for other in
        [" / b1a3 / a1 a5 / 1 0 / 1", "a4 / b1a3 / a1 a5 / 2 0 / 1", " / b1 / a1 a5 / 1 1 / 1"]
    {
        assert_eq!(covering_view(&root, &position(other)), None, "{other}");
    }
    assert_eq!(covering_view(&start("3x3", 1), &start("3x4", 1)), None);
}

#[test]
fn a_shard_that_has_not_had_its_children_fails() {
    let Pass { layers, blocks } = Pass::solve(&start("4x4", 2), InstructionSet::best());
    let mut shard =
        Shard::new(&layers, 1, 0..layers.ranks(1), BLOCK_RANKS, InstructionSet::best()).unwrap();
    let number = shard.blocks()[0];
    let block = &blocks[2][number as usize];
    for wrong in [&[][..], &block[1..], &[0; 8]] {
        assert_eq!(shard.take(number, wrong), Err(BadBlock(number)));
    }
    let audit = shard.solve(BLOCK_RANKS, &Control::new(), &mut |_| {});
    assert!(matches!(audit, Err(SolveError::Fault(_))), "{audit:?}");
}
