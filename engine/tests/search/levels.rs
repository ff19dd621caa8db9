use qfarm_engine::Control;
use qfarm_engine::play::{Contestant, Ending, Level, Opponent, PlayedGame, Style, referee};
use qfarm_rules::{ByPlayer, Move, Player, Position};

fn game(levels: [u32; 2], seed: u64) -> PlayedGame {
    let opponent = |side: usize| -> Box<dyn Contestant> {
        let level = Level::new(levels[side]).unwrap();
        Box::new(Opponent::new(level, 2 * seed + side as u64, Style::default()))
    };
    let contestants = ByPlayer::new(opponent(0), opponent(1));
    referee(Position::default(), &[], contestants, 400, &Control::new()).unwrap()
}

#[test]
fn a_seed_gives_one_game_and_another_seed_another() {
    assert_eq!(game([2, 3], 1).moves, game([2, 3], 1).moves);
    assert_ne!(game([2, 3], 1).moves, game([2, 3], 2).moves);
}

#[test]
fn a_beginner_loses_but_has_a_reason_for_every_move() {
    let mut walls = 0;
    let mut losses = 0;
    for seed in 0..12 {
        let played = game([1, 4], seed);
        losses += u32::from(played.ending == Ending::Goal(Player::Two));
        let mut position = Position::default();
        for mv in played.moves {
            let gain = |mv: Move, player| {
                position.distance(player) as i32 - position.after(mv).distance(player) as i32
            };
            let mut steps =
                position.legal_moves().into_iter().filter(|mv| matches!(mv, Move::Pawn(_)));
            match mv {
                _ if position.turn() == Player::Two => {}
                Move::Pawn(_) => {
                    assert!(steps.all(|other| gain(other, Player::One) <= gain(mv, Player::One)))
                }
                Move::Wall(_) => {
                    walls += 1;
                    assert!(
                        gain(mv, Player::Two) < gain(mv, Player::One),
                        "{mv} in {}",
                        position.fen()
                    );
                }
            }
            position.make(mv);
        }
    }
    assert!(walls >= 12 && losses >= 10, "{walls} walls, {losses} losses");
}
