use qfarm_engine::network::{Lesson, Network, NetworkError, Training};
use qfarm_engine::play::{ScoredGame, ScoredMove, SelfPlay};
use qfarm_engine::search::{Analysis, Evaluation, History, Score, Search};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, Player, Position};

use crate::plain::{score_by, solve};
use crate::{game, options, random_game, reports};

fn built_in() -> Evaluation {
    Evaluation::Network(Network::built_in())
}

/// The built-in one of the release c5cc76c.
fn first() -> Network {
    Network::from_bytes(include_bytes!("../../networks/first.net")).unwrap()
}

fn self_play(evaluation: Evaluation, nodes: u64, games: u64) -> Vec<ScoredGame> {
    let rules = SelfPlay { evaluation, nodes, seed: 5 };
    let game = |number| rules.game(number, InstructionSet::best(), &Control::new());
    (0..games).map(|number| game(number).unwrap().unwrap().0).collect()
}

/// Lessons from so many of its `games`, with the chances that it gives without a search.
fn own_opinions(evaluation: &Evaluation, games: u64) -> Vec<Lesson> {
    let games = self_play(evaluation.clone(), 50, games);
    let mut lessons = Vec::from_iter(games.iter().flat_map(Lesson::all_of));
    for lesson in &mut lessons {
        let logit = evaluation.score(&lesson.position).value() as f32 / 200.0;
        lesson.chance = 1.0 / (1.0 + (-logit).exp());
    }
    lessons
}

/// The search updates its sums with vectors, and `score` computes them from nothing, one at a time.
#[test]
fn without_pruning_the_search_is_minimax_with_every_instruction_set() {
    let (mut random, evaluation) = (fastrand::Rng::with_seed(1), built_in());
    for round in 0..24 {
        let history = random_game(Board::STANDARD, [10, 1][round % 2], 50, &mut random);
        let hands = Player::ALL.map(|it| history.position().walls_in_hand(it));
        let depth = match hands {
            [0, 0] => 6,
            _ if round < 4 => 2,
            _ => 1,
        };
        let leaf = |position: &Position| evaluation.score(position);
        let moves = history.position().legal_moves().into_iter();
        let mut expected: Vec<_> = moves
            .map(|mv| (mv, score_by(&leaf, &history, mv, depth).clamp(-9_999, 9_999)))
            .collect();
        expected.sort();
        for instructions in InstructionSet::available() {
            let mut options = options(depth, 133);
            (options.prunes, options.evaluation) = (false, built_in());
            let search = Search::full_width(1 << 20, instructions).unwrap().with(built_in());
            let lines = reports(&search, &history, options).pop().unwrap().lines;
            let mut found: Vec<_> = lines.iter().map(|it| (it.mv, it.score.value())).collect();
            found.sort();
            assert_eq!(found, expected, "{instructions}, {history:?}");
        }
    }
}

#[test]
fn a_pruned_search_is_the_same_with_every_instruction_set() {
    let run = |evaluation: &Evaluation, instructions| {
        let mut options = options(11, 3);
        (options.splits, options.evaluation) = (true, evaluation.clone());
        let history = game("9x9", "", "e2 g1v e3 g3h f1h e8 c2h e7 b1v d3v");
        let mut analysis = Analysis::new(history, options).unwrap();
        while !analysis.has_ended() {
            for (number, batch) in analysis.take_batches() {
                let search = Search::repeatable(instructions).unwrap().with(evaluation.clone());
                analysis.absorb(number, search.answer(&batch, &Control::new()).unwrap());
            }
        }
        analysis.report().unwrap().clone()
    };
    // The signatures of the searches' behaviour. When one changes, so must its version.
    for (evaluation, signature) in [
        (Evaluation::Network(first()), ("network-1-0a25e2464c95f5d5", 108_262)),
        (built_in(), ("network-2-100b04448dac2263", 65_069)),
    ] {
        let sets = InstructionSet::available().into_iter();
        let reports = Vec::from_iter(sets.map(|instructions| run(&evaluation, instructions)));
        assert!(reports.iter().all(|report| *report == reports[0]));
        assert_eq!((evaluation.version().as_str(), reports[0].nodes), signature);
        assert_eq!(Evaluation::of_version(signature.0), Some(evaluation));
    }
}

#[test]
fn a_network_of_the_first_shape_keeps_its_file_and_can_be_trained_on() {
    assert!(first().to_bytes() == include_bytes!("../../networks/first.net"));
    let lessons = own_opinions(&Evaluation::Network(first()), 30);
    let [renewed, untrained] =
        [Some(&first()), None].map(|from| Training::new(from, 1, 0.001, 0, InstructionSet::best()));
    let (kept, none) = (renewed.loss(&lessons), untrained.loss(&lessons));
    assert!(kept.score_error() < 0.5 * none.score_error(), "{kept:?} {none:?}");
    assert!(kept.move_hits() > 0.5 && none.move_hits() < 0.2, "{kept:?} {none:?}");
    assert!(Evaluation::Network(renewed.network()).version().starts_with("network-2-"));
}

#[test]
fn few_games_of_self_play_start_like_another() {
    let start = |game: &ScoredGame| Vec::from_iter(game.plies.iter().take(16).map(|ply| ply.mv));
    let mut starts = Vec::from_iter(self_play(built_in(), 20, 400).iter().map(start));
    starts.sort();
    starts.dedup();
    assert!(starts.len() >= 380, "{}", starts.len());
}

