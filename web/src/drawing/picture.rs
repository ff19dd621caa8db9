//! One position.

use qfarm_rules::{Move, Notation, Player, Position};
use qfarm_text::figures::count_of;

use super::canvas::{Canvas, FONT, INK, MARGIN, Point};
use super::plans;
use super::targets::{draw_goals, draw_routes, draw_targets};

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
    /// Player 2 is at the bottom. The captions of a file of its own do not follow.
    pub is_flipped: bool,
}

impl<'a> Picture<'a> {
    /// In modern notation, with nothing marked.
    pub fn new(position: &'a Position) -> Picture<'a> {
        Picture {
            position,
            notation: Notation::Modern,
            last_move: None,
            lines: &[],
            is_flipped: false,
        }
    }

    /// A file of its own: on paper, at a fixed size, and with a caption for each player.
    pub fn standalone(&self) -> String {
        let mut canvas = self.canvas();
        let width = canvas.far_corner().x + MARGIN;
        let height = canvas.far_corner().y + MARGIN + CAPTION;
        canvas.add(format!("<title>{}</title>", self.position.fen()));
        canvas.add(format!(r#"<rect width="{width}" height="{height}" rx="3" fill="{PAPER}"/>"#));
        canvas.ground(self.notation);
        self.draw_pieces(&mut canvas, "");
        plans::draw(&mut canvas, self.position, self.lines);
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
        let mut canvas = self.canvas();
        canvas.ground(self.notation);
        self.draw_pieces(&mut canvas, "P");
        plans::draw(&mut canvas, self.position, self.lines);
        let view = canvas.close_view();
        canvas.finish(&format!(r#"{NAMESPACE} {view} aria-label="{}""#, self.position.fen()))
    }

    /// What a playable board keeps from move to move: all but an empty `g.pieces` and `g.plans`.
    pub(crate) fn ground(&self) -> String {
        let board = self.position.board();
        let mut canvas = self.canvas();
        canvas.ground(self.notation);
        draw_goals(&mut canvas, board);
        canvas.group(r#"class="pieces""#, |_| {});
        canvas.group(r#"class="targets" fill="none""#, |canvas| draw_targets(canvas, board));
        canvas.group(r#"class="plans""#, |_| {});
        let view = canvas.close_view();
        canvas.finish(&format!("{NAMESPACE} {view}"))
    }

    /// The routes, the walls and the pawns, for the first of those groups.
    pub(crate) fn pieces(&self) -> String {
        let mut canvas = self.canvas();
        draw_routes(&mut canvas, self.position);
        self.draw_pieces(&mut canvas, "P");
        canvas.finish(NAMESPACE)
    }

    /// The lines, for the second.
    pub(crate) fn plans(&self) -> String {
        let mut canvas = self.canvas();
        plans::draw(&mut canvas, self.position, self.lines);
        canvas.finish(NAMESPACE)
    }

    fn canvas(&self) -> Canvas {
        let mut canvas = Canvas::new(self.position.board());
        canvas.is_flipped = self.is_flipped;
        canvas
    }

    fn draw_pieces(&self, canvas: &mut Canvas, pawn_prefix: &str) {
        let position = self.position;
        for wall in position.walls() {
            if self.last_move == Some(Move::Wall(wall)) {
                canvas.last_wall(wall, position.turn().opponent());
            } else {
                canvas.wall(wall);
            }
        }
        for player in Player::ALL {
            let cell = position.pawn(player);
            let name = format!("{pawn_prefix}{}", player.number());
            canvas.pawn(player, cell, &name, self.last_move == Some(Move::Pawn(cell)));
        }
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
    fn no_badge_covers_another_or_a_pawn() {
        let lines = ["e2 e8 e1 e9 e2", "e3h", "e3v"].map(line);
        let svg = Picture { lines: &lines, ..Picture::new(&Position::default()) }.embedded();
        let centre = |element: &str| {
            let numbers = Vec::from_iter(element.split('"').filter_map(|part| part.parse().ok()));
            Point { x: numbers[0], y: numbers[1] }
        };
        let centres = Vec::from_iter(svg.lines().filter(|e| e.starts_with("<circle")).map(centre));
        assert_eq!(centres.len(), 2 + 7);
        for (at, one) in centres.iter().enumerate() {
            assert!(centres[..at].iter().all(|other| other.distance(*one) >= 20.0));
        }
    }

    #[test]
    fn a_line_ends_at_a_move_that_is_not_legal() {
        let small = Position::start("3x3".parse().unwrap(), 1).unwrap();
        let svg = Picture { lines: &[line("b2 i9 a3")], ..Picture::new(&small) }.embedded();
        assert!(svg.contains("rank-0") && !svg.contains("later"));
    }
}
