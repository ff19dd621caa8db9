use std::collections::{BTreeSet, HashSet};

use qfarm_rules::{Board, Direction, Move, Orientation, Player, Position, Square, Wall};

use crate::plain::Game;

fn every_move() -> impl Iterator<Item = Move> {
    (0..81).flat_map(|index| {
        let (file, rank) = (index % 9, index / 9);
        let wall = |orientation| Wall::new(file, rank, orientation).map(Move::Wall);
        let step = Square::new(file, rank).map(Move::Pawn);
        [step, wall(Orientation::Horizontal), wall(Orientation::Vertical)].into_iter().flatten()
    })
}

fn start(width: u32, height: u32, walls: u8) -> (Position, Game) {
    let position = Position::start(Board::new(width, height).unwrap(), walls).unwrap();
    (position, Game::new(width as i32, height as i32, walls.into()))
}

fn assert_agree(position: &Position, game: &Game) {
    let legal = position.legal_moves();
    let names: BTreeSet<String> = legal.into_iter().map(|mv| mv.to_string()).collect();
    assert_eq!(position.fen(), game.fen());
    assert_eq!(names, game.moves(), "{position:?}");
    assert_eq!(legal.len(), names.len());
    assert_eq!(legal.is_empty(), position.winner().is_some());
    for mv in every_move() {
        assert_eq!(position.check(mv).is_ok(), legal.contains(mv), "{mv} in {position:?}");
    }
    for player in Player::ALL {
        assert_eq!(Some(position.distance(player)), game.distance(player as usize));
        assert_route_is_shortest(position, player);
    }
    assert_round_trips(position);
    assert_symmetries(position);
}

fn assert_route_is_shortest(position: &Position, player: Player) {
    let mut at = position.pawn(player);
    for next in position.shortest_route(player) {
        assert!(Direction::ALL.into_iter().any(|by| position.step(at, by) == Some(next)));
        at = next;
    }
    assert_eq!(at.rank(), position.board().goal_rank(player));
    assert_eq!(position.shortest_route(player).count() as u32, position.distance(player));
}

/// Equality includes the Zobrist key, which these compute from scratch.
fn assert_round_trips(position: &Position) {
    assert_eq!(Position::from_fen(position.board(), &position.fen()), Ok(*position));
    let mut bytes = Vec::new();
    position.encode(&mut bytes);
    assert_eq!(Position::decode(&mut &bytes[..]), Ok(*position));
    for mv in position.legal_moves() {
        let mut copy = *position;
        let undo = copy.make(mv);
        assert_ne!(copy.key(), position.key());
        copy.unmake(undo);
        assert_eq!(copy, *position);
    }
}

fn assert_symmetries(position: &Position) {
    let (legal, mirrored) = (position.legal_moves(), position.mirrored());
    let images: BTreeSet<Move> =
        legal.into_iter().map(|mv| mv.mirrored(position.board())).collect();
    assert_eq!(images, mirrored.legal_moves().into_iter().collect());
    assert_eq!(mirrored.mirrored(), *position);
    assert_eq!(mirrored.canonical(), position.canonical());

    let rotated = position.rotated();
    assert_eq!(rotated.legal_moves().len(), legal.len());
    assert_eq!(rotated.distance(Player::One), position.distance(Player::Two));
    assert_eq!(rotated.rotated(), *position);
}

#[test]
fn every_reachable_position_of_small_boards() {
    for (width, height, walls) in [(2, 3, 1), (2, 5, 2), (3, 3, 2), (4, 3, 2), (3, 4, 1), (9, 3, 0)]
    {
        let mut open = vec![start(width, height, walls)];
        let mut seen = HashSet::from([open[0].1.clone()]);
        let (mut keys, mut hashes) = (HashSet::new(), HashSet::new());
        while let Some((position, game)) = open.pop() {
            assert_agree(&position, &game);
            assert!(keys.insert(position.key()) && hashes.insert(position.stable_hash()));
            for mv in position.legal_moves() {
                let next = game.after(&mv.to_string());
                if seen.insert(next.clone()) {
                    open.push((position.after(mv), next));
                }
            }
        }
        assert!(seen.len() > 20, "{width}x{height} has only {} positions", seen.len());
    }
}

/// Of a few random moves, the one that lands closest to the other pawn.
fn crowding_move(position: &Position, random: &mut fastrand::Rng) -> Move {
    let legal = position.legal_moves();
    let pawn_turn = legal.walls.is_empty() || random.u8(..5) < 3;
    let choices: Vec<Move> =
        legal.into_iter().filter(|mv| matches!(mv, Move::Pawn(_)) == pawn_turn).collect();
    let other = position.pawn(position.turn().opponent());
    let gap = |mv: &Move| {
        let at = match mv {
            Move::Pawn(square) => *square,
            Move::Wall(wall) => wall.square(),
        };
        at.file().abs_diff(other.file()) + at.rank().abs_diff(other.rank())
    };
    let tries = if pawn_turn { 4 } else { 6 };
    (0..tries).map(|_| choices[random.usize(..choices.len())]).min_by_key(gap).unwrap()
}

#[test]
fn crowded_random_games_on_every_board() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut face_to_face, mut sealing) = (0, 0);
    let sizes = (2..=9).flat_map(|width| (3..=9).map(move |height| (width, height)));
    for (width, height) in sizes.clone().chain(sizes).chain([(9, 9); 12]) {
        let (mut position, mut game) = start(width, height, random.u8(..=20));
        for _ in 0..70 {
            assert_agree(&position, &game);
            if position.winner().is_some() {
                break;
            }
            let [one, two] = Player::ALL.map(|player| position.pawn(player));
            let (free, legal) =
                (position.board().wall_slots() - position.walls().clashes(), position.wall_moves());
            face_to_face += u32::from(one.direction_to(two).is_some());
            sealing += u32::from(!legal.is_empty() && legal != free);

            let mv = crowding_move(&position, &mut random);
            position.play(mv).unwrap();
            game = game.after(&mv.to_string());
        }
    }
    assert!(face_to_face > 300 && sealing > 300, "{face_to_face} and {sealing}");
}
