//! Lines of play on a position: a letter on the first move of each, and numbers along the best. Each move
//! has the colour of the player who makes it, which says nothing of who is ahead.

use qfarm_rules::{Move, Orientation, Player, Position, Square};

use super::canvas::{Canvas, PAWN_RADIUS, PITCH, Point, WHITE, side};

/// So many moves of the best line are drawn, and only the first of each other.
const PLIES_DRAWN: usize = 5;
const LETTERS: [&str; 3] = ["A", "B", "C"];
const BADGE_RADIUS: i32 = 10;
/// From the middle of a cell to where a second badge on it goes, either way.
const CORNER: i32 = 15;

/// One move of a line.
struct Step {
    mv: Move,
    mover: Player,
    /// Where the mover's pawn stands before it.
    from: Square,
    /// Of its line, with 0 the best.
    rank: usize,
    /// In its line, from 0.
    ply: usize,
}

/// No badge covers another. Where there is no room for one, the best line ends.
pub(super) fn draw(canvas: &mut Canvas, position: &Position, lines: &[Vec<Move>]) {
    let pawns = Player::ALL.map(|player| canvas.centre(Move::Pawn(position.pawn(player))));
    let mut placed: Vec<(Step, Point)> = Vec::new();
    for step in steps(position, lines) {
        let taken = || placed.iter().map(|&(_, badge)| badge).chain(pawns);
        let is_free = |&spot: &Point| {
            taken().all(|other| spot.distance(other) >= f64::from(2 * BADGE_RADIUS))
        };
        let Some(spot) = step.spots(canvas).into_iter().find(is_free) else { break };
        placed.push((step, spot));
    }
    // What matters most goes on top.
    placed.iter().rev().for_each(|(step, _)| step.draw_trace(canvas));
    placed.iter().rev().for_each(|(step, spot)| step.draw_badge(canvas, *spot));
}

/// Those that matter most come first.
fn steps(position: &Position, lines: &[Vec<Move>]) -> Vec<Step> {
    let mut steps = Vec::new();
    for (rank, line) in lines.iter().take(LETTERS.len()).enumerate() {
        let mut position = *position;
        let plies = if rank == 0 { PLIES_DRAWN } else { 1 };
        for (ply, &mv) in line.iter().take(plies).enumerate() {
            let mover = position.turn();
            let from = position.pawn(mover);
            if position.play(mv).is_err() {
                break;
            }
            steps.push(Step { mv, mover, from, rank, ply });
        }
    }
    steps.sort_by_key(|step| (step.ply, step.rank));
    steps
}

impl Step {
    fn class(&self) -> String {
        match self.ply {
            0 => format!(r#"class="plan rank-{} {}""#, self.rank, side(self.mover)),
            _ => format!(r#"class="plan later {}""#, side(self.mover)),
        }
    }

    fn colour(&self) -> &'static str {
        match self.mover {
            Player::One => "#1f6fc4",
            Player::Two => "#c8452f",
        }
    }

    /// Where its badge may go, the best place first.
    fn spots(&self, canvas: &Canvas) -> Vec<Point> {
        let half = PITCH / 2;
        let shifts: &[[i32; 2]] = match self.mv {
            Move::Wall(wall) if wall.orientation() == Orientation::Horizontal => {
                &[[0, 0], [-half, 0], [half, 0]]
            }
            Move::Wall(_) => &[[0, 0], [0, -half], [0, half]],
            Move::Pawn(_) => &[[0, 0], [CORNER, -CORNER], [-CORNER, CORNER]],
        };
        let Point { x, y } = canvas.centre(self.mv);
        shifts.iter().map(|[right, down]| Point { x: x + right, y: y + down }).collect()
    }

    /// The pawn's way, or the wall.
    fn draw_trace(&self, canvas: &mut Canvas) {
        let class = self.class();
        let colour = self.colour();
        let opacity = if self.ply == 0 && self.rank == 0 { 0.9 } else { 0.4 };
        match self.mv {
            Move::Wall(wall) => {
                canvas.bar(wall, &format!(r#"{class} fill="{colour}" opacity="{opacity}""#));
            }
            Move::Pawn(_) => {
                let [from, to] = [Move::Pawn(self.from), self.mv].map(|mv| canvas.centre(mv));
                let from = from.towards(to, PAWN_RADIUS + 2);
                let way = format!("M{},{}L{},{}", from.x, from.y, to.x, to.y);
                canvas.add(format!(
                    r#"<path d="{way}" {class} stroke="{colour}" stroke-width="4" opacity="{opacity}"/>"#
                ));
            }
        }
    }

    /// The letter of its line, or its number in the line.
    fn draw_badge(&self, canvas: &mut Canvas, centre: Point) {
        let colour = self.colour();
        canvas.group(&self.class(), |canvas| {
            if self.ply == 0 {
                canvas.circle(centre, BADGE_RADIUS, &format!(r#"fill="{colour}""#));
                canvas.text(centre, &format!(r#"fill="{WHITE}""#), LETTERS[self.rank]);
            } else {
                let ring = format!(r#"fill="{WHITE}" stroke="{colour}" stroke-width="1.5""#);
                canvas.circle(centre, BADGE_RADIUS - 1, &ring);
                canvas.text(centre, &format!(r#"fill="{colour}""#), &(self.ply + 1).to_string());
            }
        });
    }
}
