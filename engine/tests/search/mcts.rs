use qfarm_engine::Control;
use qfarm_engine::mcts::{Poll, Tree};
use qfarm_engine::play::{Limits, Style, Thinker};
use qfarm_engine::search::{History, Report, Score};
use qfarm_rules::Position;

use crate::plain::solve;
use crate::{game, random_game};

fn think(history: &History, nodes: u64) -> Report {
    let (mut style, mut limits, mut last) = (Style::default(), Limits::default(), None);
    (style.mcts_seed, limits.nodes) = (Some(0), nodes);
    let hear = |report: &Report| last = Some(report.clone());
    Thinker::new(style).think(history, (limits, 3), &Control::new(), hear).unwrap();
    last.unwrap()
}

fn grown(position: Position, seed: u64, playouts: u32) -> Tree {
    let mut tree = Tree::new(position, seed);
    assert!(tree.grow(playouts, &Control::new()));
    tree
}

#[test]
fn it_finds_the_few_winning_moves_of_solved_positions() {
    let (mut random, mut found, mut asked) = (fastrand::Rng::with_seed(4), 0, 0);
    let board = "4x3".parse().unwrap();
    let solution = solve(Position::start(board, 3).unwrap());
    let mut seen = std::collections::HashSet::new();
    while asked < 40 {
        let position = *random_game(board, 3, 5, &mut random).position();
        let wins = |mv| solution.get(&position.after(mv)).is_some_and(|plies| plies % 2 == 0);
        let (moves, is_far) = (position.legal_moves(), solution.get(&position) > Some(&3));
        if is_far
            && seen.insert(position)
            && (1..=moves.len() / 4).contains(&moves.into_iter().filter(|&mv| wins(mv)).count())
        {
            let mut poll = Poll::new(position);
            poll.count(grown(position, asked, 20_000).ballots());
            (found, asked) = (found + u32::from(wins(poll.lines(1)[0].mv)), asked + 1);
        }
    }
    // Chance would find at most ten.
    assert!(found >= 25, "{found}");
}

#[test]
fn a_seed_gives_one_tree_and_polls_add_up_in_any_order() {
    let ballots = |seed| grown(Position::default(), seed, 1500).ballots();
    assert!(ballots(1) == ballots(1) && ballots(1) != ballots(2));
    let poll = |seeds: [u64; 3]| {
        let mut poll = Poll::new(Position::default());
        seeds.into_iter().for_each(|seed| poll.count(ballots(seed)));
        (poll.playouts(), poll.lines(133))
    };
    assert!(poll([1, 2, 3]) == poll([3, 1, 2]) && poll([1, 2, 3]).0 == 4500);
    // The signature of its behaviour. When it changes, so must `mcts::VERSION`.
    let wins: u64 = ballots(1).iter().map(|it| it.wins).sum();
    assert_eq!((qfarm_engine::mcts::VERSION, wins), ("mcts-1", 729));
}

#[test]
fn it_takes_a_win_and_stops_a_loss() {
    let won = think(&game("9x9", " / / e8 a5 / 5 5 / 1", ""), 1 << 40);
    assert_eq!((won.lines[0].mv.to_string(), won.lines[0].score), ("e9".into(), Score::win_in(1)));
    let threatened = think(&game("9x9", " / / c6 e2 / 5 0 / 1", ""), 3000);
    assert!(
        ["d1h", "e1h"].contains(&threatened.lines[0].mv.to_string().as_str()),
        "{threatened:?}"
    );
    assert!(threatened.nodes == 3000 && !threatened.lines[0].proven);
}

#[test]
fn with_few_walls_it_hands_over_to_a_search_that_proves() {
    let best = |hands| {
        think(&game("9x9", &format!(" / / e7 a9 / {hands} / 1"), ""), 20_000).lines.remove(0)
    };
    assert_eq!((best("3 0").proven, best("3 0").score), (true, Score::win_in(3)));
    assert!(!best("4 0").proven);
}
