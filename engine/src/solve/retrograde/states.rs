//! The order of the bits in a table, which has one for each pair of cells on which the game goes on.
//!
//! A table has two halves, and each state lies opposite its mirror image: to mirror a table is to swap
//! its halves. A state that is its own image lies in both.

use qfarm_rules::{Board, Player, Position};

/// The cells of the attacker and of the defender, each `rank * width + file`.
pub(super) type Cells = [u8; 2];

pub(super) struct States {
    /// The state of each bit. The bits that fill a half up to whole words have both pawns on a1.
    pub(super) bits: Vec<Cells>,
    pub(super) words_per_half: usize,
    cells: usize,
    /// By the attacker's cell and then the defender's, a bit of that state.
    places: Vec<u16>,
}

impl States {
    pub(super) fn new(board: Board) -> States {
        let (width, cells) = (board.width(), board.width() * board.height());
        let image = |pair: Cells| pair.map(|cell| cell - cell % width + (width - 1 - cell % width));
        let mut half: Vec<Cells> = (0..cells - width)
            .flat_map(|attacker| (width..cells).map(move |defender| [attacker, defender]))
            .filter(|&pair| pair[0] != pair[1] && pair <= image(pair))
            .collect();
        let mut images: Vec<Cells> = half.iter().copied().map(image).collect();
        let words_per_half = half.len().div_ceil(64);
        for states in [&mut half, &mut images] {
            states.resize(words_per_half * 64, [0, 0]);
        }
        let bits = [half, images].concat();
        let cells = usize::from(cells);
        let mut places = vec![0; cells * cells];
        for (place, &[attacker, defender]) in (0..).zip(&bits) {
            places[usize::from(attacker) * cells + usize::from(defender)] = place;
        }
        States { bits, words_per_half, cells, places }
    }

    /// The bit of a state in the table with that number, in a record or a result.
    pub(super) fn read(&self, record: &[u64], table: usize, [attacker, defender]: Cells) -> bool {
        let place = self.places[usize::from(attacker) * self.cells + usize::from(defender)];
        let word = usize::from(place / 64);
        let half = word / self.words_per_half * record.len() / 2;
        record[half + table * self.words_per_half + word % self.words_per_half] >> (place % 64) & 1
            == 1
    }
}

/// Player 1 is the attacker.
pub(super) fn cells_of(position: &Position) -> Cells {
    let width = position.board().width();
    Player::ALL.map(|player| position.pawn(player)).map(|at| at.rank() * width + at.file())
}
