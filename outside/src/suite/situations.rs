//! What a position puts to the test that the start does not.

use qfarm_rules::{Direction, Move, Orientation, Player, Position, Square, Wall, WallSet};

const DIRECTIONS: [Direction; 4] =
    [Direction::North, Direction::South, Direction::East, Direction::West];
/// A wall that makes a route so much longer nearly seals its pawn in.
const DETOUR: u32 = 4;

fn name_of(direction: Direction) -> &'static str {
    match direction {
        Direction::North => "north",
        Direction::South => "south",
        Direction::East => "east",
        Direction::West => "west",
    }
}

/// The names of the situations in `position`.
pub(super) fn of(position: &Position) -> Vec<String> {
    if let Some(winner) = position.winner() {
        return vec![format!("game-over-player-{}", winner.number())];
    }
    let mut names = Vec::new();
    of_the_pawn(position, &mut names);
    DIRECTIONS.into_iter().for_each(|direction| of_a_jump(position, direction, &mut names));
    of_the_walls(position, &mut names);
    names
}

fn of_the_pawn(position: &Position, names: &mut Vec<String>) {
    let mover = position.turn();
    let board = position.board();
    let pawn = position.pawn(mover);
    let edges =
        DIRECTIONS.into_iter().filter(|&way| board.neighbour(pawn, way).is_none()).map(name_of);
    match edges.collect::<Vec<_>>()[..] {
        [edge @ ("east" | "west")] => names.push(format!("edge-{edge}")),
        [end, side] => names.push(format!("corner-{end}-{side}")),
        _ => {}
    }
    for direction in DIRECTIONS {
        let name = name_of(direction);
        for wall in WallSet::blocking(pawn, direction) & position.walls() {
            let is_first_half = match wall.orientation() {
                Orientation::Horizontal => wall.file() == pawn.file(),
                Orientation::Vertical => wall.rank() == pawn.rank(),
            };
            names.push(format!("step-{name}-blocked-by-half-{}", 2 - u8::from(is_first_half)));
        }
    }
    for to in position.pawn_moves().into_iter().filter(|to| to.rank() == board.goal_rank(mover)) {
        let is_corner = to.file() == 0 || to.file() == board.width() - 1;
        let how = match pawn.direction_to(to) {
            Some(_) if is_corner => "in-a-corner",
            Some(_) => "by-step",
            None if to.file() == pawn.file() => "by-jump",
            None => "by-sideways-jump",
        };
        names.push(format!("win-{how}-player-{}", mover.number()));
    }
}

fn of_a_jump(position: &Position, ahead: Direction, names: &mut Vec<String>) {
    let from = position.pawn(position.turn());
    let other = position.pawn(position.turn().opponent());
    if from.direction_to(other) != Some(ahead) {
        return;
    }
    let is_walled = |way| !(WallSet::blocking(other, way) & position.walls()).is_empty();
    let sides =
        ahead.sideways().into_iter().filter(|&way| position.step(other, way).is_some()).count();
    let kind = match position.step(other, ahead) {
        _ if position.step(from, ahead).is_none() => "wall-between",
        Some(_) => "straight",
        None if sides == 0 => "no-landing",
        None if ahead.sideways().into_iter().any(is_walled) => "one-side-walled",
        None if sides == 1 => "one-side-off-the-board",
        None if is_walled(ahead) => "wall-behind",
        None => "edge-behind",
    };
    names.push(format!("jump-{}-{kind}", name_of(ahead)));
}

fn of_the_walls(position: &Position, names: &mut Vec<String>) {
    let mover = position.turn();
    let other = mover.opponent();
    match [mover, other].map(|player| position.walls_in_hand(player)) {
        [0, 0] => return names.push("no-walls-in-either-hand".into()),
        [0, _] => return names.push(format!("no-walls-player-{}", mover.number())),
        [1, _] => names.push(format!("last-wall-player-{}", mover.number())),
        _ => {}
    }
    let legal = position.wall_moves();
    let free = position.board().wall_slots() - position.walls().clashes();
    for wall in free - legal {
        let is_own =
            position.check(Move::Wall(wall)) == Err(qfarm_rules::IllegalMove::CutsOff(wall, mover));
        names.push(format!(
            "seal-{}-{}",
            if is_own { "own" } else { "other" },
            place(wall, position)
        ));
    }
    // Walls that make no route longer are the common case, and dear to tell apart.
    let route: Vec<Square> =
        Player::ALL.iter().flat_map(|&player| position.shortest_route(player)).collect();
    let beside = route.iter().flat_map(|&cell| DIRECTIONS.map(|way| WallSet::blocking(cell, way)));
    for wall in beside.fold(WallSet::EMPTY, |all, walls| all | walls) & legal {
        let after = position.after(Move::Wall(wall));
        if Player::ALL
            .iter()
            .any(|&player| after.distance(player) >= position.distance(player) + DETOUR)
        {
            names.push(format!("near-seal-{}", place(wall, position)));
        }
    }
    let ways_out = DIRECTIONS.iter().filter_map(|&way| position.step(position.pawn(other), way));
    if ways_out.eq([position.pawn(mover)]) {
        names.push("only-route-through-a-pawn".into());
    }
}

/// Its letter, and the edge that it touches or lies along.
fn place(wall: Wall, position: &Position) -> String {
    let board = position.board();
    let is_level = wall.orientation() == Orientation::Horizontal;
    let files = [(wall.file() == 0, "west"), (wall.file() == board.width() - 2, "east")];
    let ranks = [(wall.rank() == 0, "south"), (wall.rank() == board.height() - 2, "north")];
    let mut edges = if is_level { [files, ranks] } else { [ranks, files] }.into_iter().flatten();
    let edge = edges.find_map(|(is_there, edge)| is_there.then_some(edge)).unwrap_or("inside");
    format!("{}-{edge}", if is_level { "h" } else { "v" })
}
