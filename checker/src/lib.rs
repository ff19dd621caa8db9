//! Checks a certificate of who wins a Quoridor position. docs/certificates.md has the format.
//!
//! A certificate lists *claims*: positions that one player, the *attacker*, wins; or positions that it does
//! not win. Each claim is proved by pawn moves from the claims that have one wall more. Walls are never
//! removed, so no claim rests on itself.
//!
//! Read `rules`, then `prove`. `file` only turns bytes into claims.

mod file;
mod prove;
mod rules;

use std::fmt;
use std::io::{self, Read, Seek};

use crate::file::{Section, read_header};
pub use crate::rules::{Board, Position};

/// A good size for the cache of blocks, which is nearly all the memory that a check takes.
pub const CACHE_BYTES: usize = 256 << 20;

/// What a certificate has proved.
#[derive(Clone, Copy, Debug)]
pub struct Theorem {
    /// Of which position.
    pub position: Position,
    /// 0 for Player 1, 1 for Player 2, and `None` for a draw.
    pub winner: Option<usize>,
    /// How many positions were claimed, and so proved.
    pub claims: u64,
}

/// Why a certificate proves nothing.
#[derive(Debug)]
pub enum Refusal {
    /// The first claim that does not follow, in words.
    Unproved(String),
    /// It cannot be read, or is not in the format.
    Malformed(String),
}

/// Checks all of `file`, and tells `progress` the offset that it has come to.
pub fn check(
    mut file: impl Read + Seek,
    cache_bytes: usize,
    progress: &mut dyn FnMut(u64),
) -> Result<Theorem, Refusal> {
    let (position, winner) = read_header(&mut file)?;
    let attackers = winner.map_or(vec![0, 1], |winner| vec![winner]);
    let mut claims = 0;
    for attacker in attackers {
        let mut section = Section::open(&mut file, position.board, cache_bytes)?;
        let thesis = prove::Thesis { attacker, wins: winner.is_some() };
        claims += thesis.prove(position, &mut section, progress)?;
        section.close()?;
    }
    match file.read(&mut [0])? {
        0 => Ok(Theorem { position, winner, claims }),
        _ => Err(Refusal::Malformed("there are bytes after the last section".into())),
    }
}

impl Theorem {
    /// `Player1`, `Player2` or `Draw`.
    pub fn result(&self) -> &'static str {
        self.winner.map_or("Draw", |winner| ["Player1", "Player2"][winner])
    }
}

/// Such as `width=5 height=5 walls=5 winner=Player1`, with the FEN of a position that is no start.
impl fmt::Display for Theorem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { board: Board { width, height }, hands: [first, second], .. } = self.position;
        let walls = if first == second { first.to_string() } else { format!("{first},{second}") };
        write!(f, "width={width} height={height} walls={walls} winner={}", self.result())?;
        if self.position.is_start() { Ok(()) } else { write!(f, " fen='{}'", self.position) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Unproved(claim) => write!(f, "it is not proved that {claim}"),
            Refusal::Malformed(why) => write!(f, "it cannot be read as a certificate: {why}"),
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Refusal {
        Refusal::Malformed(match error.kind() {
            io::ErrorKind::UnexpectedEof => "it ends too soon".into(),
            io::ErrorKind::NotSeekable => {
                "it is read more than once, and so cannot be a pipe".into()
            }
            _ => error.to_string(),
        })
    }
}
