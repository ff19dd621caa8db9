use qfarm_engine::Control;
use qfarm_engine::search::{Aim, Analysis, Batch, GameOver, History, Probe, Score, SearchError};
use qfarm_rules::{Board, Move, Player};

use crate::plain::solve;
use crate::{analyse, game, options, random_game, reports, search};

fn probe(history: &History, mv: &str, aim: Aim) -> Batch {
    Batch { history: history.clone(), probes: vec![Probe { mv: mv.parse().unwrap(), aim }] }
}

fn to_depth(depth: u32) -> Aim {
    Aim::Score { depth, alpha: Score::MIN, beta: Score::MAX }
}

#[test]
fn a_node_does_not_pay_for_every_move() {
    // Alpha-beta in perfect order would take 2 × 130^4 nodes.
    assert!(analyse(&game("9x9", "", ""), options(8, 1)).nodes < 200_000);
}

#[test]
fn a_wall_that_would_cut_a_pawn_off_is_never_played() {
    let report = analyse(&game("9x9", "", "d8v a1h e8v a2h"), options(6, 133));
    assert_eq!(
        report.lines.len(),
        game("9x9", "", "d8v a1h e8v a2h").position().legal_moves().len()
    );
    assert!(
        report.lines.iter().all(|line| !["d7h", "e7h"].contains(&line.mv.to_string().as_str()))
    );
}

#[test]
fn a_waiting_wall_is_found_where_every_step_loses() {
    let mut zugzwangs = 0;
    let solution = solve(qfarm_rules::Position::start(Board::new(4, 3).unwrap(), 2).unwrap());
    for &position in solution.keys() {
        let wins = |mv: &Move| solution.get(&position.after(*mv)).is_some_and(|it| it % 2 == 0);
        let changes_no_route = |mv: &Move| {
            Player::ALL.iter().all(|&it| position.after(*mv).distance(it) == position.distance(it))
        };
        let winning: Vec<Move> = position.legal_moves().into_iter().filter(wins).collect();
        if !winning.is_empty()
            && winning.iter().all(|mv| matches!(mv, Move::Wall(_)) && changes_no_route(mv))
        {
            let best = &analyse(&History::new(position), options(20, 1)).lines[0];
            assert!(best.proven && winning.contains(&best.mv), "{position:?}: {best:?}");
            zugzwangs += 1;
        }
    }
    assert!(zugzwangs > 5, "{zugzwangs}");
}

#[test]
fn quiescence_sees_a_wall_that_lengthens_the_route() {
    // Player 1 is deep in a corridor, which one wall closes.
    let history = game("9x9", " / a2a4a6 / a5 i9 / 5 5 / 1", "");
    let before = qfarm_engine::search::evaluate(&history.position().after("a6".parse().unwrap()));
    let found = search().answer(&probe(&history, "a6", to_depth(1)), &Control::new()).unwrap();
    assert!(found[0].score.value() < -before.value() - 300 && found[0].nodes < 100, "{found:?}");
}

#[test]
fn an_unfinished_depth_is_thrown_away() {
    let (history, control) = (game("9x9", "", "e2 e8"), Control::new());
    let mut limited = options(64, 2);
    limited.nodes = 300_000;
    let cut_short = analyse(&history, limited);
    assert!(cut_short.nodes <= 300_000);
    assert_eq!(cut_short, analyse(&history, options(cut_short.depth, 2)));

    // Even one that is stopped before it starts has a move.
    control.cancel();
    let mut analysis = Analysis::new(history.clone(), options(64, 1)).unwrap();
    search().run(&mut analysis, 2, &control, |_| {});
    assert_eq!(analysis.report().unwrap().depth, 1);
    assert_eq!(
        search().answer(&probe(&history, "e3", to_depth(60)), &control),
        Err(SearchError::Cancelled)
    );
}

#[test]
fn ties_go_to_ground_gained_and_no_lower_score_is_preferred() {
    let (mut random, mut ties) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..60 {
        let history = random_game(Board::STANDARD, 10, 30, &mut random);
        let (position, mover) = (history.position(), history.position().turn());
        let lead = |mv| {
            let after = position.after(mv);
            after.distance(mover.opponent()) as i32 - after.distance(mover) as i32
        };
        let lines = analyse(&history, options(3, 20)).lines;
        assert!(lines.is_sorted_by_key(|line| -line.score.value()));
        for pair in lines
            .windows(2)
            .filter(|it| it[0].score == it[1].score && it[0].score.value().abs() < 9_999)
        {
            assert!(lead(pair[0].mv) >= lead(pair[1].mv), "{pair:?}");
            ties += u32::from(lead(pair[0].mv) > lead(pair[1].mv));
        }
    }
    assert!(ties > 0);
}

