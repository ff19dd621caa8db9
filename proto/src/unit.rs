//! Units and their answers.

use qfarm_rules::{DecodeError, Move, MoveSet, Position};
use xxhash_rust::xxh3::xxh3_128;

use crate::pb::{Answer, CountUnit, Counts, Finding, Findings, Method, Unit, answer, unit};
use crate::{Invalid, words};

/// The most positions in one unit.
pub const MAX_UNIT_SIZE: usize = 4096;

pub(crate) const MAX_DEPTH: u32 = 64;

/// The bytes of a position's encoding that come before its walls.
const POSITION_HEADER: usize = 6;

/// All that a unit's answer depends on, as bytes. Answers are stored under it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitKey(Box<[u8]>);

impl AsRef<[u8]> for UnitKey {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Unit {
    /// The unit that counts each of `positions` to `depth`.
    pub fn count(method: Method, depth: u32, positions: &[Position]) -> Unit {
        let mut bytes = Vec::with_capacity(positions.len() * 2 * POSITION_HEADER);
        positions.iter().for_each(|position| position.encode(&mut bytes));
        let count = CountUnit { method: method.into(), depth, positions: bytes };
        Unit { kind: Some(unit::Kind::Count(count)) }
    }

    /// For a count: `c`, the layout's version 1, the method, the depth, the first position, and the
    /// 128-bit hash of all positions, which for one position is its stable hash. The first position
    /// keeps the units of a job near each other on disk.
    ///
    /// For parts: `s`, the layout's version 1, the depth, and the hashes of the position and of the
    /// parts. For a search: `n`, 1, and the hashes of the position and of the whole unit. The same
    /// with `v` for a retrograde solve, `w` for a proof, `t` for a tree of MCTS, `g` for a game and
    /// `y` for self-play.
    pub fn key(&self) -> UnitKey {
        UnitKey(match &self.kind {
            Some(unit::Kind::Count(count)) => {
                let header = [b'c', 1, count.method as u8, count.depth as u8];
                let first = count.encodings().next().unwrap_or_default();
                [&header, first, &xxh3_128(&count.positions).to_be_bytes()].concat().into()
            }
            Some(unit::Kind::Parts(parts)) => parts.key().into(),
            Some(unit::Kind::Search(search)) => search.key().into(),
            Some(unit::Kind::Retrograde(retrograde)) => retrograde.key().into(),
            Some(unit::Kind::Proof(proof)) => proof.key().into(),
            Some(unit::Kind::Tree(tree)) => tree.key().into(),
            Some(unit::Kind::SelfPlay(games)) => games.key().into(),
            Some(unit::Kind::Game(game)) => game.key().into(),
            None => Box::default(),
        })
    }

    /// Its algorithm.
    pub fn method(&self) -> Method {
        match &self.kind {
            Some(unit::Kind::Count(count)) => count.method(),
            Some(unit::Kind::Parts(_)) => Method::Sets,
            Some(unit::Kind::Search(_)) => Method::Alphabeta,
            Some(unit::Kind::Retrograde(_)) => Method::Retrograde,
            Some(unit::Kind::Proof(_)) => Method::Proof,
            Some(unit::Kind::Tree(_)) => Method::Mcts,
            Some(unit::Kind::SelfPlay(_)) => Method::SelfPlay,
            Some(unit::Kind::Game(_)) => Method::Match,
            None => Method::Auto,
        }
    }

    /// Whether it has one right answer. A search with a warm table and a game do not, and a solve
    /// is checked by another method.
    pub fn is_repeatable(&self) -> bool {
        match &self.kind {
            Some(unit::Kind::Search(search)) => search.repeatable,
            Some(unit::Kind::Retrograde(_) | unit::Kind::Proof(_) | unit::Kind::Game(_)) => false,
            _ => true,
        }
    }

    /// How many bytes it takes on the wire.
    pub fn size(&self) -> usize {
        prost::Message::encoded_len(self)
    }

