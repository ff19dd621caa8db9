//! KataQuoridor's SGF. Cells and walls share one grid, 17 wide for 9x9, with `a` for 0 and Player 2's
//! side first. Two even coordinates are a cell, two odd ones a horizontal wall, and an odd one
//! before an even one a vertical wall. `B` is Player 1.

use qfarm_rules::{
    Board, ByPlayer, MAX_PLIES, Move, MoveName, Notation, Orientation, Player, Position, WallSet,
};

use super::builder::Builder;
use super::setup::Setup;
use super::{Ending, line_of, on_line};
use crate::numbers::whole_number;
use crate::tidy::excerpt;

/// The properties that become tags, with the tags' names.
const TAGS: [[&str; 2]; 6] = [
    ["GN", "Event"],
    ["EV", "Event"],
    ["PB", "Player1"],
    ["PW", "Player2"],
    ["DT", "Date"],
    ["PC", "Site"],
];
/// A start has no more pawns and walls than this.
const MAX_PIECES: usize = 130;

pub(super) fn is_sgf(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| {
        line == "(" || line.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(';'))
    })
}

pub(super) fn read(text: &str, builder: &mut Builder<'_, '_>) -> Result<(), String> {
    let mut reader = Reader { rest: text, builder, trees: Vec::new(), root: None };
    let read = reader.read_all();
    read.map_err(|why| on_line(line_of(text, reader.rest), why))
}

struct Reader<'s, 'b, 't, 'a> {
    rest: &'s str,
    builder: &'b mut Builder<'t, 'a>,
    /// The brackets that are open.
    trees: Vec<Tree>,
    /// Until the game's first move.
    root: Option<Root>,
}

struct Tree {
    is_side_line: bool,
    /// Once a tree has begun within it, the plies of its line before that.
    fork: Option<usize>,
}

/// What the first node says of the start.
#[derive(Default)]
struct Root {
    hands: ByPlayer<Option<u8>>,
    pieces: Vec<(Player, String)>,
    turn: Option<Player>,
}

fn player_of(letter: &str) -> Option<Player> {
    match letter {
        "B" => Some(Player::One),
        "W" => Some(Player::Two),
        _ => None,
    }
}

fn move_at(point: &str, board: Board) -> Result<Move, String> {
    let named = || {
        let &[x @ b'a'..=b'z', y @ b'a'..=b'z'] = point.as_bytes() else { return None };
        let [x, y] = [x, y].map(|letter| letter - b'a');
        let orientation = match [x % 2, y % 2] {
            [0, 0] => None,
            [1, 1] => Some(Orientation::Horizontal),
            [1, 0] => Some(Orientation::Vertical),
            _ => return None,
        };
        Notation::Glendenning
            .move_of(MoveName { file: x / 2, number: y / 2 + 1, orientation }, board)
    };
    named().ok_or_else(|| format!("[{}] is not a move on {board}", excerpt(point, 24)))
}

/// `17` or `17:13`.
fn board_of(size: &str) -> Result<Board, String> {
    let cells = |points: &str| {
        let points = points.trim().parse::<u32>().ok().filter(|points| points % 2 == 1)?;
        Some(points.div_ceil(2))
    };
    let (width, height) = size.split_once(':').unwrap_or((size, size));
    let board =
        cells(width).zip(cells(height)).and_then(|(width, height)| Board::new(width, height).ok());
    board.ok_or_else(|| {
        format!("SZ[{}] is no board of Quoridor, as 17 is for 9x9", excerpt(size, 24))
    })
}

impl Root {
    fn start(&self, usual: Position) -> Result<Position, String> {
        let board = usual.board();
        let mut pawns = ByPlayer::new(usual.pawn(Player::One), usual.pawn(Player::Two));
        let mut walls = WallSet::EMPTY;
        for (player, point) in &self.pieces {
            match move_at(point, board)? {
                Move::Pawn(cell) => pawns[*player] = cell,
                Move::Wall(wall) => walls |= WallSet::of(wall),
            }
        }
        let hand = |player| self.hands[player].unwrap_or(usual.walls_in_hand(player));
        let hands = ByPlayer::new(hand(Player::One), hand(Player::Two));
        Position::new(board, walls, pawns, hands, self.turn.unwrap_or(Player::One))
            .map_err(|why| format!("the start: {why}"))
    }
}

