use qfarm_engine::Control;
use qfarm_engine::solve::Retrograde;
use qfarm_proto::pb::{Confirmation, ProofUnit, Task, Values, Winner, answer};

use super::*;
use crate::solving::unit::root_of;
use crate::{Equipment, Workbench, of_difference};

/// As a worker would, but giving up on a proof so soon that small ones are split too.
fn answer(unit: &Unit) -> Answer {
    let hasty = unit.arm::<ProofUnit>().map(|proof| ProofUnit { budget: 300, ..proof.clone() });
    let task = Task { unit: Some(hasty.map_or(unit.clone(), Into::into)), ..Task::default() };
    Workbench::new(Equipment::new(1, 1 << 14)).answer(&task, &Control::new()).unwrap()
}

fn brief(board: &str, walls: u8, method: Method) -> Brief {
    Brief::new(Position::start(board.parse().unwrap(), walls).unwrap(), method, true)
}

/// Answers the units by rank, and returns them in that order.
fn run(plan: &mut Solving, answer: impl Fn(&Unit) -> Answer) -> Vec<Unit> {
    let mut units = Vec::new();
    while !plan.has_ended() {
        let open = (0..plan.ledger.count).filter(|&index| plan.ledger.get(index).is_some());
        let index = open.min_by_key(|&index| plan.handling(index).unwrap().demand).unwrap();
        let unit = plan.unit(index).unwrap();
        plan.absorb(index, &answer(&unit));
        units.push(unit);
    }
    units
}

fn solve(brief: Brief) -> Solution {
    let mut plan = Solving::new([brief], 1);
    run(&mut plan, answer);
    assert_eq!(plan.dispute, None);
    plan.solvers[0].solution()
}

fn methods(solution: &Solution) -> Vec<Method> {
    solution.attempts.iter().map(|attempt| attempt.method()).collect()
}

#[test]
fn auto_falls_back_on_retrograde_where_a_proof_finds_no_win() {
    let mut drawn = Brief { seconds: Some(0.05), ..brief("8x3", 3, Method::Auto) };
    (drawn.forecast.seconds, drawn.forecast.memory) = (2.0, 1 << 30);
    let solution = solve(drawn);
    assert_eq!(methods(&solution), [Method::Proof, Method::Retrograde]);
    assert_eq!((solution.winner(), solution.confirmation()), (Winner::Draw, Confirmation::Audit));
}

#[test]
fn auto_falls_back_where_the_proofs_leave_a_move_unknown() {
    let position = Position::from_fen("5x3".parse().unwrap(), " /  / a2 e3 / 2 2 / 1").unwrap();
    let mut brief = Brief::new(position, Method::Auto, false);
    (brief.all_moves, brief.seconds) = (true, Some(0.0002));
    (brief.forecast.seconds, brief.forecast.memory) = (0.01, 1 << 30);
    let solution = solve(brief);
    assert_eq!(methods(&solution), [Method::Proof, Method::Retrograde]);
    assert_eq!(solution.attempts[0].winner(), Winner::Player1);
    assert!(solution.moves.iter().all(|mv| mv.winner() != Winner::Unknown));
}

#[test]
fn each_winner_gets_the_best_check_that_can_be_afforded() {
    let [by_proof, by_layers] =
        [Method::Proof, Method::Retrograde].map(|method| brief("4x3", 3, method));
    let impatient = Patience { alone: 0, check_nodes: 50, check_times: 0.0 };
    for (brief, confirmation) in [
        (by_layers.clone(), Confirmation::Proof),
        (Brief { patience: impatient, ..by_layers.clone() }, Confirmation::Audit),
        (Brief { all_moves: true, ..by_proof.clone() }, Confirmation::Retrograde),
        (Brief { fits: false, ..by_proof.clone() }, Confirmation::SecondProof),
        (Brief { verify: false, ..by_proof.clone() }, Confirmation::None),
    ] {
        let solution = solve(brief);
        assert_eq!((solution.winner(), solution.confirmation()), (Winner::Player1, confirmation));
    }
}

#[test]
fn a_wrong_winner_or_move_is_disputed() {
    let wrong_winner = |values: &mut Values| values.draws = std::mem::take(&mut values.wins);
    let wrong_move = |values: &mut Values| std::mem::swap(&mut values.wins, &mut values.losses);
    for (method, lie) in
        [(Method::Proof, wrong_winner as fn(&mut _)), (Method::Retrograde, wrong_move)]
    {
        let mut plan = Solving::new([brief("4x3", 3, method)], 1);
        run(&mut plan, |unit| {
            let mut answer = answer(unit);
            if let Some(answer::Kind::Values(values)) = &mut answer.kind {
                lie(values);
            }
            answer
        });
        let dispute = of_difference(plan.dispute.as_ref()).words();
        assert!(dispute.contains("Player1 in 13 plies with b1h by proof"), "{dispute}");
    }
}

#[test]
fn a_frontier_takes_its_cheapest_cell_and_stops_at_one_that_it_cannot_solve() {
    let cell = |board, walls| Brief { verify: false, ..brief(board, walls, Method::Auto) };
    let mut cells =
        ["5x5", "3x3"].map(|board| [0, 1, 2, 3].map(|walls| cell(board, walls))).concat();
    (cells[2].fits, cells[2].patience.alone) = (false, 1000);
    let mut plan = Solving::new(cells, 4);
    let seconds = |unit: Unit| Some(Retrograde::forecast(&root_of(unit.arm()?).ok()?).seconds);
    let seconds: Vec<f64> = run(&mut plan, answer).into_iter().filter_map(seconds).collect();
    assert!(seconds.is_sorted_by(|a, b| *a <= 1.5 * b + 0.001), "{seconds:?}");
    let winners: Vec<_> =
        plan.solvers.iter().map(|solver| solver.solution().winner as u8).collect();
    assert_eq!(winners, [2, 2, 0, 0, 2, 2, 2, 2]);
    assert!(plan.solvers[2].solution().player1_not_before > 7);
    assert_eq!(plan.solvers[3].solution().attempts, []);
}
