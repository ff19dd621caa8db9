use std::collections::HashMap;

use qfarm_engine::perft::{
    Costs, CountError, Ending, Part, Partition, Sets, Slice, SplitError, Tree,
};
use qfarm_engine::{Control, InstructionSet};
use qfarm_rules::{Board, Direction, Move, Player, Position, Square, Wall, WallSet};

use crate::{plain_perft, random_position, reference_rows};

fn sets() -> Sets {
    Sets::new(64 << 20, InstructionSet::best())
}

/// Both ways, which must agree.
fn count(position: &Position, depth: u32) -> Result<u128, CountError> {
    let nodes = sets().count(position, depth, &Control::new());
    assert_eq!(sets().recount(position, depth, &Control::new()), nodes, "{position:?}, {depth}");
    nodes
}

fn count_parts(position: &Position, depth: u32, parts: &[Part]) -> Vec<u128> {
    let counts = sets().count_parts(position, depth, parts, &Control::new()).unwrap();
    assert_eq!(sets().recount_parts(position, depth, parts, &Control::new()).unwrap(), counts);
    counts
}

fn with_hands(position: &Position, one: u8, two: u8) -> Position {
    let fen = position.fen();
    let mut fields: Vec<String> = fen.split('/').map(str::to_owned).collect();
    fields[3] = format!("{one} {two}");
    Position::from_fen(position.board(), &fields.join("/")).unwrap()
}

/// Player 2's pawn beside Player 1's, if it can stand there.
fn with_neighbours(position: &Position, direction: Direction) -> Option<Position> {
    let (fen, one) = (position.fen(), position.pawn(Player::One));
    let mut fields: Vec<String> = fen.split('/').map(str::to_owned).collect();
    fields[2] = format!("{one} {}", position.board().neighbour(one, direction)?);
    Position::from_fen(position.board(), &fields.join("/")).ok()
}

fn are_neighbours(position: &Position) -> bool {
    position.pawn(Player::One).direction_to(position.pawn(Player::Two)).is_some()
}

fn pawns(position: &Position) -> (Square, Square) {
    (position.pawn(Player::One), position.pawn(Player::Two))
}

/// Up to `size` free slots, gathered round `cell` so that they often cut.
fn slots_near(
    position: &Position,
    cell: Square,
    size: usize,
    random: &mut fastrand::Rng,
) -> WallSet {
    let free = position.board().wall_slots() - position.walls().clashes();
    let spread = random.u32(2..12);
    let mut slots: Vec<(u32, Wall)> = (free.into_iter())
        .map(|wall| {
            let away = |slot: u8, cell: u8| u32::from((2 * slot + 1).abs_diff(2 * cell));
            let away = away(wall.file(), cell.file()).max(away(wall.rank(), cell.rank()));
            (away + random.u32(..spread), wall)
        })
        .collect();
    slots.sort();
    slots.iter().take(size).fold(WallSet::EMPTY, |set, &(_, wall)| set | WallSet::of(wall))
}

/// By the walls placed and the pawns' cells, the legal lines that place no wall outside `allowed`.
fn plain_lines(root: Position, depth: u32, allowed: WallSet) -> HashMap<Part, u128> {
    let mut lines = HashMap::from([(root, 1_u128)]);
    for _ in 0..depth {
        let mut next = HashMap::new();
        for (position, weight) in lines {
            let mut moves = position.legal_moves();
            moves.walls = moves.walls & allowed;
            moves.into_iter().for_each(|mv| *next.entry(position.after(mv)).or_default() += weight);
        }
        lines = next;
    }
    let mut parts = HashMap::new();
    for (end, weight) in lines {
        let (walls, (one, two)) = ((end.walls() - root.walls()).len() as u8, pawns(&end));
        let forbidden = root.board().wall_slots() - allowed;
        *parts
            .entry(Part { forbidden, ..Part::new(walls, Ending::Legal(one, two)) })
            .or_default() += weight;
    }
    parts
}

