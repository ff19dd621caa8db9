//! Telling an engine that names its moves in another way from one that has the wrong moves.

use std::collections::HashSet;

use qfarm_proto::Game;
use qfarm_rules::{Board, Move, MoveName, Notation, Orientation, Player, Position, Wall};

use crate::counts::Engine;

/// How ranks are numbered.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Numbering {
    /// The number of rank 0.
    first: i32,
    /// What each further rank adds.
    step: i32,
}

impl Numbering {
    const MODERN: Numbering = Numbering::up_from(1);

    const fn up_from(first: i32) -> Numbering {
        Numbering { first, step: 1 }
    }

    fn down_from(first: i32) -> Numbering {
        Numbering { first, step: -1 }
    }

    fn number(self, rank: u8) -> u8 {
        (self.first + self.step * i32::from(rank)) as u8
    }
}

/// A way to name moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dialect {
    cells: Numbering,
    walls: Numbering,
    /// A wall has the later of its two files.
    later_file: bool,
    swaps_letters: bool,
}

impl Dialect {
    /// The plainest come first.
    fn all(board: Board) -> Vec<Dialect> {
        let height = i32::from(board.height());
        let up = Numbering::up_from;
        let down = Numbering::down_from;
        let mut all = Vec::new();
        for (later_file, swaps_letters) in
            [(false, false), (true, false), (false, true), (true, true)]
        {
            for cells in [up(1), down(height), up(0), down(height - 1)] {
                for walls in [up(1), up(2), up(0), down(height - 1), down(height), down(height - 2)]
                {
                    all.push(Dialect { cells, walls, later_file, swaps_letters });
                }
            }
        }
        all
    }

    /// Those in which the moves of `start` have these `names`, the likeliest first.
    pub(super) fn fitting(
        names: &HashSet<MoveName>,
        start: &Position,
        expected: Notation,
    ) -> Vec<Dialect> {
        let mut dialects = Dialect::all(start.board());
        dialects.retain(|dialect| dialect.names(start) == *names);
        dialects.sort_by_key(|dialect| {
            (!dialect.is(expected, start), dialect.notation(start).is_none())
        });
        dialects
    }

    fn name_of(self, mv: Move) -> MoveName {
        match mv {
            Move::Pawn(to) => MoveName {
                file: to.file(),
                number: self.cells.number(to.rank()),
                orientation: None,
            },
            Move::Wall(wall) => {
                let is_level =
                    (wall.orientation() == Orientation::Horizontal) != self.swaps_letters;
                MoveName {
                    file: wall.file() + u8::from(self.later_file),
                    number: self.walls.number(wall.rank()),
                    orientation: Some(if is_level {
                        Orientation::Horizontal
                    } else {
                        Orientation::Vertical
                    }),
                }
            }
        }
    }

    fn names(self, position: &Position) -> HashSet<MoveName> {
        position.legal_moves().into_iter().map(|mv| self.name_of(mv)).collect()
    }

    pub(super) fn is(self, notation: Notation, start: &Position) -> bool {
        let is_alike = |mv| self.name_of(mv) == notation.name_of(mv, start.board());
        start.legal_moves().into_iter().all(is_alike)
    }

    /// The notation that it is, if it is one.
    pub(super) fn notation(self, start: &Position) -> Option<Notation> {
        Notation::ALL.into_iter().find(|&notation| self.is(notation, start))
    }

    /// How it differs from modern notation.
    pub(super) fn describe(self, board: Board) -> String {
        let height = i32::from(board.height());
        let ranks = |what: &str, numbering: Numbering, last: i32| {
            let Numbering { first, step } = numbering;
            let (from, side) = if step > 0 { (first, 1) } else { (first - last, 2) };
            (numbering != Numbering::MODERN).then(|| {
                format!("its {what} count their ranks from {from}, on Player {side}'s side")
            })
        };
        let traits = [
            ranks("cells", self.cells, height - 1),
            ranks("walls", self.walls, height - 2),
            self.later_file.then(|| "its walls have the later of their two files".to_owned()),
            self.swaps_letters.then(|| "its h and v are swapped".to_owned()),
        ];
        traits.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

/// The dialect in which the engine's moves are right, if its own notation is not one. The start shows a
/// shift. A wall in front of Player 2 shows a flip or a swap, which leave the start's moves as they are.
pub(super) async fn recognise(engine: &Engine, start: Position) -> Option<Dialect> {
    let names = async |game: &Game, dialect: Dialect| {
        let spell = |&mv: &Move| engine.notation.spell(dialect.name_of(mv));
        let moves: Vec<String> = game.moves.iter().map(spell).collect();
        let lines = engine.divide_as(game, &moves, 1, 0).await.ok()?.lines;
        Some(lines.into_iter().map(|(name, _)| name).collect::<HashSet<_>>())
    };
    let at_start =
        names(&Game { start, moves: Vec::new() }, Dialect::all(start.board())[0]).await?;
    let dialects = Dialect::fitting(&at_start, &start, engine.notation);

    let pawn = start.pawn(Player::Two);
    let wall = Wall::new(pawn.file() - 1, start.board().height() - 2, Orientation::Horizontal)?;
    let moves = Vec::from_iter(Some(Move::Wall(wall)).filter(|&mv| start.check(mv).is_ok()));
    let probe = Game { start, moves };
    for dialect in dialects {
        if names(&probe, dialect).await == Some(dialect.names(&probe.end())) {
            return (!dialect.is(engine.notation, &start)).then_some(dialect);
        }
    }
    None
}
