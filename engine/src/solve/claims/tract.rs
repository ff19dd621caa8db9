//! Following the pawns from some claims: the holder by its strategy, and the challenger everywhere.

use qfarm_rules::{ByPlayer, Player, Position, Square, Wall, WallSet};

use super::Thesis;
use super::chase::{Chase, NO_STATES, States};
use super::field::{Field, each};
use super::key::{Family, Key};
use super::row::{ANY_WALL, Claim, Coding, Exit, Row, merge};
use super::trail::{Trail, Writer};
use crate::Control;
use crate::solve::SolveError;

/// A range of one layer's layouts, with their claims.
pub struct Tract {
    pub(in crate::solve) thesis: Thesis,
    pub(in crate::solve) layer: usize,
    /// In order.
    pub(in crate::solve) entries: Vec<Entry>,
    pub(super) family: Family,
}

pub(in crate::solve) struct Entry {
    pub(super) key: Key,
    pub(in crate::solve) walls: WallSet,
    pub(super) claims: Vec<Claim>,
}

impl Entry {
    /// Its claims, by their hands.
    fn games(&self) -> impl Iterator<Item = &[Claim]> {
        self.claims.chunk_by(|(row, _), (next, _)| row.hands() == next.hands())
    }

    /// Those of each of its games.
    pub(in crate::solve) fn hands(&self) -> impl Iterator<Item = ByPlayer<u8>> {
        self.games().map(|claims| claims[0].0.hands())
    }
}

/// A layout with given hands.
pub(in crate::solve) struct Game<'a> {
    pub(in crate::solve) thesis: &'a Thesis,
    /// Its layout's place in the tract, and its own among that one's games.
    pub(in crate::solve) place: usize,
    pub(in crate::solve) number: usize,
    pub(in crate::solve) walls: WallSet,
    pub(in crate::solve) hands: ByPlayer<u8>,
    pub(in crate::solve) field: &'a Field,
}

impl Game<'_> {
    pub(super) fn position(&self, pawns: ByPlayer<usize>, turn: Player) -> Option<Position> {
        let width = self.field.width;
        let [attacker, defender] = Player::ALL.map(|player| {
            Square::new((pawns[player] % width) as u8, (pawns[player] / width) as u8)
        });
        let pawns = ByPlayer::new(attacker?, defender?);
        Position::new(self.thesis.root.board(), self.walls, pawns, self.hands, turn).ok()
    }

    /// The strategy has come to a position that it does not hold.
    pub(in crate::solve) fn fault(&self, pawns: ByPlayer<usize>, turn: Player) -> SolveError {
        SolveError::Fault(self.position(pawns, turn).unwrap_or(self.thesis.root))
    }
}

pub(in crate::solve) enum Choice {
    Pawn(usize),
    Wall(Wall),
}

/// The holder's strategy. If it is to win, its pawn moves go round in no circle.
pub(in crate::solve) trait Guide {
    /// It is asked about one game after another.
    fn choose(&mut self, game: &Game<'_>, pawns: ByPlayer<usize>) -> Result<Choice, SolveError>;
}

impl Tract {
    /// About one in so many layouts of the next layer is a sample.
    pub(in crate::solve) fn follow(
        &self,
        guide: &mut dyn Guide,
        sample_one_in: u64,
        control: &Control,
    ) -> Result<Trail, SolveError> {
        let board = self.thesis.root.board();
        let empty = Field::empty(board);
        let mut walk = Walk::new();
        let mut writer = Writer::new(Coding::new(board), &self.family, sample_one_in);
        for (place, entry) in self.entries.iter().enumerate() {
            if !control.proceed() {
                return Err(SolveError::Cancelled);
            }
            let field = &empty.with(entry.walls);
            walk.exits.clear();
            walk.has_raced = false;
            for (number, (hands, claims)) in entry.hands().zip(entry.games()).enumerate() {
                let game =
                    Game { thesis: &self.thesis, place, number, walls: entry.walls, hands, field };
                walk.through(&game, claims, guide)?;
            }
            writer.add(entry, &walk.exits);
        }
        Ok(writer.finish())
    }
}

struct Walk {
    /// By turn.
    reached: ByPlayer<States>,
    due: Vec<(ByPlayer<usize>, Player)>,
    /// Of the layout, once that `has_raced`: its game with no walls in hand.
    race: Box<Chase>,
    has_raced: bool,
    exits: Vec<Exit>,
}

impl Walk {
    fn new() -> Walk {
        Walk {
            reached: ByPlayer::new(NO_STATES, NO_STATES),
            due: Vec::new(),
            race: Chase::new(),
            has_raced: false,
            exits: Vec::new(),
        }
    }

    #[inline]
    fn reach(&mut self, pawns: ByPlayer<usize>, turn: Player) {
        let row = &mut self.reached[turn][pawns[Player::One]];
        if *row >> pawns[Player::Two] & 1 == 0 {
            *row |= 1 << pawns[Player::Two];
            self.due.push((pawns, turn));
        }
    }

    /// Adds the exits of `game` that can follow from its `claims`.
    fn through(
        &mut self,
        game: &Game<'_>,
        claims: &[Claim],
        guide: &mut dyn Guide,
    ) -> Result<(), SolveError> {
        let field = game.field;
        let holder = game.thesis.holder();
        let challenger = holder.opponent();
        let after_wall = |mover: Player, attacker: usize| {
            let mut hands = game.hands;
            hands[mover] -= 1;
            Row::new(hands, mover.opponent(), attacker)
        };
        // Where the challenger has no wall and loses the race, the strategy ends without another layout.
        let is_race = game.hands[challenger] == 0;
        if is_race && !std::mem::replace(&mut self.has_raced, true) {
            self.race.begin(field);
            self.race.settle(field, &NO_STATES);
        }

        Player::ALL.iter().for_each(|&turn| self.reached[turn][..field.cells].fill(0));
        for &(row, defenders) in claims {
            for defender in each(defenders) {
                self.reach(ByPlayer::new(row.attacker(), defender), row.turn());
            }
        }
        while let Some((pawns, turn)) = self.due.pop() {
            let moves = field.moves(pawns[turn], pawns[turn.opponent()]);
            let is_home_next = moves & field.goal(turn) != 0;
            let moves = if turn == challenger {
                (!is_home_next).then_some(moves).ok_or_else(|| game.fault(pawns, turn))?
            } else if is_home_next || is_race && self.race.good_step(field, turn, pawns).is_some() {
                0
            } else {
                match guide.choose(game, pawns)? {
                    Choice::Pawn(to) => 1 << to,
                    Choice::Wall(wall) => {
                        let row = after_wall(holder, pawns[Player::One]);
                        merge(&mut self.exits, (wall.index() as u8, row), 1 << pawns[Player::Two]);
                        0
                    }
                }
            };
            for to in each(moves) {
                let mut next = pawns;
                next[turn] = to;
                self.reach(next, turn.opponent());
            }
        }

        let rows = self.reached[challenger][..field.cells].iter().enumerate();
        for (attacker, &defenders) in rows.filter(|&(_, &defenders)| defenders != 0 && !is_race) {
            merge(&mut self.exits, (ANY_WALL, after_wall(challenger, attacker)), defenders);
        }
        Ok(())
    }
}