#[test]
fn a_won_race_is_never_played_sideways() {
    let mut history = game("9x9", "a5c5e5 / / b2 i9 / 0 0 / 2", "");
    let plies = analyse(&history, options(1, 1)).lines[0].score.plies().unwrap();
    for _ in 0..plies {
        history.play(analyse(&history, options(1, 1)).lines[0].mv).unwrap();
    }
    assert_eq!(Analysis::new(history, options(1, 1)).err(), Some(GameOver(Player::Two)));
}

#[test]
fn a_claimed_win_is_extended_and_a_false_one_is_not_proven() {
    // Player 2's one wall delays the win, and cannot stop it.
    let history = game("9x9", " / / e7 a9 / 0 1 / 1", "");
    let proof = |history, mv, claim| {
        search()
            .answer(&probe(history, mv, Aim::Proof { claim, budget: 1 << 20 }), &Control::new())
            .unwrap()
            .remove(0)
    };
    let extended = proof(&history, "e8", Score::win_in(3));
    assert_eq!((extended.proven, extended.score), (true, Score::win_in(5)));
    assert!(!proof(&game("9x9", " / / e7 a2 / 0 1 / 1", ""), "e8", Score::win_in(3)).proven);
}

#[test]
fn a_repetition_is_a_draw_for_its_line_and_stays_out_of_the_table() {
    // Player 1 is far behind, and Player 2 has been shuffling.
    let shuffled = game("9x9", " / / e1 a4 / 1 6 / 1", "d1 b4 e1");
    let fresh = History::new(*shuffled.position());
    let score = |search: &qfarm_engine::search::Search, history, mv| {
        search.answer(&probe(history, mv, to_depth(4)), &Control::new()).unwrap()[0].score
    };
    assert_eq!(score(&search(), &shuffled, "a4"), Score::new(0));
    assert!(score(&search(), &fresh, "a4") > Score::new(300));

    // Here Player 1 can answer b4 by going back to d1, but only in this game.
    let longer = game("9x9", " / / d1 b4 / 1 6 / 2", "a4 e1");
    let (warm, fresh) = (search(), History::new(*longer.position()));
    let test = |history| {
        let aim = Aim::Score { depth: 5, alpha: Score::new(100), beta: Score::new(101) };
        warm.answer(&probe(history, "b4", aim), &Control::new()).unwrap()[0].score
    };
    assert!(test(&longer) <= Score::new(100));
    assert!(test(&fresh) > Score::new(100));
}

#[test]
fn a_clear_best_move_ends_the_analysis_early() {
    let mut stable = options(64, 1);
    stable.until_stable = true;
    // Player 2 wins at once unless a wall stops it.
    let reports = reports(&search(), &game("9x9", " / a1 / e5 a2 / 6 6 / 1", ""), stable.clone());
    assert!(reports.len() < 30, "{}", reports.len());
    let last = reports.last().unwrap();
    assert!(last.contenders == 1 || last.lines[0].proven, "{last:?}");

    stable.depth = 13;
    let open = analyse(&game("9x9", "", "e2 e8 e3 e7 e4 e6"), stable);
    assert!(open.depth == 13 && open.contenders > 1 && open.lines[0].complexity > 19 * 4);
}

#[test]
fn moves_that_are_no_contenders_get_less_depth() {
    let (mut analysis, search) =
        (Analysis::new(game("9x9", "", ""), options(10, 2)).unwrap(), search());
    let mut depths = std::collections::HashMap::new();
    while !analysis.has_ended() {
        for (number, batch) in analysis.take_batches() {
            for probe in &batch.probes {
                let Aim::Score { depth, .. } = probe.aim else { unreachable!() };
                depths.insert(probe.mv, depth);
            }
            analysis.absorb(number, search.answer(&batch, &Control::new()).unwrap());
        }
    }
    assert!(analysis.report().unwrap().lines.iter().all(|line| depths[&line.mv] == 10));
    assert!(depths.values().filter(|&&depth| depth < 8).count() > 100, "{depths:?}");
}

#[test]
fn a_move_that_is_asked_for_gets_its_own_score() {
    let (history, mut options) = (game("9x9", "", "e2 e8"), options(6, 1));
    options.also = "e1".parse().ok();
    let report = analyse(&history, options);
    let also = report.also.unwrap();
    assert!(also.mv.to_string() == "e1" && also.depth == 6 && also.score < report.lines[0].score);
}