/// Adds to `sets[k]` each set of `k` walls from `allowed` that can be played from `position`.
fn plain_wall_sets(position: Position, mut allowed: WallSet, sets: &mut [u128]) {
    let Some((own, deeper)) = sets.split_first_mut() else { return };
    *own += 1;
    let walls = if deeper.is_empty() { WallSet::EMPTY } else { position.wall_moves() & allowed };
    for wall in walls {
        allowed = allowed - WallSet::of(wall);
        plain_wall_sets(position.after(Move::Wall(wall)), allowed, deeper);
    }
}

fn factorial(n: u32) -> u128 {
    (1..=u128::from(n)).product()
}

#[test]
fn every_row_with_every_instruction_set_and_both_ways() {
    for instructions in InstructionSet::available() {
        let (sets, control) = (Sets::new(64 << 20, instructions), Control::new());
        for row in reference_rows() {
            let both = [Sets::count, Sets::recount]
                .map(|way| way(&sets, &row.position, row.depth, &control));
            assert_eq!(both, [Ok(row.nodes); 2], "{} at depth {}", row.name, row.depth);
        }
    }
}

#[test]
fn every_row_with_many_threads_and_no_memory() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let sets = Sets::new(0, InstructionSet::best());
    for row in reference_rows() {
        let nodes = pool.install(|| sets.count(&row.position, row.depth, &Control::new()));
        assert_eq!(nodes, Ok(row.nodes), "{} at depth {}", row.name, row.depth);
    }
}

#[test]
fn the_deepest_published_count() {
    assert_eq!(count(&Position::default(), 6), Ok(3_257_436_276_501));
}

#[test]
fn both_methods_agree_on_random_positions() {
    let mut random = fastrand::Rng::with_seed(4);
    let tree = Tree::new(64 << 20, InstructionSet::best()).unwrap();
    let (mut neighbours, mut running_out, mut deep) = (0, 0, 0);
    for _ in 0..1_200 {
        let mut position = random_position(&mut random);
        if random.u8(..3) == 0 {
            let direction = Direction::ALL[random.usize(..4)];
            position = with_neighbours(&position, direction).unwrap_or(position);
        }
        position = match random.bool() {
            true => with_hands(&position, random.u8(..3), random.u8(..3)),
            false => with_hands(&position, random.u8(..=20), random.u8(..=20)),
        };
        let is_quick = |depth: &u32| {
            let costs = Costs::new(&position, *depth);
            costs.tree.max(costs.sets) < 0.005
        };
        let deepest = (1..=14).take_while(is_quick).last().unwrap();
        for depth in [random.u32(..deepest), deepest] {
            let by_tree = tree.count(&position, depth, &Control::new());
            assert_eq!(count(&position, depth), by_tree, "{position:?} at depth {depth}");
        }
        let hands = Player::ALL.map(|player| u32::from(position.walls_in_hand(player)));
        neighbours += u32::from(are_neighbours(&position));
        running_out += u32::from(hands.iter().any(|&hand| (1..deepest / 2).contains(&hand)));
        deep += u32::from(deepest >= 8);
    }
    assert!(
        neighbours > 200 && running_out > 200 && deep > 200,
        "{neighbours} {running_out} {deep}"
    );
}

/// With few slots allowed, the sets of many walls can be tried one by one. Rings round a pawn, and
/// long cuts, only show from four walls up.
#[test]
fn large_sets_of_walls_agree_with_trying_each() {
    let mut random = fastrand::Rng::with_seed(5);
    // Each has another number of lanes.
    for instructions in InstructionSet::available().into_iter().cycle().take(400) {
        let position = with_hands(&random_position(&mut random), 20, 20);
        let cell = position.pawn(Player::ALL[random.usize(..2)]);
        let allowed = slots_near(&position, cell, random.usize(12..=22), &mut random);
        let mut expected = [0; 11];
        plain_wall_sets(position, allowed, &mut expected);

        let (forbidden, (one, two)) = (position.board().wall_slots() - allowed, pawns(&position));
        for (k, sets) in (0..).zip(expected) {
            let endings = [
                Ending::Legal(one, two),
                Ending::Any,
                Ending::SecondCut(two),
                Ending::OnlyFirstCut(one, two),
            ];
            let parts = endings.map(|ending| Part { forbidden, ..Part::new(k as u8, ending) });
            let counts = count_parts(&position, k, &parts);
            let by_these = Sets::new(64 << 20, instructions);
            assert_eq!(
                by_these.count_parts(&position, k, &parts, &Control::new()).unwrap(),
                counts
            );
            let legal = [counts[0], counts[1] - counts[2] - counts[3]];
            assert_eq!(legal, [sets * factorial(k); 2], "{k} of {allowed:?} in {position:?}");
        }
    }
}

