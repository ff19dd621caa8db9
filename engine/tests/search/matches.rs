use std::collections::HashSet;
use std::time::Duration;

use qfarm_engine::play::{
    Clock, Contestant, Ending, Fault, Limits, Openings, Pairs, Sprt, Style, Thinker, elo, referee,
};
use qfarm_engine::search::{Analysis, Evaluation, History, Options, Search};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, ByPlayer, Move, Player, Position};

/// Plays its words over and over.
struct Parrot(&'static str, usize);

impl Contestant for Parrot {
    fn choose(&mut self, _: &History, _: &Control) -> Result<Move, Fault> {
        self.1 += 1;
        let word = self.0.split(' ').cycle().nth(self.1 - 1).unwrap();
        word.parse().map_err(|_| Fault::Crash(word.into()))
    }
}

#[test]
fn the_referee_ends_a_game_at_the_goal_at_the_cap_or_at_a_fault() {
    let play = |one, two| {
        let sides =
            ByPlayer::new(one, two).map(|it| Box::new(Parrot(it, 0)) as Box<dyn Contestant>);
        let opening = ["e2", "d9"].map(|mv| mv.parse().unwrap());
        let game = referee(Position::default(), &opening, sides, 20, &Control::new()).unwrap();
        (game.ending, game.moves.len(), game.efforts[Player::Two].moves)
    };
    assert_eq!(play("e3 e4 e5 e6 e7 e8 e9", "c9 d9"), (Ending::Goal(Player::One), 15, 6));
    assert_eq!(play("e3 e2", "c9 d9"), (Ending::Cap, 20, 9));
    assert_eq!(
        play("e3 oops", "c9"),
        (Ending::Forfeit(Player::One, Fault::Crash("oops".into())), 4, 1)
    );
    assert!(matches!(play("a1h", "b1h"), (Ending::Forfeit(Player::Two, Fault::Illegal(_)), 3, 1)));
}

#[test]
fn openings_differ_from_each_other_and_by_seed() {
    let series =
        |seed| Openings::new(Position::default(), seed).unwrap().take(40).collect::<Vec<_>>();
    let end = |moves: &Vec<Move>| {
        History::of_game(Position::default(), moves).unwrap().position().canonical()
    };
    assert_eq!(series(1).iter().map(end).collect::<HashSet<_>>().len(), 40);
    assert!(series(1) == series(1) && series(1) != series(2));
    // A board with too few of them still has no end of openings.
    let tiny = Position::start("2x3".parse().unwrap(), 0).unwrap();
    assert_eq!(Openings::new(tiny, 0).unwrap().take(9).count(), 9);
}

/// By nodes, so it is the same on every machine.
#[test]
fn the_network_beats_the_handwritten_evaluation_that_has_more_nodes() {
    assert_network_beats(&Evaluation::Routes, 6000);
}

#[test]
fn the_network_beats_the_first_one_that_has_more_nodes() {
    assert_network_beats(&Evaluation::of_version("network-1-0a25e2464c95f5d5").unwrap(), 3000);
}

fn assert_network_beats(rival: &Evaluation, nodes: u64) {
    let side = |is_network: bool| -> Box<dyn Contestant> {
        let (mut style, mut limits) = (Style::default(), Limits::default());
        style.evaluation = (!is_network).then(|| rival.clone());
        limits.nodes = if is_network { 1500 } else { nodes };
        Box::new((Thinker::new(style), limits))
    };
    let mut wins = 0;
    for opening in Openings::new(Position::default(), 77).unwrap().take(20) {
        for network in Player::ALL {
            let sides = ByPlayer::new(Player::One, Player::Two).map(|it| side(it == network));
            let game = referee(Position::default(), &opening, sides, 200, &Control::new());
            wins += u32::from(game.unwrap().ending == Ending::Goal(network));
        }
    }
    // Of 40 games between equals, one side wins so many once in 50 matches.
    assert!(wins >= 27, "{wins}");
}

/// Each opening favours one colour by up to `bias`, so a pair's games are not independent.
fn draw_pair(score: f64, bias: f64, random: &mut fastrand::Rng) -> usize {
    let edge = bias * (2.0 * random.f64() - 1.0);
    [edge, -edge].into_iter().filter(|edge| random.f64() < score + edge).count() * 2
}

#[test]
fn the_interval_holds_the_true_score_nineteen_times_in_twenty() {
    let mut random = fastrand::Rng::with_seed(6);
    for (score, bias, number) in
        [(0.5, 0.0, 100), (0.55, 0.45, 100), (0.9, 0.1, 100), (0.7, 0.2, 30)]
    {
        let mut holds = || {
            let mut pairs = Pairs::default();
            (0..number).for_each(|_| pairs.0[draw_pair(score, bias, &mut random)] += 1);
            (pairs.interval().0..=pairs.interval().1).contains(&score)
        };
        let held = (0..2000).filter(|_| holds()).count();
        assert!((1870..=1970).contains(&held), "{score}: {held}");
    }
    let (low, high) = Pairs([0, 0, 0, 0, 5]).interval();
    assert!((0.5..0.6).contains(&low) && elo(high) == f64::INFINITY, "{low}");
    assert_eq!(Pairs::default().interval(), (0.0, 1.0));
}

/// With the chance `tied`, the opening decides both games. Otherwise each goes by the same coin.
fn errors_of_a_test(test: Sprt, tied: f64, runs: usize, random: &mut fastrand::Rng) -> [usize; 2] {
    [(test.elo0, false), (test.elo1, true)].map(|(lead, truth)| {
        let score = 1.0 / (1.0 + 10_f64.powf(-lead / 400.0));
        let otherwise = (score - tied / 2.0) / (1.0 - tied);
        let mut verdict = || {
            let mut pairs = Pairs::default();
            for _ in 0..test.enough_pairs() {
                pairs.0[if random.f64() < tied { 2 } else { draw_pair(otherwise, 0.0, random) }] +=
                    1;
                if let Some(verdict) = test.verdict(&pairs) {
                    return Some(verdict);
                }
            }
            None
        };
        (0..runs).filter(|_| verdict() != Some(truth)).count()
    })
}

/// Ending undecided counts as an error. The limits are three standard deviations round 5%.
#[test]
fn the_sequential_test_errs_no_more_than_it_may() {
    let mut random = fastrand::Rng::with_seed(7);
    let test = |elo1| Sprt { elo0: 0.0, elo1, alpha: 0.05, beta: 0.05 };
    for (elo1, tied, runs, allowed) in
        [(10.0, 0.0, 400, 7..=33), (10.0, 0.8, 1000, 29..=71), (40.0, 0.3, 4000, 120..=241)]
    {
        let errors = errors_of_a_test(test(elo1), tied, runs, &mut random);
        assert!(errors.iter().all(|errors| allowed.contains(errors)), "{elo1}, {tied}: {errors:?}");
    }
}

/// With two results only, the mean fixes the distribution, and the likelihood is a coin's.
#[test]
fn the_ratio_of_likelihoods_is_exact() {
    let test = Sprt { elo0: 0.0, elo1: 100.0, alpha: 0.05, beta: 0.05 };
    let chance = 1.0 / (1.0 + 10_f64.powf(-0.25));
    for (losses, wins) in [(0, 0), (0, 9), (4, 0), (30, 50)] {
        let of_a_coin =
            f64::from(wins) * (chance / 0.5).ln() + f64::from(losses) * ((1.0 - chance) / 0.5).ln();
        assert!(
            (test.log_ratio(&Pairs([losses, 0, 0, 0, wins])) - of_a_coin).abs() < 1e-6,
            "{losses} {wins}"
        );
    }
}

/// Each move takes all that it may, and every tenth is held up as on a busy machine.
#[test]
fn a_clock_with_an_increment_never_runs_out() {
    let ms = Duration::from_millis;
    for (left, increment, held_up) in
        [(1000, 10, 40), (180_000, 2000, 200), (500, 1000, 200), (100, 1, 0)]
    {
        let mut clock = Clock::new(ms(left), ms(increment));
        for number in 1..=200 {
            let limits = clock.limits(&Position::default());
            assert!(limits.soft_time <= limits.time);
            let time = limits.time + ms(if number % 10 == 0 { held_up } else { 0 });
            clock.left =
                clock.left.checked_sub(time).expect("the clock has run out") + clock.increment;
        }
    }
}

#[test]
fn a_search_that_is_out_of_time_leaves_out_the_proofs_of_its_first_depth() {
    // Player 2 is lost, and each place for its last wall needs a proof of that.
    let fen = "f1a2e2b3d3e4h4d6a7b8 / c2d2a3f3c5e5a6c7e8 / a8 e8 / 0 1 / 2";
    let position = Position::from_fen(Board::STANDARD, fen).unwrap();
    let is_proven_under = |control: &Control| {
        let mut options = Options::default();
        options.depth = 1;
        options.keeps_unfinished = true;
        let mut analysis = Analysis::new(History::new(position), options).unwrap();
        Search::new(1 << 20, InstructionSet::best()).unwrap().run(
            &mut analysis,
            1,
            control,
            |_| {},
        );
        analysis.report().unwrap().lines[0].proven
    };
    let cancelled = Control::new();
    cancelled.cancel();
    assert!(is_proven_under(&Control::new()) && !is_proven_under(&cancelled));
}
