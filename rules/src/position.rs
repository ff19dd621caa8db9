use std::fmt;
use std::hash::{Hash, Hasher};

use crate::setup::Setup;
use crate::{Board, ByPlayer, Move, Player, SetupError, Square, WallSet, zobrist};

/// The most walls that a player may hold.
pub const MAX_WALLS: u8 = 20;

/// A valid state of the game: no walls clash, and both pawns have a route.
///
/// Positions order by horizontal walls, then vertical walls, then pawns. That order decides which
/// of two mirror images is [canonical](Position::canonical), and so never changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    walls: WallSet,
    pawns: ByPlayer<Square>,
    hands: ByPlayer<u8>,
    turn: Player,
    board: Board,
    key: u64,
}

/// What [`Position::unmake`] needs to take a move back.
#[derive(Clone, Copy, Debug)]
pub struct Undo {
    mv: Move,
    pawn: Square,
    key: u64,
}

impl Position {
    /// The start of a game on `board`, with `walls` in each player's hand.
    pub fn start(board: Board, walls: u8) -> Result<Position, SetupError> {
        Setup::start(board, walls).validate()
    }

    /// The same with other `hands`, as for a handicap.
    pub fn start_with(board: Board, hands: ByPlayer<u8>) -> Result<Position, SetupError> {
        Setup { hands, ..Setup::start(board, 0) }.validate()
    }

    /// The position with these parts, if they make one.
    pub fn new(
        board: Board,
        walls: WallSet,
        pawns: ByPlayer<Square>,
        hands: ByPlayer<u8>,
        turn: Player,
    ) -> Result<Position, SetupError> {
        let mut setup = Setup { board, walls: WallSet::EMPTY, pawns, hands, turn };
        walls.into_iter().try_for_each(|wall| setup.add_wall(wall))?;
        setup.validate()
    }

    #[inline]
    pub(crate) fn from_valid(setup: Setup) -> Position {
        let Setup { board, walls, pawns, hands, turn } = setup;
        let mut key = zobrist::board(board);
        for wall in walls {
            key ^= zobrist::wall(wall);
        }
        for player in Player::ALL {
            key ^= zobrist::pawn(player, pawns[player]) ^ zobrist::hand(player, hands[player]);
        }
        if turn == Player::Two {
            key ^= zobrist::SECOND_PLAYER_TO_MOVE;
        }
        Position { walls, pawns, hands, turn, board, key }
    }

    /// The size of the board.
    #[inline]
    pub const fn board(&self) -> Board {
        self.board
    }

    /// The walls on the board.
    #[inline]
    pub const fn walls(&self) -> WallSet {
        self.walls
    }

    /// Where `player`'s pawn stands.
    #[inline]
    pub fn pawn(&self, player: Player) -> Square {
        self.pawns[player]
    }

    /// How many walls `player` has left to place.
    #[inline]
    pub fn walls_in_hand(&self, player: Player) -> u8 {
        self.hands[player]
    }

    /// The player to move.
    #[inline]
    pub const fn turn(&self) -> Player {
        self.turn
    }

    /// The player whose pawn is home, if the game is over.
    #[inline]
    pub fn winner(&self) -> Option<Player> {
        Player::ALL.into_iter().find(|&p| self.pawns[p].rank() == self.board.goal_rank(p))
    }

    /// The Zobrist key, which [`make`](Position::make) keeps up to date.
    ///
    /// It is for indexing tables: 64 bits are too few to tell positions apart, and its value may
    /// differ between releases. See [`stable_hash`](Position::stable_hash).
    #[inline]
    pub const fn key(&self) -> u64 {
        self.key
    }

    /// Plays `mv`, which must be legal. [`play`](Position::play) checks first.
    #[inline]
    pub fn make(&mut self, mv: Move) -> Undo {
        let mover = self.turn;
        let undo = Undo { mv, pawn: self.pawns[mover], key: self.key };
        match mv {
            Move::Pawn(to) => {
                self.key ^= zobrist::pawn(mover, undo.pawn) ^ zobrist::pawn(mover, to);
                self.pawns[mover] = to;
            }
            Move::Wall(wall) => {
                let hand = self.hands[mover];
                self.key ^= zobrist::wall(wall)
                    ^ zobrist::hand(mover, hand)
                    ^ zobrist::hand(mover, hand - 1);
                self.hands[mover] = hand - 1;
                self.walls |= WallSet::of(wall);
            }
        }
        self.key ^= zobrist::SECOND_PLAYER_TO_MOVE;
        self.turn = mover.opponent();
        undo
    }

    /// Takes back the latest move, given what [`make`](Position::make) returned for it.
    #[inline]
    pub fn unmake(&mut self, undo: Undo) {
        let mover = self.turn.opponent();
        match undo.mv {
            Move::Pawn(_) => self.pawns[mover] = undo.pawn,
            Move::Wall(wall) => {
                self.hands[mover] += 1;
                self.walls = self.walls - WallSet::of(wall);
            }
        }
        self.key = undo.key;
        self.turn = mover;
    }

    /// A copy of the position with `mv`, which must be legal, played.
    #[inline]
    #[must_use]
    pub fn after(mut self, mv: Move) -> Position {
        self.make(mv);
        self
    }

    /// The position with left and right swapped. It has the same counts and the same value.
    #[inline]
    #[must_use]
    pub fn mirrored(&self) -> Position {
        Position::from_valid(Setup {
            board: self.board,
            walls: self.walls.mirrored(self.board),
            pawns: self.pawns.map(|square| self.board.mirror(square)),
            hands: self.hands,
            turn: self.turn,
        })
    }

    /// The position as the other player sees it: the board turned half round, and the players
    /// swapped. It has the same counts, and the same value for the side to move.
    #[must_use]
    pub fn rotated(&self) -> Position {
        let board = self.board;
        let unused = 8 * (9 - board.height()) + (9 - board.width());
        let turn_walls = |bits: u64| bits.reverse_bits() >> unused;
        let turn_pawn =
            |at: Square| Square::at(board.width() - 1 - at.file(), board.height() - 1 - at.rank());
        Position::from_valid(Setup {
            board,
            walls: WallSet {
                horizontal: turn_walls(self.walls.horizontal),
                vertical: turn_walls(self.walls.vertical),
            },
            pawns: self.pawns.map(turn_pawn).swapped(),
            hands: self.hands.swapped(),
            turn: self.turn.opponent(),
        })
    }

    /// The lesser of the position and its mirror image: one name for both.
    #[inline]
    #[must_use]
    pub fn canonical(&self) -> Position {
        self.mirrored().min(*self)
    }
}

/// The standard start: 9x9, ten walls each.
impl Default for Position {
    fn default() -> Position {
        Position::from_valid(Setup::start(Board::STANDARD, 10))
    }
}

impl Hash for Position {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.board, self.fen())
    }
}
