//! One position.

use qfarm_rules::{Move, Notation, Player, Position};
use qfarm_text::figures::count_of;

use super::canvas::{Canvas, FONT, INK, MARGIN, Point};
use super::plans;

const NAMESPACE: &str = r#"xmlns="http://www.w3.org/2000/svg""#;
const PAPER: &str = "#fdfaf3";
/// The room for Player 1's caption, under the names of the files.
const CAPTION: i32 = 24;

/// A position, and what is marked on it.
#[derive(Clone, Copy)]
pub struct Picture<'a> {
    /// What is drawn.
    pub position: &'a Position,
    /// It numbers the ranks.
    pub notation: Notation,
    /// The move that led to it, to be picked out.
    pub last_move: Option<Move>,
    /// Lines of play from it, best first. Three are drawn, each as far as it is legal.
    pub lines: &'a [Vec<Move>],
}

impl<'a> Picture<'a> {
    /// In modern notation, with nothing marked.
    pub fn new(position: &'a Position) -> Picture<'a> {
        Picture { position, notation: Notation::Modern, last_move: None, lines: &[] }
    }

    /// A file of its own: on paper, at a fixed size, and with a caption for each player.
    pub fn standalone(&self) -> String {
        let mut canvas = Canvas::new(self.position.board());
        let width = canvas.far_corner().x + MARGIN;
        let height = canvas.far_corner().y + MARGIN + CAPTION;
        canvas.add(format!("<title>{}</title>", self.position.fen()));
        canvas.add(format!(r#"<rect width="{width}" height="{height}" rx="3" fill="{PAPER}"/>"#));
        self.draw(&mut canvas, "");
        for (player, y) in [(Player::One, height - 20), (Player::Two, 18)] {
            canvas.text(
                Point { x: width / 2, y },
                &format!(r#"fill="{INK}""#),
                &self.caption(player),
            );
        }
        canvas.finish(&format!(
            r#"{NAMESPACE} width="{width}" height="{height}" viewBox="0 0 {width} {height}" {FONT}"#
        ))
    }

    /// For a page, which gives it its size, its background and any caption. The pawns are `P1` and `P2`,
    /// since bare numbers stand for the plies of a line.
    pub fn embedded(&self) -> String {
        let mut canvas = Canvas::new(self.position.board());
        self.draw(&mut canvas, "P");
        let view = canvas.close_view();
        canvas.finish(&format!(r#"{NAMESPACE} {view} aria-label="{}""#, self.position.fen()))
    }

    fn draw(&self, canvas: &mut Canvas, pawn_prefix: &str) {
        let position = self.position;
        canvas.ground(self.notation);
        for wall in position.walls() {
            if self.last_move == Some(Move::Wall(wall)) {
                canvas.last_wall(wall, position.turn().opponent());
            } else {
                canvas.wall(wall);
            }
        }
        let steps = plans::steps(position, self.lines);
        steps.iter().for_each(|step| step.draw_trace(canvas));
        for player in Player::ALL {
            let cell = position.pawn(player);
            let name = format!("{pawn_prefix}{}", player.number());
            canvas.pawn(player, cell, &name, self.last_move == Some(Move::Pawn(cell)));
        }
        steps.iter().for_each(|step| step.draw_badge(canvas));
    }

    fn caption(&self, player: Player) -> String {
        let state = match self.position.winner() {
            Some(winner) if winner == player => ", won",
            None if self.position.turn() == player => ", to move",
            Some(_) | None => "",
        };
        let walls = count_of(self.position.walls_in_hand(player).into(), "wall");
        format!("P{}: {walls}{state}", player.number())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Vec<Move> {
        text.split(' ').map(|word| word.parse().unwrap()).collect()
    }

    #[test]
    fn lines_are_lettered_and_the_best_is_numbered() {
        let lines = ["e2 e8 e3v d6h e3 e7", "d1 d9", "a1h", "f1"].map(line);
        let svg = Picture { lines: &lines, ..Picture::new(&Position::default()) }.embedded();
        let texts = svg.lines().filter(|line| !line.contains("label"));
        let texts = texts.filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next());
        assert_eq!(Vec::from_iter(texts), ["P1", "P2", "5", "4", "3", "2", "C", "B", "A"]);
        assert!(!svg.contains("style"));
    }

    #[test]
    fn a_line_ends_at_a_move_that_is_not_legal() {
        let small = Position::start("3x3".parse().unwrap(), 1).unwrap();
        let svg = Picture { lines: &[line("b2 i9 a3")], ..Picture::new(&small) }.embedded();
        assert!(svg.contains("rank-0") && !svg.contains("later"));
    }
}