    /// Checks that the unit is one that a coordinator could have made.
    pub fn check(&self) -> Result<(), Invalid> {
        let count = match &self.kind {
            Some(unit::Kind::Count(count)) => count,
            Some(unit::Kind::Parts(parts)) => return parts.decode_parts().map(drop),
            Some(unit::Kind::Search(search)) => return search.checked().map(drop),
            Some(unit::Kind::Retrograde(retrograde)) => return retrograde.position().map(drop),
            Some(unit::Kind::Proof(proof)) => return proof.checked().map(drop),
            Some(unit::Kind::Tree(tree)) => return tree.position().map(drop),
            Some(unit::Kind::SelfPlay(games)) => return games.check(),
            Some(unit::Kind::Game(game)) => return game.checked().map(drop),
            None => return Err(Invalid::because("the unit is missing, or of an unknown kind")),
        };
        let size = count.decode_positions()?.len();
        if !matches!(count.method(), Method::Tree | Method::Sets)
            || count.depth > MAX_DEPTH
            || !(1..=MAX_UNIT_SIZE).contains(&size)
        {
            return Err(Invalid::because("the unit's method, depth or size is out of range"));
        }
        Ok(())
    }

    /// Checks that `answer` has the right shape, and could be true.
    pub fn check_answer(&self, answer: &Answer) -> Result<(), Invalid> {
        let (depth, wanted, what, counts) = match self.kind.as_ref().zip(answer.kind.as_ref()) {
            Some((unit::Kind::Count(unit), answer::Kind::Counts(counts))) => {
                (unit.depth, unit.encodings().count(), "positions", counts)
            }
            Some((unit::Kind::Parts(unit), answer::Kind::Counts(counts))) => {
                (unit.depth, unit.parts.len(), "parts", counts)
            }
            Some((unit::Kind::Search(unit), answer::Kind::Findings(findings))) => {
                return unit.variations(findings).map(drop);
            }
            Some((unit::Kind::Retrograde(unit), answer::Kind::Values(values))) => {
                return unit.moves(values).map(drop);
            }
            Some((unit::Kind::Proof(unit), answer::Kind::Bounds(bounds))) => {
                return unit.hint(bounds).map(drop);
            }
            Some((unit::Kind::Tree(unit), answer::Kind::Ballots(ballots))) => {
                return unit.variations(ballots).map(drop);
            }
            Some((unit::Kind::SelfPlay(unit), answer::Kind::ScoredGames(games))) => {
                return unit.check_games(games);
            }
            Some((unit::Kind::Game(unit), answer::Kind::PlayedGame(game))) => {
                return unit.result(game).map(drop);
            }
            _ => return Err(Invalid::because("the answer is not of the unit's kind")),
        };
        let greatest = (MoveSet::MAX_LEN as u128).checked_pow(depth);
        let Some(mut values) = counts.values() else {
            let possible = greatest.is_none() && *counts == Counts::overflowed();
            return possible
                .then_some(())
                .ok_or_else(|| Invalid::because("an impossible overflow"));
        };
        let got = counts.low.len();
        if got != wanted {
            return Err(Invalid(format!("{got} counts for {wanted} {what}")));
        }
        // One spelling for each answer, so that equal answers compare equal.
        let high = &counts.high;
        if !high.is_empty() && (high.len() != got || high.iter().all(|&half| half == 0)) {
            return Err(Invalid::because("the upper halves must be absent, or one for each count"));
        }
        match values.find(|&nodes| nodes > greatest.unwrap_or(u128::MAX)) {
            Some(nodes) => Err(Invalid(format!("{nodes} lines cannot be {depth} plies long"))),
            None => Ok(()),
        }
    }
}

/// Such as `perft 3 from '…' on 9x9, and 255 more positions`.
impl std::fmt::Display for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let count = match &self.kind {
            Some(unit::Kind::Count(count)) => count,
            Some(unit::Kind::Parts(parts)) => return parts.fmt(f),
            Some(unit::Kind::Search(search)) => return search.fmt(f),
            Some(unit::Kind::Retrograde(retrograde)) => return retrograde.fmt(f),
            Some(unit::Kind::Proof(proof)) => return proof.fmt(f),
            Some(unit::Kind::Tree(tree)) => return tree.fmt(f),
            Some(unit::Kind::SelfPlay(games)) => return games.fmt(f),
            Some(unit::Kind::Game(game)) => return game.fmt(f),
            None => return f.write_str("an unknown unit"),
        };
        let positions = count.decode_positions().unwrap_or_default();
        let Some((first, rest)) = positions.split_first() else {
            return f.write_str("a malformed unit");
        };
        write!(f, "perft {} from '{}' on {}", count.depth, first.fen(), first.board())?;
        if rest.is_empty() { Ok(()) } else { write!(f, ", and {} more positions", rest.len()) }
    }
}