/// The smallest rings round a pawn in the open, where no bound has any slack.
#[test]
fn every_ring_of_four_and_five_walls_is_found() {
    let position = Position::from_fen(Board::STANDARD, " / / e5 a9 / 9 9 / 1").unwrap();
    let is_near = |wall: &Wall| (2..=5).contains(&wall.file()) && (2..=5).contains(&wall.rank());
    let slots = Board::STANDARD.wall_slots();
    let allowed =
        slots.into_iter().filter(is_near).fold(WallSet::EMPTY, |set, it| set | WallSet::of(it));
    let mut expected = [0; 6];
    plain_wall_sets(position, allowed, &mut expected);
    let (one, two) = pawns(&position);
    for k in [4, 5] {
        let part = |ending| Part { forbidden: slots - allowed, ..Part::new(k as u8, ending) };
        let counts = count_parts(&position, k, &[part(Ending::Legal(one, two)), part(Ending::Any)]);
        assert_eq!(counts[0], expected[k as usize] * factorial(k));
        assert!(counts[0] < counts[1]);
    }
}

/// This checks the weights of the terms at depths that no tree reaches.
#[test]
fn deep_lines_over_a_few_slots_agree_with_playing_them() {
    let (mut random, start) = (fastrand::Rng::with_seed(6), Position::default());
    let cells = ["e2", "e5", "e8"].map(|cell| match cell.parse() {
        Ok(Move::Pawn(cell)) => cell,
        _ => unreachable!(),
    });
    for cell in cells {
        let allowed = slots_near(&start, cell, 8, &mut random);
        let (parts, expected): (Vec<Part>, Vec<u128>) =
            plain_lines(start, 10, allowed).into_iter().unzip();
        assert!(parts.len() > 1_000);
        assert_eq!(sets().count_parts(&start, 10, &parts, &Control::new()), Ok(expected));
    }
}

#[test]
fn the_compatible_sets_of_the_standard_board() {
    let root = Position::start(Board::STANDARD, 20).unwrap();
    let sets_of = |k: u32| match count_parts(&root, k, &[Part::new(k as u8, Ending::Any)])[0] {
        lines if lines % factorial(k) == 0 => lines / factorial(k),
        lines => panic!("{lines} lines of {k} walls"),
    };
    // The orders of 20 walls are past 128 bits, so those are counted by their first wall.
    let by_first = |wall: Wall| {
        let earlier = Board::STANDARD.wall_slots().into_iter().take_while(|&other| other != wall);
        let forbidden = earlier.fold(WallSet::of(wall), |set, other| set | WallSet::of(other));
        let part = Part { forbidden, ..Part::new(19, Ending::Any) };
        count_parts(&root.after(Move::Wall(wall)), 19, &[part])[0] / factorial(19)
    };
    let twenty: u128 = Board::STANDARD.wall_slots().into_iter().map(by_first).sum();
    assert_eq!((0..20).map(sets_of).sum::<u128>() + twenty, 1_375_968_129_062_134_174_771);
    let past = sets().count_parts(&root, 20, &[Part::new(20, Ending::Any)], &Control::new());
    assert_eq!(past, Err(CountError::Overflow));
}

#[test]
fn weights_and_counts_past_64_bits_are_exact() {
    for (board, walls, depth) in [("5x5", 0, 64), ("4x4", 1, 50), ("3x3", 2, 64)] {
        let position = Position::start(board.parse().unwrap(), walls).unwrap();
        let expected = plain_perft(position, depth).unwrap();
        assert!(expected > u64::MAX.into(), "{board}");
        assert_eq!(count(&position, depth), Ok(expected), "{board}");
    }
    assert_eq!(count(&Position::default(), 65), Err(CountError::TooDeep(65)));
}

