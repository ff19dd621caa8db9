//! Where things are on a board, and the shape of each.

use qfarm_rules::{Board, Move, Notation, Orientation, Player, Square, Wall};
use qfarm_text::diagram::rank_label;

/// From one cell to the next, in pixels.
pub(super) const PITCH: i32 = 50;
/// Between two cells, where a wall goes.
const GROOVE: i32 = 10;
/// From the picture's edge to the first cell.
pub(super) const MARGIN: i32 = 36;
/// The part of the margin that the names of files and ranks take.
const LABELS: i32 = 22;
pub(super) const PAWN_RADIUS: i32 = 15;
/// From the middle of a line of text to its baseline.
const BASELINE: i32 = 5;

pub(super) const FONT: &str = r#"font-family="sans-serif" font-size="14" text-anchor="middle""#;
pub(super) const INK: &str = "#222";
pub(super) const WHITE: &str = "#fff";
const CELL: &str = "#e6d9bd";
const LABEL: &str = "#555";
const WALL: &str = "#5c3d1e";
const LAST_MOVE: &str = "#d9480f";
const HINT: &str = "#1d8a4c";

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) x: i32,
    pub(super) y: i32,
}

impl Point {
    pub(super) fn distance(self, other: Point) -> f64 {
        f64::from(self.x - other.x).hypot(f64::from(self.y - other.y))
    }

    /// So many `pixels` on the way to another point.
    pub(super) fn towards(self, other: Point, pixels: i32) -> Point {
        let share = f64::from(pixels) / self.distance(other);
        let along = |from: i32, to: i32| from + (f64::from(to - from) * share).round() as i32;
        Point { x: along(self.x, other.x), y: along(self.y, other.y) }
    }
}

/// The class of what belongs to a player.
pub(super) fn side(player: Player) -> &'static str {
    match player {
        Player::One => "one",
        Player::Two => "two",
    }
}

/// Elements on one board. Later ones cover earlier ones.
pub(super) struct Canvas {
    board: Board,
    /// Player 2 is at the bottom.
    pub(super) is_flipped: bool,
    elements: Vec<String>,
}

impl Canvas {
    pub(super) fn new(board: Board) -> Canvas {
        Canvas { board, is_flipped: false, elements: Vec::new() }
    }

    /// The bottom right corner of the cells.
    pub(super) fn far_corner(&self) -> Point {
        Point {
            x: MARGIN + i32::from(self.board.width()) * PITCH,
            y: MARGIN + i32::from(self.board.height()) * PITCH,
        }
    }

