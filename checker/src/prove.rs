//! Proving the claims of one section. Its board is turned so that the attacker is Player 1.

use std::io::{Read, Seek};

use crate::Refusal;
use crate::file::{Claim, Section};
use crate::rules::{Board, Cells, Layout, Maze, Position, each, one};

const ATTACKER: usize = 0;
const DEFENDER: usize = 1;

/// Positions that differ only in their pawns: for each cell of the attacker, the cells of the defender.
type States = Vec<Cells>;

/// What a section says of each position that it claims: that `attacker` wins, or that it does not.
#[derive(Clone, Copy)]
pub(crate) struct Thesis {
    pub(crate) attacker: usize,
    pub(crate) wins: bool,
}

/// A layout with one wall more.
struct Child {
    routes: [Cells; 2],
    claims: Vec<Claim>,
}

/// A step from one cell, and the jumps between the two cells if the pawns stand on them.
struct Way {
    to: usize,
    jumps: Cells,
    jumps_back: Cells,
}

impl Thesis {
    /// Returns how many positions are claimed, if `root` is among them and all of them follow.
    pub(crate) fn prove(
        self,
        root: Position,
        section: &mut Section<impl Read + Seek>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<u64, Refusal> {
        let root = self.view(root);
        let is_root = |claim: &Claim| {
            (claim.hands, claim.turn, claim.attacker) == (root.hands, root.turn, root.pawns[0])
                && claim.defenders & one(root.pawns[1]) != 0
        };
        if !section.claims(root.layout)?.iter().any(is_root) {
            return Err(self.refuse(root));
        }
        let mut count = 0;
        for number in 0..section.blocks() {
            progress(section.offset(number));
            for (layout, mut claims) in section.block(number)?.entries() {
                claims.sort_by_key(|claim| claim.hands);
                self.prove_layout(root.board, layout, &claims, section)?;
                count +=
                    claims.iter().map(|claim| claim.defenders.count_ones() as u64).sum::<u64>();
            }
        }
        Ok(count)
    }

    /// From the real board to the section's, and back.
    fn view(self, position: Position) -> Position {
        if self.attacker == 0 { position } else { position.turned() }
    }

    fn refuse(self, position: Position) -> Refusal {
        let verb = if self.wins { "wins" } else { "does not win" };
        Refusal::Unproved(format!("Player {} {verb} '{}'", self.attacker + 1, self.view(position)))
    }

    fn prove_layout(
        self,
        board: Board,
        layout: Layout,
        claims: &[Claim],
        section: &mut Section<impl Read + Seek>,
    ) -> Result<(), Refusal> {
        let maze = Maze::new(board, layout);
        let way =
            |from, to| Way { to, jumps: maze.jumps(from, to), jumps_back: maze.jumps(to, from) };
        let ways_from = |from| Vec::from_iter(each(maze.steps(one(from))).map(|to| way(from, to)));
        let ways = Vec::from_iter((0..board.cells()).map(ways_from));
        let has_walls = claims.iter().any(|claim| claim.hands != [0, 0]);
        let children = if has_walls { children(board, layout, maze, section)? } else { Vec::new() };
        let routes = maze.routes();
        let playing = [ATTACKER, DEFENDER].map(|player| routes[player] & !board.goal(player));

        for claims in claims.chunk_by(|claim, next| claim.hands == next.hands) {
            let by_wall = |mover| self.good_walls(board, claims[0].hands, mover, &children);
            let won = settle(board, &maze, &ways, by_wall(ATTACKER), &by_wall(DEFENDER));
            for &Claim { hands, turn, attacker, defenders } in claims {
                let is_playing = playing[ATTACKER] & one(attacker) != 0;
                let possible = if is_playing { playing[DEFENDER] & !one(attacker) } else { 0 };
                let proved = if self.wins { won[turn][attacker] } else { !won[turn][attacker] };
                if let Some(defender) = each(defenders & !(proved & possible)).next() {
                    let pawns = [attacker, defender];
                    return Err(self.refuse(Position { board, hands, layout, pawns, turn }));
                }
            }
        }
        Ok(())
    }

    /// The states in which `mover` has a legal wall that suits it: one after which the attacker wins, or
    /// for the defender one after which it does not. What is not claimed counts against the thesis.
    fn good_walls(
        self,
        board: Board,
        mut hands: [u8; 2],
        mover: usize,
        children: &[Child],
    ) -> States {
        let mut good = vec![0; board.cells()];
        if hands[mover] == 0 {
            return good;
        }
        hands[mover] -= 1;
        let is_claimant = (mover == ATTACKER) == self.wins;
        let mut claimed = good.clone();
        for Child { routes, claims } in children {
            claimed.fill(0);
            for claim in claims.iter().filter(|claim| claim.hands == hands && claim.turn != mover) {
                claimed[claim.attacker] |= claim.defenders;
            }
            for attacker in each(routes[ATTACKER]) {
                let suiting = if is_claimant { claimed[attacker] } else { !claimed[attacker] };
                good[attacker] |= suiting & routes[DEFENDER];
            }
        }
        good
    }
}

/// A claim holds for its mirror image too.
fn children(
    board: Board,
    layout: Layout,
    maze: Maze,
    section: &mut Section<impl Read + Seek>,
) -> Result<Vec<Child>, Refusal> {
    let image = board.mirrored_layout(layout);
    let images = Vec::from_iter((0..board.cells()).map(|cell| board.mirrored_cell(cell)));
    let mirrored = |claim: Claim| Claim {
        attacker: images[claim.attacker],
        defenders: each(claim.defenders).map(|cell| one(images[cell])).sum(),
        ..claim
    };
    let child = |wall| {
        let routes = maze.with(wall).routes();
        let mut claims = section.claims(layout | wall.bit())?;
        claims.extend(section.claims(image | board.mirrored_wall(wall))?.into_iter().map(mirrored));
        Ok(Child { routes, claims })
    };
    board.slots().filter(|wall| wall.fits(layout)).map(child).collect()
}

/// For each turn, the states that the attacker wins. They only ever grow from those that it has won, so a
/// circle of pawn moves wins nothing.
fn settle(
    board: Board,
    maze: &Maze,
    ways: &[Vec<Way>],
    wins_by_wall: States,
    escapes_by_wall: &States,
) -> [States; 2] {
    let not_home = (one(board.cells()) - 1) & !board.goal(DEFENDER);
    let mut attacking = wins_by_wall;
    let mut defending = vec![0; board.cells()];
    each(board.goal(ATTACKER)).for_each(|attacker| defending[attacker] = not_home);
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for attacker in (0..board.cells() - board.width).rev() {
            let possible = not_home & !one(attacker);

            // On its own turn, the attacker wins if some move does.
            let mut won = attacking[attacker];
            for &Way { to, jumps, .. } in &ways[attacker] {
                won |= defending[to] & !one(to);
                won |= each(jumps).fold(0, |won, landing| won | defending[landing]) & one(to);
            }
            attacking[attacker] = won & possible;

            // On the defender's, it wins unless some move escapes.
            let safe = !attacking[attacker] & !one(attacker);
            let mut escapes = escapes_by_wall[attacker] | maze.steps(safe);
            for way in ways[attacker].iter().filter(|way| way.jumps_back & safe != 0) {
                escapes |= one(way.to);
            }
            has_grown |= defending[attacker] != possible & !escapes;
            defending[attacker] = possible & !escapes;
        }
    }
    [attacking, defending]
}
