use qfarm_engine::search::{Analysis, History, Score, Search};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, Position};

use crate::plain::{score_of, solve};
use crate::{analyse, game, options, random_game, reports};

const MIDGAME: &str = "e2 g1v e3 g3h f1h e8 c2h e7 b1v d3v";

#[test]
fn without_pruning_the_search_is_minimax() {
    let (mut random, mut repetitions) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..400 {
        let board = Board::new(random.u32(2..=9), random.u32(3..=9)).unwrap();
        let walls = random.u8(..6);
        let history = random_game(board, walls, 40, &mut random);
        let in_hand = qfarm_rules::Player::ALL.map(|it| history.position().walls_in_hand(it));
        let depth = match (board.wall_slots() - history.position().walls().clashes()).len() {
            _ if in_hand == [0, 0] => 9,
            0..=5 => 7,
            6..=12 => 5,
            13..=30 => 3,
            _ => 2,
        };
        let mut options = options(depth, random.usize(1..5));
        options.prunes = false;
        let mut expected: Vec<i32> = (history.position().legal_moves().into_iter())
            .map(|mv| score_of(&history, mv, depth))
            .collect();
        expected.sort_by_key(|&score| -score);
        expected.truncate(options.lines);

        let search = Search::full_width(1 << 20, InstructionSet::best()).unwrap();
        let report = reports(&search, &history, options).pop().unwrap();
        let shown = |score: i32| score.clamp(-9_999, 9_999);
        let found: Vec<i32> = report.lines.iter().map(|line| line.score.value()).collect();
        assert_eq!(found, expected.into_iter().map(shown).collect::<Vec<_>>(), "{history:?}");
        for line in &report.lines {
            assert_eq!(
                line.score.value(),
                shown(score_of(&history, line.mv, depth)),
                "{history:?}"
            );
        }
        repetitions += u32::from(found.contains(&0));
    }
    assert!(repetitions > 10, "{repetitions}");
}

/// Where probes are split, the contests above them must add up to the same minimax.
#[test]
fn without_pruning_a_split_analysis_has_the_scores_of_a_whole_one() {
    let history = game("5x5", " / / c1 c5 / 3 3 / 1", "c2 c4");
    let [whole, split] = [false, true].map(|splits| {
        let mut options = options(12, 3);
        (options.prunes, options.splits) = (false, splits);
        let search = Search::full_width(16 << 20, InstructionSet::best()).unwrap();
        let (mut analysis, mut below_root) = (Analysis::new(history.clone(), options).unwrap(), 0);
        while !analysis.has_ended() {
            for (number, batch) in analysis.take_batches() {
                below_root += u32::from(batch.history != history);
                analysis.absorb(number, search.answer(&batch, &Control::new()).unwrap());
            }
        }
        assert_eq!(below_root > 10, splits, "{below_root}");
        analysis.report().unwrap().lines.iter().map(|line| line.score).collect::<Vec<_>>()
    });
    assert_eq!(whole, split);
}

#[test]
fn nothing_that_is_called_proven_is_wrong() {
    let (mut random, mut kinds) = (fastrand::Rng::with_seed(2), [0; 3]);
    for (board, walls) in
        [("3x3", 2), ("4x3", 3), ("2x7", 2), ("3x5", 1), ("4x4", 1), ("6x3", 1), ("5x5", 0)]
    {
        let board: Board = board.parse().unwrap();
        let solution = solve(Position::start(board, walls).unwrap());
        for _ in 0..60 {
            let history = random_game(board, walls, 12, &mut random);
            for line in analyse(&history, options(random.u32(1..14), 133))
                .lines
                .iter()
                .filter(|it| it.proven)
            {
                let truth = solution.get(&history.position().after(line.mv)).map(|plies| plies + 1);
                let is_right = match (truth, line.score.plies()) {
                    (Some(least), Some(plies)) => {
                        least <= plies && (least % 2 == 1) == (line.score > Score::new(0))
                    }
                    (truth, plies) => truth == plies && line.score == Score::new(0),
                };
                assert!(is_right, "{line:?} against {truth:?} in {history:?}");
                kinds[(line.score.value().signum() + 1) as usize] += 1;
            }
        }
    }
    assert!(kinds[0] > 500 && kinds[2] > 200, "{kinds:?}");
}

#[test]
fn races_are_exact_to_the_ply() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let board = Board::new(random.u32(2..=6), random.u32(3..=6)).unwrap();
        let position = *random_game(board, 6, 40, &mut random).position();
        let mut fields: Vec<String> = position.fen().split('/').map(str::to_owned).collect();
        fields[3] = "0 0".into();
        let position = Position::from_fen(board, &fields.join("/")).unwrap();
        let solution = solve(position);
        let report = analyse(&History::new(position), options(1, 5));
        assert_eq!(report.lines.len(), position.legal_moves().len());
        for line in report.lines {
            let expected = match solution.get(&position.after(line.mv)) {
                Some(plies) if plies % 2 == 0 => Score::win_in(plies + 1),
                Some(plies) => -Score::win_in(plies + 1),
                None => Score::new(0),
            };
            assert_eq!((line.score, line.proven), (expected, true), "{position:?}");
            assert!(expected.plies().is_none_or(|plies| plies as usize == line.variation.len()));
        }
    }
}

#[test]
fn the_published_winners_of_the_smallest_boards() {
    let rows =
        include_str!("../common/solved.tsv").lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let mut found = 0;
    for row in rows.filter(|row| ["3x3", "4x3", "5x3"].contains(&row[0])) {
        for (walls, winner) in (0..).zip(&row[1..]) {
            let start = History::new(Position::start(row[0].parse().unwrap(), walls).unwrap());
            let best = &analyse(&start, options(40, 1)).lines[0];
            assert!(
                best.proven && (best.score > Score::new(0)) == (*winner == "1"),
                "{row:?}, {walls}: {best:?}"
            );
            found += 1;
        }
    }
    assert_eq!(found, 33);
}

#[test]
fn repeatable_findings_give_one_report_in_any_order_and_with_any_instructions() {
    let run = |(seed, instructions): (u64, InstructionSet)| {
        let (mut options, mut random) = (options(11, 3), fastrand::Rng::with_seed(seed));
        options.splits = true;
        let (mut analysis, mut due) =
            (Analysis::new(game("9x9", "", MIDGAME), options).unwrap(), Vec::new());
        while !analysis.has_ended() {
            due.extend(analysis.take_batches());
            let (number, batch) = due.swap_remove(random.usize(..due.len()));
            let findings =
                Search::repeatable(instructions).unwrap().answer(&batch, &Control::new());
            analysis.absorb(number, findings.unwrap());
        }
        analysis.report().unwrap().clone()
    };
    let reports: Vec<_> = (0..)
        .zip(InstructionSet::available())
        .chain([(9, InstructionSet::best())])
        .map(run)
        .collect();
    assert!(reports.iter().all(|report| *report == reports[0]));
    // The signature of the search's behaviour. When it changes, so must `search::VERSION`.
    assert_eq!((qfarm_engine::search::VERSION, reports[0].nodes), ("routes-1", 951_728));
}
