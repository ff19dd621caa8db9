//! What a position puts to the test that the start does not.

use qfarm_rules::{Direction, Move, Orientation, Player, Position, Square, Wall, WallSet};

const DIRECTIONS: [(Direction, &str); 4] = [
    (Direction::North, "north"),
    (Direction::South, "south"),
    (Direction::East, "east"),
    (Direction::West, "west"),
];
/// A wall that makes a route so much longer nearly seals its pawn in.
const DETOUR: u32 = 4;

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
    let (mover, board) = (position.turn(), position.board());
    let pawn = position.pawn(mover);
    let edges = DIRECTIONS.iter().filter(|it| board.neighbour(pawn, it.0).is_none()).map(|it| it.1);
    match edges.collect::<Vec<_>>()[..] {
        [edge @ ("east" | "west")] => names.push(format!("edge-{edge}")),
        [end, side] => names.push(format!("corner-{end}-{side}")),
        _ => {}
    }
    for (direction, name) in DIRECTIONS {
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

fn of_a_jump(position: &Position, (ahead, name): (Direction, &str), names: &mut Vec<String>) {
    let (from, other) = (position.pawn(position.turn()), position.pawn(position.turn().opponent()));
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
    names.push(format!("jump-{name}-{kind}"));
}

fn of_the_walls(position: &Position, names: &mut Vec<String>) {
    let (mover, other) = (position.turn(), position.turn().opponent());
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
        Player::ALL.iter().flat_map(|&it| position.shortest_route(it)).collect();
    let beside = route.iter().flat_map(|&cell| DIRECTIONS.map(|it| WallSet::blocking(cell, it.0)));
    for wall in beside.fold(WallSet::EMPTY, |all, walls| all | walls) & legal {
        let after = position.after(Move::Wall(wall));
        if Player::ALL.iter().any(|&it| after.distance(it) >= position.distance(it) + DETOUR) {
            names.push(format!("near-seal-{}", place(wall, position)));
        }
    }
    let ways_out = DIRECTIONS.iter().filter_map(|it| position.step(position.pawn(other), it.0));
    if ways_out.eq([position.pawn(mover)]) {
        names.push("only-route-through-a-pawn".into());
    }
}

/// Its letter, and the edge that it touches or lies along.
fn place(wall: Wall, position: &Position) -> String {
    let (board, is_level) = (position.board(), wall.orientation() == Orientation::Horizontal);
    let files = [(wall.file() == 0, "west"), (wall.file() == board.width() - 2, "east")];
    let ranks = [(wall.rank() == 0, "south"), (wall.rank() == board.height() - 2, "north")];
    let mut edges = if is_level { [files, ranks] } else { [ranks, files] }.into_iter().flatten();
    let edge = edges.find(|edge| edge.0).map_or("inside", |edge| edge.1);
    format!("{}-{edge}", if is_level { "h" } else { "v" })
}