#[test]
fn any_partition_adds_up_to_the_count() {
    let mut split_parts = 0;
    for row in reference_rows().into_iter().filter(|row| (6..=9).contains(&row.depth)) {
        let partition =
            Partition::new(&row.position, row.depth, |all| all / 500.0, usize::MAX).unwrap();
        let mut counts = vec![None; partition.parts().len()];
        for batch in partition.batches() {
            let found = count_parts(&row.position, row.depth, &partition.parts()[batch.clone()]);
            batch
                .clone()
                .zip(found)
                .for_each(|(at, count)| assert!(counts[at].replace(count).is_none()));
        }
        let counts: Vec<u128> = counts.into_iter().map(Option::unwrap).collect();
        assert_eq!(partition.total(&counts), Some(row.nodes), "{}", row.name);
        split_parts += partition.parts().iter().filter(|part| !part.required.is_empty()).count();
    }
    assert!(split_parts > 100);
}

#[test]
fn the_slices_of_any_cut_add_up_to_the_count() {
    let (mut random, control) = (fastrand::Rng::with_seed(8), Control::new());
    for (board, hands, depth) in [
        ("3x3", [2, 2], 9),
        ("4x4", [1, 1], 10),
        ("3x5", [2, 1], 11),
        ("4x3", [0, 3], 8),
        ("2x4", [1, 0], 0),
    ] {
        let start = Position::start(board.parse().unwrap(), 1).unwrap();
        let first = random.choice(Vec::from_iter(start.legal_moves())).unwrap();
        for root in [start, start.after(first)].map(|root| with_hands(&root, hands[0], hands[1])) {
            let expected = plain_perft(root, depth).unwrap();
            for walls in 0..=3 {
                let way = random.choice([Sets::count_slice, Sets::recount_slice]).unwrap();
                let count = |slice| way(&sets(), &root, depth, slice, &control).unwrap();
                let total: u128 = Slice::all_shuffled(&root, walls).into_iter().map(count).sum();
                assert_eq!(total, expected, "{root:?} by {walls} walls");
            }
        }
    }
}

#[test]
fn planning_ends_when_it_is_cancelled() {
    let control = Control::new();
    control.cancel();
    let planned =
        Partition::under(&control, &Position::default(), 18, |all| all / 8192.0, usize::MAX);
    assert_eq!(planned.err(), Some(SplitError::Cancelled));
}

#[test]
fn parts_that_no_line_can_meet_are_empty() {
    let wall = |text: &str| match text.parse() {
        Ok(Move::Wall(wall)) => WallSet::of(wall),
        _ => unreachable!(),
    };
    let root = Position::from_fen("5x5".parse().unwrap(), "a1 / / c1 c5 / 3 3 / 1").unwrap();
    let any = Part::new(2, Ending::Any);
    let parts = [
        Part { required: wall("c3h") | wall("c3v"), ..any },
        Part { required: wall("b1h"), ..any },
        Part { required: wall("h8h"), ..any },
        Part { required: wall("c3h"), forbidden: wall("c3h"), ..any },
        Part { required: wall("a3h") | wall("c3h") | wall("a4h"), ..any },
        Part::new(200, Ending::Any),
        Part::new(2, Ending::SecondCut(Square::new(8, 8).unwrap())),
    ];
    assert_eq!(count_parts(&root, 2, &parts), [0; 7]);
    assert_eq!(count_parts(&root, 2, &[Part { required: wall("a3h") | wall("c3h"), ..any }]), [2]);
}

#[test]
fn a_cancelled_count_has_no_result() {
    let control = Control::new();
    std::thread::scope(|scope| {
        let counting = scope.spawn(|| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            let (root, cell) = (Position::default(), Position::default().pawn(Player::Two));
            pool.install(|| {
                sets().count_parts(&root, 16, &[Part::new(16, Ending::SecondCut(cell))], &control)
            })
        });
        for _ in 0..1_000 {
            while !control.take_advanced() {
                std::thread::yield_now();
            }
        }
        control.cancel();
        assert_eq!(counting.join().unwrap(), Err(CountError::Cancelled));
    });
}
