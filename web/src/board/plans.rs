//! Lines of play on a position: a letter on the first move of each, and numbers along the best.

use qfarm_rules::{Move, Player, Position, Square};

use super::canvas::{Canvas, WHITE, side};

/// So many moves of the best line are drawn, and only the first of each other.
const PLIES_DRAWN: usize = 5;
const LETTERS: [&str; 3] = ["A", "B", "C"];
const LINE_COLOURS: [&str; 3] = ["#1a7f47", "#946200", "#8250b8"];
const BADGE_RADIUS: i32 = 11;

/// One move of a line.
pub(super) struct Step {
    mv: Move,
    mover: Player,
    /// Where the mover's pawn stands before it.
    from: Square,
    /// Of its line, with 0 the best.
    rank: usize,
    /// In its line, from 0.
    ply: usize,
}

/// The steps that are drawn, with those that matter most last: they go on top.
pub(super) fn steps(position: &Position, lines: &[Vec<Move>]) -> Vec<Step> {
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
    steps.sort_by_key(|step| std::cmp::Reverse((step.ply, step.rank)));
    steps
}

impl Step {
    fn class(&self) -> String {
        match self.ply {
            0 => format!(r#"class="plan rank-{}""#, self.rank),
            _ => format!(r#"class="plan later {}""#, side(self.mover)),
        }
    }

    fn colour(&self) -> &'static str {
        match (self.ply, self.mover) {
            (0, _) => LINE_COLOURS[self.rank],
            (_, Player::One) => "#1f6fc4",
            (_, Player::Two) => "#c8452f",
        }
    }

    /// The pawn's way, or the wall.
    pub(super) fn draw_trace(&self, canvas: &mut Canvas) {
        let class = self.class();
        let colour = self.colour();
        match self.mv {
            Move::Wall(wall) => {
                let opacity = if self.ply == 0 { 1.0 } else { 0.55 };
                canvas.bar(wall, &format!(r#"{class} fill="{colour}" opacity="{opacity}""#));
            }
            Move::Pawn(_) => {
                let from = canvas.centre(Move::Pawn(self.from));
                let to = canvas.centre(self.mv);
                let way = format!("M{},{}L{},{}", from.x, from.y, to.x, to.y);
                canvas.add(format!(
                    r#"<path d="{way}" {class} stroke="{colour}" stroke-width="3.5"/>"#
                ));
            }
        }
    }

    /// The letter of its line, or its number in the line.
    pub(super) fn draw_badge(&self, canvas: &mut Canvas) {
        let centre = canvas.centre(self.mv);
        let colour = self.colour();
        canvas.group(&self.class(), |canvas| {
            if self.ply == 0 {
                canvas.circle(centre, BADGE_RADIUS, &format!(r#"fill="{colour}""#));
                canvas.text(centre, &format!(r#"fill="{WHITE}""#), LETTERS[self.rank]);
            } else {
                let ring = format!(r#"fill="{WHITE}" stroke="{colour}" stroke-width="2""#);
                canvas.circle(centre, BADGE_RADIUS, &ring);
                canvas.text(centre, &format!(r#"fill="{colour}""#), &(self.ply + 1).to_string());
            }
        });
    }
}