impl Reader<'_, '_, '_, '_> {
    fn read_all(&mut self) -> Result<(), String> {
        loop {
            let rest = self.rest.trim_start();
            let Some(first) = rest.chars().next() else { break };
            self.rest = &rest[first.len_utf8()..];
            match first {
                '(' => self.open()?,
                // Whatever stands between games is no part of them.
                _ if self.trees.is_empty() => {
                    self.rest = rest.trim_start_matches(|c| c != '(' && c != '\n')
                }
                ')' => self.close()?,
                ';' => {}
                _ => {
                    self.rest = rest;
                    self.read_property()?;
                }
            }
        }
        self.trees.is_empty().then_some(()).ok_or_else(|| "the game is cut short".into())
    }

    fn open(&mut self) -> Result<(), String> {
        if self.trees.is_empty() {
            self.builder.new_heading(Setup::default())?;
            self.root = Some(Root::default());
        } else {
            self.begin_game()?;
        }
        if self.trees.len() > MAX_PLIES {
            return Err(format!("a game may have at most {MAX_PLIES} plies"));
        }
        // Of the trees within another, the first carries its line on.
        let plies = self.builder.plies();
        let fork = self.trees.last_mut().and_then(|tree| {
            let earlier = tree.fork;
            tree.fork.get_or_insert(plies);
            earlier
        });
        fork.map_or(Ok(()), |plies| self.builder.open_side_line(plies + 1))?;
        self.trees.push(Tree { is_side_line: fork.is_some(), fork: None });
        Ok(())
    }

    fn close(&mut self) -> Result<(), String> {
        self.begin_game()?;
        match self.trees.pop().is_some_and(|tree| tree.is_side_line) {
            true => self.builder.close_side_line(),
            false => Ok(()),
        }
    }

    /// Unless it has begun.
    fn begin_game(&mut self) -> Result<(), String> {
        let Some(root) = self.root.take() else { return Ok(()) };
        let usual = self.builder.setup.start(&self.builder.options().start)?;
        self.builder.setup.fen = Some(root.start(usual)?.fen());
        self.builder.begin_game().map(drop)
    }

    fn read_property(&mut self) -> Result<(), String> {
        let text = self.rest;
        let (name, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        if name.is_empty() || !rest.trim_start().starts_with('[') {
            return Err(format!("'{}' is not SGF", excerpt(text, 24)));
        }
        self.rest = rest;
        while let Some(inside) = self.rest.trim_start().strip_prefix('[') {
            let mut chars = inside.chars();
            let mut value = String::new();
            loop {
                match chars.next().ok_or("the game is cut short")? {
                    ']' => break,
                    '\\' => value.extend(chars.next()),
                    other => value.push(other),
                }
            }
            self.rest = chars.as_str();
            self.take(name, value.trim())?;
        }
        Ok(())
    }

    fn take(&mut self, name: &str, value: &str) -> Result<(), String> {
        if let Some(player) = player_of(name) {
            self.begin_game()?;
            return self.builder.play_chosen(|position| match position.turn() == player {
                true => move_at(value, position.board()),
                false => Err(format!("{name} moves out of turn")),
            });
        }
        let owner = name.get(1..).and_then(player_of);
        match (&mut self.root, name, owner) {
            (_, "C", _) => self.builder.comment(value)?,
            (None, "AB" | "AW", _) => return Err(format!("{name} stands after the first move")),
            (None, ..) => {}
            (Some(_), "SZ", _) => self.builder.setup.board = Some(board_of(value)?),
            (Some(root), "PL", _) => root.turn = player_of(value),
            (Some(root), "WB" | "WW", Some(player)) => {
                let walls = whole_number(value).ok().and_then(|walls| u8::try_from(walls).ok());
                root.hands[player] = Some(walls.ok_or(format!("{name} is not a number of walls"))?);
            }
            (Some(root), "AB" | "AW", Some(player)) if root.pieces.len() < MAX_PIECES => {
                root.pieces.push((player, value.to_owned()));
            }
            (Some(_), "RE", _) => {
                let winner = value.split_once('+').and_then(|(winner, _)| player_of(winner));
                let is_draw = value == "0" || value.eq_ignore_ascii_case("draw");
                let other = if is_draw { Ending::Drawn } else { Ending::Unknown };
                self.builder.tag("Result", winner.map_or(other, Ending::Won).sign())?;
            }
            (Some(_), ..) => {
                let tag = TAGS.iter().find(|[property, _]| *property == name);
                tag.map_or(Ok(()), |[_, tag]| self.builder.tag(tag, value))?;
            }
        }
        Ok(())
    }
}