impl CountUnit {
    /// The positions, each validated.
    pub fn decode_positions(&self) -> Result<Vec<Position>, Invalid> {
        decode_all(&self.positions).map_err(Invalid::because)
    }

    /// Each position's bytes, without the cost of validating them.
    fn encodings(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.positions[..];
        std::iter::from_fn(move || {
            let walls = usize::from(rest.get(POSITION_HEADER - 1)? & 127);
            rest.split_off(..POSITION_HEADER + walls)
        })
    }
}

pub(crate) fn decode_all(mut bytes: &[u8]) -> Result<Vec<Position>, DecodeError> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| Position::decode(&mut bytes))).collect()
}

impl Counts {
    /// These counts.
    pub fn new(counts: &[u128]) -> Counts {
        let halves = |shift: u32| counts.iter().map(|&n| (n >> shift) as u64).collect();
        let wide = counts.iter().any(|&n| n > u64::MAX.into());
        Counts { low: halves(0), high: if wide { halves(64) } else { Vec::new() }, overflow: false }
    }

    /// The answer when some count is past 128 bits.
    pub fn overflowed() -> Counts {
        Counts { overflow: true, ..Counts::default() }
    }

    /// The counts, unless one overflowed.
    pub fn values(&self) -> Option<impl Iterator<Item = u128> + '_> {
        let high = self.high.iter().chain(std::iter::repeat(&0));
        let values = self.low.iter().zip(high);
        (!self.overflow)
            .then(|| values.map(|(&low, &high)| u128::from(high) << 64 | u128::from(low)))
    }
}

impl Answer {
    /// The answer to a search: for each probe its score, whether that is proven, its nodes and its
    /// variation.
    pub fn findings(findings: impl Iterator<Item = (i32, bool, u64, Vec<Move>)>) -> Answer {
        let finding = |(score, proven, nodes, moves)| Finding {
            score,
            proven,
            nodes,
            variation: words(moves),
        };
        Answer {
            kind: Some(answer::Kind::Findings(Findings {
                findings: findings.map(finding).collect(),
            })),
        }
    }
}

impl From<Counts> for Answer {
    fn from(counts: Counts) -> Answer {
        Answer { kind: Some(answer::Kind::Counts(counts)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_position_is_stored_under_its_stable_hash() {
        let start = Position::default();
        let head = [b'c', 1, 1, 5, 0x99, 4, 76, 10, 10, 0];
        let key = Unit::count(Method::Tree, 5, &[start]).key();
        assert_eq!(key.as_ref(), [&head[..], &start.stable_hash().to_be_bytes()].concat());
    }

    #[test]
    fn malformed_answers_are_refused() {
        let unit = |depth| Unit::count(Method::Tree, depth, &[Position::default(); 2]);
        let fits = |depth, counts: Counts| unit(depth).check_answer(&counts.into()).is_ok();
        assert!(fits(1, Counts::new(&[131, 133])));
        assert!(fits(40, Counts::new(&[u128::MAX, 0])));
        assert!(fits(40, Counts::overflowed()));
        assert!(!fits(1, Counts::new(&[131])));
        assert!(!fits(1, Counts::new(&[131, 134])));
        assert!(!fits(1, Counts::overflowed()));
        assert!(!fits(40, Counts { high: vec![0, 0], ..Counts::new(&[1, 1]) }));
        assert!(!fits(40, Counts { high: vec![1], ..Counts::new(&[1, 1]) }));
        assert!(unit(1).check_answer(&Answer::default()).is_err());
    }
}