    /// The attributes of an `svg` that shows only the cells and their names.
    pub(super) fn close_view(&self) -> String {
        let corner = self.far_corner();
        let left = MARGIN - LABELS;
        let width = corner.x - left;
        let height = corner.y + LABELS - MARGIN;
        format!(r#"viewBox="{left} {MARGIN} {width} {height}" {FONT} role="img""#)
    }

    /// All of it, in an `svg` with those attributes.
    pub(super) fn finish(self, attributes: &str) -> String {
        format!("<svg {attributes}>\n{}\n</svg>", self.elements.join("\n"))
    }

    fn centre_of(&self, file: u8, rank: u8) -> Point {
        debug_assert!(file < self.board.width() && rank < self.board.height());
        let file = if self.is_flipped { self.board.width() - 1 - file } else { file };
        let rank = if self.is_flipped { self.board.height() - 1 - rank } else { rank };
        Point {
            x: MARGIN + i32::from(file) * PITCH + PITCH / 2,
            y: self.far_corner().y - i32::from(rank) * PITCH - PITCH / 2,
        }
    }

    /// The middle of the cell or of the wall.
    pub(super) fn centre(&self, mv: Move) -> Point {
        match mv {
            Move::Pawn(cell) => self.centre_of(cell.file(), cell.rank()),
            Move::Wall(wall) => {
                let cell = self.centre_of(wall.file(), wall.rank());
                let beyond = self.centre_of(wall.file() + 1, wall.rank() + 1);
                Point { x: cell.x.midpoint(beyond.x), y: cell.y.midpoint(beyond.y) }
            }
        }
    }

    pub(super) fn add(&mut self, element: String) {
        self.elements.push(element);
    }

    /// Puts what `draw` adds in a `g` with those attributes.
    pub(super) fn group(&mut self, attributes: &str, draw: impl FnOnce(&mut Canvas)) {
        self.add(format!("<g {attributes}>"));
        draw(self);
        self.add("</g>".into());
    }

    pub(super) fn text(&mut self, centre: Point, attributes: &str, text: &str) {
        debug_assert!(!text.contains(['<', '&']), "nothing here is escaped");
        let baseline = centre.y + BASELINE;
        self.add(format!(r#"<text x="{}" y="{baseline}" {attributes}>{text}</text>"#, centre.x));
    }

    pub(super) fn circle(&mut self, centre: Point, radius: i32, attributes: &str) {
        let Point { x, y } = centre;
        self.add(format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {attributes}/>"#));
    }

    fn rectangle(&mut self, centre: Point, width: i32, height: i32, attributes: &str) {
        let x = centre.x - width / 2;
        let y = centre.y - height / 2;
        self.add(format!(
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="3" {attributes}/>"#
        ));
    }

    /// The shape of a cell.
    pub(super) fn tile(&mut self, file: u8, rank: u8, attributes: &str) {
        self.rectangle(self.centre_of(file, rank), PITCH - GROOVE, PITCH - GROOVE, attributes);
    }

    /// The shape of a wall.
    pub(super) fn bar(&mut self, wall: Wall, attributes: &str) {
        let centre = self.centre(Move::Wall(wall));
        let length = 2 * PITCH - GROOVE;
        match wall.orientation() {
            Orientation::Horizontal => self.rectangle(centre, length, GROOVE, attributes),
            Orientation::Vertical => self.rectangle(centre, GROOVE, length, attributes),
        }
    }

    /// The cells, and the names that `notation` gives their files and ranks.
    pub(super) fn ground(&mut self, notation: Notation) {
        let cell = format!(r#"class="cell" fill="{CELL}""#);
        let label = format!(r#"class="label" fill="{LABEL}""#);
        for file in 0..self.board.width() {
            for rank in 0..self.board.height() {
                self.tile(file, rank, &cell);
            }
            let below = Point { y: self.far_corner().y + 10, ..self.centre_of(file, 0) };
            self.text(below, &label, &char::from(b'a' + file).to_string());
        }
        for rank in 0..self.board.height() {
            let beside = Point { x: MARGIN - 12, ..self.centre_of(0, rank) };
            self.text(beside, &label, &rank_label(rank, notation, self.board).to_string());
        }
    }

    pub(super) fn wall(&mut self, wall: Wall) {
        self.bar(wall, &format!(r#"class="wall" fill="{WALL}""#));
    }

    /// A wall that `player` has just placed.
    pub(super) fn last_wall(&mut self, wall: Wall, player: Player) {
        self.bar(wall, &format!(r#"class="wall last {}" fill="{LAST_MOVE}""#, side(player)));
    }

    pub(super) fn pawn(&mut self, player: Player, cell: Square, name: &str, has_just_moved: bool) {
        let centre = self.centre(Move::Pawn(cell));
        let (fill, ink) = match player {
            Player::One => (WHITE, INK),
            Player::Two => (INK, WHITE),
        };
        let (last, rim) = if has_just_moved { (" last", LAST_MOVE) } else { ("", INK) };
        self.group(&format!(r#"class="pawn {}{last}""#, side(player)), |canvas| {
            canvas.circle(
                centre,
                PAWN_RADIUS,
                &format!(r#"fill="{fill}" stroke="{rim}" stroke-width="3""#),
            );
            canvas.text(centre, &format!(r#"fill="{ink}""#), name);
        });
    }

    /// The dashed outline of a move.
    pub(super) fn hint(&mut self, mv: Move) {
        let dashed = format!(
            r#"class="hint" fill="none" stroke="{HINT}" stroke-width="2.5" stroke-dasharray="5 3""#
        );
        match mv {
            Move::Pawn(_) => self.circle(self.centre(mv), PAWN_RADIUS + 1, &dashed),
            Move::Wall(wall) => self.bar(wall, &dashed),
        }
    }
}