#[test]
fn a_mirror_image_has_the_same_score() {
    let mut random = fastrand::Rng::with_seed(2);
    let positions = (0..200).map(|_| *random_game(Board::STANDARD, 10, 40, &mut random).position());
    // With both pawns on the middle file, neither image is preferred.
    let off_centre = |it: &Position| Player::ALL.iter().any(|&player| it.pawn(player).file() != 4);
    let positions: Vec<_> = positions.filter(off_centre).collect();
    assert!(positions.len() > 100);
    for position in positions {
        assert_eq!(built_in().score(&position), built_in().score(&position.mirrored()));
    }
}

#[test]
fn rounding_to_integers_changes_little() {
    let lessons = own_opinions(&built_in(), 10);
    let floating = Training::new(Some(&Network::built_in()), 1, 0.001, 0, InstructionSet::best());
    assert!(lessons.len() > 200 && floating.loss(&lessons).score_error() < 0.01);
    assert_eq!(floating.network(), Network::built_in());
}

#[test]
fn training_learns_what_it_has_not_seen_and_is_the_same_everywhere() {
    let lessons: Vec<_> =
        self_play(Evaluation::Routes, 30, 60).iter().flat_map(Lesson::all_of).collect();
    let (unseen, seen) = lessons.split_at(lessons.len() / 6);
    let train = |instructions, threads, epochs: u64| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (mut seen, all) = (seen.to_vec(), seen.len() as u64 * epochs);
        let mut training = Training::new(None, all, 0.05, 1, instructions);
        let before = training.loss(unseen);
        (0..epochs).for_each(|_| _ = pool.install(|| training.epoch(&mut seen)));
        (before, training.loss(unseen), training.network())
    };
    let (before, after, _) = train(InstructionSet::best(), 2, 20);
    assert!(after.score_error() < 0.8 * before.score_error(), "{before:?} {after:?}");
    assert!(after.move_surprise() < 0.6 * before.move_surprise(), "{before:?} {after:?}");
    assert_eq!(train(InstructionSet::PORTABLE, 1, 1), train(InstructionSet::best(), 3, 1));
}

#[test]
fn a_lesson_learns_from_what_follows_unless_that_was_chance() {
    let ply = |mv: &str, score: Option<i32>| ScoredMove {
        mv: mv.parse().unwrap(),
        score: score.map(Score::new),
    };
    let chances = |plies| {
        let lessons = Lesson::all_of(&ScoredGame { start: Position::default(), plies });
        lessons.iter().map(|it| (it.chance * 1000.0).round()).collect::<Vec<_>>()
    };
    // 200 is odds of e to 1, and seven tenths of the next target count.
    assert_eq!(chances(vec![ply("e2", Some(0)), ply("e8", Some(200))]), [731.0, 338.0]);
    assert_eq!(
        chances(vec![ply("e2", Some(0)), ply("e8", None), ply("e3", Some(200))]),
        [731.0, 500.0]
    );
}

#[test]
fn self_play_is_varied_repeatable_and_exact_once_the_walls_are_gone() {
    let (games, mut races) = (self_play(built_in(), 100, 16), 0);
    for (number, game) in games.iter().enumerate() {
        assert!(games[..number].iter().all(|other| other.plies[..12] != game.plies[..12]));
        let (mut position, mut solution) = (game.start, None);
        for ply in &game.plies {
            if Player::ALL.iter().all(|&player| position.walls_in_hand(player) == 0) {
                let plies = solution.get_or_insert_with(|| solve(position)).get(&position).copied();
                assert_eq!(ply.score.unwrap().plies(), plies, "{position:?}");
                races += 1;
            }
            position.play(ply.mv).unwrap();
        }
    }
    assert!(races > 20, "{races}");
    let rules = SelfPlay { evaluation: built_in(), nodes: 100, seed: 5 };
    assert_eq!(
        rules.game(3, InstructionSet::PORTABLE, &Control::new()).unwrap().unwrap().0,
        games[3]
    );
}

#[test]
fn a_damaged_file_is_refused() {
    let file = Network::built_in().to_bytes();
    assert!(file.len() < 2_000_000 && file == include_bytes!("../../networks/default.net"));
    let changed = |at: usize| {
        let mut file = file.clone();
        file[at] ^= 2;
        Network::from_bytes(&file)
    };
    assert_eq!(changed(0), Err(NetworkError::Foreign));
    assert_eq!(changed(15), Err(NetworkError::Shape(0)));
    assert_eq!(changed(99_999), Err(NetworkError::Damaged));
    for length in [15, 16, file.len() - 1] {
        assert_eq!(Network::from_bytes(&file[..length]), Err(NetworkError::Damaged));
    }
}

#[test]
fn other_boards_keep_the_handwritten_evaluation() {
    let start = |board: &str, walls| Position::start(board.parse().unwrap(), walls).unwrap();
    assert_eq!(Evaluation::best_for(&start("9x9", 7)), built_in());
    for position in [start("9x9", 11), start("7x7", 10), start("9x8", 10)] {
        assert_eq!(Evaluation::best_for(&position), Evaluation::Routes);
    }
    let (small, search) = (History::new(start("5x5", 3)), crate::search);
    assert_eq!(
        reports(&search().with(built_in()), &small, options(6, 2)),
        reports(&search(), &small, options(6, 2))
    );
}
