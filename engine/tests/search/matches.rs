use std::collections::HashSet;

use qfarm_engine::Control;
use qfarm_engine::play::{
    Contestant, Ending, Fault, Limits, Openings, Pairs, Sprt, Style, Thinker, elo, referee,
};
use qfarm_engine::search::{Evaluation, History};
use qfarm_rules::{ByPlayer, Move, Player, Position};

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
    let side = |is_network: bool| -> Box<dyn Contestant> {
        let (mut style, mut limits) = (Style::default(), Limits::default());
        style.evaluation = (!is_network).then_some(Evaluation::Routes);
        limits.nodes = if is_network { 1500 } else { 6000 };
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

#[test]
fn the_sequential_test_errs_no_more_than_it_may() {
    let (test, mut random) =
        (Sprt { elo0: 0.0, elo1: 40.0, alpha: 0.05, beta: 0.05 }, fastrand::Rng::with_seed(7));
    // A lead of 40 Elo is a score of 55.73%.
    for (score, truth) in [(0.5, false), (0.5573, true)] {
        let mut verdict = || {
            let mut pairs = Pairs::default();
            while test.verdict(&pairs).is_none() {
                pairs.0[draw_pair(score, 0.3, &mut random)] += 1;
            }
            test.verdict(&pairs)
        };
        let errors = (0..1000).filter(|_| verdict() != Some(truth)).count();
        assert!((20..=70).contains(&errors), "{score}: {errors}");
    }
}
