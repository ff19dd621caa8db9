//! A book against plain references, with findings made up by chance.

mod plain;

use std::collections::{HashMap, HashSet};

use qfarm_book::{About, Aim, Book, BookFile, Estimate, Finding, Need, Source};
use qfarm_engine::search::{History, Score};
use qfarm_rules::{Move, Position};

const EFFORT: u8 = 10;

fn start(board: &str, walls: u8) -> Position {
    Position::start(board.parse().unwrap(), walls).unwrap()
}

fn after(start: Position, moves: &str) -> Position {
    let mut position = start;
    position.play_line(moves).unwrap();
    position
}

/// Each item is a move and its score.
fn finding(position: Position, effort: u8, best: &[(&str, i32)]) -> Finding {
    let estimate = |&(mv, score): &(&str, i32)| {
        (mv.parse().unwrap(), Estimate::new(Score::new(score), score.abs() > 20_000, 5, effort))
    };
    Finding::of_best(position, best.iter().map(estimate).collect(), &[])
}

fn score(book: &impl Source, position: Position) -> i32 {
    book.value(&position).unwrap().unwrap().score().value()
}

/// A search that sees a win in one move, and otherwise only noise. Mirror images get the same.
fn noisy_search(position: Position, left_out: &[Move]) -> Finding {
    let name = |mv: Move| position.after(mv).canonical();
    let mut seen: HashSet<Position> = left_out.iter().map(|&mv| name(mv)).collect();
    let estimate = |mv: Move| match position.after(mv).winner() {
        Some(_) => (mv, Estimate::new(Score::win_in(1), true, 1, EFFORT)),
        None => (
            mv,
            Estimate::new(
                Score::new((name(mv).stable_hash() % 201) as i32 - 100),
                false,
                1,
                EFFORT,
            ),
        ),
    };
    let mut moves = Vec::from_iter(
        position.legal_moves().into_iter().filter(|&mv| seen.insert(name(mv))).map(estimate),
    );
    moves.sort_by_key(|(_, own)| -own.value().score());
    moves.truncate(2);
    Finding::of_best(position, moves, left_out)
}

fn learn(book: &mut Book, finding: &Finding) {
    book.take_in(finding);
    book.back_up();
}

/// Up to so many searches, a few at a time. Returns their findings.
fn grow(book: &mut Book, root: Position, searches: usize) -> Vec<Finding> {
    let aim = Aim { roots: vec![root], side: None, effort: EFFORT };
    let mut findings = Vec::new();
    while findings.len() < searches {
        let wants = book.wants(&aim, 8, |_| false);
        if wants.is_empty() {
            break;
        }
        for want in wants {
            let Some(left_out) = book.left_out_of(&want, &aim) else { continue };
            findings.push(noisy_search(want.position, &left_out));
            learn(book, findings.last().unwrap());
        }
    }
    findings
}

#[test]
fn grown_to_the_end_it_is_the_solution_with_its_draws() {
    let mut draws = 0;
    // Draws are rare. These walls leave a few.
    let with_draws =
        Position::from_fen("3x5".parse().unwrap(), " / b1a3 / a1 a5 / 1 3 / 1").unwrap();
    for first in [start("3x3", 1), start("4x3", 1), start("4x4", 0), with_draws] {
        let solution = plain::solve(first);
        let drawn =
            solution.iter().filter(|(_, result)| **result == 0).map(|(&position, _)| position);
        for root in drawn.chain([first]) {
            let mut book = Book::default();
            let findings = grow(&mut book, root, usize::MAX);
            assert!(book.value(&root).unwrap().unwrap().is_proven, "{root:?}");
            let mut at_once = Book::default();
            for finding in &findings {
                at_once.take_in(finding);
            }
            at_once.back_up();
            assert_eq!(at_once.problems(&book).next(), None);
            for position in findings.iter().map(|finding| finding.position) {
                let value = book.value(&position).unwrap().unwrap();
                let result =
                    solution.get(&position).or(solution.get(&position.mirrored())).unwrap();
                assert!(
                    !value.is_proven || value.score().value().signum() == *result,
                    "{position:?}"
                );
                draws += usize::from(value.is_proven && *result == 0);
            }
        }
    }
    assert!(draws > 0, "no board has a draw");
}

