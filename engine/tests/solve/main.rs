//! Both methods of solving, against a plain solver and the published winners.

#[path = "../common/plain_solver.rs"]
mod plain_solver;
mod shards;

use std::collections::HashMap;
use std::sync::LazyLock;

use qfarm_engine::solve::{MAX_PROOF_PLIES, Proof, Prover, Retrograde, Solution, Value};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Move, Player, Position};
use rayon::prelude::*;

/// Each position that can follow some roots, with its plies to the end unless it is drawn.
struct Truth(HashMap<Position, Option<u32>>);

static TINY: LazyLock<Truth> = LazyLock::new(|| {
    Truth::of(&[
        start("2x3", 2),
        start("3x3", 2),
        start("2x5", 2),
        start("3x4", 1),
        start("4x3", 1),
        with_draws("1 1"),
        with_draws("1 3"),
    ])
});

fn start(board: &str, walls: u8) -> Position {
    Position::start(board.parse().unwrap(), walls).unwrap()
}

/// Draws are rare. These walls have no symmetry, and leave a few.
fn with_draws(hands: &str) -> Position {
    Position::from_fen("3x5".parse().unwrap(), &format!(" / b1a3 / a1 a5 / {hands} / 1")).unwrap()
}

impl Truth {
    fn of(roots: &[Position]) -> Truth {
        Truth(roots.iter().flat_map(|&root| plain_solver::solve(root)).collect())
    }

    /// Those in which the game goes on, in order.
    fn positions(&self) -> Vec<Position> {
        let mut positions: Vec<_> =
            self.0.keys().copied().filter(|it| it.winner().is_none()).collect();
        positions.sort_unstable();
        positions
    }

    fn value(&self, position: &Position, mv: Move) -> Value {
        match self.0[&position.after(mv)] {
            None => Value::Draw,
            Some(plies) if plies % 2 == 0 => Value::Win,
            Some(_) => Value::Loss,
        }
    }

    fn check_solution(&self, position: &Position, solution: &Solution) {
        let mut expected: Vec<_> =
            position.legal_moves().into_iter().map(|mv| (mv, self.value(position, mv))).collect();
        assert!(solution.moves.is_sorted_by(|a, b| a.1 >= b.1), "{position:?}");
        let mut found = solution.moves.clone();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected, "{position:?}");
    }

    fn check_proof(&self, position: &Position, proof: &Proof) {
        assert!(proof.has_ended());
        assert_eq!(proof.win().map(|win| win.plies), self.0[position], "{position:?}");
        let Some(win) = proof.win() else {
            return assert!(Player::ALL.iter().all(|&it| proof.not_before()[it] > MAX_PROOF_PLIES));
        };
        assert_eq!(win.winner == position.turn(), win.plies % 2 == 1);
        assert_eq!(self.0[&position.after(win.mv)], Some(win.plies - 1), "{position:?}");
    }
}

fn retrograde(position: &Position) -> Solution {
    Retrograde::new(InstructionSet::best()).solve(position, &Control::new(), |_| {}).unwrap()
}

fn prove(prover: &Prover, position: &Position, is_second_way: bool) -> Proof {
    let mut proof = Proof::new(position, is_second_way).unwrap();
    prover.run(&mut proof, &Control::new()).unwrap();
    proof
}

fn prover(memory: usize) -> Prover {
    Prover::new(memory, InstructionSet::best()).unwrap()
}

#[test]
fn retrograde_values_every_move_of_every_position_and_its_first_makes_progress() {
    let positions = TINY.positions();
    let draws = positions.iter().filter(|position| TINY.0[position].is_none()).count();
    assert!(positions.len() > 10_000 && draws > 10, "{draws} of {}", positions.len());
    let best = |position: &Position| {
        let solution = retrograde(position);
        TINY.check_solution(position, &solution);
        (*position, solution.moves[0])
    };
    let mut open: HashMap<Position, (Move, Value)> = positions.par_iter().map(best).collect();

    // With the winner's first move against every defence, no position comes round again.
    open.retain(|_, (_, value)| *value != Value::Draw);
    while !open.is_empty() {
        let is_open = |position: &Position, mv| open.contains_key(&position.after(mv));
        let goes_on = |&(position, &(mv, value)): &(&Position, &(Move, Value))| match value {
            Value::Win => is_open(position, mv),
            _ => position.legal_moves().into_iter().any(|mv| is_open(position, mv)),
        };
        let left: HashMap<_, _> = open.iter().filter(goes_on).map(|(&a, &b)| (a, b)).collect();
        assert!(
            left.len() < open.len(),
            "the first moves go round, as from {:?}",
            left.keys().next()
        );
        open = left;
    }
}