#[test]
fn every_score_is_plain_negamax_in_whatever_order_it_was_learnt() {
    for seed in 0..6 {
        let root = start(["5x5", "4x5", "3x7"][seed % 3], seed as u8 / 3);
        let mut grown = Book::default();
        let mut findings = grow(&mut grown, root, 700);
        let expected = plain::negamax(&findings);
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut findings);
        let mut shuffled = Book::default();
        let mut in_batches = Book::default();
        for batch in findings.chunks([10, 150, 1000][seed % 3]) {
            for finding in batch {
                learn(&mut shuffled, finding);
                in_batches.take_in(finding);
            }
            in_batches.back_up();
        }
        assert_eq!(in_batches.problems(&shuffled).next(), None);
        let file = BookFile::of_bytes(grown.to_bytes(&About::default())).unwrap();
        for (&position, &expected) in &expected {
            let scores = [
                score(&grown, position),
                score(&shuffled, position.mirrored()),
                score(&file, position),
            ];
            assert_eq!(
                scores.map(|score| score.clamp(-plain::DECIDED, plain::DECIDED)),
                [expected; 3],
                "{position:?}"
            );
        }
        assert_eq!(file.load().unwrap().problems(&grown).next(), None);
        assert_eq!(grown.size_under(&[root]), expected.len());
    }
}

#[test]
fn a_cycle_is_a_draw_unless_a_side_can_do_better() {
    let root = Position::default();
    let mut book = Book::default();
    learn(&mut book, &finding(root, EFFORT, &[("e2", 50), ("a1h", -30)]));
    learn(&mut book, &finding(after(root, "e2"), EFFORT, &[("e8", -50), ("a1h", -90)]));
    learn(&mut book, &finding(after(root, "e2 e8"), EFFORT, &[("e1", 50), ("a1h", -20)]));
    assert_eq!(score(&book, root), 50);
    learn(&mut book, &finding(after(root, "e2 e8 e1"), EFFORT, &[("e9", -50), ("a1h", -70)]));
    assert_eq!(score(&book, root), 0);
    learn(&mut book, &finding(after(root, "e2 e8 h1h"), EFFORT, &[("e7", -40)]));
    assert_eq!(score(&book, root), 40);
    // Having been round once, an engine thinks for itself.
    let round = { root }.play_line("e2 e8 e1 e9").unwrap();
    assert!(book.pick(&History::new(root), 0, 0).unwrap().is_some());
    assert!(book.pick(&History::of_game(root, &round).unwrap(), 0, 0).unwrap().is_none());
}

#[test]
fn a_far_greater_search_outranks_what_is_below_it_and_a_proof_outranks_both() {
    let root = Position::default();
    let mut book = Book::default();
    learn(&mut book, &finding(root, EFFORT, &[("d1", 80), ("e2", 10)]));
    learn(&mut book, &finding(after(root, "e2"), EFFORT, &[("e8", 25)]));
    learn(&mut book, &finding(root, 25, &[("e2", 30), ("a1h", -5)]));
    let listed =
        |book: &Book| {
            let choices = book.choices(&root).unwrap();
            Vec::from_iter(choices.iter().map(|choice| {
                (choice.mv.to_string(), choice.value.score().value(), choice.is_ceiling)
            }))
        };
    assert_eq!(
        listed(&book),
        [("e2".into(), 30, false), ("a1h".into(), -5, false), ("d1".into(), -5, true)]
    );
    learn(&mut book, &finding(after(root, "e2"), 24, &[("e8", -35)]));
    assert_eq!(score(&book, root), 35);
    learn(&mut book, &finding(after(root, "e2"), 1, &[("e8", Score::win_in(9).value())]));
    assert_eq!(listed(&book)[2], ("e2".into(), -Score::win_in(10).value(), false));
    assert!(!book.value(&root).unwrap().unwrap().is_proven);
}

#[test]
fn a_far_lesser_search_lowers_no_ceiling() {
    let root = Position::default();
    let mut book = Book::default();
    learn(&mut book, &finding(root, 25, &[("e2", 50)]));
    learn(&mut book, &finding(root, 5, &[("d1", -200)]));
    for mv in ["d1", "a1h"] {
        learn(&mut book, &finding(after(root, mv), 15, &[("e8", -20)]));
    }
    let scores =
        book.choices(&root).unwrap().into_iter().map(|choice| choice.value.score().value());
    assert_eq!(Vec::from_iter(scores), [50, 20, 20]);
}

#[test]
fn a_move_is_not_played_because_the_only_listed_reply_loses() {
    let root = Position::default();
    let mut book = Book::default();
    learn(&mut book, &finding(root, EFFORT, &[("e2", 30), ("d1", -30)]));
    learn(&mut book, &finding(after(root, "d1"), EFFORT, &[("e8", 30)]));
    learn(&mut book, &finding(after(root, "d1 e8"), EFFORT, &[("d2", Score::win_in(9).value())]));
    assert!(book.choices(&root).unwrap()[0].is_ceiling);
    assert_eq!(book.pick(&History::new(root), 0, 0).unwrap(), None);
}

#[test]
fn a_repertoire_follows_its_own_best_move_and_many_replies() {
    let root = Position::default();
    let mut book = Book::default();
    learn(&mut book, &finding(root, EFFORT, &[("e2", 0), ("d1", -15), ("a1h", -200)]));
    learn(&mut book, &finding(after(root, "e2"), EFFORT, &[("e8", 0), ("d9", -20), ("a1h", -200)]));
    let wanted = |side| {
        let wants =
            book.wants(&Aim { roots: vec![root], side: Some(side), effort: EFFORT }, 2, |_| false);
        assert!(wants.iter().all(|want| want.need == Need::Entry));
        Vec::from_iter(wants.iter().map(|want| want.position))
    };
    let [first, second] = qfarm_rules::Player::ALL.map(wanted);
    assert_eq!(first, ["e2 e8", "e2 d9"].map(|moves| after(root, moves).canonical()));
    assert_eq!(second, ["e2 e8", "d1"].map(|moves| after(root, moves).canonical()));
}

#[test]
fn an_import_merges_and_a_second_teaches_nothing() {
    let roots = ["", "c2 c4"].map(|moves| after(start("5x5", 2), moves));
    let mut books = [Book::default(), Book::default()];
    let findings = [0, 1].map(|at| grow(&mut books[at], roots[at], 300)).concat();
    let [mut merged, other] = books;
    let imported =
        BookFile::of_bytes(other.to_bytes(&About::default())).unwrap().findings().unwrap();
    for finding in &imported {
        learn(&mut merged, finding);
    }
    assert!(imported.iter().all(|finding| merged.knows(finding)));
    let expected: HashMap<_, _> = plain::negamax(&findings);
    assert_eq!(merged.size(), expected.len());
    for (position, expected) in expected {
        assert_eq!(
            score(&merged, position).clamp(-plain::DECIDED, plain::DECIDED),
            expected,
            "{position:?}"
        );
    }
}

#[test]
fn no_damage_to_a_file_passes_unnoticed() {
    let root = start("5x5", 2);
    let mut book = Book::default();
    grow(&mut book, root, 60);
    let bytes = book.to_bytes(&About { version: "routes-1".into(), ..About::default() });
    let read = |bytes: Vec<u8>| BookFile::of_bytes(bytes).and_then(|file| file.findings());
    assert!(read(bytes.clone()).is_ok());
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(read(flipped).is_err() && read(bytes[..at].to_vec()).is_err(), "byte {at}");
    }
}