#[test]
fn proofs_find_the_shortest_win_of_every_position_and_none_of_a_draw() {
    let prover = prover(64 << 20);
    TINY.positions().par_iter().for_each(|position| {
        TINY.check_proof(position, &prove(&prover, position, false));
        TINY.check_proof(position, &prove(&prover, position, true));
    });
}

#[test]
fn both_methods_hold_on_larger_boards_with_every_instruction_set() {
    let endgame = "a1c1e2g2b3d3f4h4a5c5e6g6b7d7 / h2a3g5c6h7f8a8 / e4 e5 / 1 0 / 2";
    let endgame = Position::from_fen("9x9".parse().unwrap(), endgame).unwrap();
    let truth = Truth::of(&[start("4x4", 1), start("3x5", 2), start("7x3", 1), endgame]);
    let (positions, mut random) = (truth.positions(), fastrand::Rng::with_seed(6));
    for instructions in InstructionSet::available() {
        let mut retrograde = Retrograde::new(instructions);
        // A table this small keeps losing entries.
        let prover = Prover::new(1 << 16, instructions).unwrap();
        for position in random.choose_multiple(&positions, 60) {
            retrograde.audits = random.bool();
            let solution = retrograde.solve(position, &Control::new(), |_| {}).unwrap();
            truth.check_solution(position, &solution);
            assert_eq!(solution.audited > 0, retrograde.audits);
            if truth.0[position].is_some_and(|plies| plies < 24) {
                truth.check_proof(position, &prove(&prover, position, random.bool()));
            }
        }
    }
}

#[test]
fn a_proof_may_be_split_finely_and_answered_in_any_order() {
    let (mut random, mut dropped) = (fastrand::Rng::with_seed(7), 0);
    let mut positions = TINY.positions();
    positions.retain(|position| TINY.0[position].is_some_and(|plies| plies > 6));
    for position in random.choose_multiple(&positions, 300) {
        let (prover, mut waiting) = (prover(1 << 16), Vec::new());
        let mut proof = Proof::with_budget(position, random.bool(), random.u64(1..30)).unwrap();
        while !proof.has_ended() {
            waiting.extend(proof.take_inquiries());
            // Needless replies come in too.
            dropped += proof.take_dropped().len();
            let (number, _, inquiry) = waiting.swap_remove(random.usize(..waiting.len()));
            proof.absorb(number, &prover.answer(&inquiry, &Control::new()).unwrap());
        }
        TINY.check_proof(position, &proof);
    }
    assert!(dropped > 100, "{dropped}");
}

#[test]
fn the_cheap_part_of_the_published_table() {
    let rows = include_str!("../common/solved.tsv").lines().skip(1);
    let (prover, mut tested) = (prover(64 << 20), Vec::new());
    for (board, cells) in rows.map(|row| row.split_once('\t').unwrap()) {
        for (walls, cell) in (0..).zip(cells.split('\t')) {
            let position = start(board, walls);
            let seconds = Retrograde::forecast(&position).seconds;
            if seconds < 0.1 {
                let winner = ["2", "D", "1"][retrograde(&position).moves[0].1 as usize];
                assert_eq!(winner, cell, "{board} with {walls}");
                tested.push(cell);
            }
            if seconds < 0.003 && cell != "D" {
                let winner = prove(&prover, &position, false).win().unwrap().winner;
                assert_eq!(["1", "2"][winner as usize], cell, "{board} with {walls}");
            }
        }
    }
    assert!(tested.len() > 130 && tested.contains(&"D"), "{}", tested.len());
}
